package modelfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/occam/occam"
)

// A verbatim model is its own JSON.
type verbatim string

func (v verbatim) Kind() string                 { return "verbatim" }
func (v verbatim) MarshalJSON() ([]byte, error) { return []byte(v), nil }
func (v verbatim) Result(float64) occam.Result  { return occam.Result{} }

func decoders() Decoders {
	return Decoders{
		"verbatim": func(data []byte) (occam.Model, error) { return verbatim(data), nil },
		"fussy":    func([]byte) (occam.Model, error) { return nil, errors.New("no slopes") },
	}
}

const (
	sample = `{"name":"a <b> é","slopes":[-1.5e-9,2],"exact":true,"level":null}`
	// version1 must open in every release. Its checksum is from sha256sum.
	version1 = `{"format":"occam-model","version":1,"kind":"verbatim",` +
		`"checksum":"sha256:6bf06c11d9c2a1521f0b5891b2425a5c64bd4b7497ba089227069378d0a08d9c","model":` + sample + "}\n"
)

func edited(old, with string) string { return strings.Replace(version1, old, with, 1) }

func reindented() string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, []byte(version1), "", "\t")
	return strings.ReplaceAll(indented.String(), "\n", "\r\n")
}

func TestWrite(t *testing.T) {
	var file strings.Builder
	if err := Write(&file, verbatim(strings.ReplaceAll(sample, ",", ",\n  "))); err != nil || file.String() != version1 {
		t.Errorf("got %s (%v), want %s", &file, err, version1)
	}
}

func TestHarmlessChanges(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(version1)
	for _, file := range []string{version1, strings.TrimSpace(version1), reindented(), "\ufeff" + reindented(), utf16} {
		if model, err := decoders().Read(iotest.OneByteReader(strings.NewReader(file))); err != nil || model != verbatim(sample) {
			t.Errorf("%q gave %v, %v", file, model, err)
		}
	}
}

type refusal struct {
	file string
	want Fault
	says string
}

func refusals() []refusal {
	return []refusal{
		{"", ErrEmpty, "empty"},
		{"\ufeff \r\n", ErrEmpty, "empty"},
		{"y,x\n1,2\n", ErrNotModel, "--save"},
		{`{"command":"regress","summary":{}}`, ErrNotModel, "not a model"},
		{"PAR1\x00\xff", ErrNotModel, "not a model"},
		{version1[:150], ErrTruncated, "truncated"},
		{edited("-1.5", "-2.5"), ErrDamaged, "checksum"},
		{edited("a <b>", "a  <b>"), ErrDamaged, "checksum"},
		{edited("[", "\x00"), ErrDamaged, "checksum"},
		{version1 + version1, ErrDamaged, "checksum"},
		{edited(`:1,`, `:0,`), ErrDamaged, "version 0"},
		{edited(`:1,`, `:"1",`), ErrDamaged, "version"},
		{edited(`"kind"`, `"kin"`), ErrDamaged, "kind"},
		{edited(`"model"`, `[]`), ErrDamaged, "model is missing"},
		{edited("verbatim", "fussy"), ErrDamaged, "no slopes"},
		{`{"format":"occam-model","version":2,"parts":[]}`, ErrNewer, "upgrade"},
		{edited("verbatim", `\u001bnew`), ErrUnknownKind, `"\x1bnew": this program opens "fussy" and "verbatim"`},
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range refusals() {
		if _, err := decoders().Read(strings.NewReader(test.file)); !errors.Is(err, test.want) || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%q: got %v, want %q with %q", test.file, err, test.want, test.says)
		}
	}
}

func TestEveryCutIsTruncated(t *testing.T) {
	for _, file := range []string{version1, reindented()} {
		for n := 1; n < len(strings.TrimSpace(file)); n++ {
			if _, err := decoders().Read(strings.NewReader(file[:n])); err != ErrTruncated {
				t.Errorf("%q: got %v", file[:n], err)
			}
		}
	}
}

func TestEveryFlippedBitIsRefused(t *testing.T) {
	for bit := range 8 * len(strings.TrimSpace(version1)) {
		file := []byte(version1)
		file[bit/8] ^= 1 << (bit % 8)
		if _, err := decoders().Read(bytes.NewReader(file)); err == nil {
			t.Errorf("%q was accepted", file)
		}
	}
}

func TestWrongFileIsRefusedUnread(t *testing.T) {
	for _, start := range []string{"y,x\n", edited(":1,", ":2,"), edited("verbatim", "other")} {
		r := strings.NewReader(start + strings.Repeat("1,2\n", 1<<18))
		_, err := decoders().Read(r)
		if read := r.Size() - int64(r.Len()); err == nil || read > 4*longestHeader {
			t.Errorf("%q: got %v after %d bytes", start, err, read)
		}
	}
}

func TestLimitIsTheSameBothWays(t *testing.T) {
	model := verbatim(`"` + strings.Repeat("x", 3*longestHeader) + `"`)
	var file bytes.Buffer
	if err := Write(&file, model); err != nil {
		t.Fatal(err)
	}
	for limit, want := range map[int]error{file.Len(): nil, file.Len() - 1: ErrTooLarge} {
		if err := write(io.Discard, model, limit); err != want {
			t.Errorf("writing within %d: got %v, want %v", limit, err, want)
		}
		if _, err := decoders().read(bytes.NewReader(file.Bytes()), int64(limit)); err != want {
			t.Errorf("reading within %d: got %v, want %v", limit, err, want)
		}
	}
}

func TestLargeFileIsRefusedByItsSize(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	_, err = file.WriteAt([]byte(version1), 0)
	if err := errors.Join(err, file.Truncate(MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	_, err = decoders().Read(file)
	if read, _ := file.Seek(0, io.SeekCurrent); err != ErrTooLarge || read > 4*longestHeader {
		t.Errorf("got %v after %d bytes", err, read)
	}
}

func TestSaveAndLoad(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "fit.json")
	if _, err := decoders().Load(path); !errors.Is(err, fs.ErrNotExist) || strings.Count(err.Error(), path) != 1 {
		t.Errorf("an absent file gave %v", err)
	}
	if _, err := decoders().Load(folder); err == nil || strings.Count(err.Error(), folder) != 1 {
		t.Errorf("a folder gave %v", err)
	}
	if err := Save(t.Context(), path, verbatim(sample)); err != nil {
		t.Fatal(err)
	}
	if err := Save(t.Context(), path, verbatim("NaN")); err == nil {
		t.Error("a model that is not JSON was saved")
	}
	if model, err := decoders().Load(path); err != nil || model != verbatim(sample) {
		t.Errorf("got %v, %v; want the model first saved", model, err)
	}
	if _, err := (Decoders{}).Load(path); !errors.Is(err, ErrUnknownKind) || !strings.HasPrefix(err.Error(), path) {
		t.Errorf("no decoders gave %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(version1)
	f.Add(reindented())
	for _, test := range refusals() {
		f.Add(test.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		model, err := decoders().Read(strings.NewReader(file))
		if _, refused := errors.AsType[Fault](err); !refused && model != verbatim(sample) {
			t.Errorf("got %v, %v; want a fault or the one model whose checksum is known", model, err)
		}
	})
}
