package cpu

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
	"github.com/ndfold/ndfold/pkg/dtype"
	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/parallel"
	"github.com/ndfold/ndfold/pkg/plan"
	"github.com/ndfold/ndfold/pkg/tile"
)

// How work is shared. A unit is one part of the tiles behind one block of outputs.
const (
	// A job is cut into this many chunks if it is large enough, and at most into mostChunks.
	leastChunks, ampleChunks, mostChunks = 8, 64, 512
	// A part has a fixed cost as well, so a large job has this many chunks' worth in each.
	chunksPerPart = 6
	// A part is worth its merge once each state has seen this many elements, times the state's weight.
	elementsPerState = 128
	// The same for a state that is no larger than an element.
	elementsPerSlimState = 64
	// Of states this large, half as many at once still fit the second cache beside their tile.
	bulkyStateBytes = 32
	// With this many times as many elements, the merge is lost in the noise.
	cheapMerge = 16
	// The most memory that the states of parts may take while they wait for their merge.
	savedBytes = 2 << 20
	// From this many chunks on, it pays to ask for a tile before it is needed.
	streamedChunks = 64
	// A variance takes at most one more pass for overflow, and one for a poor pivot.
	mostPasses = 3
)

// chunkElements returns the least work that is worth handing to another thread.
func chunkElements(size int) int { return min(96<<10/size, 32<<10) }

// job is one reduction or marking, as all its threads see it.
type job struct {
	*backend.Reduction
	ctx          *backend.Context
	loops        *kernel.Tables
	marking      *backend.Marking // set if the results are marks
	reducer      reducer
	stopsEarly   *orderer // set if states can be decided before their last tile
	traits       traits
	input, where tile.Source
	views        operands
	streams      bool // the input is too large to be in a near cache

	parts, perChunk int
	task            func(j *job, w *worker, unit int) error
	units           int
	saved           []byte       // the states of each unit, if blocks have several parts
	savedPitch      int          // from one unit's to the next
	decidedPart     atomic.Int64 // with one block, the first part known to have decided it

	own      *worker
	marked   backend.Reduction // the reduction behind a marking
	reducers reducers
	queue    parallel.Queue
	loop     plan.Loop
	tiling   tiling
}

var jobs = sync.Pool{New: func() any { return &job{own: newWorker()} }}

func borrowJob(ctx *backend.Context) *job {
	j := jobs.Get().(*job)
	j.ctx, j.loops, j.marking = ctx, &kernel.Tiers[kernel.Active()], nil
	j.own.begin(j.loops)
	return j
}

// Reduce folds each slice into its result, or into its state.
func (Backend) Reduce(ctx *backend.Context, reduction *backend.Reduction) error {
	j := borrowJob(ctx)
	err := j.reduce(reduction)
	jobs.Put(j)
	return err
}

func (j *job) reduce(r *backend.Reduction) error {
	j.Reduction = r
	second := &r.Out[1]
	if r.Center.Given() {
		second = &r.Center
	}
	j.views = operands{&r.Input, &r.Where, &r.Out[0], second}
	j.loop.Build(&r.Input, r.Axes, r.Kind.Indexed(), j.views[whereOperand:]...)
	if j.loop.Outputs == 0 {
		return nil
	}
	j.prepare()
	j.split()
	if j.parts == 1 {
		return j.forEach(j.tiling.blocks.size, (*job).reduceBlock)
	}
	if err := j.forEach(j.tiling.blocks.size*j.parts, (*job).reducePart); err != nil {
		return err
	}
	return j.forEach(j.tiling.blocks.size, (*job).mergeParts)
}

// prepare chooses the reducer and the tiling.
func (j *job) prepare() {
	j.reducer = j.reducers.choose(j.Reduction)
	j.reducer.prepare(j.Reduction, j.loops, j.loop.Length, &j.traits)
	need := demands{
		size: j.Input.Type.Size(), shortestAlong: j.traits.shortestAlong, ordered: j.Kind.Indexed(), acrossOnly: j.readsStates(),
		join: !j.readsStates() && (j.marking == nil || !j.marking.AllTies), slots: kernel.Slots, weight: max(j.traits.weight, 1),
	}
	if j.Stage == backend.Whole && j.Initial.Type == dtype.None && need.join {
		need.wholeRows = j.traits.wholeRows
	}
	for _, size := range j.traits.planes {
		need.stateBytes += size
		if size > 8 || need.stateBytes >= bulkyStateBytes {
			need.slots = kernel.Slots / 2
		}
	}
	need.perState = elementsPerState * need.weight
	if need.stateBytes <= need.size {
		need.perState = elementsPerSlimState
	}
	j.input = tile.SourceOf(&j.Input)
	j.streams = j.chunks() > streamedChunks && j.Input.Expression == nil
	switch {
	case j.Element != j.Input.Type || j.marking != nil && j.marking.AllTies && j.marking.Out.Type != dtype.Bool:
		need.widest = 16
	case j.traits.work != j.Input.Type || j.Where.Given() || j.Input.Swapped || j.Input.Expression != nil || j.SkipNaN && j.traits.parts == 2:
		need.widest = j.traits.work.Size()
	}
	if j.Where.Given() {
		j.where = tile.SourceOf(&j.Where)
	}
	j.tiling.build(&j.loop, &j.views, &need)
	j.savedPitch = need.stateBytes * j.tiling.slots(&j.tiling.first)

	j.stopsEarly = nil
	if order, ok := j.reducer.(*orderer); ok && j.tiling.tiles.size > 1 && (!order.indexed || j.tiling.inLogicalOrder(&j.loop)) && !j.readsStates() {
		j.stopsEarly = order
	}
}

func (j *job) chunks() int {
	return j.loop.Outputs * max(j.loop.Length, 1) / chunkElements(j.Input.Type.Size())
}

// split decides into how many parts each block's tiles are cut: several if blocks are too few to share.
func (j *job) split() {
	j.parts = 1
	t := &j.tiling
	if t.tiles.size <= 1 || j.readsStates() {
		return
	}
	chunks := j.chunks()
	wanted := ceilDiv(max(chunks/chunksPerPart, leastChunks), t.blocks.size)
	// Beyond a few for each of many threads, more parts are worth only merges that cost next to nothing.
	wanted = min(wanted, max(t.worthMerging/cheapMerge, ceilDiv(ampleChunks, t.blocks.size)))
	j.parts = max(1, min(min(chunks, mostChunks)/t.blocks.size, t.tiles.size, t.worthMerging, wanted, savedBytes/(t.blocks.size*j.savedPitch)))
	if bytes := j.parts * t.blocks.size * j.savedPitch; j.parts > 1 && len(j.saved) < bytes {
		j.saved = make([]byte, bytes)
	}
	j.decidedPart.Store(int64(j.parts))
}

// forEach runs a task on each unit, on all threads if the job is large enough.
func (j *job) forEach(units int, task func(*job, *worker, int) error) error {
	if units == 1 {
		return task(j, j.own, 0)
	}
	j.task, j.units, j.perChunk = task, units, ceilDiv(units, min(max(j.chunks(), 1), mostChunks))
	return j.queue.Run(j, ceilDiv(units, j.perChunk))
}

// Work runs the task on the units of each chunk that it can get.
func (j *job) Work(share *parallel.Share) error {
	w := borrowWorker(j.loops)
	defer workers.Put(w)
	for chunk, ok := share.Next(); ok; chunk, ok = share.Next() {
		for unit := chunk * j.perChunk; unit < min((chunk+1)*j.perChunk, j.units); unit++ {
			if err := j.task(j, w, unit); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) blockPlace(block int) place {
	at := j.tiling.first
	j.tiling.blocks.move(&at, block)
	return at
}

// partTiles returns the range of tiles in one part.
func (j *job) partTiles(part int) (from, to int) {
	if j.parts == 1 {
		return 0, j.tiling.tiles.size
	}
	each, extra := j.tiling.tiles.size/j.parts, j.tiling.tiles.size%j.parts
	return part*each + min(part, extra), (part+1)*each + min(part+1, extra)
}

func (j *job) reduceBlock(w *worker, block int) error {
	at := j.blockPlace(block)
	if j.readsStates() {
		return j.mergeStates(w, &at)
	}
	if j.tiling.whole && j.reduceWhole(w, &at) {
		return j.ctx.Err()
	}
	if err := j.fold(w, &at, 0); err != nil {
		return err
	}
	return j.deliver(w, &at, block)
}

func (j *job) reducePart(w *worker, unit int) error {
	at := j.blockPlace(unit / j.parts)
	err := j.fold(w, &at, unit%j.parts)
	j.transfer(w.states, &at, unit, save)
	return err
}

// transfer copies between a unit's saved states and live ones, plane by plane.
func (j *job) transfer(s *kernel.States, at *place, unit int, copy func(saved, live []byte)) {
	saved := j.saved[unit*j.savedPitch:]
	for plane, size := range j.traits.planes {
		bytes := size * j.tiling.slots(at)
		copy(saved[:bytes], tile.Bytes(s[plane].At(0), bytes))
		saved = saved[bytes:]
	}
}

func save(saved, live []byte)    { copy(saved, live) }
func restore(saved, live []byte) { copy(live, saved) }

// gatherParts merges a block's parts into the worker's states, in order, whichever threads made them.
func (j *job) gatherParts(w *worker, at *place, block int) {
	j.transfer(w.states, at, block*j.parts, restore)
	for part := 1; part < j.parts; part++ {
		j.transfer(w.spare, at, block*j.parts+part, restore)
		j.reducer.merge(w.states, w.spare, w.pairing(1, 1, j.tiling.slots(at)))
	}
}

func (j *job) mergeParts(w *worker, block int) error {
	at := j.blockPlace(block)
	j.gatherParts(w, &at, block)
	return j.deliver(w, &at, block)
}

func (j *job) deliver(w *worker, at *place, block int) error {
	if j.marking != nil {
		return j.emitMarks(w, at, block)
	}
	return j.emit(w, at, j.loop.Length)
}

// initial returns the value that a part's states start from, or nil.
func (j *job) initial(part int) *dtype.Scalar {
	if j.Initial.Type == dtype.None || part > 0 || j.writesStates() {
		return nil
	}
	return &j.Initial
}

// emit turns the worker's states into what the job writes for a block.
func (j *job) emit(w *worker, at *place, length int) error {
	if j.writesStates() {
		j.emitStates(w, at, length)
		return nil
	}
	for result := range j.Out {
		out := &j.Out[result]
		if !out.Given() {
			break
		}
		values, t, err := j.reducer.finish(w.states, j.tiling.slots(at), length, result)
		if err != nil || out.Data == nil {
			return err
		}
		j.write(w, at, result, values, t)
	}
	return nil
}

// write stores a block's packed values as one of the job's results.
func (j *job) write(w *worker, at *place, result int, values unsafe.Pointer, t dtype.Type) {
	out := &j.Out[result]
	j.tiling.outputs(&w.block, out.Data, at, outOperand+result)
	w.tile.Hold(values, t, w.block.Groups, 1, w.block.Width)
	castResults(w.tile, j.Reduction)
	w.tile.Write(&w.block, out.Type, out.Swapped)
}

// castResults rounds what a reducer finished to the job's result type.
func castResults(t *tile.Buffer, job *backend.Reduction) {
	if job.Kind == backend.Any || job.Kind == backend.All {
		asBool(t)
	}
	t.Cast(job.Result)
}

// asBool narrows a tile of zeros and ones.
func asBool(t *tile.Buffer) {
	if t.Type != dtype.Bool {
		t.Cast(dtype.Uint8)
		t.Type = dtype.Bool
	}
}
