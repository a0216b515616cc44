// Package parallel shares the chunks of a job between the calling thread and a pool of workers.
package parallel

import (
	"runtime"
	"runtime/debug"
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
	// Work takes chunks until the queue has none. Several threads run it at once.
	Work(*Queue) error
}

// Queue hands out the chunks of one job. It can be reused once Run has returned.
type Queue struct {
	job     Job
	chunks  int64
	next    atomic.Int64
	seats   int          // workers that may still join; guarded by pool.Mutex
	helpers atomic.Int32 // workers inside Work
	failure atomic.Pointer[error]
}

// Next returns a chunk that no thread has had, or false when none is left.
func (q *Queue) Next() (int, bool) {
	chunk := q.next.Add(1) - 1
	return int(chunk), chunk < q.chunks
}

// Run does all chunks of job and returns the first error. A panic counts as one.
func (q *Queue) Run(job Job, chunks int) error {
	q.job, q.chunks = job, int64(chunks)
	q.next.Store(0)
	q.failure.Store(nil)
	// Other callers, such as Dask's threads, have cores of their own in use.
	defer callers.Add(-1)
	if seats := min(chunks-1, Threads()-int(callers.Add(1))); seats > 0 {
		pool.offer(q, seats)
		q.work()
		pool.withdraw(q)
	} else {
		q.work()
	}
	if failure := q.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (q *Queue) work() {
	if err := guarded(q); err != nil {
		failure := err
		q.failure.CompareAndSwap(nil, &failure)
		q.next.Store(q.chunks)
	}
}

func guarded(q *Queue) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer fault.Recover(&err)
	return q.job.Work(q)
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
	for ; p.awake < seats; p.awake++ {
		if p.awake < p.started {
			p.wake.Signal()
		} else {
			p.started++
			go p.serve()
		}
	}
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

func (p *workers) serve() {
	for {
		q := p.join()
		q.work()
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
			if q.seats--; q.seats == 0 {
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
