package changes

import (
	"math"
	"slices"
)

// A mesh says at which rows a long series may change. Almost everywhere nothing stands out, and neighbouring rows
// are about as probable as each other, so there the middle row of each block stands for all of it. The blocks
// that are true are busy, and keep every row. A nil mesh keeps every row of the series.
type mesh []bool

const (
	// mostUnmeshed is the longest series that keeps every row.
	mostUnmeshed            = 20_000
	blockRows, logBlockRows = 16, 4 * math.Ln2
	// busyBlocks is how many on each side of a row that stands out are busy.
	busyBlocks = 3
	// A candidate stands out if the data multiply its odds by busyFactor, or if it has a share of busyShare.
	busyFactor, busyShare = 100, 0.05
)

func newMesh(rows int) mesh {
	if rows <= mostUnmeshed {
		return nil
	}
	return make(mesh, (rows+blockRows-1)/blockRows)
}

// refine makes the blocks about a row busy.
func (m mesh) refine(row int) {
	for block := max(row/blockRows-busyBlocks, 0); block < min(row/blockRows+busyBlocks+1, len(m)); block++ {
		m[block] = true
	}
}

// widths returns, for each bound of a view from 0 to n, how many it stands for. Those near the ends stand for themselves.
func (m mesh) widths(v *view) []uint8 {
	widths := slices.Repeat([]uint8{1}, v.n+1)
	for from := busyBlocks * blockRows; m != nil && from+(busyBlocks+1)*blockRows < v.n; from += blockRows {
		if !slices.Contains(m[v.row(from)/blockRows:v.row(from+blockRows-1)/blockRows+1], true) {
			clear(widths[from : from+blockRows])
			widths[from+blockRows/2] = blockRows
		}
	}
	return widths
}

// noteBusy records the best bound of each pool that stands out.
func (f *filter) noteBusy() {
	odds := math.Exp(f.logOdds)
	for c, p := range f.pools {
		if f.part[c] > min(busyFactor*odds*float64(p.last-p.first+1), busyShare) {
			f.busy[p.best] = true
		}
	}
}
