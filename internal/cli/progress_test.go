package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/occam/occam"
)

func TestProgressDrawsOneLineAndClearsIt(t *testing.T) {
	var screen strings.Builder
	p := newProgress(&screen)
	p.report(occam.Progress{Stage: "reading", Done: 0.426})
	if p.draw(); screen.Len() > 0 {
		t.Errorf("%q went to something that is not a terminal", screen.String())
	}
	p.timer = time.NewTimer(time.Hour)
	p.draw()
	p.stop()
	p.draw()
	if lines := strings.Split(screen.String(), "\r"); len(lines) != 4 || !strings.HasPrefix(lines[1], "reading 43% (") ||
		len(lines[2]) < len(lines[1]) || strings.TrimSpace(lines[2]+lines[3]) != "" {
		t.Errorf("drew %q", lines)
	}
}
