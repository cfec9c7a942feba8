package parquet

import "encoding/binary"

// decodeDeltas turns n integers in DELTA_BINARY_PACKED into plain ones of this
// width, and returns the data after them. The first value is in the header.
// Each block then has its least difference, a bit width for each of its
// miniblocks, and the miniblocks: what each difference exceeds the least by.
func decodeDeltas(data []byte, n, width int) (plain, rest []byte, err error) {
	in := byteReader{data: data}
	perBlock, miniblocks, count, value := in.uvarint(), in.uvarint(), in.uvarint(), in.zigzag()
	if in.failed || count != uint64(n) || miniblocks == 0 || miniblocks > perBlock || perBlock > 1<<24 || perBlock%(8*miniblocks) != 0 {
		return nil, nil, errShortPage
	}
	perMiniblock := int(perBlock / miniblocks)
	plain = make([]byte, n*width+8) // each store is of 8 bytes, and the next overwrites the excess
	binary.LittleEndian.PutUint64(plain, value)
	for done := 1; done < n && !in.failed; {
		least := in.zigzag()
		for _, bitWidth := range in.take(int(miniblocks)) {
			if done == n {
				break
			}
			size := int(bitWidth)
			packed := in.take(perMiniblock / 8 * size)
			if in.failed || size > 64 {
				return nil, nil, errShortPage
			}
			for i := range min(perMiniblock, n-done) {
				value += least + wideBitsAt(packed, i*size, size)
				binary.LittleEndian.PutUint64(plain[done*width:], value)
				done++
			}
		}
	}
	if in.failed {
		return nil, nil, errShortPage
	}
	return plain[:n*width], in.data, nil
}

// wideBitsAt is [bitsAt] for up to 64 bits.
func wideBitsAt(data []byte, bit, width int) uint64 {
	if width <= 32 {
		return bitsAt(data, bit, width)
	}
	return bitsAt(data, bit, 32) | bitsAt(data, bit+32, width-32)<<32
}

// A byteReader remembers whether it was asked for more than it had.
type byteReader struct {
	data   []byte
	failed bool
}

func (r *byteReader) take(n int) (taken []byte) {
	if n > len(r.data) {
		r.failed = true
		return nil
	}
	taken, r.data = r.data[:n], r.data[n:]
	return taken
}

func (r *byteReader) uvarint() uint64 {
	v, n := binary.Uvarint(r.data)
	r.data, r.failed = r.data[max(n, 0):], r.failed || n <= 0
	return v
}

// zigzag returns a signed integer's bits, since sums of differences must wrap around.
func (r *byteReader) zigzag() uint64 {
	v := r.uvarint()
	return v>>1 ^ -(v & 1)
}
