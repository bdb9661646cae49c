package page

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// A tab is headless Chromium with a page open.
type tab struct {
	testing.TB
	ctx context.Context
}

// newTab starts Chromium. Without one on the PATH it skips the test, unless GELSUMM_TEST_BROWSER names one.
func newTab(t testing.TB) tab {
	t.Helper()
	names, demanded := []string{"chromium", "chromium-browser", "google-chrome"}, os.Getenv("GELSUMM_TEST_BROWSER")
	if demanded != "" {
		names = []string{demanded}
	}
	found := slices.IndexFunc(names, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
	if found < 0 && demanded != "" {
		t.Fatalf("GELSUMM_TEST_BROWSER names %s, which is not on the PATH", demanded)
	} else if found < 0 {
		t.Skip("no Chromium is on the PATH")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(names[found]), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := tab{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 800))
	return b
}

// open writes a page to a file and opens it. An error in the page, or a breach of its policy, lands in
// its variable faults.
func (b tab) open(data Data) {
	b.Helper()
	var page bytes.Buffer
	if err := Write(&page, data); err != nil {
		b.Fatal(err)
	}
	path := filepath.Join(b.TempDir(), "map.html")
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.Navigate((&url.URL{Scheme: "file", Path: filepath.ToSlash(path)}).String()))
	b.run(`window.faults = [];
		addEventListener('error', event => faults.push(event.message));
		addEventListener('securitypolicyviolation', event => faults.push(event.effectiveDirective))`)
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// value evaluates an expression once the view has come to rest and been drawn.
func value[T any](b tab, expression string) T {
	b.Helper()
	// A frame tells the page of a new size only after its callbacks have run.
	const settled = `(async () => {
		do await new Promise(requestAnimationFrame);
		while (frameAsked || stage.width !== $('map').clientWidth || stage.height !== $('map').clientHeight);
	})()`
	result, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](settled+".then(() => "+expression+")", chromedp.EvalAwaitPromise))
	if err != nil {
		b.Fatalf("%s: %v", expression, err)
	}
	return result
}

func (b tab) run(statements string) {
	b.Helper()
	value[bool](b, "{"+statements+"; return true}")
}

func (b tab) expect(condition string) {
	b.Helper()
	if !value[bool](b, "Promise.resolve("+condition+").then(Boolean)") {
		b.Errorf("not so: %s", condition)
	}
}

// place returns where a dot is in the window.
func (b tab) place(dot string) (x, y float64) {
	b.Helper()
	at := value[[2]float64](b, "[screenX("+dot+") + $('map').offsetLeft, screenY("+dot+") + $('map').offsetTop]")
	return at[0], at[1]
}

func (b tab) click(dot string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.place(dot)))
}

func (b tab) texts(selector string) []string {
	b.Helper()
	return value[[]string](b, "Array.from(document.querySelectorAll('"+selector+"'), e => e.textContent)")
}
