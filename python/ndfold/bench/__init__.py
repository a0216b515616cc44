"""Times ndfold beside every installed peer. Run it as ``python -m ndfold.bench``, or call `run`.

The progress bar and the chart need the extra ``ndfold[bench]``.
"""

import codecs
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .results import Results, load

__all__ = ["Results", "load", "run"]


def run(
    *families: str,
    match: str = "",
    cases: int | None = None,
    max_mb: float | None = None,
    peers: Sequence[str] = (),
    seed: int = 0,
    progress: bool = True,
) -> Results:
    """Check and time the cases of some families, or of the usual ones, as the command line's options say.

    It runs in a process of its own, since loading the peers changes their settings and starts their threads.

    >>> from ndfold import bench
    >>> timed = bench.run("small", match="^sum ", cases=1, peers=["numpy"], progress=False)
    >>> [(result.wrong, list(result.peers)) for result in timed.results]
    [(False, ['numpy'])]
    """
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "results.json")
        values = {"json": saved, "match": match, "cases": cases, "max-mb": max_mb, "seed": seed}
        command = [sys.executable, "-m", __name__, *["--progress"] * progress]
        command += [f"--{name}={value}" for name, value in values.items() if value is not None]
        for name, words in {
            "--family": families,
            "--peers": [peers] if isinstance(peers, str) else peers,
        }.items():
            command += [name, *words] if words else []
        status, said = _relay(command, progress)
        if status not in (0, 1) or "Traceback (most recent call last)" in said:  # 1 alone is a wrong answer
            raise RuntimeError(f"the benchmark failed with status {status}:\n{said[-2000:]}")
        return load(saved)


def _relay(command: list[str], shown: bool) -> tuple[int, str]:
    """Run a command, and copy its progress to `sys.stdout`, which in a notebook is no file."""
    decoder, said = codecs.getincrementaldecoder("utf-8")("replace"), ""
    with subprocess.Popen(command, bufsize=0, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        assert child.stderr
        try:
            while chunk := child.stderr.read(4096):
                said += (text := decoder.decode(chunk))
                print(text * shown, end="", flush=True)
        except KeyboardInterrupt:
            child.kill()
            raise
    return child.returncode, said
