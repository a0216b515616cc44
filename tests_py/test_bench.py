"""The benchmark's own logic. Nothing here asserts a speed."""

import itertools
import json
import sys
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import ndfold
from ndfold.bench import __main__ as command
from ndfold.bench import report, sweep
from ndfold.bench.family import Contender, Result
from ndfold.bench.sweep import catalogue

pytestmark = [pytest.mark.host_only, pytest.mark.filterwarnings("ignore:.*encountered in dot")]

REDUCTION_FAMILIES = ["plain", "rest", "small"]


@pytest.fixture(autouse=True)
def numpy_and_an_absent_peer(monkeypatch):
    for name in REDUCTION_FAMILIES:
        family = command.FAMILIES[name]
        peers = [peer for peer in family.peers if peer.name == "numpy"] + [Contender("absent_peer", None)]
        monkeypatch.setitem(command.FAMILIES, name, replace(family, peers=peers))


def test_a_run_checks_times_and_saves(tmp_path, capsys):
    saved, again = tmp_path / "saved.json", tmp_path / "again.json"
    few = ["--family", *REDUCTION_FAMILIES, "--cases", "4", "--max-mb", "3"]
    assert command.main([*few, "--json", str(saved)]) == 0
    assert "missing: absent_peer" in capsys.readouterr().out
    assert command.main([*few, "--json", str(again), "--peers-from", str(saved)]) == 0
    first, second = (
        [row["peers"] for row in json.loads(path.read_text())["results"]] for path in (saved, again)
    )
    assert [list(peers) for peers in first] == [["numpy"]] * 12
    assert first == second


@pytest.mark.parametrize("name", ["sum", "mean", "argmax"])
def test_a_wrong_answer_fails_the_run(monkeypatch, capsys, name):
    monkeypatch.setattr(ndfold, name, lambda a, axis: getattr(np, name)(a, axis) + 0.01)
    assert command.main(["--family", "small", "--match", f"^{name} ", "--cases", "1"]) == 1
    assert "WRONG ANSWER" in capsys.readouterr().out


@pytest.mark.parametrize("name", REDUCTION_FAMILIES)
def test_a_seed_fixes_the_cases(name):
    first, same, other = ([case.name for case in command.FAMILIES[name].cases(Random(s))] for s in (1, 1, 2))
    assert first == same != other


def test_the_summary_uses_the_fastest_peer_and_shows_losses():
    results = [
        Result("rest", "won", 1, 1.0, peers={"numpy": 20.0, "jax": 8.0}),
        Result("rest", "lost", 1, 2.0, peers={"numpy": 1.0, "jax": 5.0}),
    ]
    text = "\n".join(report.summary(command.FAMILIES["rest"], results, []))
    assert "2.00x (target 3.00x: MISSED)" in text
    assert "0.50x (target 0.90x: MISSED), in lost" in text
    assert ["LOSS" in report.row(result) for result in results] == [False, True]


def test_the_sweep_draws_every_array_function_and_can_read_its_names():
    cases = list(itertools.islice(sweep.draw(Random(0)), 2000))
    assert [sweep.parse(case.name) for case in cases] == cases
    assert {case.dtype_name for case in cases} == set(catalogue.TYPES)
    undrawn = {name for name in ndfold.__all__ if name[0].islower()} - {case.function for case in cases}
    assert undrawn == {
        *("devices", "dtype_info", "from_le_bytes", "fuse", "info", "to_device"),
        *("get_num_threads", "set_num_threads"),
    }


@pytest.mark.filterwarnings("ignore")
def test_a_sweep_finds_right_answers(capsys):
    assert command.main(["--sweep", "40", "--peers", "numpy", "--max-mb", "0.1"]) == 0
    assert "sweep: 40 cases" in capsys.readouterr().out


@pytest.mark.filterwarnings("ignore")
def test_a_sweep_without_xarray_leaves_its_cases_out(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "xarray", None)
    assert command.main(["--sweep", "1", "--match", "xarray", "--peers", "numpy"]) == 0
    assert "sweep: 0 cases" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--peers nunpy", "invalid choice"),
        ("--match (", "missing"),
        ("--load absent.json", "no file"),
        ("--json absent/run.json", "no folder"),
        ("--chart leads.svg", r"ndfold[bench]"),
    ],
)
def test_a_bad_option_is_refused_before_the_run(monkeypatch, capsys, words, cause):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(SystemExit):
        command.main(words.split())
    assert cause in capsys.readouterr().err.partition("error:")[2]


@pytest.mark.parametrize(
    "name",
    [
        "nansum float16 5x7 axis=0 where=True gappy",
        "percentile int8 5x7x3 axis=(0,2) (5, 95) reversed",
        "multiply float32 5x7 axis=None row out=True windows",
    ],
)
def test_a_sweep_notices_a_wrong_answer_and_retries_it(monkeypatch, tmp_path, name):
    saved, right = str(tmp_path / "saved.json"), getattr(ndfold, name.split()[0])
    monkeypatch.setattr(ndfold, right.__name__, lambda *args, **options: right(*args, **options) * 1.01)
    assert command.main(["--case", name, "--peers", "numpy", "--json", saved]) == 1
    assert command.main(["--retry", saved, "--peers", "numpy"]) == 1
    monkeypatch.setattr(ndfold, right.__name__, right)
    assert command.main(["--retry", saved, "--peers", "numpy"]) == 0


def test_the_sweep_groups_misses_by_what_they_share():
    def result(function, layout):
        seconds = 2.0 if layout == "stepped" else 0.5
        return Result("sweep", f"{function} int8 99 axis=0 {layout}", 99, seconds, peers={"numpy": 1.0})

    results = list(itertools.starmap(result, itertools.product(["sum", "max", "median"], ["c", "stepped"])))
    text = "\n".join(report.summary(sweep.family(None), results, []))
    assert "behind NumPy: 3 of 6 (target 0: MISSED)" in text
    assert "layout stepped: 3 of 3 miss" in text
