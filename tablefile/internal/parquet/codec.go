package parquet

import (
	"bytes"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// A decompressor keeps one worker's decoders from page to page.
type decompressor struct {
	zstd *zstd.Decoder
	gzip gzip.Reader
}

// decompress fills dst exactly, and never allocates more however much src expands to.
func (d *decompressor) decompress(codec format.CompressionCodec, dst, src []byte) error {
	var n int
	var err error
	switch codec {
	case format.Snappy:
		if n, err = snappy.DecodedLen(src); err == nil && n == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Zstd:
		n, err = d.unzstd(dst, src)
	case format.Lz4Raw:
		n, err = lz4.UncompressBlock(src, dst)
	case format.Gzip:
		if err = d.gzip.Reset(bytes.NewReader(src)); err == nil {
			n, err = readToEnd(&d.gzip, dst)
		}
	case format.Brotli:
		n, err = readToEnd(brotli.NewReader(bytes.NewReader(src)), dst)
	default:
		return fmt.Errorf("its compression, %v, is not supported; export it with zstd or snappy", codec)
	}
	if err != nil || n != len(dst) {
		return damaged("a page does not decompress")
	}
	return nil
}

func (d *decompressor) unzstd(dst, src []byte) (n int, err error) {
	if d.zstd == nil {
		if d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return 0, err
		}
	}
	out, err := d.zstd.DecodeAll(src, dst[:0])
	if len(out) > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return len(out), err
}

// readToEnd fills dst and reads on, as a stream's checksum comes after its data.
func readToEnd(r io.Reader, dst []byte) (int, error) {
	n, err := io.ReadFull(r, dst)
	if err != nil {
		return n, err
	}
	extra, err := io.Copy(io.Discard, io.LimitReader(r, 1))
	return n + int(extra), err
}
