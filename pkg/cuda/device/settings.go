//go:build cuda

package device

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/ndfold/ndfold/kernels"
	"github.com/ndfold/ndfold/pkg/fault"
)

type settings struct {
	nvrtc    string
	sources  fs.FS
	cacheDir string
}

var (
	settingsMu sync.Mutex
	configured = settings{nvrtc: "libnvrtc.so.12", sources: kernels.Sources, cacheDir: defaultCacheDir()}
)

func currentSettings() settings {
	settingsMu.Lock()
	defer settingsMu.Unlock()
	return configured
}

func defaultCacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "ndfold")
}

// Configure changes a setting:
//
//	nvrtc       the path of the NVRTC library
//	cache_dir   the folder of compiled kernels; empty for no cache
//	kernel_dir  a folder to read in place of the built-in sources; empty for those. Kernels are loaded afresh
//	tuning      "name=value,..." for tunables; the others go back to their defaults
func Configure(name, value string) error {
	settingsMu.Lock()
	defer settingsMu.Unlock()
	switch name {
	case "nvrtc":
		configured.nvrtc = value
	case "cache_dir":
		configured.cacheDir = value
	case "kernel_dir":
		configured.sources = kernels.Sources
		if value != "" {
			configured.sources = os.DirFS(value)
		}
		// The old modules stay in the context, since a stream may still be running them.
		eachDevice(func(g *gpu) { clear(g.functions) })
	case "tuning":
		return tune(value)
	default:
		return fault.New(fault.Value, "there is no CUDA setting %q", name)
	}
	return nil
}

// A Tunable is a threshold or size that tests and tuning runs can change without a rebuild.
type Tunable struct {
	value    atomic.Int64
	standard int64
}

var tunables = map[string]*Tunable{}

// NewTunable declares a tunable. Call it only to initialise a package variable.
func NewTunable(name string, value int) *Tunable {
	t := &Tunable{standard: int64(value)}
	t.value.Store(t.standard)
	tunables[name] = t
	return t
}

// Get returns the value in force.
func (t *Tunable) Get() int { return int(t.value.Load()) }

func tune(list string) error {
	values := map[*Tunable]int64{}
	for _, t := range tunables {
		values[t] = t.standard
	}
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, text, _ := strings.Cut(item, "=")
		value, err := strconv.ParseInt(text, 10, 64)
		if tunables[name] == nil || err != nil {
			return fault.New(fault.Value, "CUDA tuning %q is not name=integer with a name among %v", item, slices.Sorted(maps.Keys(tunables)))
		}
		values[tunables[name]] = value
	}
	for t, value := range values {
		t.value.Store(value)
	}
	return nil
}
