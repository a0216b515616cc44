"""The benchmark's own logic. Nothing here asserts a speed."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import ndfold
from ndfold.bench import __main__ as command
from ndfold.bench import report
from ndfold.bench.family import Contender, Result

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
