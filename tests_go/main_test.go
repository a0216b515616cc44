package tests

import (
	"flag"
	"slices"
	"testing"

	"github.com/ndfold/ndfold/pkg/kernel"
)

// A fixed seed makes a failure repeat. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20270102"); err != nil {
		panic(err)
	}
	flag.Func("from-tier", "leave out the tiers below this one", func(name string) error {
		err := kernel.CapTier(name)
		tiers = tiers[slices.Index(tiers, kernel.Active()):]
		return err
	})
	m.Run()
}
