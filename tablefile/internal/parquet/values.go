package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/parquet-go/parquet-go/format"
)

var (
	errShortPage = damaged("a page holds fewer values than it claims")
	errLargePage = fmt.Errorf("a page exceeds the limit of %d MiB; export it with smaller row groups", maxPageBytes>>20)
)

// values gives random access to a page's values.
type values struct {
	data  []byte
	width int
	// bounds, if the width is 0, has value i from bounds[i]+gap to bounds[i+1].
	bounds []uint32
	gap    uint32
	count  int
}

func (v *values) at(i int) []byte {
	if v.width == 0 {
		return v.data[v.bounds[i]+v.gap : v.bounds[i+1]]
	}
	return v.data[i*v.width:][:v.width]
}

// toNumbers fills dst from the values that start at from.
func (v *values) toNumbers(dst []float64, from int, convert func([]float64, []byte)) {
	if v.width > 0 {
		convert(dst, v.data[from*v.width:])
		return
	}
	for i := range dst {
		convert(dst[i:i+1], v.at(from+i))
	}
}

// decodeValues follows Encodings.md of the Parquet specification. The result may share data.
func decodeValues(data []byte, encoding format.Encoding, t cellType, n int) (v values, err error) {
	v = values{data: data, width: t.width, count: n}
	switch {
	case n == 0:
	case n > maxPageBytes/max(t.width, 4):
		err = errLargePage
	case encoding == format.Plain && t.width == 0:
		err = v.findLengthPrefixed()
	case encoding == format.Plain && len(data) < n*t.width, encoding == format.ByteStreamSplit && len(data) != n*t.width:
		err = errShortPage
	case encoding == format.Plain:
	case encoding == format.ByteStreamSplit && t.width > 0:
		v.joinStreams()
	case encoding == format.DeltaBinaryPacked && t.isInteger():
		v.data, _, err = decodeDeltas(data, n, t.width)
	case encoding == format.DeltaLengthByteArray && t.width == 0:
		err = v.findByLengths()
	case encoding == format.DeltaByteArray:
		err = v.restorePrefixes()
	default:
		err = unsupported(encoding)
	}
	return v, err
}

func unsupported(encoding format.Encoding) error {
	return fmt.Errorf("its encoding, %v, is not supported; export it with the default one", encoding)
}

// cutLengthPrefixed splits data after as many bytes as its first four say.
func cutLengthPrefixed(data []byte) (head, rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortPage
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

func (v *values) findLengthPrefixed() (err error) {
	v.bounds, v.gap = make([]uint32, 1, 1+min(v.count, len(v.data)/4)), 4
	for rest := v.data; len(v.bounds) <= v.count && err == nil; {
		_, rest, err = cutLengthPrefixed(rest)
		v.bounds = append(v.bounds, uint32(len(v.data)-len(rest)))
	}
	return err
}

// joinStreams undoes BYTE_STREAM_SPLIT: all first bytes, then all second bytes, and so on.
func (v *values) joinStreams() {
	joined := make([]byte, len(v.data))
	for stream := range v.width {
		for i, b := range v.data[stream*v.count:][:v.count] {
			joined[i*v.width+stream] = b
		}
	}
	v.data = joined
}

// findByLengths reads DELTA_LENGTH_BYTE_ARRAY: all the lengths, then all the bytes.
func (v *values) findByLengths() error {
	lengths, rest, err := decodeDeltas(v.data, v.count, 4)
	if err != nil {
		return err
	}
	v.data, v.bounds = rest, make([]uint32, v.count+1)
	for i := range v.count {
		length := binary.LittleEndian.Uint32(lengths[4*i:])
		if length > uint32(len(rest))-v.bounds[i] {
			return errShortPage
		}
		v.bounds[i+1] = v.bounds[i] + length
	}
	return nil
}

// restorePrefixes reads DELTA_BYTE_ARRAY: how much each value shares with the one before, then what follows that.
func (v *values) restorePrefixes() error {
	shared, rest, err := decodeDeltas(v.data, v.count, 4)
	if err != nil {
		return err
	}
	suffixes := values{data: rest, count: v.count}
	if err := suffixes.findByLengths(); err != nil {
		return err
	}
	v.data, v.bounds = make([]byte, 0, len(rest)), make([]uint32, v.count+1)
	var previous []byte
	for i := range v.count {
		prefix, suffix := int(binary.LittleEndian.Uint32(shared[4*i:])), suffixes.at(i)
		switch length := prefix + len(suffix); {
		case prefix > len(previous) || v.width > 0 && length != v.width:
			return errShortPage
		case len(v.data)+length > maxPageBytes:
			return errLargePage
		}
		v.data = append(append(v.data, previous[:prefix]...), suffix...)
		previous, v.bounds[i+1] = v.data[v.bounds[i]:], uint32(len(v.data))
	}
	return nil
}
