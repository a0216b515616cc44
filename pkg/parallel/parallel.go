// Package parallel shares the chunks of a job between the calling thread and a pool of workers.
package parallel

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ndfold/ndfold/pkg/fault"
)

// MaxThreads bounds the thread setting.
const MaxThreads = 1024

// Waking a sleeping thread takes 50 to 100 µs, so a thread polls that long before it sleeps.
const spinTime = 100 * time.Microsecond

// Job is work in chunks that may run in any order.
type Job interface {
	// Work takes chunks until none is left. Several threads run it at once.
	Work(*Share) error
}

// Queue hands out the chunks of one job. It can be reused once Run has returned.
type Queue struct {
	job     Job
	shares  []Share
	seats   int          // workers that may still join; guarded by pool.Mutex
	helpers atomic.Int32 // workers inside Work
	failure atomic.Pointer[error]
}

// Share is the run of chunks that one thread starts on. So each thread streams through its own
// memory, faults on its own pages, and finds the same data in its cache on the next call.
type Share struct {
	next  atomic.Int64
	end   int64
	after *Share    // in a ring
	_     [104]byte // keeps counters in cache lines of their own
}

// Next returns a chunk that no thread has had, from another share once this one is used up.
// It returns false when none is left.
func (own *Share) Next() (int, bool) {
	for s := own; ; {
		if s.next.Load() < s.end {
			if chunk := s.next.Add(1) - 1; chunk < s.end {
				return int(chunk), true
			}
		}
		s = s.after
		if s == own {
			return 0, false
		}
	}
}

// Run does all chunks of job and returns the first error. A panic counts as one.
func (q *Queue) Run(job Job, chunks int) error {
	// Other callers, such as Dask's threads, have cores of their own in use.
	defer callers.Add(-1)
	seats := max(min(chunks-1, Threads()-int(callers.Add(1))), 0)
	q.job, q.shares = job, slices.Grow(q.shares[:0], seats+1)[:seats+1]
	q.failure.Store(nil)
	for i := range q.shares {
		share := &q.shares[i]
		share.next.Store(int64((i*chunks + seats) / (seats + 1)))
		share.end, share.after = int64(((i+1)*chunks+seats)/(seats+1)), &q.shares[(i+1)%(seats+1)]
	}
	if seats > 0 {
		pool.offer(q, seats)
		q.work(0)
		pool.withdraw(q)
	} else {
		q.work(0)
	}
	if failure := q.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (q *Queue) work(share int) {
	if err := guarded(q.job, &q.shares[share]); err != nil {
		failure := err
		q.failure.CompareAndSwap(nil, &failure)
		for i := range q.shares {
			q.shares[i].next.Store(q.shares[i].end)
		}
	}
}

func guarded(job Job, share *Share) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer fault.Recover(&err)
	return job.Work(share)
}

var threads, callers atomic.Int32

// Go's default already honours CPU affinity and the cgroup's limit.
func init() { threads.Store(int32(min(runtime.GOMAXPROCS(0), MaxThreads))) }

// Threads returns how many threads one job may use, the caller included.
func Threads() int { return int(threads.Load()) }

// SetThreads changes that number.
func SetThreads(n int) error {
	if n < 1 || n > MaxThreads {
		return fault.New(fault.Value, "the number of threads must be from 1 to %d, not %d", MaxThreads, n)
	}
	threads.Store(int32(n))
	if n > runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(n)
	}
	return nil
}

// workers serve all callers, so that many callers at once do not multiply the threads.
type workers struct {
	sync.Mutex
	offers   []*Queue
	onOffer  atomic.Int32 // len(offers), for polling without the lock
	started  int
	awake    int
	wake     sync.Cond
	finished sync.Cond
}

var pool workers

func init() { pool.wake.L, pool.finished.L = &pool, &pool }

func (p *workers) offer(q *Queue, seats int) {
	p.Lock()
	defer p.Unlock()
	q.seats = seats
	p.offers = append(p.offers, q)
	p.onOffer.Add(1)
	if p.awake >= seats {
		return
	}
	for ; p.awake < seats; p.awake++ {
		if p.awake < p.started {
			p.wake.Signal()
		} else {
			go p.serve(p.started)
			p.started++
		}
	}
	// Go keeps the last goroutine woken for this thread, and lets another take it only after a nap.
	go func() {}()
}

// withdraw returns once no worker is in q, and none can enter.
func (p *workers) withdraw(q *Queue) {
	p.Lock()
	p.remove(q)
	p.Unlock()
	if spinUntil(func() bool { return q.helpers.Load() == 0 }) {
		return
	}
	p.Lock()
	for q.helpers.Load() != 0 {
		p.finished.Wait()
	}
	p.Unlock()
}

func (p *workers) remove(q *Queue) {
	for i, offered := range p.offers {
		if offered == q {
			p.offers = append(p.offers[:i], p.offers[i+1:]...)
			p.onOffer.Add(-1)
			return
		}
	}
}

func (p *workers) serve(number int) {
	for {
		q := p.join()
		q.work(1 + number%(len(q.shares)-1))
		p.Lock()
		p.remove(q)
		q.helpers.Add(-1)
		p.finished.Broadcast()
		p.Unlock()
	}
}

// join waits for a job with a free seat, and takes it.
func (p *workers) join() *Queue {
	for {
		found := spinUntil(func() bool { return p.onOffer.Load() != 0 })
		p.Lock()
		if p.awake >= Threads() || !found && len(p.offers) == 0 {
			p.awake--
			p.wake.Wait()
		}
		if len(p.offers) > 0 {
			q := p.offers[0]
			q.helpers.Add(1)
			q.seats--
			if q.seats == 0 {
				p.remove(q)
			}
			p.Unlock()
			return q
		}
		p.Unlock()
	}
}

func spinUntil(done func() bool) bool {
	for start := time.Now(); !done(); {
		if time.Since(start) > spinTime {
			return false
		}
	}
	return true
}
