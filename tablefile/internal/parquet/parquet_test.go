package parquet

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/occam/occam/table"
)

// samples hold the same table, written in different ways by testdata/generate.py.
var samples = []string{"defaults", "pages", "legacy", "version2", "polars"}

func sample(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".parquet")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func open(data []byte) (*File, error) {
	return Open(bytes.NewReader(data), int64(len(data)), "a.parquet")
}

func mustOpen(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// texts reads one column as a kind, and spells its cells.
func texts(f *File, name string, kind table.Kind) (cells []string, err error) {
	request := table.Request{Fields: []table.Field{{Name: name, Kind: kind}}}
	err = f.Scan(context.Background(), request, func(b *table.Batch) (func() error, error) {
		return func() error {
			for row := range b.Rows {
				cells = append(cells, b.Columns[0].Text(row))
			}
			return nil
		}, nil
	})
	return cells, err
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range append(parts, "a.parquet") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestEveryTypeFromRealWriters(t *testing.T) {
	var expected map[string]struct {
		Kind  table.Kind
		Cells []any
	}
	if raw, err := os.ReadFile("testdata/expected.json"); err != nil || json.Unmarshal(raw, &expected) != nil {
		t.Fatal("cannot read the expected cells", err)
	}
	for _, name := range samples {
		got, err := table.Collect(t.Context(), mustOpen(t, sample(t, name)))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for field, want := range expected {
			if name == "polars" && (field == "uuid" || field == "decimal60") {
				continue
			}
			c, err := got.Column(field)
			if err != nil || c.Kind != want.Kind || c.Len() != len(want.Cells) {
				t.Fatalf("%s: column %s has %d %s, %v", name, field, c.Len(), c.Kind, err)
			}
			for row, cell := range want.Cells {
				if cellAt(c, row) != cell {
					t.Errorf("%s: column %s, row %d is %v, want %v", name, field, row, cellAt(c, row), cell)
				}
			}
		}
	}
}

func cellAt(c table.Column, row int) any {
	switch {
	case c.Missing(row):
		return nil
	case c.Kind == table.Levels:
		return c.Text(row)
	}
	return c.Values[row]
}

func TestAwkwardColumns(t *testing.T) {
	f := mustOpen(t, sample(t, "awkward"))
	if got, want := f.Schema().Names(), strings.Fields("list map bytes infinite latin1 id share"); !slices.Equal(got, want) {
		t.Errorf("columns are %q, want %q", got, want)
	}
	for _, c := range []struct {
		name string
		kind table.Kind
		want string
	}{
		{"list", table.Levels, `--ignore "list"`},
		{"map", table.Levels, `--ignore "map"`},
		{"bytes", table.Levels, "raw bytes"},
		{"infinite", table.Numbers, `row 3, column "infinite": the number is infinite`},
		{"latin1", table.Levels, `row 2, column "latin1": the text "caf\xe9" is not valid UTF-8`},
		{"share", table.Times, `column "share" holds numbers`},
		{"shape", table.Numbers, `did you mean "share"?`},
	} {
		_, err := texts(f, c.name, c.kind)
		wantError(t, err, c.want)
	}
	for name, want := range map[string][]string{"id": {"4611686018427387904", "4611686018427387905", ""}, "share": {"0.5", "", "0.5"}} {
		if got, err := texts(f, name, table.Levels); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s as levels is %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestRefusedFiles(t *testing.T) {
	for want, data := range map[string][]byte{
		`two columns are named "x"`: sample(t, "duplicates"),
		"no rows":                   sample(t, "no_rows"),
		"encrypted":                 []byte("PARE\x00\x00\x00\x00PARE"),
		"truncated":                 []byte("PAR1\xff\xff\xff\xffPAR1"),
	} {
		_, err := open(data)
		wantError(t, err, want)
	}
}

func TestColumnLimit(t *testing.T) {
	elements := make([]format.SchemaElement, 1+maxColumns+1)
	elements[0].NumChildren = thrift.New(int32(maxColumns + 1))
	for i := range elements[1:] {
		elements[i+1].Type = thrift.New(format.Double)
	}
	if _, _, err := flatten(elements); err == nil || !strings.Contains(err.Error(), "limit is 200,000") {
		t.Errorf("got %v", err)
	}
}

// Old writers give only converted types, and no current one stores decimals in bytes of varying length.
func TestConvertedTypes(t *testing.T) {
	ones := "\xff\xff\xff\xff\xff\xff\xff\xff"
	for _, c := range []struct {
		physical  format.Type
		converted deprecated.ConvertedType
		raw       string
		want      float64
	}{
		{format.Int32, deprecated.Int8, ones[:4], -1},
		{format.Int32, deprecated.Uint32, ones[:4], math.MaxUint32},
		{format.Int32, deprecated.Date, ones[:4], -86400},
		{format.Int32, deprecated.TimeMillis, "\x02\x00\x00\x00", 0.002},
		{format.Int64, deprecated.TimeMicros, "\x02\x00\x00\x00\x00\x00\x00\x00", 2e-6},
		{format.Int64, deprecated.TimestampMillis, ones, -1e-3},
		{format.Int64, deprecated.TimestampMicros, ones, -1e-6},
		{format.ByteArray, deprecated.Decimal, "\x80", -1.28},
		{format.ByteArray, deprecated.Decimal, "\x00\x80", 1.28},
		{format.ByteArray, deprecated.Decimal, "\xfe" + ones, -184467440737095516.17},
	} {
		e := format.SchemaElement{Type: thrift.New(c.physical), ConvertedType: thrift.New(c.converted), Scale: thrift.New[int32](2)}
		got := make([]float64, 1)
		if typeOf(e).numbers(got, []byte(c.raw)); got[0] != c.want {
			t.Errorf("%v of %q is %v, want %v", c.converted, c.raw, got[0], c.want)
		}
	}
}

func TestCancelledScan(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := table.Collect(ctx, mustOpen(t, sample(t, "defaults"))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
