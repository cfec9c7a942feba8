package tablefile

import "bytes"

// A cutter deals a stream into blocks of whole records. It is the serial part
// of a scan, so it looks at as little of the text as it can.
type cutter struct {
	stream    *stream
	separator byte
	size      int
	offset    int64  // of rest, in the stream
	rest      []byte // read, but not yet dealt
	ended     bool
}

// next loads a block with the next records.
func (c *cutter) next(b *block) (err error) {
	text := append(b.text[:0], c.rest...)
	for size := max(c.size, len(text)); ; size = min(2*size, maxRowSize+longGap) {
		if text, c.ended, err = c.stream.fill(text, size); err != nil {
			return err
		}
		end, last := len(text), true
		if !c.ended {
			end, last = cut(text, c.separator)
		}
		if end > 0 || c.ended {
			c.rest = append(c.rest[:0], text[end:]...)
			b.load(text[:end], c.offset, last)
			c.offset += int64(end)
			return nil
		}
		if size >= maxRowSize+longGap {
			return overlong(text, c.offset, c.separator)
		}
	}
}

// longGap is how many bytes of empty rows mark the row before them as the last.
const longGap = 64 << 10

// cut returns where to end a block, or 0 if that takes more text. It holds
// back a row with content, so that the last such row is in a block known as last.
func cut(text []byte, separator byte) (end int, last bool) {
	content := len(bytes.TrimRight(text, " \t\r\n\""+string(rune(separator))))
	if len(text)-content >= longGap {
		end, _ = lastRecordEnd(text, separator)
		return end, end >= content
	}
	end, _ = lastRecordEnd(text[:content], separator)
	return end, false
}

// overlong explains why no record ends in text.
func overlong(text []byte, offset int64, separator byte) error {
	if _, open := lastRecordEnd(text, separator); open >= 0 {
		return faultAt(offset+int64(open), "a quote opens here and is not closed within %d MiB, the limit for a row; close or remove it", maxRowSize>>20)
	}
	return faultAt(offset, "the row is longer than the limit of %d MiB", maxRowSize>>20)
}

// lastRecordEnd returns where the last whole record ends, or 0, and where a
// quote opens that is still open at the end, or −1. The text starts a record.
func lastRecordEnd(text []byte, separator byte) (end, open int) {
	if end, open = walkQuotes(text, lateExit(text, separator), separator); end > 0 {
		return end, open
	}
	return walkQuotes(text, 0, separator)
}

// lateExit returns a place shortly before the last line break that is outside
// quotes, or 0. Such a place follows an odd run of quotes that does not start a
// cell: the run either closes a quoted cell or is part of an unquoted one.
func lateExit(text []byte, separator byte) int {
	const reach = 4096
	end := lastLineEnd(text)
	for from := max(end-reach, 0); end > from; {
		after := from + bytes.LastIndexByte(text[from:end], '"') + 1
		if after == from {
			break
		}
		end = len(bytes.TrimRight(text[:after], `"`))
		if (after-end)%2 == 1 && !startsCell(text, end, separator) {
			return after
		}
	}
	return 0
}

// walkQuotes is lastRecordEnd for the text after a place outside quotes.
func walkQuotes(text []byte, from int, separator byte) (end, open int) {
	for {
		outside := text[from:]
		quote := bytes.IndexByte(outside, '"')
		if quote >= 0 {
			outside = outside[:quote]
		}
		if n := lastLineEnd(outside); n > 0 {
			end = from + n
		}
		if quote < 0 {
			return end, -1
		}
		if from += quote; startsCell(text, from, separator) {
			open = from
			if from = closingQuote(text, open); from < 0 {
				return end, open
			}
		}
		from++
	}
}

// lastLineEnd returns the place after the last line break, or 0.
func lastLineEnd(text []byte) int {
	n := len(text)
	for n > 0 && !isBreak(text[n-1]) {
		n--
	}
	return n
}
