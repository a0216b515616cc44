package kernel

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ndfold/ndfold/pkg/fault"
)

// Tier is a set of vector instructions, from the narrowest to the widest.
type Tier int32

// The tiers.
const (
	Plain Tier = iota
	NEON
	AVX2
	AVX512
	TierCount
)

var tierNames = []string{"plain", "neon", "avx2", "avx512"}

func (t Tier) String() string { return tierNames[t] }

var active atomic.Int32

func init() { capTier(AVX512) }

// Active returns the tier that new jobs use.
func Active() Tier { return Tier(active.Load()) }

// CapTier makes new jobs use the widest tier that this CPU has, up to the named one.
func CapTier(name string) error {
	limit := slices.Index(tierNames, name)
	if limit < 0 {
		return fault.New(fault.Value, "unknown vector tier %q: the tiers are %s", name, strings.Join(tierNames, ", "))
	}
	capTier(Tier(limit))
	return nil
}

func capTier(t Tier) {
	for t != Plain && !supported(t) {
		t--
	}
	active.Store(int32(t))
}
