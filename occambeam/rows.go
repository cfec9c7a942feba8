package occambeam

import (
	"encoding/json"
	"reflect"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/occam/occam/table"
)

func init() { beam.RegisterCoder(reflect.TypeFor[table.Row](), encodeRow, decodeRow) }

// A typedTime tells a time from a label that spells one.
type typedTime struct{ Time time.Time }

// encodeRow makes numbers float64, and missing cells nil.
func encodeRow(row table.Row) ([]byte, error) {
	t, err := table.FromRows(row)
	if err != nil {
		return nil, err
	}
	cells := t.Row(0)
	for name, cell := range cells {
		if at, ok := cell.(time.Time); ok {
			cells[name] = typedTime{at}
		}
	}
	return json.Marshal(cells)
}

func decodeRow(data []byte) (row table.Row, err error) {
	if err := json.Unmarshal(data, &row); err != nil {
		return nil, err
	}
	for name, cell := range row {
		if typed, ok := cell.(map[string]any); ok {
			text, _ := typed["Time"].(string)
			if row[name], err = time.Parse(time.RFC3339Nano, text); err != nil {
				return nil, err
			}
		}
	}
	return row, nil
}
