package embed

import (
	"errors"
	"math"
	"strings"
	"testing"
)

func TestResolved(t *testing.T) {
	got, err := Settings{Samples: 70, Seed: 3, Ratio: 1}.Resolved()
	want := Settings{Model: "netmf", Ratio: 1, Dim: 128, Seed: 3, Refine: refineMean, Hops: 2, Window: 10, Negatives: 1, Samples: 70}
	if got != want || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	for name := range models {
		once, err := Settings{Model: name}.Resolved()
		if twice, errTwice := once.Resolved(); twice != once || errors.Join(err, errTwice) != nil {
			t.Errorf("%s: %+v, %v became %+v, %v", name, once, err, twice, errTwice)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, s := range map[string]Settings{
		`model is "word2vec"`:        {Model: "word2vec"},
		"ratio is -1":                {Ratio: -1},
		"ratio is 1.5":               {Ratio: 1.5},
		"ratio is NaN":               {Ratio: math.NaN()},
		"dim is -1":                  {Dim: -1},
		"dim is 4097":                {Dim: 4097},
		`refine is "Mean"`:           {Refine: "Mean"},
		"hops is 17":                 {Hops: 17},
		"window is 101":              {Window: 101},
		"negatives is -5":            {Negatives: -5},
		"samples is -1":              {Samples: -1},
		"netmf has no setting walks": {Walks: 3},
		"netmf has no setting rate":  {Rate: math.NaN()},
		"netmf has no setting order": {Order: "both"},
	} {
		if _, err := s.Resolved(); !errors.Is(err, ErrBadSetting) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
