"""Checks the CUDA back end on a GPU, or on the simulator. docs/gpu.md describes the parts.

It needs an installed ndfold, the packages of the "test" group, PyTorch and CuPy; no Go and no network.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from random import Random

import ndfold
import simulator
from ndfold._cuda import runtime

HERE = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
ARCHITECTURES = (80, 90)


class SkippedError(Exception):
    """A part cannot run here."""


def run(*command, **variables):
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "PYTHONUNBUFFERED": "1"} | variables
    return subprocess.run(list(map(str, command)), env=environment, check=False).returncode == 0


def pytest(options, *arguments, workers=CORES):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--maxfail=12", "-p", "driver.gpu_plugin"]
    command += ["-p", "no:cacheprovider", f"--device={options.device}", f"--kernels-to={options.launched}"]
    return [*command, *([f"-n{workers}"] if workers > 1 and find_spec("xdist") else []), *arguments]


def cuda_tests(*names):
    return [HERE / f"test_cuda_{name}.py" for name in names]


def needs_card(options):
    if options.device == "simulator":
        raise SkippedError("needs a real GPU")


def check_runtime(options):
    return run(*pytest(options, *cuda_tests("runtime", "process", "simulator"), workers=min(CORES, 4)))


def check_libraries(options):
    needs_card(options)
    tests = cuda_tests("libraries")
    return run(*pytest(options, *tests, workers=1), XLA_PYTHON_CLIENT_PREALLOCATE="false")


def check_kernels(options):
    """The kernels' own tests, which must launch every kernel that the sources define."""
    others = cuda_tests("runtime", "process", "simulator", "libraries", "agreement")
    passed = run(*pytest(options, *sorted(set(HERE.glob("test_cuda_*.py")) - set(others))))
    sources = "".join(path.read_text() for path in (HERE.parent / "kernels").glob("*.cu*"))
    defined = set(re.findall(r"__global__ void\s+(?:__launch_bounds__\(.*?\)\s+)?(\w+)\(", sources))
    missed = defined - {kernel for kernel, _ in families(options)}
    print(f"launched {len(defined - missed)} of {len(defined)} kernels", *sorted(missed), sep="; missed ")
    return passed and bool(defined) and not missed


def check_agreement(options):
    sample = ["--one-in=8"] if options.device == "simulator" else []
    return run(*pytest(options, *cuda_tests("agreement"), *sample))


def check_differential(options):
    """The CPU's own tests, with each call moved to the device."""
    tests = [
        path for path in sorted(HERE.glob("test_*.py")) if re.search(r"def test\w+\(nf\b", path.read_text())
    ]
    tests = [path for path in tests if not path.name.startswith("test_cuda_")]
    deadline = [f"--until={time.time() + options.seconds}"] if options.device == "cuda" else []
    return run(*pytest(options, *tests, f"--one-in={options.one_in}", *deadline))


def families(options):
    """The instances launched so far, as (file, instance), by kernel and by whether it has an expression."""
    found = {}
    for path in options.launched.glob("*.json"):
        for instance, file in json.loads(path.read_text()).items():
            kernel = re.match(r"(?:\w+::)*(\w+)", instance)[1]
            found.setdefault((kernel, "struct Formula" in instance), set()).add((file, instance))
    return found


def check_spills(options):
    """Compiles a sample of each kernel's launched instances with the real NVRTC."""
    if not families(options):
        raise SkippedError("no earlier part launched a kernel")
    jobs = []
    for (_, has_expression), instances in sorted(families(options).items()):
        chosen = Random(0).sample(sorted(instances), min(options.instances, len(instances)))
        if has_expression:  # a large enough one must spill, so take the shortest that has two operands
            chosen = [
                min(instances, key=lambda pair: (pair[1].count(".template fetch") < 2, len(pair[1]), pair))
            ]
        jobs += [(*instance, architecture) for instance in chosen for architecture in ARCHITECTURES]
    with ThreadPoolExecutor(CORES) as threads:
        logs = list(threads.map(lambda job: runtime.compile_log(*job), jobs))
    spilling = 0
    for (_, instance, architecture), log in zip(jobs, logs, strict=True):
        spills = re.findall(r"(\d+) bytes spill (?:stores|loads)", log)
        if set(spills) != {"0"}:
            spilling += 1
            print(f"{instance:.2000} on sm_{architecture}:\n{log}")
    print(f"{spilling} of {len(jobs)} compilations spill registers")
    return spilling == 0


def check_sanitizer(options):
    needs_card(options)
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer:
        raise SkippedError("compute-sanitizer is not on PATH")
    tests = pytest(options, *cuda_tests("agreement"), "-k", "short_set", workers=1)

    def sanitize(tool):
        command = [
            sanitizer,
            "--tool",
            tool,
            "--error-exitcode",
            1,
            "--print-limit",
            5,
            "--report-api-errors",
            "no",
        ]
        return run(*command, *tests, NDFOLD_CUDA_TUNING="device.workspaces=0")

    with ThreadPoolExecutor() as threads:
        return all(list(threads.map(sanitize, ["memcheck", "racecheck", "synccheck"])))


def check_bench(options):
    needs_card(options)
    from ndfold.bench.__main__ import FAMILIES

    names = [name for name in FAMILIES if name.startswith("gpu-")]
    return run(sys.executable, "-m", "ndfold.bench", "--family", *names, *options.bench.split())


PARTS = {
    "runtime": check_runtime,
    "libraries": check_libraries,
    "kernels": check_kernels,
    "agreement": check_agreement,
    "differential": check_differential,
    "spills": check_spills,
    "sanitizer": check_sanitizer,
    "bench": check_bench,
}


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}; all by default")
    add("--device", choices=["cuda", "simulator"], default="cuda")
    add("--seconds", type=float, default=90, help="the most that the differential part takes on a GPU")
    add("--one-in", type=int, default=1, metavar="N", help="run one in N of the differential tests")
    add("--instances", type=int, default=2, metavar="N", help="of each kernel, for the spills part")
    add("--bench", default="", metavar="OPTIONS", help="for the benchmark, as in --bench='--cases 5'")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")
    return options


def main():
    options = parse()
    sys.stdout.reconfigure(line_buffering=True)
    if options.device == "simulator" and not simulator.SUPPORTED:
        sys.exit("The simulator runs only on x86-64 Linux.")
    report = "import ndfold; print(ndfold.info(), *ndfold._cuda.runtime.gpus(), sep='\\n')"
    if not run(
        sys.executable, "-c", report, **simulator.environment() if options.device == "simulator" else {}
    ):
        return 1
    verdicts = []
    with tempfile.TemporaryDirectory() as folder:
        options.launched = Path(folder)
        for name in options.parts or PARTS:
            print(f"\n== {name}")
            start = time.monotonic()
            try:
                verdict = "passed" if PARTS[name](options) else "FAILED"
            except SkippedError as reason:
                verdict = f"skipped: {reason}"
            verdicts.append(f"{name:14}{time.monotonic() - start:5.0f} s  {verdict}")
    print(f"\n== ndfold {ndfold.__version__} on {options.device}", *verdicts, sep="\n")
    return int(any("FAILED" in verdict for verdict in verdicts))


if __name__ == "__main__":
    sys.exit(main())
