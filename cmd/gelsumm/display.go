package main

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// barDelay keeps quick stages from flickering.
const barDelay = 200 * time.Millisecond

// display is standard error. On a terminal it shows a progress bar, which any write clears.
type display struct {
	file     *os.File
	terminal bool

	mu    sync.Mutex // guards the rest
	stage string
	since time.Time
	bar   *progressbar.ProgressBar
}

func newDisplay(file *os.File) *display {
	return &display{file: file, terminal: term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"}
}

func (d *display) Write(text []byte) (int, error) {
	d.clear()
	return d.file.Write(text)
}

// progress shows how far a stage has come; total is 0 where it is unknown.
func (d *display) progress(stage string, done, total int) {
	if !d.terminal {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if total <= 0 {
		total = -1 // a spinner
	}
	if stage != d.stage {
		d.removeBar()
		d.stage, d.since = stage, time.Now()
	}
	if d.bar == nil && time.Since(d.since) >= barDelay {
		d.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(d.file), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(barDelay/2), progressbar.OptionClearOnFinish(), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	if d.bar != nil {
		_ = d.bar.Set(done) // a bar that cannot be drawn is no reason to stop
	}
}

func (d *display) clear() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.removeBar()
}

func (d *display) removeBar() {
	if d.bar != nil {
		_ = d.bar.Clear()
	}
	d.stage, d.bar = "", nil
}

// progress is the callback for long work.
func (a *app) progress(stage string, done, total int) {
	if !a.quiet {
		a.stderr.progress(stage, done, total)
	}
}
