package cpu

import (
	"sync"

	"github.com/ndfold/ndfold/pkg/kernel"
	"github.com/ndfold/ndfold/pkg/tile"
)

// worker is the scratch memory of one thread: under 1 MB, of which most jobs touch little.
type worker struct {
	tile, flags *tile.Buffer
	// states are a block's. spare holds joined rows, and states on their way to a merge.
	states, spare *kernel.States
	block         tile.Block
	merging       kernel.Tile
}

func newWorker() *worker {
	return &worker{tile: tile.NewBuffer(), flags: tile.NewBuffer(), states: new(kernel.States), spare: new(kernel.States)}
}

var workers = sync.Pool{New: func() any { return newWorker() }}

func borrowWorker(loops *kernel.Tables) *worker {
	w := workers.Get().(*worker)
	w.begin(loops)
	return w
}

// begin readies the worker for a new job.
func (w *worker) begin(loops *kernel.Tables) {
	w.tile.Loops, w.flags.Loops, w.tile.Doubted, w.tile.Streams = loops, loops, false, false
}
