// Package unpack recognizes gzip, bzip2 and zstd by their content, and bounds how far they expand.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// Codec names a kind of compression.
type Codec string

// The codecs.
const (
	Gzip  Codec = "gzip"
	Bzip2 Codec = "bzip2"
	Zstd  Codec = "zstd"
)

// MaxLayers is how many compressions and archives may lie one inside another.
const MaxLayers = 4

// ErrTooDeep refuses a file of more than MaxLayers.
var ErrTooDeep = fmt.Errorf("compressions and archives are nested deeper than the limit of %d", MaxLayers)

// maxZstdWindow is the most that the zstd command itself takes without being told to.
const maxZstdWindow = 128 << 20

// Detect returns the codec of the bytes that r is about to give, or "" if they are not compressed.
func Detect(r *bufio.Reader) Codec {
	peeked, _ := r.Peek(len("BZh91AY&SY")) // an error comes again on reading
	switch start := string(peeked); {
	case strings.HasPrefix(start, "\x1f\x8b"):
		return Gzip
	case strings.HasPrefix(start, "BZh") && (strings.HasSuffix(start, "1AY&SY") || strings.HasSuffix(start, "\x17rE8P\x90")): // a block, or the end
		return Bzip2
	case strings.HasPrefix(start, "\x28\xb5\x2f\xfd"), strings.HasPrefix(start, "P*M\x18"): // a frame, or the note that pzstd puts first
		return Zstd
	}
	return ""
}

// Open returns the uncompressed bytes of r. The reader holds nothing that needs closing.
func (c Codec) Open(r *bufio.Reader) (io.Reader, error) {
	switch c {
	case Gzip:
		members := &gzipMembers{source: r}
		return members, members.next()
	case Bzip2:
		return bzip2.NewReader(r), nil
	}
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow), zstd.WithDecoderLowmem(true))
	return zstdFrames{decoder}, err
}

type zstdFrames struct{ decoder io.Reader }

func (z zstdFrames) Read(p []byte) (int, error) {
	n, err := z.decoder.Read(p)
	if errors.Is(err, zstd.ErrWindowSizeExceeded) || errors.Is(err, zstd.ErrDecoderSizeExceeded) {
		err = fmt.Errorf("the zstd window is over the limit of %d bytes; decompress the file with zstd -d --long=31", maxZstdWindow)
	}
	return n, err
}

// gzipMembers reads gzip members laid end to end, and passes over the zeros with which tapes and
// block devices pad them.
type gzipMembers struct {
	source *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) next() error {
	err := g.member.Reset(g.source)
	g.member.Multistream(false)
	return err
}

func (g *gzipMembers) Read(p []byte) (int, error) {
	for {
		n, err := g.member.Read(p)
		if !errors.Is(err, io.EOF) {
			return n, err
		} else if n > 0 {
			return n, nil
		}
		if err := g.skipZeros(); err != nil {
			return 0, err
		}
		if Detect(g.source) != Gzip {
			return 0, errors.New("other data follows the end of the gzip stream")
		}
		if err := g.next(); err != nil {
			return 0, err
		}
	}
}

func (g *gzipMembers) skipZeros() error {
	for {
		ahead, err := g.source.Peek(max(1, g.source.Buffered()))
		rest := bytes.TrimLeft(ahead, "\x00")
		_, _ = g.source.Discard(len(ahead) - len(rest))
		if err != nil || len(rest) > 0 {
			return err
		}
	}
}
