package parquet

import "github.com/parquet-go/parquet-go/format"

// A piece is some rows of a page, which it retains.
type piece struct {
	page       *page
	from, rows int
}

// A cursor deals out a column's rows in order. It reads only the pages' headers.
type cursor struct {
	*reading
	groups     []rowGroup // those not yet begun
	chunk      chunk
	offset     int64 // of the next header
	undealt    int64 // rows of the chunk
	dictionary *page
	page       *page
	dealt      int // rows of the page
}

// deal appends the pieces that hold the next n rows.
func (c *cursor) deal(pieces []piece, n int) ([]piece, error) {
	for n > 0 {
		if c.page == nil {
			if err := c.advance(); err != nil {
				return nil, err
			}
		}
		rows := min(n, c.page.count-c.dealt)
		pieces = append(pieces, piece{c.page.retain(), c.dealt, rows})
		n, c.dealt, c.undealt = n-rows, c.dealt+rows, c.undealt-int64(rows)
		if c.dealt == c.page.count {
			c.page.release()
			c.page, c.dealt = nil, 0
		}
		if c.undealt == 0 {
			c.dictionary.release()
			c.dictionary = nil
		}
	}
	return pieces, nil
}

// advance moves to the next data page that has rows.
func (c *cursor) advance() error {
	for c.undealt == 0 {
		c.chunk, c.undealt, c.groups = c.groups[0].Chunks[c.leaf].Meta, c.groups[0].Rows, c.groups[1:]
		if c.offset = c.chunk.start(); c.chunk.Values != c.undealt || c.chunk.Type != c.physical {
			return damaged("a column does not fit its row group")
		}
	}
	for {
		p, err := c.nextPage()
		switch {
		case err != nil:
			return err
		case p.header.Type == format.DictionaryPage:
			c.dictionary.release()
			c.dictionary = p.retain()
			continue
		case p.count == 0:
			continue
		case int64(p.count) > c.undealt:
			return damaged("a page has more rows than its row group")
		case isDictionary(p.encoding):
			if c.dictionary == nil {
				return damaged("a dictionary is missing")
			}
			p.dictionary = c.dictionary.retain()
		}
		c.page = p.retain()
		return nil
	}
}

// nextPage reads a header, checks its sizes, and steps over the page.
func (c *cursor) nextPage() (*page, error) {
	header, err := c.readHeader()
	if err != nil {
		return nil, err
	}
	p := &page{reading: c.reading, header: header, offset: c.offset, codec: c.chunk.Codec}
	v1, v2, dictionary := header.DataPageHeader.V, header.DataPageHeaderV2.V, header.DictionaryPageHeader.V
	switch header.Type {
	case format.DataPage:
		p.count, p.encoding = int(v1.NumValues), v1.Encoding
	case format.DataPageV2:
		p.count, p.encoding = int(v2.NumValues), v2.Encoding
	case format.DictionaryPage:
		p.count, p.encoding = int(dictionary.NumValues), dictionary.Encoding
	}
	stored := int64(header.CompressedPageSize)
	repetitions, definitions := int64(v2.RepetitionLevelsByteLength), int64(v2.DefinitionLevelsByteLength)
	switch c.offset += stored; {
	case min(int64(p.count), repetitions, definitions) < 0 || repetitions+definitions > min(stored, p.size()),
		c.offset > c.file.size || p.size() > max(c.chunk.UncompressedSize, 1<<20):
		return nil, damaged("a page has an impossible size")
	case max(stored, p.size()) > maxPageBytes:
		return nil, errLargePage
	}
	return p, nil
}

// readHeader tries ever more bytes: a header's length is not stored, and its statistics may be long.
func (c *cursor) readHeader() (format.PageHeader, error) {
	if c.offset < 0 || c.offset >= c.file.size || c.offset-c.chunk.start() >= c.chunk.CompressedSize {
		return format.PageHeader{}, damaged("a page is missing")
	}
	for size := int64(256); size <= 16<<20; size *= 16 {
		raw := make([]byte, min(size, c.file.size-c.offset))
		var header format.PageHeader
		if err := c.file.readAt(raw, c.offset); err != nil {
			return header, err
		}
		if n, err := unmarshal(raw, &header); err == nil {
			c.offset += int64(n)
			return header, nil
		}
	}
	return format.PageHeader{}, damaged("a page's header cannot be read")
}

// isDictionary reports whether an encoding is either name for dictionary encoding.
func isDictionary(encoding format.Encoding) bool {
	//lint:ignore SA1019 writers of the format's first version still use the old name
	return encoding == format.RLEDictionary || encoding == format.PlainDictionary
}
