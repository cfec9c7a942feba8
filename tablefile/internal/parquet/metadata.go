package parquet

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// A footer is the part of [format.FileMetaData] that a scan needs. Without
// the statistics, a chunk takes a tenth of the memory.
type footer struct {
	Schema     []format.SchemaElement `thrift:"2,required"`
	Rows       int64                  `thrift:"3,required"`
	RowGroups  []rowGroup             `thrift:"4,required"`
	Encryption thrift.Null[struct{}]  `thrift:"8,optional"`
}

type rowGroup struct {
	Chunks []struct {
		Meta chunk `thrift:"3,optional"`
	} `thrift:"1,required"`
	Rows int64 `thrift:"3,required"`
}

// A chunk is the pages of one column in one row group.
type chunk struct {
	Type             format.Type             `thrift:"1,required"`
	Codec            format.CompressionCodec `thrift:"4,required"`
	Values           int64                   `thrift:"5,required"`
	UncompressedSize int64                   `thrift:"6,required"`
	CompressedSize   int64                   `thrift:"7,required"`
	DataOffset       int64                   `thrift:"9,required"`
	DictionaryOffset int64                   `thrift:"11,optional"`
}

// start is where the first page is. Some writers give an absent dictionary the offset 0.
func (c chunk) start() int64 {
	if 0 < c.DictionaryOffset && c.DictionaryOffset < c.DataOffset {
		return c.DictionaryOffset
	}
	return c.DataOffset
}

var errThrift = errors.New("malformed Thrift")

// unmarshal decodes the Thrift struct that data starts with, and returns its length.
func unmarshal(data []byte, into any) (n int, err error) {
	defer func() {
		if recover() != nil {
			err = errThrift
		}
	}()
	r := &waryReader{bytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data).(bytesReader), size: len(data)}
	err = thrift.NewDecoder(r).Decode(into)
	return r.BytesRead(), err
}

// A waryReader refuses the counts and the nesting that would make the decoder,
// which trusts both, exhaust the heap or the stack.
type waryReader struct {
	bytesReader
	size    int
	pending int // structs announced and not yet ended
}

func (r *waryReader) announce(structs int) error {
	if r.pending += structs; r.pending > min(r.size-r.BytesRead(), 1<<19) {
		return errThrift
	}
	return nil
}

func (r *waryReader) ReadField() (thrift.Field, error) {
	field, err := r.bytesReader.ReadField()
	switch {
	case err != nil:
	case field.Type == thrift.STOP:
		r.pending--
	case field.Type == thrift.STRUCT:
		err = r.announce(1)
	case field.Type == thrift.MAP || field.Type == thrift.SET: // Parquet has neither
		err = errThrift
	}
	return field, err
}

func (r *waryReader) ReadList() (thrift.List, error) {
	list, err := r.bytesReader.ReadList()
	switch {
	case err != nil:
	case list.Type == thrift.STRUCT:
		err = r.announce(int(list.Size))
	case int(list.Size) > r.size || list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET:
		err = errThrift
	}
	return list, err
}

// A bytesReader must keep its Discard, without which the decoder does not move past the strings that it skips.
type bytesReader interface {
	thrift.Reader
	Discard(n int) (int, error)
}
