package tests

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ndfold/ndfold/pkg/parallel"
)

type eachChunk func(chunk int)

func (do eachChunk) Work(share *parallel.Share) error {
	for chunk, ok := share.Next(); ok; chunk, ok = share.Next() {
		do(chunk)
	}
	return nil
}

func TestManyCallersEachGetEveryChunkOnce(t *testing.T) {
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			var queue parallel.Queue
			for chunks := range 60 {
				runs := make([]atomic.Int32, chunks)
				if err := queue.Run(eachChunk(func(chunk int) { runs[chunk].Add(1) }), chunks); err != nil {
					t.Error(err)
				}
				for chunk := range runs {
					if n := runs[chunk].Load(); n != 1 {
						t.Errorf("chunk %d of %d ran %d times", chunk, chunks, n)
					}
				}
			}
		})
	}
	callers.Wait()
}

func TestPanicBecomesAnError(t *testing.T) {
	var queue parallel.Queue
	if err := queue.Run(eachChunk(func(int) { panic("planted") }), 100); err == nil || !strings.Contains(err.Error(), "planted") {
		t.Fatalf("got %v", err)
	}
	if err := queue.Run(eachChunk(func(int) {}), 100); err != nil {
		t.Fatalf("the next job failed: %v", err)
	}
}
