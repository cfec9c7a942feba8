package parquet

import (
	"hash/crc32"
	"sync"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"
)

// A page is a data page or a dictionary. It is loaded by the first worker to
// need it, and its buffers are recycled when the last one lets go.
type page struct {
	*reading
	header format.PageHeader
	offset int64 // of the bytes after the header
	codec  format.CompressionCodec
	// count is the rows of a data page, or the entries of a dictionary.
	count    int
	encoding format.Encoding

	users   atomic.Int32
	loading atomic.Bool
	loaded  sync.Once
	err     error

	buffer []byte
	// present is nil if no row is null.
	present *presence
	// A data page has values, or indices into a dictionary.
	values     values
	indices    runs
	dictionary *page
	// entries are a dictionary's values, if they are read as numbers.
	entries []float64
}

func (p *page) retain() *page {
	p.users.Add(1)
	return p
}

func (p *page) release() {
	if p != nil && p.users.Add(-1) == 0 {
		p.file.bytes.put(p.buffer)
		p.file.floats.put(p.entries)
		p.dictionary.release()
	}
}

// size is the bytes that the page decompresses to.
func (p *page) size() int64 {
	if p == nil {
		return 0
	}
	return int64(p.header.UncompressedPageSize)
}

// load readies the page for reading, or waits for the worker that is doing so.
func (p *page) load(d *decompressor) error {
	p.loaded.Do(func() {
		p.loading.Store(true)
		defer p.loading.Store(false)
		if p.err = p.fetch(d); p.err != nil {
			return
		}
		if p.header.Type == format.DictionaryPage {
			p.err = p.decodeDictionary()
		} else {
			p.err = p.decodeData(d)
		}
	})
	return p.err
}

// fetch reads and decompresses the page into its buffer.
func (p *page) fetch(d *decompressor) error {
	stored := p.file.bytes.get(int(p.header.CompressedPageSize))
	if err := p.file.readAt(stored, p.offset); err != nil {
		return err
	}
	if p.header.CRC != 0 && crc32.ChecksumIEEE(stored) != uint32(p.header.CRC) {
		return damaged("a page fails its checksum")
	}
	v2 := p.header.DataPageHeaderV2.V
	if p.codec == format.Uncompressed || v2.IsCompressed.Valid && !v2.IsCompressed.V {
		p.buffer = stored
		return nil
	}
	defer p.file.bytes.put(stored)
	p.buffer = p.file.bytes.get(int(p.size()))
	levels := copy(p.buffer, stored[:v2.RepetitionLevelsByteLength+v2.DefinitionLevelsByteLength]) // never compressed
	if levels == len(p.buffer) {
		return nil
	}
	return d.decompress(p.codec, p.buffer[levels:], stored[levels:])
}

func (p *page) decodeDictionary() (err error) {
	if p.encoding != format.Plain && !isDictionary(p.encoding) || p.physical == format.Boolean {
		return unsupported(p.encoding)
	}
	if p.values, err = decodeValues(p.buffer, format.Plain, p.cellType, p.count); err == nil && !p.asLabels {
		p.entries = p.file.floats.get(p.count)
		p.values.toNumbers(p.entries, 0, p.numbers)
		p.file.bytes.put(p.buffer)
		p.buffer, p.values = nil, values{}
	}
	return err
}

func (p *page) decodeData(d *decompressor) error {
	data, n, err := p.decodeLevels()
	switch {
	case err != nil || n == 0:
		return err
	case p.dictionary != nil:
		if len(data) == 0 {
			return errShortPage
		}
		if p.indices, err = indexRuns(data[1:], int(data[0]), n); err != nil {
			return err
		}
		return p.dictionary.load(d)
	case p.physical == format.Boolean:
		return p.decodeBooleans(data, n)
	}
	p.values, err = decodeValues(data, p.encoding, p.cellType, n)
	return err
}

// decodeLevels finds the nulls, and returns the encoded values and their number.
func (p *page) decodeLevels() (data []byte, n int, err error) {
	var levels []byte
	switch v1, v2 := p.header.DataPageHeader.V, p.header.DataPageHeaderV2.V; {
	case p.header.Type == format.DataPageV2:
		data = p.buffer[v2.RepetitionLevelsByteLength:]
		levels, data = data[:v2.DefinitionLevelsByteLength], data[v2.DefinitionLevelsByteLength:]
	case p.depth == 0:
		data = p.buffer
	case v1.DefinitionLevelEncoding != format.RLE:
		err = unsupported(v1.DefinitionLevelEncoding)
	default:
		levels, data, err = cutLengthPrefixed(p.buffer)
	}
	if err != nil || p.depth == 0 {
		return data, p.count, err
	}
	present, err := newPresence(levels, p.depth, p.count)
	if present.total < p.count {
		p.present = &present
	}
	return data, present.total, err
}

// decodeBooleans treats the bits as indices into a dictionary of false and true.
func (p *page) decodeBooleans(data []byte, n int) (err error) {
	p.dictionary = &page{reading: p.reading, count: 2, values: values{data: []byte{0, 1}, width: 1}}
	switch {
	case p.encoding == format.RLE:
		if data, _, err = cutLengthPrefixed(data); err == nil {
			p.indices, err = indexRuns(data, 1, n)
		}
	case p.encoding != format.Plain:
		err = unsupported(p.encoding)
	case 8*len(data) < n:
		err = errShortPage
	default:
		p.indices = runs{data: data, width: 1}
		p.indices.addPacked(0, n, 0)
	}
	return err
}
