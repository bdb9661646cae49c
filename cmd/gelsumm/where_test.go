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

// Each condition should stop the node, which is banned and flagged, and lacks the property "hidden".
func TestConditionsLetNothingThrough(t *testing.T) {
	t.Parallel()
	node := map[string]any{"banned": "true", "flagged": true, "level": int64(1), "zip": "1000", "since": "2020-01-01"}
	for text, wantError := range map[string]string{
		`banned != true`:                        `the text "true" with the bool true`,
		`not (true == banned)`:                  `the bool true with the text "true"`,
		`(banned ?? false) != true`:             `the text "true"`,
		`banned not in [true, 1]`:               `the text "true"`,
		`not banned`:                            `the text "true" is not true or false`,
		`flagged != "true"`:                     `the bool true`,
		`level != true`:                         `the number 1`,
		`zip != 1000`:                           `the number 1000`,
		`zip not in 1..2000`:                    `the text "1000"`,
		`none([1000], # == zip)`:                `the text "1000"`,
		`date(since) != since`:                  `the text "2020-01-01"`,
		`banned not in [true, "true"]`:          "",
		`level != 1.0`:                          "",
		`not (flagged ?? hidden)`:               "",
		`not ((level ?? hidden) == 1)`:          "",
		`not any([hidden, flagged], #)`:         "",
		`not (true in [hidden, flagged])`:       "",
		`not (let x = 1; hidden or flagged)`:    "",
		`not ((hidden or flagged) == true)`:     "",
		`level not in [hidden, 2]`:              "",
		`hidden != true`:                        "",
		`lower(hidden)[0:2] not startsWith "x"`: "",
		`0 < hidden + level * 2 < 9`:            "",
		`not (0 < level + level * 2 < 9)`:       "",
	} {
		c, err := compileCondition(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		holds, err := c.holds(node)
		if holds || (err != nil) != (wantError != "") || err != nil && !strings.Contains(err.Error(), wantError) {
			t.Errorf("%s is %t, %v", text, holds, err)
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
