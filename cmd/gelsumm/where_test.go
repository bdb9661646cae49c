package main

import (
	"strings"
	"testing"
)

func TestConditions(t *testing.T) {
	book := map[string]any{"price": 12.5, "count": int64(3), "title": "Dune", "in_stock": true, "unit price": 2.0, "date": "1965-08-01"}
	for text, want := range map[string][2]bool{ // for the book, and for a node with no properties
		`price < 20`:                         {true, false},
		`price != 20`:                        {true, false},
		`10 < price < 20`:                    {true, false},
		`price * count == 37.5`:              {true, false},
		`count in [1, 3]`:                    {true, false},
		`count in 1..3`:                      {true, false},
		`title not in ["Emma"]`:              {true, false},
		`not (title in ["Emma"])`:            {true, true},
		`lower(title) startsWith "du"`:       {true, false},
		`title matches "^D"`:                 {true, false},
		`in_stock`:                           {true, false},
		`!in_stock`:                          {false, true},
		`year > 1990 or price < 20`:          {true, false},
		`year > 1990 and price < 20`:         {false, false},
		`price == nil`:                       {false, true},
		`nil != price`:                       {true, false},
		`(price ?? 0) < 10`:                  {false, true},
		`(year ?? price ?? 0) < 10`:          {false, true},
		`$env["unit price"] == 2`:            {true, false},
		`date(date) < date("1970-01-01")`:    {true, false},
		`in_stock ? price < 20 : true`:       {true, true},
		`let half = price / 2; half > 6`:     {true, false},
		`any(["un", "x"], title contains #)`: {true, false},
	} {
		c, err := compileCondition(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		for i, properties := range []map[string]any{book, nil} {
			if got, err := c.holds(properties); got != want[i] || err != nil {
				t.Errorf("%s of %v is %t, %v", text, properties, got, err)
			}
		}
	}
}

func TestBadConditions(t *testing.T) {
	for text, want := range map[string]string{
		``: "unexpected", `price <`: "unexpected", `price = 3`: "unexpected", `1 + 2`: "bool", `cheap(price)`: "no function cheap", `title matches "("`: "regexp",
	} {
		if _, err := compileCondition(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
