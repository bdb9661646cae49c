package graphio

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/gelsumm/gelsumm/query"
)

// zipOf stores names and their contents, given in turn.
func zipOf(members ...string) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for member := range slices.Chunk(members, 2) {
		data, _ := w.CreateHeader(&zip.FileHeader{Name: member[0]})
		_, _ = io.WriteString(data, member[1])
	}
	_ = w.Close()
	return file.String()
}

// zipWithHeader stores one file, of which the header may say anything.
func zipWithHeader(header zip.FileHeader, mode fs.FileMode) string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	header.Name, header.CompressedSize64 = "g.csv", 4
	header.SetMode(mode)
	data, _ := w.CreateRaw(&header)
	_, _ = io.WriteString(data, "a,b\n")
	_ = w.Close()
	return file.String()
}

// zippedPath packs a file or a folder as the Finder does.
func zippedPath(t *testing.T, root string) string {
	members := []string{"data/", "", "data/.DS_Store", "\x00", "__MACOSX/data/._" + filepath.Base(root), "\x00"}
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		members = append(members, "data/"+filepath.ToSlash(path), string(data))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return zipOf(members...)
}

func zstdOf(text string) string {
	w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	return string(w.EncodeAll([]byte(text), nil))
}

// bzipped is "a,b\n" from the bzip2 command.
const bzipped = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x03\x43\x3a\xe0\x00\x00\x01\x51\x00\x00\x10\x00\x04\x30\x00\x20\x00\x21\x9a\x68\x33\x4d\x17\x3c\x5d\xc9\x14\xe1\x42\x40\x0d\x0c\xeb\x80"

var wrappedCases = []fileCase{
	{name: "bzip2", text: bzipped + bzipped, want: "a-b"},
	{name: "bzip2 cut short", text: bzipped[:20], want: "!cut short"},
	{name: "an id like bzip2's mark", text: "BZh9 b\n", want: "BZh9-b"},
	{name: "zstd", text: zstdOf("a b c\n") + zstdOf("d\n"), want: "a-b|a-c|d", options: Options{Name: "g.adjlist.zst"}},
	{name: "gzip with zeros", text: zipped("a b\n") + "\x00\x00" + zipped("b c\n") + strings.Repeat("\x00", 100_000), want: "a-b|b-c"},
	{name: "gzip with other data", text: zipped("a b\n") + "b c\n", want: "!other data follows"},
	{name: "from Windows", text: zipOf(`g\`, "", `g\desktop.ini`, "x", `g\Thumbs.db`, "x", "g\\caf\x82.adjlist", "a b c\n"), want: "a-b|a-c"},
	{name: "with a readme", text: zipOf("README.txt", "x y\n", "citation.txt", "a b\n"), want: "a-b"},
	{name: "a path is only a name", text: zipOf("../../g.csv.gz", zipped("a,b\n")), want: "a-b"},
	{name: "two files", text: zipOf("p.csv", "a,b\n", "q.csv", "c,d\n"), want: `!2 files…"g.zip#p.csv"`, options: Options{Name: "g.zip"}},
	{name: "one chosen", text: zipOf("p.csv", "a,b\n", "q.csv", "c,d\n"), want: "c-d", options: Options{Part: "q.csv"}},
	{name: "chosen within", text: zipOf("p", "", "q.zip", zipOf("r", "", "s", "c,d\n")), want: "c-d", options: Options{Part: "q.zip#s"}},
	{name: "no such file", text: zipOf("p.csv", "a,b\n"), want: `!"q.csv"`, options: Options{Part: "q.csv"}},
	{name: "one name twice", text: zipOf("p.csv", "a,b\n", "p.csv", "c,d\n"), want: "!two files"},
	{name: "empty", text: zipOf(), want: "!no files"},
	{name: "link", text: zipWithHeader(zip.FileHeader{UncompressedSize64: 4}, fs.ModeSymlink), want: "!link"},
	{name: "encrypted", text: zipWithHeader(zip.FileHeader{Flags: 1}, 0), want: "!encrypted"},
	{name: "Deflate64", text: zipWithHeader(zip.FileHeader{Method: 9}, 0), want: "!Deflate64"},
	{name: "checksum", text: zipWithHeader(zip.FileHeader{UncompressedSize64: 4, CRC32: 1}, 0), want: "!checksum"},
	{name: "declared bomb", text: zipWithHeader(zip.FileHeader{UncompressedSize64: 1 << 40}, 0), want: "!expands"},
	{name: "four layers", text: zipped(zipOf("g", zstdOf(bzipped))), want: "a-b"},
	{name: "five layers", text: zipped(zipped(zipOf("g", zstdOf(bzipped)))), want: "!nested"},
}

func TestCompressionsAndArchives(t *testing.T) {
	for _, c := range wrappedCases {
		c.check(t, ReadEdges, strings.NewReader(c.text))
		c.check(t, ReadEdges, pipe(c.text))
	}
}

func TestAStreamThatExpandsAbsurdlyIsRefused(t *testing.T) {
	bomb := strings.Repeat(zstdOf(strings.Repeat("# "+strings.Repeat("x", 1021)+"\n", 1024)), 10_000) // 10 GB
	fileCase{name: "bomb", want: "!expands…250 times"}.check(t, ReadEdges, pipe(zstdOf("a b\n")+bomb))
	document := zstdOf("<graphml>") + strings.Repeat(zstdOf("<!--"+strings.Repeat("x", 1<<20)+"-->"), 5)
	fileCase{name: "a smaller document", want: "!expands…250 times"}.check(t, ReadEdges, pipe(document))
}

func TestAPathMayNameAPart(t *testing.T) {
	odd := filepath.Join(t.TempDir(), "no#1.zip")
	if err := os.WriteFile(odd, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string][2]string{odd: {odd, ""}, odd + "#a#b": {odd, "a#b"}, "none#a": {"none#a", ""}} {
		if file, part := splitPart(path); [2]string{file, part} != want {
			t.Errorf("%s: got %q and %q", path, file, part)
		}
	}
}

// workbook holds the rows as its one sheet with data. Style 1 is a date, and style 2 a number with a unit.
func workbook(rows string) string {
	return zipOf("xl/workbook.xml", `<workbook><sheets><sheet name="Blank" r:id="b"/><sheet name="Data" r:id="d"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="b" Type="x/worksheet" Target="b.xml"/>
			<Relationship Id="d" Type="x/worksheet" Target="/xl/d.xml"/><Relationship Type="x/sharedStrings" Target="s.xml"/>
			<Relationship Type="x/styles" Target="t.xml"/></Relationships>`,
		"xl/s.xml", `<sst><si><r><t>a</t></r><r><t>n_x006E_</t></r><rPh><t>hint</t></rPh></si></sst>`,
		"xl/t.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[Red]0 &quot;days&quot;"/></numFmts>
			<cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/b.xml", `<worksheet><sheetData><row r="1"><c r="A1" s="1"/></row></sheetData></worksheet>`,
		"xl/d.xml", `<worksheet><sheetData>`+rows+`</sheetData></worksheet>`)
}

var sheetCases = []fileCase{
	{name: "values", text: `<row><c t="s"><v>0</v></c><c><v>1.2345678901E+11</v></c><c s="2"><f>1+1</f><v>2</v></c></row>`, want: "123456789010-ann:2"},
	{name: "text stays text", text: `<row><c t="inlineStr"><is><t>1E5</t></is></c><c s="1"><v>45322</v></c></row>`, want: "1E5-2024-01-31"},
	{name: "an error", text: `<row><c><v>1</v></c><c><v>2</v></c></row><row r="7"><c t="e"><v>#N/A</v></c><c><v>2</v></c></row>`, want: "!line 7…no node id"},
	{name: "no result", text: `<row><c r="A1"><f>B2</f><v/></c></row>`, want: "!A1…formula"},
	{name: "no such text", text: `<row><c t="s"><v>1</v></c></row>`, want: "!damaged"},
	{name: "broken XML", text: `<row><c><v>1</v></c><c><v>2</v></c></row><row><c></row>`, want: "!syntax"},
	{name: "entity", text: `<!DOCTYPE a [<!ENTITY e SYSTEM "s.xml">]><row><c t="str"><v>&e;</v></c></row>`, want: "!entity"},
	{name: "nesting", text: strings.Repeat("<a>", 100), want: "!nested"},
	{name: "too wide", text: `<row><c r="ZZZZ1"><v>1</v></c></row>`, want: "!limit"},
	{name: "rows out of order", text: `<row r="2"/><row r="1"/>`, want: "!out of order"},
}

func TestSheets(t *testing.T) {
	for _, c := range sheetCases {
		c.check(t, ReadEdges, strings.NewReader(workbook(c.text)))
	}
	fileCase{name: "two sheets", want: `!2 sheets…"Nodes"…#Edges`}.check(t, ReadEdges, strings.NewReader(arrayFile(t, "book.xlsx")))
}

// checkErrorHasPlace is the check of fuzzReader, for a file that the target has put together.
func checkErrorHasPlace(t *testing.T, read reader, file string) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond) // a matrix may declare millions of rows
	defer cancel()
	_, err := read(ctx, strings.NewReader(file), new(query.Loader), Options{})
	if fault := (*Error)(nil); err != nil && !errors.As(err, &fault) && ctx.Err() == nil {
		t.Errorf("an error without a place: %v", err)
	}
}

func FuzzWrapped(f *testing.F) { fuzzReader(f, ReadEdges, "", wrappedCases) }

func FuzzSheet(f *testing.F) {
	for _, c := range sheetCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, rows string) { checkErrorHasPlace(t, ReadEdges, workbook(rows)) })
}
