package selection

import (
	"slices"
	"unsafe"

	"github.com/ndfold/ndfold/pkg/backend"
)

// wish says which ranks of a slice are wanted: those of rules, or else kth. They depend on how
// many of its elements are valid, which is to say not NaN.
type wish struct {
	rules []backend.RankRule // by ascending Q
	kth   []int

	poisoned bool // one NaN makes the answer NaN
	reverse  bool // kth counts down from the last valid element
	blind    bool // NaN is a key like any other
}

// rank returns where element k lies among that many valid ones, or -1 if it is none of them.
func (w *wish) rank(k, valid int) int {
	switch {
	case k < 0 || k >= valid:
		return -1
	case w.reverse:
		return valid - 1 - k
	}
	return k
}

// places is a wish worked out for one number of valid elements.
type places struct {
	n, valid int
	ranks    []int // ascending and distinct; empty if the answer is NaN
	// For each rule, the index in ranks of its lower element, and its weight.
	slots   []int
	weights []float64
}

// locate sets the worker's places for a slice with that many NaNs, and returns their ranks.
func (w *worker) locate(nans int) []int { return w.locateAmong(w.n, nans) }

func (w *worker) locateAmong(n, nans int) []int {
	p, wish := &w.places, &w.wish
	n, nans = n-w.absent, max(nans-w.absent, 0)
	valid := n - nans
	if wish.blind {
		valid = n
	}
	if valid == p.valid && n == p.n {
		return p.ranks
	}
	p.n, p.valid, p.ranks, p.slots, p.weights = n, valid, p.ranks[:0], p.slots[:0], p.weights[:0]
	if valid == 0 || wish.poisoned && nans > 0 {
		return nil
	}
	p.slots, p.weights = slices.Grow(p.slots, len(wish.rules)), slices.Grow(p.weights, len(wish.rules))
	for _, k := range wish.kth {
		if k < 0 {
			k += n
		}
		if rank := wish.rank(k, valid); rank >= 0 {
			p.ranks = append(p.ranks, rank)
		}
	}
	for i := range wish.rules {
		rank, weight := wish.rules[i].Locate(valid)
		p.slots, p.weights = append(p.slots, p.add(rank)), append(p.weights, weight)
		if weight > 0 {
			p.add(rank + 1)
		}
	}
	return p.ranks
}

// add returns the index of a rank, which it inserts if need be. Rounding can put a rule's rank a
// little before those of a rule with a smaller Q.
func (p *places) add(rank int) int {
	at := len(p.ranks)
	for at > 0 && p.ranks[at-1] >= rank {
		at--
	}
	if at == len(p.ranks) {
		p.ranks = append(p.ranks, rank)
	} else if p.ranks[at] != rank {
		p.ranks = slices.Insert(p.ranks, at, rank)
		for i := range p.slots {
			if p.slots[i] >= at {
				p.slots[i]++
			}
		}
	}
	return at
}

// findRanks returns the keys of the wished ranks, in the order of w.places.ranks.
func (w *worker) findRanks(s *slice) ([]int64, error) {
	if w.absent == w.n {
		return nil, nil
	}
	if w.n*w.keySize > memoryBytes {
		if w.size <= 2 && 2*len(w.wish.rules)+len(w.wish.kth) > bracketRanks && w.n >= 2<<(8*w.size) {
			return w.findByHistogram(s)
		}
		return w.findByBrackets(s)
	}
	keys, spare, nans, err := w.encode(s)
	if err != nil {
		return nil, err
	}
	ranks := w.locate(nans)
	w.found = resized(w.found, len(ranks))
	if len(ranks) > 0 {
		w.keys.Find(keys, spare, w.n, ranks, w.found, &w.random, &w.ahead)
	}
	return w.found, nil
}

// element returns the bits of the element that a key stands for.
func (c *call) element(key int64) int64 {
	return c.codec.Element(key, c.keySize) >> (8 * (c.keySize - c.size))
}

func (c *call) storeElement(p unsafe.Pointer, key int64) { storeInt(p, c.size, c.element(key)) }
