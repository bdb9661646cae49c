package query

// A ReadOption changes one read.
type ReadOption func(*readOptions)

type readOptions struct {
	model      string
	predicting bool
	noTrain    bool
	generation *uint64
}

// UseModel reads the named model instead of the one trained last.
func UseModel(name string) ReadOption { return func(o *readOptions) { o.model = name } }

// NoTrain reads what is stored, however stale, or fails with ErrNotTrained.
func NoTrain() ReadOption { return func(o *readOptions) { o.noTrain = true } }

// ReportGeneration stores the number of the generation that answered the read. A graph never uses a number twice.
func ReportGeneration(generation *uint64) ReadOption {
	return func(o *readOptions) { o.generation = generation }
}
