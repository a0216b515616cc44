"""Checks ndfold's answers, and times it beside every installed peer."""

import argparse
import functools
import importlib.util
import itertools
import os
import re
import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random

from . import (
    chunked,
    climate,
    elementwise,
    gpu_fused,
    gpu_reductions,
    gpu_selection,
    reductions,
    report,
    selection,
    sweep,
)
from .case import Case, pool_order
from .family import Family
from .peers import load
from .race import race
from .results import Results
from .results import load as load_results

FAMILIES = {
    family.name: family
    for module in (
        reductions,
        selection,
        elementwise,
        chunked,
        climate,
        gpu_reductions,
        gpu_selection,
        gpu_fused,
    )
    for family in module.FAMILIES
}
_DRAWS_FOR_A_MATCH = 1000
_PEERS = sorted({peer.name for family in FAMILIES.values() for peer in family.peers})
_MACHINE = "ndfold {version} with {isa} and {threads} threads, on {on}"


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r}: {error}") from None


def _saved_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {text}")
    return Path(text)


def _new_file(text: str) -> Path:
    """A missing folder should show before the run, not after."""
    if not Path(text).parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {Path(text).parent}")
    return Path(text)


def _parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m ndfold.bench", description=__doc__)
    add = parser.add_argument
    usual = [name for name, family in FAMILIES.items() if family.by_default]
    add("--seed", type=int, default=0, help="draws other cases and shapes")
    add("--family", nargs="+", choices=FAMILIES, default=usual)
    add(
        "--sweep", type=int, nargs="?", const=2000, metavar="N", help="N random cases instead of the families"
    )
    add("--case", type=sweep.parse, nargs="+", default=[], metavar="NAME", help="sweep only these cases")
    add(
        "--retry",
        type=_saved_file,
        metavar="FILE",
        help="sweep only the misses and wrong answers of a --json file",
    )
    add("--peers", nargs="+", choices=_PEERS, help="only these peers")
    add("--match", type=_pattern, default="", metavar="REGEX", help="only cases so named")
    add("--cases", type=int, metavar="N", help="at most N cases of each family")
    add("--max-mb", type=float, default=float("inf"), help="leave out larger inputs")
    add("--json", type=_new_file, metavar="FILE", help="save the results")
    add(
        "--peers-from",
        type=_saved_file,
        nargs="+",
        default=[],
        metavar="FILE",
        help="time ndfold alone, against the peers' times in earlier --json files",
    )
    add("--no-check", action="store_true", help="skip the reference answers, when tuning")
    add("--progress", action="store_true", help="show a progress bar, with tqdm")
    add(
        "--chart",
        type=_new_file,
        metavar="FILE",
        help="draw the leads, with Matplotlib, as .png, .svg or .pdf",
    )
    add("--chart-by", choices=["function", "family"], default="function", help="what a row of the chart is")
    add(
        "--load", type=_saved_file, nargs="+", metavar="FILE", help="time nothing: chart earlier --json files"
    )
    options = parser.parse_args(arguments)
    for option, module in {"progress": "tqdm", "chart": "matplotlib"}.items():
        if getattr(options, option) and not importlib.util.find_spec(module):
            parser.error(f'--{option} needs {module}: pip install "ndfold[bench]"')
    return options


def _wanted(case: Case, options: argparse.Namespace) -> bool:
    return case.nbytes <= options.max_mb * 1e6 and bool(options.match.search(case.name))


def _chosen(family: Family, options: argparse.Namespace) -> list[Case]:
    rng = Random(f"{options.seed} {family.name}")
    cases = family.cases(rng)
    rng.shuffle(cases)
    cases = [case for case in cases if _wanted(case, options)]
    return sorted(cases[: options.cases], key=pool_order)


def _families(options: argparse.Namespace) -> list[Family]:
    named = list(options.case)
    if options.retry:
        earlier = load_results(options.retry).results
        named += [sweep.parse(result.case) for result in earlier if result.wrong or sweep.is_miss(result)]
    if options.case or options.retry:
        return [sweep.family(lambda rng: named)]
    if options.sweep is None:
        return [FAMILIES[name] for name in options.family]

    def drawn(rng: Random) -> list[Case]:
        tried = itertools.islice(sweep.draw(rng), options.sweep * _DRAWS_FOR_A_MATCH)
        labelled = importlib.util.find_spec("xarray")
        possible = (case for case in tried if labelled or "xarray" not in case.options)
        return list(itertools.islice((case for case in possible if _wanted(case, options)), options.sweep))

    return [sweep.family(drawn)]


def _measure(options: argparse.Namespace) -> Results:
    saved = {(result.family, result.case): result for result in load_results(*options.peers_from).results}
    info = load("ndfold").info()
    run = Results(_MACHINE.format(**info, on=" and ".join(info["devices"])), [])
    print(run.machine, report.LEGEND, sep="\n")
    chosen = [(family, _chosen(family, options)) for family in _families(options)]
    bar = (
        load("tqdm").tqdm(total=sum(len(cases) for _, cases in chosen), unit="case")
        if options.progress
        else None
    )
    say = bar.write if bar is not None and sys.stdout.isatty() else functools.partial(print, flush=True)
    summaries: list[str] = []
    saved_at = time.monotonic()
    for family, cases in chosen:
        first = len(run.results)
        peers = [
            peer for peer in family.peers if peer.name in (options.peers or [peer.name]) and peer.installed
        ]
        missing = [peer.name for peer in family.peers if peer not in peers]
        if options.peers_from:
            peers = []
        if cases:
            family.rehearse([family.ndfold, *peers], cases)
            say(report.heading(family))
        for case in cases:
            result = race(family, case, peers, checked=not options.no_check)
            if earlier := saved.get((family.name, case.name)):
                result = replace(earlier, seconds=result.seconds, wrong=result.wrong)
            run.results.append(result)
            say(report.row(result))
            if bar is not None:
                bar.update()
            if options.json and time.monotonic() > saved_at + 1:  # an interrupted run keeps what it measured
                run.save(options.json)
                saved_at = time.monotonic()
        summaries += report.summary(family, run.results[first:], missing)
    if bar is not None:
        bar.close()
    print(*summaries, sep="\n")
    return run


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command line. The status is 1 if any answer of ndfold's was wrong."""
    options = _parse(arguments)
    run = load_results(*options.load) if options.load else _measure(options)
    if options.json:
        run.save(options.json)
    if options.chart:
        run.chart(options.chart_by).savefig(options.chart, dpi=150)
    return int(any(result.wrong for result in run.results))


if __name__ == "__main__":
    # LLVM's OpenMP spins for 200 ms after a call, and each pause would have to wait that out; 5 ms
    # still spans back-to-back calls. NumPy may have loaded it already, hence the fresh start.
    if "KMP_BLOCKTIME" not in os.environ:
        os.execve(sys.executable, sys.orig_argv, os.environ | {"KMP_BLOCKTIME": "5"})
    warnings.simplefilter("ignore")  # the peers warn of all-NaN slices and of overflow
    try:
        sys.exit(main())
    except ModuleNotFoundError as error:
        print(f"these cases need {error.name}, which is not installed", file=sys.stderr)
        sys.exit(2)
