package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// grid returns 100 dots in ten rows. The first 60 are labelled "low", the next 30 "high".
func grid() Data {
	data := Data{Title: "grid", Color: "label", Nodes: 120}
	for i := range 100 {
		dot := Dot{
			ID: fmt.Sprint("n", i), X: float32(i % 10), Y: float32(i / 10), Cluster: fmt.Sprint(i % 4),
			Properties: [][2]string{{"title", fmt.Sprint("Book ", 1000+i)}}, Nearest: []int{(i + 1) % 100}, Scores: []int{875},
		}
		if i < 90 {
			dot.Labels = []string{[]string{"low", "high"}[i/60]}
		}
		data.Dots = append(data.Dots, dot)
	}
	return data
}

func TestInABrowser(t *testing.T) {
	browser := newTab(t)
	for _, c := range []struct {
		name string
		test func(tab)
	}{
		{"details", testDetails}, {"search", testSearch}, {"colours", testColors}, {"mouse and keys", testMouseAndKeys},
		{"text stays text", testText}, {"few dots", testFewDots}, {"policy", testPolicy}, {"the order of matches", testRanking},
		{"a long list", testLongList}, {"names", testNames}, {"back", testBack}, {"tooltip", testTooltip}, {"enter", testEnter}, {"arrows", testArrows},
		{"touch in a narrow window", testTouch}, {"the legend on a phone", testTouchedLegend},
		{"a crowd", testCrowd},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := tab{t, browser.ctx}
			b.open(grid())
			c.test(b)
			b.expectTexts(value[[]string](b, "faults"))
		})
	}
}

func (b tab) expectTexts(got []string, want ...string) {
	b.Helper()
	if !slices.Equal(got, want) {
		b.Errorf("got %q, want %q", got, want)
	}
}

func testDetails(b tab) {
	b.expectTexts(b.texts("#title, #count"), "grid", "100 of 120 nodes")
	x, y := b.place("42")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	b.expectTexts(b.texts("#tip:not([hidden]) div"), "Book 1042", "n42", "label: low")
	b.click("42")
	b.expectTexts(b.texts("#name, #facts *"), "Book 1042", "id", "n42", "label", "low", "cluster", "2", "title", "Book 1042")
	b.expectTexts(b.texts("#nearest .text, #nearest .note"), "Book 1043", "n43", "0.875")
	b.do(chromedp.Click(chromedp.CSS("#nearest .row")))
	b.expect("$('name').textContent === 'Book 1043' && Math.abs(screenX(43) - stage.width / 2) < 1")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expect("$('details').hidden")
}

// search presses the slash and types. KeyEvent would type the slash too, though the page has taken it.
func (b tab) search(keys string) {
	b.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.KeyEvent(keys))
}

func testSearch(b tab) {
	b.search("N7" + kb.Enter)
	b.expectTexts(b.texts("#found, #name"), "Book 1007", "11 matches among the 100 nodes drawn")
	b.do(chromedp.KeyEvent(kb.Escape + kb.Escape))
	b.search("book 1055")
	b.expectTexts(b.texts("#matches .text"), "Book 1055", "n55")
	b.expect("state.lit.length === 1")
	b.do(chromedp.KeyEvent("(" + kb.Enter))
	b.expectTexts(b.texts("#found"), "0 matches among the 100 nodes drawn")
}

// expectColor checks that the canvas shows nearly this colour at a dot.
func (b tab) expectColor(dot, color string) {
	b.Helper()
	got := value[[]float64](b, "Array.from(dotsContext.getImageData(screenX("+dot+"), screenY("+dot+"), 1, 1).data)")
	want := value[int](b, color)
	for channel, shift := range []int{16, 8, 0} {
		if math.Abs(got[channel]-float64(want>>shift&0xff)) > 32 { // an eighth of the paper shows through
			b.Errorf("dot %s is %v, want %06x", dot, got, want)
		}
	}
}

func testColors(b tab) {
	b.expectTexts(b.texts("#color option"), "label", "cluster", "none")
	b.expectTexts(b.texts("#legend .row"), "low60", "high30", "no label10")
	b.expectColor("11", "PALETTE[0]")
	b.expectColor("71", "PALETTE[1]")
	b.do(chromedp.Click(chromedp.CSS("#legend .row:nth-child(2)")))
	b.expectColor("11", "state.theme.faded")
	b.expectColor("71", "PALETTE[1]")
	b.do(chromedp.Focus(chromedp.CSS("#color")), chromedp.KeyEvent(kb.ArrowDown))
	b.expectColor("11", "PALETTE[3]")
	const corner = "dotsContext.getImageData(0, 0, 1, 1).data[0]"
	before := value[int](b, corner)
	b.do(chromedp.Click(chromedp.CSS("#theme")))
	b.expect(fmt.Sprintf("Math.abs(%s - %d) > 200", corner, before))
}

func (b tab) expectAt(dot string, wantX, wantY float64) {
	b.Helper()
	if x, y := b.place(dot); math.Hypot(x-wantX, y-wantY) > 3 {
		b.Errorf("dot %s is at %.0f, %.0f; want %.0f, %.0f", dot, x, y, wantX, wantY)
	}
}

func testMouseAndKeys(b tab) {
	x, y := b.place("33")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, x, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x+50, y-30, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, x+50, y-30, chromedp.ButtonLeft))
	b.expectAt("33", x+50, y-30)
	b.expect("$('details').hidden")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x+50, y-30, func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 1, -300 }))
	b.expect("view.zoom > 1.5")
	b.expectAt("33", x+50, y-30)
	b.do(chromedp.KeyEvent("0"))
	b.expectAt("33", x, y)
	b.do(chromedp.KeyEvent(kb.ArrowLeft + "+-" + kb.Enter))
	b.expectAt("33", x+60, y)
	b.expect("!$('details').hidden")
}

func testTouch(b tab) {
	b.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2)))
	b.expect("document.body.scrollWidth <= 360 && stage.width === 360 && stage.height > 250 && dots.every((_, i) => inSight(i))")
	b.do(chromedp.TapXY(b.place("55")))
	b.expectTexts(b.texts("#name"), "Book 1055")
	x, y := b.place("55")
	touch := func(kind input.DispatchTouchEventType, points ...*input.TouchPoint) {
		if _, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: kind, TouchPoints: append([]*input.TouchPoint{}, points...)}); err != nil {
			b.Fatal(err)
		}
	}
	touch("touchStart", &input.TouchPoint{X: x - 30, Y: y, ID: new(1.0)}, &input.TouchPoint{X: x + 30, Y: y, ID: new(2.0)})
	touch("touchMove", &input.TouchPoint{X: x - 90, Y: y, ID: new(1.0)}, &input.TouchPoint{X: x + 90, Y: y, ID: new(2.0)})
	touch("touchEnd")
	b.expect("Math.abs(view.zoom - 3) < 0.1 && state.selected === 55")
	b.expectAt("55", x, y)
}

func testText(b tab) {
	texts := []string{
		`</script><script>faults.push("ran")</script>`, `<!--<script>`, `<img src=x onerror="faults.push('ran')">`, `"'\` + "`${1}`",
		"a\u2028b\u2029c", "&lt;b&gt; &amp;", "שלום (1)", "\u202eabc", "__proto__", "%s%!", "a\x00\tb\nc", "9007199254740993", "🙂 右",
	}
	data := Data{Title: "</title><b>&amp;", Color: "kind", Nodes: len(texts)}
	for i, text := range texts {
		data.Dots = append(data.Dots, Dot{
			ID: text, X: float32(i), Kind: text, Labels: []string{text}, Properties: [][2]string{{text, text}}, Nearest: []int{i}, Scores: []int{0},
		})
	}
	b.open(data)
	b.expectTexts(b.texts("title, #title"), data.Title, data.Title)
	b.expectTexts(slices.Sorted(slices.Values(b.texts("#legend .text"))), slices.Sorted(slices.Values(texts))...)
	for i, text := range texts {
		b.click(fmt.Sprint(i))
		b.expectTexts(b.texts("#name, #facts *, #nearest .text"), text, "kind", text, "label", text, text, text, text)
	}
	b.search("<img")
	b.expectTexts(b.texts("#matches .text"), texts[2])
	b.expect("document.scripts.length === 2 && !document.querySelector('img, b') && performance.getEntriesByType('resource').length === 0")
}

func testFewDots(b tab) {
	b.open(Data{Nodes: 1, Dots: []Dot{{ID: "only"}}})
	b.click("0")
	b.expectTexts(b.texts("#count, #name"), "1 node", "only")
	b.expectColor("0", "PALETTE[0]")
}

// testPolicy asks for things that need no network, and that only the policy would refuse.
func testPolicy(b tab) {
	b.expect("fetch('data:,text').then(() => false, () => true)")
	b.run("new Image().src = 'data:,image'; try { document.body.innerHTML = '<b>' } catch {}")
	b.expect("(async () => { while (faults.length < 3) await new Promise(requestAnimationFrame); return true })()")
	b.expectTexts(value[[]string](b, "faults.splice(0).sort()"), "connect-src", "img-src", "require-trusted-types-for")
}

// crowd returns 50,000 dots, the most that a map has, spread evenly.
func crowd() Data {
	data, random := Data{Color: "cluster", Nodes: 50_000}, rand.New(rand.NewPCG(1, 2))
	for i := range data.Nodes {
		data.Dots = append(data.Dots, Dot{ID: fmt.Sprint(i), X: random.Float32(), Y: random.Float32(), Cluster: fmt.Sprint(i % 20)})
	}
	return data
}

func testCrowd(b tab) {
	b.do(chromedp.EmulateViewport(640, 480, chromedp.EmulateScale(2)))
	b.open(crowd())
	b.search("49999" + kb.Enter)
	b.expect("$('name').textContent === '49999' && stage.coarse.ratio === 1")
	b.expect("(async () => { while ($('dots').width !== 2 * stage.width) await new Promise(requestAnimationFrame); return true })()")
}

// busy returns the seconds of processor time that the page's thread has used.
func (b tab) busy() float64 {
	b.Helper()
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, struct{}{})
	if err != nil {
		b.Fatal(err)
	}
	return result.Metrics[slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "ThreadTime" })].Value
}

// BenchmarkFrame zooms in and out of 50,000 dots, a step a frame. It reports the processor time of the
// page's thread for a frame, and the median and 95th percentile of the time from one frame to the next.
func BenchmarkFrame(b *testing.B) {
	for _, ratio := range []float64{1, 2} {
		b.Run(fmt.Sprintf("1280x800@%vx", ratio), func(b *testing.B) {
			browser := newTab(b)
			browser.do(chromedp.EmulateViewport(1280, 800, chromedp.EmulateScale(ratio)))
			browser.open(crowd())
			if _, err := chromedp.Call(browser.ctx, performance.Enable, performance.EnableParams{}); err != nil {
				b.Fatal(err)
			}
			var between []float64
			before := browser.busy()
			for b.Loop() {
				between = append(between, value[[]float64](browser, `(async () => {
					const between = [];
					for (let step = 0, last = await new Promise(requestAnimationFrame); step < 120; step++) {
						zoomBy(step < 60 ? 1.04 : 1 / 1.04);
						const now = await new Promise(requestAnimationFrame);
						between.push(now - last);
						last = now;
					}
					return between;
				})()`)...)
			}
			slices.Sort(between)
			b.ReportMetric(1000*(browser.busy()-before)/float64(len(between)), "cpu-ms/frame")
			b.ReportMetric(between[len(between)/2], "ms/frame")
			b.ReportMetric(between[len(between)*95/100], "ms/slow-frame")
		})
	}
}
