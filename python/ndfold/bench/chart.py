"""Draws leads on a logarithmic axis, with Matplotlib."""

import io
import statistics
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullLocator

from .family import Result

_AHEAD, _BEHIND, _INK = "#0072b2", "#d55e00", "#222222"
_ROW_INCHES = 0.27


class Chart(Figure):
    """A notebook shows it even if pyplot was never used."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


def draw(results: Sequence[Result], by: str) -> Figure:
    if by not in ("function", "family"):
        raise ValueError(f"by must be 'function' or 'family', not {by!r}")
    groups: dict[str, list[float]] = {}
    for result in results:
        if lead := result.lead():
            groups.setdefault(result.family if by == "family" else result.case.split()[0], []).append(lead)
    if not groups:
        raise ValueError("no case was timed beside a peer, so there is no lead to draw")
    means = {name: statistics.geometric_mean(leads) for name, leads in groups.items()}
    names = sorted(groups, key=means.__getitem__)
    every = np.concatenate(list(groups.values()))

    figure = Chart((8, 1.5 + _ROW_INCHES * len(names)), layout="constrained", facecolor="white")
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for row, name in enumerate(names):
        leads = np.array(groups[name])
        colours = np.where(leads < 1, _BEHIND, _AHEAD).tolist()
        axes.scatter(leads, row + rng.uniform(-0.22, 0.22, len(leads)), 16, colours, alpha=0.6, linewidths=0)
        axes.vlines(means[name], row - 0.38, row + 0.38, _INK, linewidth=2)
        axes.text(
            1.09, row, f"{means[name]:.1f}x", transform=axes.get_yaxis_transform(), ha="right", va="center"
        )
    axes.axvline(1, color=_INK, linewidth=0.8)
    axes.set_xscale("log")
    axes.set(xlim=(min(every.min(), 1) / 1.2, max(every.max(), 2) * 1.2), ylim=(-0.6, len(names) - 0.4))
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.set_yticks(range(len(names)), names, parse_math=False)
    axes.tick_params(length=0)
    axes.grid(axis="x", color="#e5e5e5")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    peers = sorted({peer for result in results for peer in result.peers})
    axes.set_xlabel(f"times as fast as the best of: {', '.join(peers)}", parse_math=False)
    axes.set_title(
        f"ndfold is ahead in {np.sum(every >= 1)} of {len(every)} cases", loc="left", weight="bold"
    )
    keys = [("o", _AHEAD, "a case won"), ("o", _BEHIND, "a case lost"), ("|", _INK, "geometric mean")]
    handles = [
        Line2D([], [], marker=m, color=c, label=label, linewidth=0, mew=2 * (m == "|"))
        for m, c, label in keys
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return figure
