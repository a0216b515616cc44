// Package selection finds order statistics on the CPU. Elements become integer keys, and the
// number and length of the slices choose the method:
//
//   - many short slices go through a sorting network, one slice a lane (lanes.go, network.go);
//   - a slice that fits in cache is copied, and goes to a vector quickselect (ranks.go);
//   - a longer one is read in place, keeping only a bracket that a sample suggests (bracket.go),
//     or counted in a histogram (histogram.go).
//
// Top-k filters by a threshold (topk.go), and a partition distributes around the keys that the
// methods above find (partition.go). Samples are random, and no result depends on them. gaps.go has
// what masks and NaT add.
package selection

import (
	"math/rand/v2"
	"slices"
	"sync"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/array"
	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/fault"
	"github.com/ndfold/ndfold/pkg/kernel"
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/blend"       // enters its loops in kernel.Selection
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/block"       // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/network"     // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/quickselect" // likewise
	_ "github.com/ndfold/ndfold/pkg/kernel/gen/sift"        // likewise
	"github.com/ndfold/ndfold/pkg/parallel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// Engine implements backend.Selector.
type Engine struct {
	Memory Allocator // for scratch too large to keep
	// Margin is how many standard deviations a guess from a sample allows for. A small one misses
	// more often, and each miss costs a pass.
	Margin float64
}

// Allocator is the part of a back end that lends memory.
type Allocator interface {
	Allocate(ctx *backend.Context, bytes int) (unsafe.Pointer, error)
	Release(ctx *backend.Context, memory unsafe.Pointer, bytes int)
}

var errChanged = fault.New(fault.Value, "the input changed during the call: is another thread or process writing to it?")

// task is one kind of job, in its two forms.
type task interface {
	// slice does one slice, whose results go to out.
	slice(w *worker, s *slice, out [2]unsafe.Pointer) error
	// lanes does a batch of short slices at once.
	lanes(w *worker, b *batch) error
}

// call is the state that the threads of one job share. It is reused, so that a small job
// allocates nothing.
type call struct {
	Engine
	ctx    *backend.Context
	in     *array.View
	outs   [2]*array.View
	source tile.Source
	loop   plan.Loop
	// A slice's loops, innermost first: by their strides, and in logical order.
	byMemory, byIndex []plan.Dim
	n                 int // elements in a slice
	size, keySize     int

	tier  kernel.Tier
	rows  *kernel.RowLoops
	keys  *kernel.KeyLoops
	block *kernel.LaneLoops // nil unless slices go one a lane
	steps *kernel.Steps
	form  kernel.Form
	codec kernel.Codec

	masked bool // the second output is an input: how many elements of each slice are absent

	task      task
	nth       nthTask
	quantiles quantileTask
	topK      topKTask
	partition partitionTask
	wish      wish
	networks  [2]network // a full sort, and the part of it that the wish needs

	team     bool // the threads share each slice; otherwise each takes whole slices
	batches  batching
	perChunk int // batches
	queue    parallel.Queue
	own      *worker // the calling thread's
}

var calls = sync.Pool{New: func() any { return &call{own: newWorker()} }}

// open plans a job. An ordered one needs the logical order of each slice.
func (e *Engine) open(ctx *backend.Context, in *array.View, axes array.Axes, ordered bool, out, second *array.View) *call {
	c := calls.Get().(*call)
	c.Engine, c.ctx, c.in, c.outs = *e, ctx, in, [2]*array.View{out, second}
	c.source, c.tier, c.block, c.masked = tile.SourceOf(in), kernel.Active(), nil, false
	c.loop.Build(in, axes, ordered, out, second)
	if len(c.loop.Reduced) == 0 {
		c.loop.Reduced = append(c.loop.Reduced, plan.Unit)
	}
	c.byMemory, c.n = c.loop.Reduced, c.loop.Length
	c.byIndex = append(c.byIndex[:0], c.byMemory...)
	if ordered && len(c.byIndex) > 1 {
		slices.SortFunc(c.byIndex, func(a, b plan.Dim) int { return a.Index - b.Index })
	}
	c.chooseLoops()
	return c
}

func (c *call) chooseLoops() {
	c.size = c.in.Type.Size()
	c.keySize = max(c.size, 4)
	c.rows, c.keys = &kernel.Selection[c.tier].Rows[c.size], &kernel.Selection[c.tier].Keys[c.keySize]
}

// run does the task, and gives the call up.
func (c *call) run(t task, descending bool) error {
	c.task = t
	setCodec(&c.codec, c.in, c.keySize, descending)
	threads, elements := parallel.Threads(), c.n*c.loop.Outputs
	c.team = threads > 1 && c.n >= teamLength && c.loop.Outputs < teamSlices*threads
	c.batches.plan(c)
	c.own.join(c)
	defer c.close()
	if c.team || threads == 1 || elements < threadedElements {
		return c.own.doBatches(0, c.batches.count)
	}
	c.perChunk = ceilDiv(c.batches.count, min(elements/chunkElements+1, chunksPerThread*threads))
	return c.queue.Run(c, ceilDiv(c.batches.count, c.perChunk))
}

func (c *call) close() {
	c.own.leave()
	calls.Put(c)
}

// Work takes chunks of whole slices.
func (c *call) Work(share *parallel.Share) error {
	return c.serve(share, func(w *worker, chunk int) error {
		return w.doBatches(chunk*c.perChunk, min((chunk+1)*c.perChunk, c.batches.count))
	})
}

func (c *call) serve(share *parallel.Share, do func(w *worker, chunk int) error) error {
	w := workers.Get().(*worker)
	defer workers.Put(w)
	w.join(c)
	defer w.leave()
	for chunk, ok := share.Next(); ok; chunk, ok = share.Next() {
		if err := do(w, chunk); err != nil {
			return err
		}
	}
	return nil
}

// pass is one reading of a slice, in chunks.
type pass struct {
	*call
	do func(w *worker, chunk int) error
}

func (p *pass) Work(share *parallel.Share) error { return p.serve(share, p.do) }

// chunks returns into how many parts a pass cuts that much work, none smaller than least.
func (c *call) chunks(work, least int) int {
	if !c.team {
		return 1
	}
	return max(min(work/least, chunksPerThread*parallel.Threads()), 1)
}

// spread cuts the range from 0 to n into chunks, and does them on all threads if there are several.
func (w *worker) spread(n, chunks int, do func(w *worker, chunk, from, to int) error) error {
	if chunks == 1 {
		return do(w, 0, 0, n)
	}
	step := ceilDiv(n, chunks)
	return w.queue.Run(&pass{w.call, func(w *worker, chunk int) error {
		return do(w, chunk, min(chunk*step, n), min((chunk+1)*step, n))
	}}, chunks)
}

// worker is one thread's scratch.
type worker struct {
	*call
	reader, writer *tile.Buffer
	random         kernel.Random
	hits           kernel.Hits
	ahead          kernel.Ahead
	part           kernel.Block
	places         places
	absent         int // elements of the current slice
	current        slice
	heldDim        [1]plan.Dim
	batch          batch
	laneBlocks     [3]kernel.Block
	sieve          kernel.Sieve
	found          []int64
	picks          picks
	evenWeights    [kernel.Slack / 8]float64
	filter         filter
	dealer         dealer
	rooms          [roomCount]room
	piece          *pieceSpace
}

// pieceSpace holds what comes of one piece of a slice, or of one row of a batch.
type pieceSpace struct {
	keys, places [pieceLength + kernel.KeySlack]int64
}

var workers = sync.Pool{New: func() any { return newWorker() }}

func newWorker() *worker {
	w := &worker{reader: tile.NewBuffer(), writer: tile.NewBuffer(), piece: new(pieceSpace), random: kernel.Random(rand.Uint64())}
	p := &w.places
	p.ranks, p.slots, p.weights = resized(p.ranks, 1), resized(p.slots, 1), resized(p.weights, 1)
	return w
}

func (w *worker) join(c *call) {
	w.call, w.places.valid, w.absent = c, -1, 0
	w.ahead.Drop()
	w.reader.Loops, w.writer.Loops = &kernel.Tiers[c.tier], &kernel.Tiers[c.tier]
}

func (w *worker) leave() {
	for i := range w.rooms {
		if w.rooms[i].bytes > keptRoom {
			w.rooms[i].release(w.call)
		}
	}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
