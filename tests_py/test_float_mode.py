"""Results do not depend on the floating-point mode that the host has set, as PyTorch can."""

import platform

import numpy as np
import pytest

import ndfold as nf
from fresh import run_fresh

pytestmark = [
    pytest.mark.host_only,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="sets the mode through x86's fenv_t"),
]

DEFAULT = 0x1F80
MODES = {"flushes": DEFAULT | 0x8040, "rounds up": DEFAULT | 0x4000, "traps": 0x1000}


@pytest.mark.parametrize("mode", MODES)
def test_a_mode_set_before_the_first_call_changes_nothing_and_is_kept(mode):
    def script(mode, default):
        import ctypes

        libm, environment = ctypes.CDLL("libm.so.6"), (ctypes.c_uint32 * 8)()

        def swap_mode(new):
            libm.fegetenv(environment)
            old, environment[7] = environment[7] & ~0x3F, new
            libm.fesetenv(environment)
            return old

        def results():
            for a in arrays:
                yield from (nf.sum(a, 1), nf.mean(a, 0), nf.argmax(a, 1), nf.median(a, 0), nf.divide(a, a[0]))

        counts = np.random.default_rng(0).integers(0, 1000, (2000, 300))
        arrays = [(counts * np.finfo(t).smallest_subnormal).astype(t) for t in ("f2", "f4", "f8")]
        arrays += [a[:5, :7].copy() for a in arrays]
        swap_mode(mode)
        hosted = list(results())
        assert swap_mode(default) == mode
        assert [x.tobytes() for x in hosted] == [x.tobytes() for x in results()]
        assert (hosted[5] == arrays[1].sum(1, "f8")).all()

    run_fresh(script, MODES[mode], DEFAULT, NDFOLD_NUM_THREADS="3")
