package main

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam/table"
)

func TestMain(m *testing.M) {
	if os.Getenv("BE_THE_SERVICE") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

type process struct {
	*exec.Cmd
	t   *testing.T
	url string
}

func start(t *testing.T, model, every string) process {
	command := exec.CommandContext(t.Context(), os.Args[0], "-port=0", "-model", model, "-every", every, "-target=team", "-text=body", "-numbers=age")
	command.Env, command.Stderr = append(os.Environ(), "BE_THE_SERVICE=1"), os.Stderr
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return process{command, t, strings.TrimSpace(strings.TrimPrefix(line, "listening on "))}
}

func (p process) post(path, body string, status int, edits ...func(*http.Request)) string {
	p.t.Helper()
	request, _ := http.NewRequest("POST", p.url+path, strings.NewReader(body))
	for _, edit := range edits {
		edit(request)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		p.t.Fatalf("%s %.80s: status %d, want %d: %s", path, body, response.StatusCode, status, text)
	}
	return string(text)
}

var lesson = "[" + strings.Repeat(`{"team": "billing", "body": "refund my invoice", "age": 3}, {"team": "it", "body": "my screen froze"},`, 20) + `{"team": "it"}]`

func TestItLearnsAndGoesOnAfterAStop(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("skipped: there is no interrupt to send")
	}
	model := filepath.Join(t.TempDir(), "m.occam")
	p := start(t, model, "1h")
	p.post("/classify", `{"body": "invoice"}`, http.StatusBadRequest)
	p.post("/learn", lesson, http.StatusOK)
	p.post("/learn", `[{"team": "it", "age": "old"}]`, http.StatusBadRequest)
	p.post("/learn", `[{"team": `, http.StatusBadRequest)
	p.post("/learn", lesson, http.StatusForbidden, func(r *http.Request) { r.Host = "example.test" })
	p.post("/learn", lesson, http.StatusForbidden, func(r *http.Request) { r.Header.Set("Sec-Fetch-Site", "cross-site") })
	before := p.post("/classify", `{"body": "invoice"}`, http.StatusOK)
	if p.Process.Signal(os.Interrupt); p.Wait() != nil {
		t.Fatal("it did not stop cleanly")
	}
	if after := start(t, model, "1h").post("/classify", `{"body": "invoice"}`, http.StatusOK); after != before || !strings.Contains(after, `"class":"billing"`) {
		t.Errorf("it answered %s, and then %s", before, after)
	}
}

func TestAKillDuringACheckpointLeavesTheModelWhole(t *testing.T) {
	folder := t.TempDir()
	model := filepath.Join(folder, "m.occam")
	var words strings.Builder // so that a checkpoint takes a while
	for i := range 50_000 {
		fmt.Fprintf(&words, "w%d ", i)
	}
	matches := func(pattern string) bool {
		found, _ := filepath.Glob(filepath.Join(folder, pattern))
		return found != nil
	}
	// A temporary file that outlives the process shows that the kill came during a checkpoint.
	for attempt := 0; !matches(".occam-*.tmp"); attempt++ {
		if attempt == 20 {
			t.Fatal("no kill met a checkpoint")
		}
		p := start(t, model, "1ms")
		for p.post("/learn", lesson, http.StatusOK); !matches("m.occam"); {
			time.Sleep(time.Millisecond)
		}
		p.post("/learn", fmt.Sprintf(`[{"team": "it", "body": %q}]`, words.String()), http.StatusOK)
		for since := time.Now(); !matches(".occam-*.tmp") && time.Since(since) < 2*time.Second; {
		}
		p.Process.Kill()
		p.Wait()
		online, err := resume(model)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := online.Predict(table.Row{"body": "refund my invoice"}); err != nil || got.Class != "billing" {
			t.Fatalf("got %v, %v", got, err)
		}
	}
}
