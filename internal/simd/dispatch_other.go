//go:build !amd64 || purego

package simd

func available() []kernels { return []kernels{portable} }
