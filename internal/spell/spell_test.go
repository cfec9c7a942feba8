package spell

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTerminal(t *testing.T) {
	for text, want := range map[string]string{
		"plain, 東京 and é": "plain, 東京 and é",
		"\x1b[31mred":     `\x1b[31mred`,
		"a\r\n\tb\a\x7f":  `a\r\n\tb\a\x7f`,
		"\u009b2J":        `\u009b2J`,
		"\u202egpj\u2066": `\u202egpj\u2066`,
		"\u200fשלום":      "\u200fשלום",
		"bad\x9b":         "bad\ufffd",
	} {
		if got := Terminal(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestAppendCSV(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", "a-b": "a-b", " a": " a", "東京": "東京",
		"a,b": `"a,b"`, "a;=1": `"a;=1"`, `5"`: `"5"""`, "a\nb": "\"a\nb\"", "\x1b[m": `\x1b[m`,

		"-1.5": "-1.5", "+3": "+3", "-1e-9": "-1e-9", "-12%": "-12%", "-$5": "-$5", "-1 234,5": `"-1 234,5"`, "-": "-",

		"=1+1": "'=1+1", "  =1": "'  =1", "@SUM(A1)": "'@SUM(A1)", "-1+1": "'-1+1", "+cmd": "'+cmd",
		"\t=1": "\"'\t=1\"", "\n=1": "\"'\n=1\"", "-E5": "'-E5", "+$e1": "'+$e1", "-1,E5": `"'-1,E5"`,
	} {
		if got := string(AppendCSV([]byte("x,"), []byte(cell))); got != "x,"+want {
			t.Errorf("%q: got %q, want %q", cell, got[2:], want)
		}
	}
}

func TestAnyTextStaysOneCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := string(AppendCSV([]byte("x,"), []byte(rapid.String().Draw(t, "text"))))
		records, err := csv.NewReader(strings.NewReader(line)).ReadAll()
		if err != nil || len(records) != 1 || len(records[0]) != 2 || strings.HasPrefix(strings.TrimLeft(records[0][1], " \t\r\n"), "=") {
			t.Fatalf("%q reads as %q, %v", line, records, err)
		}
	})
}

func TestJSONReadsBackAndIsSafeOnATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\x1b\x7f\u009b\u202e"
		quoted := AppendJSON(nil, text)
		var back string
		if err := json.Unmarshal(quoted, &back); err != nil || back != text || Terminal(string(quoted)) != string(quoted) {
			t.Fatalf("%q reads as %q, %v", quoted, back, err)
		}
	})
}

func TestAppendNumber(t *testing.T) {
	for _, test := range []struct {
		v    float64
		want string
	}{
		{math.Copysign(0, -1), "0"}, {-0.1, "-0.1"}, {1e6, "1000000"}, {1e21, "1e+21"}, {1e-7, "1e-07"},
		{math.NaN(), "NA"}, {math.Inf(1), "NA"}, {math.Inf(-1), "NA"},
	} {
		if got := string(AppendNumber(nil, test.v, "NA")); got != test.want {
			t.Errorf("%v: got %s, want %s", test.v, got, test.want)
		}
	}
}

func TestNumbersReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.Float64().Draw(t, "v")
		text := AppendNumber(nil, v, "")
		if back, err := strconv.ParseFloat(string(text), 64); err != nil || back != v || !json.Valid(text) {
			t.Fatalf("%v is spelled %s", v, text)
		}
	})
}
