package table

import (
	"bytes"
	"encoding/binary"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

func parquetSamples(t testing.TB) (files [][]byte) {
	type row struct {
		Source string   `parquet:"source,dict"`
		Target int64    `parquet:"target,delta"`
		Labels []string `parquet:"labels,list,dict"`
	}
	var rows []row
	for i := range 20 {
		rows = append(rows, row{strconv.Itoa(i / 9), int64(i * i), slices.Repeat([]string{"x"}, i%3)})
	}
	for i, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Uncompressed, &parquet.Snappy, &parquet.Lz4Raw, &parquet.Zstd} {
		var file bytes.Buffer
		if err := parquet.Write(&file, rows, parquet.Compression(codec), parquet.DataPageVersion(1+i%2)); err != nil {
			t.Fatal(err)
		}
		files = append(files, file.Bytes())
	}
	return files
}

// readSmallParquet counts the rows of a small file, and fails the test if that takes much memory.
func readSmallParquet(t *testing.T, file []byte) (rows int, err error) {
	allocated := func() uint64 {
		sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	before := allocated()
	table, err := Parquet(bytes.NewReader(file), int64(len(file)), new(int))
	if err == nil {
		err = table.Each(func([]string) error { rows++; return nil })
	}
	if used := allocated() - before; used > 32<<20 {
		t.Fatalf("%d bytes were allocated for %q", used, file)
	}
	return rows, err
}

func TestParquetRowsAreAsBoundedAsLines(t *testing.T) {
	type row struct {
		Labels []string `parquet:"labels,list,dict"`
	}
	var file bytes.Buffer
	if err := parquet.Write(&file, []row{{slices.Repeat([]string{strings.Repeat("x", 4000)}, 10_000)}}); err != nil {
		t.Fatal(err)
	}
	if _, err := readSmallParquet(t, file.Bytes()); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedParquetTakesLittleMemory(t *testing.T) {
	step := 1
	if testing.Short() {
		step = 7
	}
	for _, file := range parquetSamples(t) {
		if rows, err := readSmallParquet(t, file); rows != 20 || err != nil {
			t.Fatalf("a sound file gave %d rows and %v", rows, err)
		}
		for at := 0; at < len(file); at += step {
			damaged := slices.Clone(file)
			copy(damaged[at:], "\xfc\xfe\xff\xff\x03") // a great length, and after its first byte a long list's
			_, _ = readSmallParquet(t, damaged)
		}
	}
}

func TestHalfFloats(t *testing.T) {
	var plain bytes.Buffer
	if err := parquet.Write(&plain, []struct{ Weight [2]byte }{{[2]byte{0x00, 0x41}}}); err != nil {
		t.Fatal(err)
	}
	// The library cannot write the type, so the footer is written again with it.
	file := plain.Bytes()
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	opened.Metadata().Schema[1].LogicalType.Value = new(format.Float16Type)
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), opened.Metadata())
	if err != nil {
		t.Fatal(err)
	}
	data := file[:len(file)-8-int(binary.LittleEndian.Uint32(file[len(file)-8:]))]
	file = slices.Concat(data, binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), []byte("PAR1"))
	table, err := Parquet(bytes.NewReader(file), int64(len(file)), new(int))
	if err != nil || table.Sample[0][0] != "2.5" {
		t.Errorf("got %v, %v; want 2.5", table, err)
	}
}
