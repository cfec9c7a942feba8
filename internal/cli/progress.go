package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/occam/occam"
)

// progress keeps one line on a terminal up to date, once work has taken a second.
type progress struct {
	w       io.Writer
	started time.Time

	mutex   sync.Mutex
	timer   *time.Timer // nil once stopped, or if there is no terminal
	current occam.Progress
	drawn   int // the length of the line
}

func newProgress(w io.Writer) *progress {
	p := &progress{w: w, started: time.Now()}
	if terminalWidth(w) > 0 {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.timer = time.AfterFunc(time.Second, p.draw)
	}
	return p
}

func (p *progress) report(now occam.Progress) {
	if p.mutex.TryLock() { // another report is as good as this one
		p.current = now
		p.mutex.Unlock()
	}
}

func (p *progress) draw() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer == nil {
		return
	}
	line := p.current.Stage
	if line != "" && p.current.Done >= 0 {
		line += fmt.Sprintf(" %.0f%%", 100*min(1, p.current.Done))
	}
	if line != "" {
		line += fmt.Sprintf(" (%s)", time.Since(p.started).Truncate(time.Second))
		fmt.Fprintf(p.w, "\r%-*s", p.drawn, line)
		p.drawn = max(p.drawn, len(line))
	}
	p.timer.Reset(100 * time.Millisecond)
}

// stop clears the line for good.
func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.timer != nil {
		p.timer.Stop()
	}
	if p.drawn > 0 {
		fmt.Fprintf(p.w, "\r%s\r", strings.Repeat(" ", p.drawn+len("^C")))
	}
	p.timer, p.drawn = nil, 0
}
