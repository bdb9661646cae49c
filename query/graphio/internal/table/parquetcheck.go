package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The Parquet library allocates whatever a length in the file asks for, and running out of memory
// cannot be recovered from. So the checks here first hold each length against another record of it.

const (
	maxPageBytes  = 1 << 30
	maxPageValues = 1 << 27
	smallPage     = 1 << 20 // bytes that are safe to allocate, whatever the footer says
)

var errOverrun = errors.New("a length runs past what holds it")

// boundedLists refuses a list with more items than its input has bytes.
type boundedLists struct {
	thriftReader
	size int
}

type thriftReader = thrift.Reader // thrift.Reader has a method of its own name

func (r boundedLists) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = errOverrun
	}
	return list, err
}

// decodeThrift decodes the start of data, and returns the rest.
func decodeThrift(data []byte, into any) ([]byte, error) {
	r := boundedLists{new(thrift.CompactProtocol).NewReaderFromBytes(data), len(data)}
	err := thrift.NewDecoder(r).Decode(into)
	return data[min(r.BytesRead(), len(data)):], err
}

// readRange reads bytes that must lie in the file.
func readRange(file *io.SectionReader, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > file.Size()-offset {
		return nil, errOverrun
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(file, offset, length), data)
	return data, err
}

func checkFooter(file *io.SectionReader) error {
	tail, err := readRange(file, file.Size()-8, 8)
	if err != nil {
		return err
	}
	if string(tail[4:]) != "PAR1" {
		return errors.New("the file is cut short or encrypted")
	}
	length := int64(binary.LittleEndian.Uint32(tail))
	footer, err := readRange(file, file.Size()-8-length, length)
	if err == nil {
		_, err = decodeThrift(footer, new(format.FileMetaData))
	}
	return err
}

type pageChecker struct {
	zstd   *zstd.Decoder
	buffer []byte
	chunk  *format.ColumnMetaData
	leaf   parquet.LeafColumn
}

func checkPages(file *io.SectionReader, opened *parquet.File) error {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return err
	}
	defer decoder.Close()
	c, paths := pageChecker{zstd: decoder}, opened.Schema().Columns()
	for _, group := range opened.Metadata().RowGroups {
		for i, path := range paths {
			c.chunk = &group.Columns[i].MetaData
			c.leaf, _ = opened.Schema().Lookup(path...)
			if err := c.checkChunk(file); err != nil {
				return fmt.Errorf("column %.60q: %w", path[0], err)
			}
		}
	}
	return nil
}

func (c *pageChecker) checkChunk(file *io.SectionReader) error {
	start := c.chunk.DataPageOffset
	if c.chunk.DictionaryPageOffset != 0 {
		start = c.chunk.DictionaryPageOffset
	}
	data, err := readRange(file, start, c.chunk.TotalCompressedSize)
	for err == nil && len(data) > 0 {
		var header format.PageHeader
		data, err = decodeThrift(data, &header)
		if err != nil {
			break
		}
		stored, size := int(header.CompressedPageSize), int64(header.UncompressedPageSize)
		if stored < 0 || stored > len(data) || size < 0 || size > max(c.chunk.TotalUncompressedSize, smallPage) {
			return errOverrun
		} else if size > maxPageBytes {
			return fmt.Errorf("a page is over the limit of %d bytes", maxPageBytes)
		}
		err, data = c.checkPage(&header, data[:stored:stored]), data[stored:]
	}
	return err
}

func (c *pageChecker) checkPage(header *format.PageHeader, page []byte) (err error) {
	size := int(header.UncompressedPageSize)
	var count int32
	var encoding format.Encoding
	switch header.Type {
	case format.DictionaryPage:
		page, err = c.decompress(page, size)
		if err == nil && int(header.DictionaryPageHeader.V.NumValues) > len(page)+1 {
			err = errOverrun
		}
		return err
	case format.DataPage:
		count, encoding = header.DataPageHeader.V.NumValues, header.DataPageHeader.V.Encoding
		page, err = c.decompress(page, size)
		if err != nil {
			return err
		}
		for _, most := range []int{c.leaf.MaxRepetitionLevel, c.leaf.MaxDefinitionLevel} {
			if most > 0 && err == nil {
				page, err = checkPrefixedRuns(page, bits.Len(uint(most)), count)
			}
		}
	case format.DataPageV2:
		v2 := &header.DataPageHeaderV2.V
		count, encoding = v2.NumValues, v2.Encoding
		repeats, levels := int(v2.RepetitionLevelsByteLength), int(v2.RepetitionLevelsByteLength)+int(v2.DefinitionLevelsByteLength)
		if repeats < 0 || levels < repeats || levels > min(len(page), size) ||
			!runsFit(page[:repeats], bits.Len(uint(c.leaf.MaxRepetitionLevel)), count) ||
			!runsFit(page[repeats:levels], bits.Len(uint(c.leaf.MaxDefinitionLevel)), count) {
			return errOverrun
		}
		page = page[levels:]
		if !v2.IsCompressed.Valid || v2.IsCompressed.V {
			page, err = c.decompress(page, size-levels)
		}
	}
	switch {
	case err != nil:
		return err
	case count < 0 || int64(count) > c.chunk.NumValues || !valuesFit(page, encoding, count):
		return errOverrun
	case count > maxPageValues:
		return fmt.Errorf("a page is over the limit of %d values", maxPageValues)
	}
	return nil
}

// decompress returns a page of at most size bytes, in memory that it reuses. The library's own
// LZ4 takes any fault for want of room, and doubles its buffer for ever.
func (c *pageChecker) decompress(page []byte, size int) (plain []byte, err error) {
	if c.chunk.Codec == format.Uncompressed || len(page) == 0 && c.chunk.Codec != format.Lz4Raw {
		return page, nil
	}
	c.buffer = slices.Grow(c.buffer[:0], size)[:size]
	switch c.chunk.Codec {
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(page, c.buffer)
		return c.buffer[:n], err
	case format.Zstd:
		return c.zstd.DecodeAll(page, c.buffer[:0:size])
	case format.Snappy:
		if n, _ := snappy.DecodedLen(page); n > size {
			return nil, errOverrun
		}
	}
	plain, err = parquet.LookupCompressionCodec(c.chunk.Codec).Decode(c.buffer, page)
	if len(plain) > size {
		return nil, errOverrun
	}
	return plain, err
}

// valuesFit reports whether a page's encoded values claim to be no more than count.
func valuesFit(values []byte, encoding format.Encoding, count int32) bool {
	if len(values) == 0 {
		return true
	}
	switch encoding {
	case format.PlainDictionary, format.RLEDictionary: //nolint:staticcheck // older writers use the first
		return runsFit(values[1:], int(values[0]), count)
	case format.RLE:
		_, err := checkPrefixedRuns(values, 1, count)
		return err == nil
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		var total uint64
		header := bytes.NewReader(values)
		for range 3 { // the size of a block, its miniblocks, and then the total
			total, _ = binary.ReadUvarint(header) // the library refuses a malformed one
		}
		return total <= uint64(count)
	}
	return true
}

// checkPrefixedRuns checks runs that follow their length in bytes, and returns what is after them.
func checkPrefixedRuns(data []byte, width int, count int32) ([]byte, error) {
	if len(data) < 4 {
		return nil, errOverrun
	}
	end := 4 + int64(binary.LittleEndian.Uint32(data))
	if end > int64(len(data)) || !runsFit(data[4:end], width, count) {
		return nil, errOverrun
	}
	return data[end:], nil
}

// runsFit reports whether run-length and bit-packed runs of values of this width hold about count
// values or fewer. Writers pad the last run.
func runsFit(data []byte, width int, count int32) bool {
	const padding = 1 << 16
	for left := uint64(max(count, 0)) + padding; len(data) > 0; {
		header, n := binary.Uvarint(data)
		values, size := header>>1, uint64(width+7)/8
		if n <= 0 || values > left {
			return false
		}
		if header&1 == 1 || values == 0 { // groups of eight
			values, size = 8*values, values*uint64(width)
		}
		if values > left {
			return false
		}
		left, data = left-values, data[min(uint64(n)+size, uint64(len(data))):]
	}
	return true
}
