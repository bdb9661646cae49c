package page

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// titled returns the grid with these titles on its last dots.
func titled(titles ...string) Data {
	data := grid()
	for i, title := range titles {
		data.Dots[len(data.Dots)-len(titles)+i].Properties[0][1] = title
	}
	return data
}

const matchTitles = "#matches .text:first-child"

func testRanking(b tab) {
	data := titled("The Godfather", "Talk to Her", "Hercules", "Her Alibi", "Her", "Toy Story 2", "Toy Story (1995)", "Amélie", "Łódź")
	data.Dots[0].Properties = append(data.Dots[0].Properties, [2]string{"tag", "her"})
	b.open(data)
	b.search("her")
	b.expectTexts(b.texts(matchTitles), "Her", "Her Alibi", "Hercules", "Talk to Her", "Book 1000", "The Godfather")
	for typed, want := range map[string]string{"Toy Story": "Toy Story (1995)", "amelie": "Amélie", "lodz": "Łódź", "hér": "Her"} {
		b.do(chromedp.KeyEvent(kb.Escape + kb.Escape))
		b.search(typed + kb.Enter)
		b.expectTexts(b.texts("#name"), want)
	}
}

func testLongList(b tab) {
	b.search("book")
	b.expect("$('matches').children.length === 50")
	b.do(chromedp.Click(chromedp.CSS("#more")))
	b.expect("$('matches').children.length === 100 && $('more').hidden && document.activeElement.title === 'Book 1050'")
}

func testNames(b tab) {
	const long = "Eternal Sunshine of the Spotless Mind, the Director's Cut"
	b.open(titled(long))
	b.search("book 1098" + kb.Enter)
	b.expectTexts(b.texts("#name, #nearest .text:first-child"), "Book 1098", long)
	b.expect("(text => text.scrollWidth <= text.clientWidth && text.scrollHeight <= text.clientHeight + 1)($('nearest').querySelector('.text'))")
	b.run("window.drawn = []; marksContext.fillText = text => drawn.push(text); drawMarks()")
	b.expectTexts(value[[]string](b, "drawn"), "Book 1098", "Eternal Sunshine of the Spo…")
}

func testBack(b tab) {
	b.do(chromedp.Focus(chromedp.CSS("#color")), chromedp.KeyEvent(kb.ArrowDown))
	b.expect("state.colorBy === 'cluster'")
	b.open(titled("another page"))
	b.do(chromedp.NavigateBack())
	b.run("window.faults ??= []")
	b.expect("new Promise(done => setTimeout(done)).then(() => !dots.some(dot => nameOf(dot) === 'another page') && $('color').value === state.colorBy)")
}

func testTooltip(b tab) {
	b.click("42")
	at := value[[2]float64](b, "(box => [box.x + 40, box.y + 10])($('nearest').getBoundingClientRect())")
	move := func(x float64) { b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, at[1])) }
	move(at[0])
	b.expectTexts(b.texts("#tip:not([hidden]) :first-child"), "Book 1043")
	b.do(chromedp.MouseClickXY(at[0], at[1]))
	b.expect("state.selected === 43 && $('tip').hidden")
	move(at[0] + 3)
	b.run("pan(-100, 0)")
	b.expect("state.hovered === 44 && Math.abs($('tip').offsetLeft - screenX(44)) < 20")
}

func testEnter(b tab) {
	b.search("book 1099")
	b.run("$('map').focus(); Object.assign(view, {x: xs[11], y: ys[11], zoom: 4})")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect("state.selected === 11")
	b.run("Object.assign(view, {x: 1, y: 1, zoom: 50})")
	b.do(chromedp.KeyEvent(kb.Enter))
	b.expect("state.selected === NONE")
}

func testArrows(b tab) {
	for _, control := range []string{"#legend .row", "#theme", "#closer"} {
		b.do(chromedp.Click(chromedp.CSS(control)))
		x, y := b.place("33")
		b.do(chromedp.KeyEvent(kb.ArrowLeft + kb.ArrowUp))
		b.expectAt("33", x+60, y+60)
	}
	b.search("book 105" + kb.ArrowDown + kb.ArrowDown + kb.Enter)
	b.expectTexts(b.texts("#name"), "Book 1051")
	b.do(chromedp.KeyEvent(kb.ArrowUp + kb.ArrowUp))
	b.expect("document.activeElement === $('search')")
}

func testTouchedLegend(b tab) {
	b.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile, chromedp.EmulateTouch, chromedp.EmulateScale(2)))
	at := value[[2]float64](b, "(box => [box.x + 40, box.y + 10])($('legend').getBoundingClientRect())")
	for _, picked := range []bool{true, false} {
		b.do(chromedp.TapXY(at[0], at[1]))
		b.expect(fmt.Sprintf("(async () => { while (state.picked.size > 0 !== %t) await new Promise(requestAnimationFrame); return true })()", picked))
		b.expect(fmt.Sprintf("(getComputedStyle($('legend').firstChild).backgroundColor !== getComputedStyle($('legend').lastChild).backgroundColor) === %t", picked))
	}
}
