package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/table"
)

// A Folder is a table in Parquet parts, as Spark, Dask and pyarrow write it, on disk or in a zip archive.
type Folder struct {
	ctx     context.Context
	path    string
	archive *Archive // if there is no path
	names   []string
	current *os.File
}

// openFolder lists the parts if r is an open directory, and reports whether it is.
func (f *File) openFolder(r io.Reader) (bool, error) {
	directory, ok := r.(*os.File)
	if !ok {
		return false, nil
	}
	if info, err := directory.Stat(); err != nil || !info.IsDir() {
		return false, err
	}
	folder := &Folder{ctx: f.ctx, path: directory.Name()}
	err := fs.WalkDir(os.DirFS(folder.path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case f.ctx.Err() != nil:
			return f.ctx.Err()
		case hasStaleParts(name):
			return staleParts(name)
		case isBesideParts(name) && entry.IsDir():
			return fs.SkipDir
		case isBesideParts(name) || entry.IsDir():
			return nil
		case len(folder.names) == maxMembers:
			return fmt.Errorf("the folder has more than the limit of %d files", maxMembers)
		}
		folder.names = append(folder.names, name)
		return folder.checkPart(name)
	})
	if err == nil && len(folder.names) == 0 {
		err = errors.New("a directory with no Parquet files in it")
	}
	f.Folder = folder
	return true, err
}

// isBesideParts recognizes marks, checksums and summaries, such as _SUCCESS and .part-0.crc.
func isBesideParts(name string) bool {
	base := path.Base(name)
	return base[0] == '.' || base[0] == '_' && !strings.Contains(base, "=") || isClutter(name) || isDocumentation(name)
}

// hasStaleParts recognizes a table that keeps the files of its past versions, and one half written.
func hasStaleParts(name string) bool {
	return strings.HasSuffix(name, ".metadata.json") ||
		slices.ContainsFunc(strings.Split(name, "/"), func(step string) bool { return slices.Contains([]string{"_delta_log", ".hoodie", "_temporary"}, step) })
}

func staleParts(name string) error {
	return fmt.Errorf("%.200q shows a Delta, Hudi or Iceberg table, or an unfinished job, whose files need not be its rows; write it out as plain Parquet", name)
}

// zippedParts recognizes a folder of parts in an archive by their names, since other Parquet files there may be other tables.
func zippedParts(a *Archive) (parts []string) {
	parts = slices.DeleteFunc(slices.Clone(a.Names), isBesideParts)
	top := func(name string) string { // what comes before any key=value
		before, _, _ := strings.Cut(name, "=")
		return path.Dir(before)
	}
	for _, name := range parts {
		if Extension(name) != "parquet" && Extension(name) != "pq" || top(name) != top(parts[0]) || !strings.HasPrefix(path.Base(name), "part") && !strings.Contains(path.Dir(name), "=") {
			return nil
		}
	}
	slices.Sort(parts)
	return parts
}

func (f *Folder) checkPart(name string) error {
	defer f.close()
	file, err := f.open(name)
	if err != nil {
		return err
	}
	if magic, _ := io.ReadAll(io.LimitReader(file, 4)); string(magic) != "PAR1" { // an error comes to the same
		return fmt.Errorf("a directory is read only as Parquet parts, and %.200q is not Parquet; name the files to read", name)
	}
	return nil
}

func (f *Folder) open(name string) (*io.SectionReader, error) {
	if f.archive != nil {
		member, err := f.archive.Open(name)
		if err != nil {
			return nil, err
		}
		all, err := io.ReadAll(member)
		return section(bytes.NewReader(all)), err
	}
	f.close()
	full := filepath.Join(f.path, filepath.FromSlash(name))
	info, err := os.Stat(full)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%.200q in the directory is not a plain file", name)
	}
	f.current, err = os.Open(full)
	if err != nil {
		return nil, err
	}
	return io.NewSectionReader(f.current, 0, info.Size()), nil
}

func (f *Folder) close() {
	if f.current != nil {
		_ = f.current.Close() // it was only read
		f.current = nil
	}
}

// Parts lists the parts. A folder within it that is named key=value gives a column to those that it holds.
func (f *Folder) Parts() []table.Part {
	var parts []table.Part
	for _, name := range f.names {
		part := table.Part{Name: name, Open: func() (*io.SectionReader, error) {
			file, err := f.open(name)
			if err != nil {
				return nil, err
			}
			return io.NewSectionReader(contextReaderAt{f.ctx, file}, 0, file.Size()), nil
		}}
		for step := range strings.SplitSeq(path.Dir(name), "/") {
			if key, value, ok := strings.Cut(step, "="); ok {
				part.Keys, part.Values = append(part.Keys, unescapeStep(key)), append(part.Values, unescapeStep(value))
			}
		}
		parts = append(parts, part)
	}
	return parts
}

func unescapeStep(text string) string {
	if text == "__HIVE_DEFAULT_PARTITION__" { // a null
		return ""
	}
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
