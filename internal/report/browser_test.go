package report

import (
	"context"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

// layoutFaults lists what is wrong with the page as the browser has set it.
const layoutFaults = `(() => {
	const faults = [], root = document.documentElement;
	if (root.scrollWidth > root.clientWidth) faults.push("the page is " + root.scrollWidth + " px wide");
	for (const element of document.querySelectorAll("script, img, link, iframe")) faults.push("an element " + element.tagName);
	for (const svg of document.querySelectorAll("svg")) {
		const frame = svg.getBoundingClientRect(), earlier = [];
		for (const label of svg.querySelectorAll("text")) {
			const box = label.getBoundingClientRect();
			if (!box.width) continue;
			if (box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom)
				faults.push("a clipped label " + label.textContent);
			if (earlier.some(e => Math.min(e.right, box.right) - Math.max(e.left, box.left) > 1 && Math.min(e.bottom, box.bottom) - Math.max(e.top, box.top) > 1))
				faults.push("an overlapping label " + label.textContent);
			earlier.push(box);
		}
	}
	return faults;
})()`

func startBrowser(t *testing.T) context.Context {
	names := []string{"chromium", "chromium-browser", "google-chrome", "chrome"}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
		for _, flag := range []string{"headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-component-update", "disable-sync"} {
			options = append(options, chromedp.Flag(flag, true))
		}
		ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
		t.Cleanup(stop)
		return ctx
	}
	t.Skipf("the page is not tested in a browser: none of %v is on PATH", names)
	return nil
}

// open shows a result in a new tab, and fails the test if that raises a dialog or loads anything else.
func open(t *testing.T, browser context.Context, r occam.Result) context.Context {
	path := filepath.Join(t.ArtifactDir(), "report.html")
	if err := os.WriteFile(path, []byte(drawn(t, asHTML, r)), 0o666); err != nil {
		t.Fatal(err)
	}
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()

	var lock sync.Mutex
	var seen []string
	tab, closeTab := chromedp.NewContext(browser)
	err := chromedp.Listen(tab, func(event any) {
		lock.Lock()
		defer lock.Unlock()
		switch event := event.(type) {
		case *network.EventRequestWillBeSent:
			seen = append(seen, event.Request.URL)
		case *cdppage.EventJavascriptDialogOpening:
			seen = append(seen, "a dialog")
			go closeTab() // or the page would wait for ever
		}
	})
	t.Cleanup(func() {
		chromedp.Cancel(tab)
		lock.Lock()
		defer lock.Unlock()
		if !slices.Equal(seen, []string{address}) {
			t.Errorf("the browser met %q, want only the page", seen)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	run(t, tab, chromedp.Navigate(address))
	return tab
}

func run[T any](t *testing.T, tab context.Context, action chromedp.Action[T]) T {
	t.Helper()
	value, err := chromedp.Run(tab, action)
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// TestPageInABrowser keeps its pages and screenshots under go test -artifacts.
func TestPageInABrowser(t *testing.T) {
	browser := startBrowser(t)
	for name, r := range map[string]occam.Result{"regression": regression(), "awkward": awkward()} {
		t.Run(name, func(t *testing.T) {
			tab := open(t, browser, r)
			for _, width := range []int{380, 1200} {
				run(t, tab, chromedp.EmulateViewport(int64(width), 800))
				for _, fault := range run(t, tab, chromedp.Evaluate[[]string](layoutFaults)) {
					t.Errorf("at %d px: %.100s", width, fault)
				}
				screenshot := run(t, tab, chromedp.FullScreenshot(100))
				if err := os.WriteFile(filepath.Join(t.ArtifactDir(), strconv.Itoa(width)+".png"), screenshot, 0o666); err != nil {
					t.Fatal(err)
				}
			}
			wantTexts(t, tab, "h1", r.Answer)
			wantTexts(t, tab, ".warnings p", r.Warnings[0].Message)
			wantTexts(t, tab, "figure:first-child text", r.Plots[0].Rows...)
			wantTexts(t, tab, "td", r.Plots[0].Rows...)
		})
	}
}

// wantTexts checks that each text is in one of the selected elements.
func wantTexts(t *testing.T, tab context.Context, selector string, texts ...string) {
	t.Helper()
	shown := run(t, tab, chromedp.Evaluate[string](`[...document.querySelectorAll("`+selector+`")].map(e => e.textContent).join("\n")`))
	for _, text := range texts {
		if !strings.Contains(shown, spell.Terminal(text)) {
			t.Errorf("no %s shows %.100q", selector, text)
		}
	}
}
