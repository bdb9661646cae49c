package recommend

// Asked holds the read options that decide which edges a list is about. Package eval chooses its questions by them.
type Asked struct {
	Type                     *string
	Kinds                    [][]string // a result needs one of each list
	Incoming, Known, Ordered bool
}

// AskedBy returns what options, a []query.ReadOption, ask for. Package query sets it.
var AskedBy func(options any) Asked
