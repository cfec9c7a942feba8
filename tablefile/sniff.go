package tablefile

import (
	"bytes"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// sampleRows is how many records with content the search for the header looks at.
const sampleRows = 100

// A sample is the start of a file, split at one separator.
type sample struct {
	*block
	separator byte
	missing   *missing
	filled    []record // the first that have content
	err       error    // why the split stopped early
}

// A head is the start of a stream.
type head struct {
	text    []byte
	offset  int64
	missing *missing
	whole   bool // whether the stream ends with it
}

// sample splits the head's whole records, into a block that it reuses.
func (h head) sample(b *block, separator byte) sample {
	end, last := len(h.text), true
	if !h.whole {
		end, last = cut(h.text, separator)
	}
	b.load(append(b.text[:0], h.text[:end]...), h.offset, last)
	s := sample{block: b, separator: separator, missing: h.missing, err: b.split(separator)}
	for _, r := range b.records {
		if len(s.filled) == sampleRows {
			break
		}
		if b.firstFilled(b.cellsOf(r)) >= 0 {
			s.filled = append(s.filled, r)
		}
	}
	return s
}

// declaredSeparator takes off a first line like sep=; and returns its separator, or 0.
func (h *head) declaredSeparator() byte {
	end := bytes.IndexAny(h.text, "\r\n")
	line := bytes.TrimPrefix(h.text[:max(end, 0)], []byte(`"`))
	if len(line) < 5 || !bytes.EqualFold(line[:4], []byte("sep=")) || len(bytes.Trim(line[5:], "\",;\t ")) > 0 {
		return 0
	}
	separator, ok := separatorNamed(string(line[4:5]))
	if !ok {
		return 0
	}
	h.text, h.offset = h.text[end:], int64(end)
	return separator
}

// detectSeparator returns the one under which the most records agree on their
// number of cells. The comma loses ties, as it also marks decimals.
func (h head) detectSeparator(b *block) byte {
	best, bestShare := byte(noSeparator), 0.0
	for _, separator := range []byte("\t;,|") {
		if bytes.IndexByte(h.text, separator) < 0 {
			continue
		}
		if s := h.sample(b, separator); !s.isOneColumnWithCommas() {
			if share := s.agreement(); share > bestShare {
				best, bestShare = separator, share
			}
		}
	}
	return best
}

// agreement returns the share of records that have the commonest number of
// cells above one, or 0 if the separator seems only to occur within cells.
func (s sample) agreement() float64 {
	counts, most, divided := map[uint32]int{}, 0, 0
	for _, r := range s.filled {
		if r.count > 1 {
			counts[r.count]++
			most, divided = max(most, counts[r.count]), divided+1
		}
	}
	// Titles may outnumber the rows, but then the last record is divided too.
	if divided == 0 || s.filled[0].count == 1 && 2*divided < len(s.filled) && (divided == 1 || s.filled[len(s.filled)-1].count == 1) {
		return 0
	}
	return float64(most) / float64(len(s.filled))
}

// isOneColumnWithCommas reports whether the first line with a comma follows a
// line without, and is one number, like 12,5 or 1,234.5.
func (s sample) isOneColumnWithCommas() bool {
	first := slices.IndexFunc(s.filled, func(r record) bool { return r.count > 1 })
	return s.separator == ',' && first > 0 && isNumber(bytes.TrimSpace(s.text[s.filled[first].start:s.filled[first].end]))
}

// countFilled counts a record's cells with content.
func (b *block) countFilled(r record) (n int) {
	for _, cell := range b.cellsOf(r) {
		n += min(len(b.content(cell)), 1)
	}
	return n
}

// countValues counts a record's numbers and times.
func (b *block) countValues(r record) (n int) {
	for _, cell := range b.cellsOf(r) {
		if content := b.content(cell); isNumber(content) || isTime(content) {
			n++
		}
	}
	return n
}

// indented reports whether a record's first cell is empty.
func (b *block) indented(r record) bool { return b.firstFilled(b.cellsOf(r)) > 0 }

// findHeader returns which of the filled records names the columns: the first,
// unless a fuller one shows it to be a title.
func (s sample) findHeader() (header int) {
	counts := make([]int, len(s.filled))
	for i, r := range s.filled {
		counts[i] = s.countFilled(r)
	}
	for i, count := range counts {
		if count <= counts[header] {
			continue
		}
		if !s.isTitle(header, i, counts) {
			break
		}
		header = i
	}
	return header
}

// isTitle reports whether one filled record is a title above a later and fuller
// one, rather than a header that leaves some columns unnamed.
func (s sample) isTitle(upper, lower int, counts []int) bool {
	below := slices.Sorted(slices.Values(counts[lower+1:]))
	if len(below) == 0 || below[len(below)/2] <= counts[upper] {
		return false // the typical row is no fuller, so the lower one is odd
	}
	saysMissing := func(cell simd.Span) bool { return len(s.content(cell)) > 0 && s.missing.has(s.content(cell)) }
	hasValues := s.countValues(s.filled[lower]) > 0 || slices.ContainsFunc(s.cellsOf(s.filled[lower]), saysMissing)
	wordsOverValues := !hasValues && s.countValues(s.filled[lower+1]) > 0
	onlyIndexUnnamed := counts[lower] == counts[upper]+1 && (hasValues || s.indented(s.filled[upper]))
	return wordsOverValues || counts[lower] >= 2*counts[upper] && !onlyIndexUnnamed
}
