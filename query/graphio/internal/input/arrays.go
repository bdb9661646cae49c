package input

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/query/graphio/internal/arrays"
	"github.com/gelsumm/gelsumm/query/graphio/internal/source"
)

// IsSparse reports whether the file is one of SciPy's sparse matrices.
func (in *Input) IsSparse() bool {
	return in.File.Arrays != nil && in.File.Part == "" && arrays.IsSparse(in.File.Arrays)
}

// OpenSparse opens that matrix.
func (in *Input) OpenSparse() (*arrays.Sparse, error) {
	m, err := arrays.OpenSparse(in.File.Arrays)
	if err == nil {
		in.Describe("%s", m)
	}
	return m, err
}

// ChosenArray opens an npy file, or the array in an npz file that Part names, or else its only one, or else the usual one.
func (in *Input) ChosenArray(usual string) (array *arrays.Array, name string, err error) {
	if in.File.Arrays == nil {
		array, err = arrays.Open(in.File.Bytes)
		return array, in.File.Name, err
	}
	names := make([]string, len(in.File.Arrays.Names))
	for i, name := range in.File.Arrays.Names {
		names[i] = name[:len(name)-len(".npy")]
	}
	in.File.Part = strings.TrimSuffix(in.File.Part, ".npy")
	if in.File.Part == "" && len(names) > 1 && slices.Contains(names, usual) {
		in.File.Part = usual
	}
	chosen, err := in.File.ChoosePart("arrays", names)
	if err != nil {
		return nil, "", err
	} else if in.File.Part != "" {
		return nil, "", fmt.Errorf("there is no array named %.60q in it", in.File.Part)
	}
	if len(names) > 1 {
		in.Describe("%.40q among %s", names[chosen], source.QuotedList(names))
	}
	member, err := in.File.Arrays.Open(in.File.Arrays.Names[chosen])
	if err == nil {
		array, err = arrays.Open(member)
	}
	return array, names[chosen], err
}
