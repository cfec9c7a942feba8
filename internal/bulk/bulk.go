// Package bulk allocates many large buffers at little cost in page faults.
package bulk

import (
	"sync"
	"unsafe"
)

// A Slab cuts buffers from chunks that grow with its use, and that the system
// is asked to back with huge pages. A chunk lives as long as any of its buffers.
// The zero value is ready, and many goroutines may use it.
type Slab[T byte | float64] struct {
	mutex sync.Mutex
	rest  []T
	taken int // bytes
}

const (
	hugePage     = 2 << 20
	largestChunk = 16 * hugePage
)

// Make returns n zeros.
func (s *Slab[T]) Make(n int) []T {
	size := int(unsafe.Sizeof(T(0)))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.taken += n * size; s.taken < 2*hugePage {
		return make([]T, n)
	}
	if len(s.rest) < n {
		s.rest = Make[T](max(n*size, min(s.taken, largestChunk), hugePage) / size)
	}
	buffer := s.rest[:n:n]
	s.rest = s.rest[min(len(s.rest), (n+63)&^63):] // so that no two share a cache line
	return buffer
}

// Make returns n zeros, on huge pages if they would fill one. Reading those
// at random misses the cache of addresses far less. T's size must be a power of 2.
func Make[T any](n int) []T {
	size := int(unsafe.Sizeof(*new(T)))
	if n*size < hugePage {
		return make([]T, n)
	}
	chunk := make([]T, n+hugePage/size)
	chunk = chunk[int(-uintptr(unsafe.Pointer(&chunk[0]))%hugePage)/size:][:n:n]
	adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&chunk[0])), n*size&^(hugePage-1)))
	return chunk
}

// Resized returns n elements to write over, in the buffer's memory if that is large enough.
func Resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n, n+n/8) // unlike append, make leaves fresh pages untouched
	}
	return buffer[:n]
}
