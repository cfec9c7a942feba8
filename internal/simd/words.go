package simd

import "unsafe"

// RunEdges lists the start and the end of each run of bytes that are [InRun], and returns dst cut to those.
// The text must be whole lines of 64 bytes and end outside a run, and dst must be longer by 8.
func RunEdges(dst []uint32, text []byte) []uint32 {
	return dst[:active.runEdges(dst[:len(text)+8], text[:len(text)&^63])]
}

// InRun reports whether a byte is a letter, a digit or not ASCII.
func InRun(b byte) bool { return b >= 0x80 || b|0x20-'a' < 26 || b-'0' < 10 }

func runEdgesPortable(dst []uint32, text []byte) (count int) {
	for i, b := range text {
		dst[count] = uint32(i)
		count += int(runBits[b]) ^ count&1
	}
	return count
}

var runBits = func() (bits [256]byte) {
	for b := range bits {
		if InRun(byte(b)) {
			bits[b] = 1
		}
	}
	return bits
}()

// Prefetch starts to bring some elements into the cache, and does not wait. A place past the end does no harm.
func Prefetch[T any](list []T, places []uint32) {
	active.prefetch((*byte)(unsafe.Pointer(unsafe.SliceData(list))), int(unsafe.Sizeof(list[0])), places)
}

// PrefetchText is [Prefetch] for the first 512 bytes of a text.
func PrefetchText(text string) {
	active.prefetch(unsafe.StringData(text), 64, firstLines[:min(len(text)/64+2, len(firstLines))])
}

var firstLines = []uint32{0, 1, 2, 3, 4, 5, 6, 7, 8}

func prefetchPortable(*byte, int, []uint32) {}
