package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/occam/occam/internal/cli"
)

// TestMain lets the test binary be the program, or a Prism server.
func TestMain(m *testing.M) {
	var port int
	if _, err := fmt.Sscan(os.Getenv("BE_PRISM_ON_PORT"), &port); err == nil {
		if _, err := prism.CreateJobServer(context.Background(), prism.Options{Port: port, IdleShutdownTimeout: 5 * time.Minute}); err != nil {
			panic(err)
		}
		fmt.Println("ready")
		select {}
	}
	if os.Getenv("BE_THE_PROGRAM") != "" {
		main()
	}
	os.Exit(m.Run())
}

func occamBeam(t *testing.T, args ...string) (stdout, stderr string, status int) {
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), os.Args[0], args...)
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "BE_THE_PROGRAM=1"), &out, &errs
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func occamJSON(t *testing.T, args ...string) (tables any) {
	var out, errs bytes.Buffer
	var document struct{ Tables any }
	cli.Run(t.Context(), nil, append(args, "--format=json"), nil, &out, &errs)
	if err := json.Unmarshal(out.Bytes(), &document); err != nil {
		t.Fatalf("occam %s: %v: %s", args[0], err, &errs)
	}
	return document.Tables
}

func startPrism(t *testing.T) (endpoint string) {
	free, err := net.Listen("tcp", "localhost:0")
	if err != nil {
		t.Fatal(err)
	}
	port := free.Addr().(*net.TCPAddr).Port
	free.Close()
	server := exec.CommandContext(t.Context(), os.Args[0])
	server.Env = append(os.Environ(), fmt.Sprint("BE_PRISM_ON_PORT=", port))
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Wait() })
	if _, err := out.Read(make([]byte, 8)); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint("localhost:", port)
}

const header = "name,a,b,c,d,size,region,team,body,path,y\n"

// writeShards writes 50 of uneven length. One is empty, one has only its header, and most lack a region.
func writeShards(t *testing.T) (glob string, withRows []string) {
	folder, r := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	for shard := range 50 {
		text, path := bytes.NewBufferString(header), filepath.Join(folder, fmt.Sprintf("part-%02d.csv", shard))
		switch shard {
		case 0:
			text.Reset()
		case 7:
		default:
			withRows = append(withRows, path)
			for row := range 1 + shard*shard%41*(shard%5) {
				team, region, common := r.IntN(3), r.IntN(3-min(shard%10, 1)), r.NormFloat64()
				a, b := 1e6+common+r.NormFloat64(), common+r.NormFloat64()+float64(team)
				fmt.Fprintf(text, "n%d-%d,%.4f,%.4f,%.4f,%.4f,%.4f,r%d,t%d,w%d w%d and,s%d s%d s%d,%.4f\n", shard, row, a, b, common+r.NormFloat64(), common+r.NormFloat64(),
					r.ExpFloat64()+r.ExpFloat64()+0.01, region, team, r.IntN(5+5*team), r.IntN(30), r.IntN(3), r.IntN(2+team), r.IntN(3), b+float64(region)/4+r.NormFloat64())
			}
		}
		if err := os.WriteFile(path, text.Bytes(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, "part-*.csv"), withRows
}

// agree compares JSON values, with numbers to 1e-9 of their size.
func agree(t *testing.T, path string, got, want any) {
	t.Helper()
	switch want := want.(type) {
	case map[string]any:
		for key := range want {
			agree(t, path+"."+key, got.(map[string]any)[key], want[key])
		}
	case []any:
		for i := range want {
			agree(t, fmt.Sprintf("%s[%d]", path, i), got.([]any)[i], want[i])
		}
	default:
		x, isNumber := got.(float64)
		if y, _ := want.(float64); got != want && !(isNumber && math.Abs(x-y) <= 1e-9*max(1, math.Abs(y))) {
			t.Errorf("%s is %v, want %v", path, got, want)
		}
	}
}

func TestShardsGiveTheOneMachineFit(t *testing.T) {
	glob, paths := writeShards(t)
	runners := map[string][]string{"in process": nil, "on a server": {"--runner=universal", "--endpoint", startPrism(t), "--environment_type=LOOPBACK"}}
	for _, line := range []string{
		"regress --target y --ignore body,path --effect region",
		"classify --target team --model naive --text body --sequence path",
		"dist --column size",
		"reduce --features a,b,c,d --model pca",
		"reduce --features a,b,c,d",
	} {
		args, whole := strings.Fields(line), filepath.Join(t.TempDir(), "whole.occam")
		occamJSON(t, append(append(args, "--save", whole), paths...)...)
		for name, runner := range runners {
			t.Run(line+"/"+name, func(t *testing.T) {
				saved := filepath.Join(t.TempDir(), "m.occam")
				if stdout, stderr, status := occamBeam(t, append(append(args, glob, "--save", saved), runner...)...); status != 0 || stdout == "" {
					t.Fatalf("status %d: %s", status, stderr)
				}
				agree(t, "show", occamJSON(t, "show", saved), occamJSON(t, "merge", whole)) // which drops what only rows can show
				agree(t, "predict", occamJSON(t, "predict", saved, paths[2]), occamJSON(t, "predict", whole, paths[2]))
			})
		}
	}
}

func TestABadShardIsNamedAndLeavesTheOldModel(t *testing.T) {
	glob, paths := writeShards(t)
	saved, bad := filepath.Join(t.TempDir(), "m.occam"), paths[30]
	good := "n,1,2,3,4,5,r1,t1,w,s,6\n"
	os.WriteFile(saved, []byte("old"), 0o600)
	os.WriteFile(bad, []byte(header+strings.Repeat(good, 100_000)+strings.Replace(good, "2", "two", 1)), 0o600) // past what the driver reads
	_, stderr, status := occamBeam(t, "regress", glob, "--target=y", "--features=a,b", "--save", saved)
	if want := "occam: " + bad + `, line 100002, column "b"`; status != 1 || !strings.HasPrefix(stderr, want) || strings.Count(stderr, "\n") != 1 {
		t.Errorf("status %d: %s", status, stderr)
	}
	if left, _ := os.ReadDir(filepath.Dir(saved)); len(left) != 1 {
		t.Errorf("it left %v", left)
	}
	if text, _ := os.ReadFile(saved); string(text) != "old" {
		t.Errorf("the model became %q", text)
	}
}

func TestRefusals(t *testing.T) {
	glob, paths := writeShards(t)
	for want, args := range map[string][]string{
		"no file matches":          {"dist", glob + "x"},
		"would overwrite":          {"dist", glob, "--column=y", "--save", paths[0]},
		"no sufficient statistics": {"regress", glob, "--target=y", "--family=poisson"},
		"only naive Bayes":         {"classify", glob, "--target=team", "--model=linear"},
		"event log":                {"classify", glob, "--target=team", "--model=naive", "--sequence=path", "--id=name"},
		"standard input":           {"dist", "-"},
		"--family gaussian":        {"regress", paths[1], "--target=region", "--features=a"},
		"unknown command":          {"cluster", glob},
	} {
		if _, stderr, status := occamBeam(t, args...); status == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%v: status %d: %s", args, status, stderr)
		}
	}
}
