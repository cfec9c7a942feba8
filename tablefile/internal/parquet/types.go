package parquet

import (
	"fmt"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/occam/occam/table"
)

// A cellType says how a column's values are stored and what they mean.
type cellType struct {
	kind     table.Kind
	physical format.Type
	// width is the bytes of a value, or 0 if they vary.
	width int
	// numbers converts values that lie back to back. It is nil for levels.
	numbers func(dst []float64, raw []byte)
	// label spells a value. Integers have one too, since a float64 confuses identifiers beyond 2⁵³.
	label func(raw []byte) string
	// refusal says what the column holds, if that cannot be read.
	refusal string
}

func unreadable(what string) cellType { return cellType{kind: table.Levels, refusal: what} }

// typeOf follows LogicalTypes.md of the Parquet specification.
func typeOf(e format.SchemaElement) cellType {
	t := cellType{kind: table.Numbers, physical: e.Type.V, width: widthOf(e)}
	if t.width < 0 {
		return unreadable("values of an unknown type")
	}
	switch logical := annotation(e).(type) {
	case nil:
		return t.unannotated()
	case *format.NullType:
		if t = t.unannotated(); t.refusal != "" {
			t = cellType{kind: table.Levels, physical: e.Type.V, width: widthOf(e), label: textLabel}
		}
		return t
	case *format.StringType, *format.EnumType, *format.JsonType:
		return t.levels(textLabel).only(t.physical == format.ByteArray)
	case *format.UUIDType:
		return t.levels(uuidLabel).only(t.width == 16)
	case *format.IntType:
		return t.integers(logical.IsSigned)
	case *format.Float16Type:
		t.numbers = each(2, float16)
		return t.only(t.width == 2)
	case *format.DecimalType:
		return t.decimals(int(logical.Scale))
	case *format.DateType:
		t.kind, t.numbers = table.Times, each(4, date)
		return t.only(t.physical == format.Int32)
	case *format.TimeType:
		return t.ticks(logical.Unit)
	case *format.TimestampType:
		t.kind = table.Times
		return t.ticks(logical.Unit)
	default:
		return unreadable(fmt.Sprintf("values of the type %.80q", logical))
	}
}

// widthOf is negative for a type that the format does not define.
func widthOf(e format.SchemaElement) int {
	switch e.Type.V {
	case format.ByteArray:
		return 0
	case format.Boolean:
		return 1
	case format.Int32, format.Float:
		return 4
	case format.Int64, format.Double:
		return 8
	case format.Int96:
		return 12
	case format.FixedLenByteArray:
		if e.TypeLength.V > 0 {
			return int(e.TypeLength.V)
		}
	}
	return -1
}

// annotation returns the logical type, translating the converted type of older files.
func annotation(e format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return new(format.StringType)
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{IsSigned: false}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	}
	return nil // signed integers, or raw bytes
}

func (t cellType) unannotated() cellType {
	switch t.physical {
	case format.Boolean:
		return t.levels(func(raw []byte) string { return strconv.FormatBool(raw[0] != 0) })
	case format.Int32, format.Int64:
		return t.integers(true)
	case format.Int96:
		t.kind, t.numbers = table.Times, each(12, julian)
	case format.Float:
		t.numbers = float32s
	case format.Double:
		t.numbers = float64s
	default:
		return unreadable("raw bytes")
	}
	return t
}

// only refuses a type unless the specification lets its annotation stand on its storage.
func (t cellType) only(allowed bool) cellType {
	if !allowed {
		return unreadable("values of an unknown type")
	}
	return t
}

func (t cellType) isInteger() bool { return t.physical == format.Int32 || t.physical == format.Int64 }

func (t cellType) levels(label func([]byte) string) cellType {
	t.kind, t.label = table.Levels, label
	return t
}

func (t cellType) integers(isSigned bool) cellType {
	t.label = func(raw []byte) string { return strconv.FormatInt(signed(raw), 10) }
	switch {
	case !isSigned:
		t.label = func(raw []byte) string { return strconv.FormatUint(unsigned(raw), 10) }
		t.numbers = each(t.width, func(raw []byte) float64 { return float64(unsigned(raw)) })
	case t.width == 4:
		t.numbers = int32s
	default:
		t.numbers = int64s
	}
	return t.only(t.isInteger())
}

func (t cellType) decimals(scale int) cellType {
	if t.isInteger() {
		t.numbers = each(t.width, func(raw []byte) float64 { return decimal(signed(raw), scale) })
	} else {
		t.numbers = each(t.width, func(raw []byte) float64 { return wideDecimal(raw, scale) })
	}
	return t.only(scale >= 0 && (t.isInteger() || t.physical == format.ByteArray || t.physical == format.FixedLenByteArray))
}

// ticks converts a count of a unit to seconds.
func (t cellType) ticks(unit format.TimeUnit) cellType {
	if unit.Value == nil {
		return unreadable("times in an unknown unit")
	}
	perSecond := int64(time.Second / unit.Value.Duration())
	t.numbers = each(t.width, func(raw []byte) float64 { return seconds(signed(raw), perSecond) })
	return t.only(t.isInteger())
}

func textLabel(raw []byte) string { return string(raw) }

func uuidLabel(raw []byte) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", raw[:4], raw[4:6], raw[6:8], raw[8:10], raw[10:])
}
