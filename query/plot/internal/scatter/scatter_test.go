package scatter

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"image/color"
	"image/png"
	"slices"
	"testing"
)

func TestSVGKeepsNamesAsText(t *testing.T) {
	var file bytes.Buffer
	picture := New("label", []Dot{
		{0, 0, "</title><script>alert(1)</script>", `a&"b"`},
		{1, 1, "東京\tعربي", "都市"},
		{2, 0, "nul\x00", ""},
	})
	if err := picture.WriteSVG(&file); err != nil {
		t.Fatal(err)
	}
	var svg struct {
		Tips   []string `xml:"circle>title"`
		Legend []string `xml:"text"`
	}
	if err := xml.Unmarshal(file.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	if want := []string{"nul\ufffd", `</title><script>alert(1)</script> (a&"b")`, "東京\tعربي (都市)"}; !slices.Equal(svg.Tips, want) {
		t.Errorf("the tooltips are %q, want %q", svg.Tips, want)
	}
	if want := []string{"label", `a&"b" (1)`, "都市 (1)", "no label (1)"}; !slices.Equal(svg.Legend, want) {
		t.Errorf("the legend is %q, want %q", svg.Legend, want)
	}
}

func TestPNG(t *testing.T) {
	for group, want := range map[string]bool{"Ζεύς Юг é": true, "都市": false, "": true} {
		var file bytes.Buffer
		legible, err := New("kind", []Dot{{3, 3, "only", group}}).WritePNG(&file)
		if err != nil || legible != want {
			t.Fatalf("%q: legible %v, %v", group, legible, err)
		}
		decoded, err := png.Decode(&file)
		if err != nil {
			t.Fatal(err)
		}
		if centre := color.NRGBAModel.Convert(decoded.At(side/2, side/2)); centre != opaque(palette[0]) || (decoded.Bounds().Dx() > side) != (group != "") {
			t.Errorf("%q: the centre is %v and the bounds are %v", group, centre, decoded.Bounds())
		}
	}
}

func TestSmallGroupsShareAColour(t *testing.T) {
	dots := []Dot{{Group: "z"}, {Group: "z"}}
	for i := range len(palette) + 2 {
		dots = append(dots, Dot{Group: fmt.Sprint(i)})
	}
	legend := New("label", dots).legend
	if last := legend[len(legend)-2:]; last[0].caption != "z (2)" || last[1].caption != "3 more (3)" {
		t.Errorf("the legend ends with %v", last)
	}
}
