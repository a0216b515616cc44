package tests

import (
	"flag"
	"testing"
)

// A fixed seed makes a failure repeat. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "20270102"); err != nil {
		panic(err)
	}
	m.Run()
}
