package gpu

import (
	"time"

	"github.com/gelsumm/gelsumm/embed/gpu/internal/driver"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/kernels"
	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/sample"
)

const (
	batchNodes    = 1 << 23               // the most nodes in a batch of paths
	batchTime     = 25 * time.Millisecond // a batch that took less is doubled; a display's watchdog kills long ones
	groupsPerUnit = 6                     // groups of learn that fit one of NVIDIA's multiprocessors
	rowsPerGroup  = 128                   // rows for each group in flight, so that few updates collide
)

// corpus is a skipgram.Corpus on the device, with room for a batch of its paths.
type corpus struct {
	skipgram.Corpus
	order, batch                    int
	kernel                          string
	paths, offsets, tables, origins driver.Buffer
	originCount                     int
}

func (s *session) newCorpus(c skipgram.Corpus) *corpus {
	offsets, tables := c.Walker.Tables()
	held := &corpus{Corpus: c, order: len(offsets) - 1, batch: min(c.Paths, max(1, batchNodes/c.Size))}
	held.paths, held.offsets, held.tables = s.alloc(held.batch*c.Size), s.uploadOffsets(offsets), upload(s, tables)
	if c.Starts != nil {
		held.kernel, held.origins, held.originCount = "draw_walks", upload(s, c.Starts), len(c.Starts)
	} else {
		held.kernel, held.origins, held.originCount = "draw_fans", upload(s, c.Ends.Table()), slots(c.Ends)
	}
	return held
}

func slots(a sample.Alias) int { return len(a.Table()) / sample.SlotWords }

func (s *session) freeCorpus(c *corpus) { s.free(c.paths, c.offsets, c.tables, c.origins) }

// draw fills the batch with count paths, from number first on.
func (s *session) draw(c *corpus, first, count int) {
	s.each(c.kernel, count, c.paths, c.offsets, c.tables, c.origins, uint64(c.originCount),
		uint32(c.Size), c.Seed, c.Streams, uint64(c.Distinct), uint64(first))
}

func (s *session) Visits(paths skipgram.Corpus) ([]float64, error) {
	c := s.newCorpus(paths)
	counts, tally := make([]uint32, c.order), s.zeros(c.order)
	for first := 0; first < c.Paths && s.err == nil; first += c.batch {
		count := min(c.batch, c.Paths-first)
		s.draw(c, first, count)
		s.each("count_visits", count*c.Size, tally, c.paths)
	}
	s.read(bytesOf(counts), tally)
	s.free(tally)
	s.freeCorpus(c)
	visits := make([]float64, c.order)
	for u, count := range counts {
		visits[u] = float64(count)
	}
	return visits, s.err
}

func (s *session) Learn(job skipgram.Job) error {
	return s.learn(job, max(1, min(groupsPerUnit*s.device.Units, job.In.Rows/rowsPerGroup)))
}

// learn trains on this many paths at once.
func (s *session) learn(l skipgram.Job, groups int) error {
	c, noise, in := s.newCorpus(l.Corpus), upload(s, l.Noise.Table()), upload(s, l.In.Data)
	out, tied := in, &l.In.Data[0] == &l.Out.Data[0]
	if !tied {
		out = upload(s, l.Out.Data)
	}
	fall := l.Rate / float64(c.Paths)
	for first, batch := 0, groups; first < c.Paths && s.err == nil; {
		count, began := min(batch, c.batch, c.Paths-first), time.Now()
		s.draw(c, first, count)
		s.launch("learn", min(groups, count), kernels.StepSize, in, out, uint32(l.In.Cols), c.paths, uint32(c.Size), uint32(l.Window),
			noise, uint64(slots(l.Noise)), uint32(l.Negatives), float32(l.Rate), float32(fall), float32(l.LastRate),
			c.Seed, l.StepStreams, uint64(first), uint32(count))
		s.wait()
		if time.Since(began) < batchTime {
			batch = 2 * count
		}
		first += count
		l.Report(first)
	}
	s.read(bytesOf(l.In.Data), in)
	if !tied {
		s.read(bytesOf(l.Out.Data), out)
		s.free(out)
	}
	s.free(in, noise)
	s.freeCorpus(c)
	return s.err
}
