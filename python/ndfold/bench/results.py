"""The results of a run, as a file and as a table."""

import json
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .. import _html
from . import report
from .family import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | PathLike[str]


@dataclass(repr=False)
class Results:
    """Every contender's seconds in each case. A notebook shows them as a table."""

    machine: str
    results: list[Result]

    def save(self, path: File) -> None:
        """Write the file that `load` and the command line read."""
        Path(path).write_text(json.dumps({"machine": self.machine, "results": list(map(vars, self.results))}))

    def chart(self, by: Literal["function", "family"] = "function") -> "Figure":
        """Draw each case's lead over its fastest peer, in a row for each function or family."""
        from .chart import draw

        return draw(self.results, by)

    def __repr__(self) -> str:
        return "\n".join([self.machine, *map(report.row, self.results)])

    def _repr_html_(self) -> str:
        header = ["case", "MB", "ndfold", "fastest peer", "its time", "lead", ""]
        return _html.table(self.machine, map(_cells, self.results), header)


def load(*paths: File) -> Results:
    """Read saved results. Where several files have a case, the last counts."""
    files = [json.loads(Path(path).read_text()) for path in paths]
    latest = {(row["family"], row["case"]): Result(**row) for file in files for row in file["results"]}
    return Results(", ".join(dict.fromkeys(file["machine"] for file in files)), list(latest.values()))


def _cells(result: Result) -> list[str]:
    cells = [result.case, f"{result.nbytes / 1e6:.1f}", report.duration(result.seconds), "", "", ""]
    if lead := result.lead():
        peer = min(result.peers, key=result.peers.__getitem__)
        cells[3:] = peer, report.duration(result.peers[peer]), f"{lead:.2f}x"
    return [*cells, "wrong answer" if result.wrong else "loss" if lead and lead < 1 else ""]
