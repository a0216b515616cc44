"""Results as lines of text."""

from collections.abc import Iterator, Sequence

from .family import Family, Result

LEGEND = "lead: the fastest peer's time over ndfold's.  ~: that peer's answer misses ndfold's accuracy."


def duration(seconds: float) -> str:
    for unit, scale in (("ms", 1e3), ("us", 1e6)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.2f} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def heading(family: Family) -> str:
    line = f"\n{family.name:<60} {'MB':>6} {'ndfold':>10} {'GB/s':>6} {'fastest peer':>22} {'lead':>7}"
    return line + ("  of best read" if family.readers else "")


def row(result: Result) -> str:
    line = f"{result.case:<60} {result.nbytes / 1e6:6.1f} {duration(result.seconds):>10}"
    line += f" {result.nbytes / result.seconds / 1e9:6.1f}"
    lead, share = result.lead(), result.bandwidth_share()
    if lead is not None:
        peer = min(result.peers, key=result.peers.__getitem__)
        mark = "~" if peer in result.inexact_peers else ""
        line += f" {mark + peer:>11} {duration(result.peers[peer]):>10} {lead:6.2f}x"
    if share is not None:
        line += f" {share:5.0%}"
    if lead is not None and lead < 1:
        line += "  LOSS"
    return line + ("  WRONG ANSWER" if result.wrong else "")


def summary(family: Family, results: Sequence[Result], missing: Sequence[str]) -> Iterator[str]:
    losses = sum((result.lead() or 1) < 1 for result in results)
    wrong = sum(result.wrong for result in results)
    yield f"\n{family.name}: {len(results)} cases, {losses} lost, {wrong} wrong"
    if missing:
        yield f"  missing: {', '.join(missing)}; the targets count only with all present"
    for target in family.targets:
        figures = {
            result.case: figure for result in results if (figure := target.measure(result)) is not None
        }
        if not figures:
            continue
        figure = target.combine(list(figures.values()))
        line = f"  {target.label}: {target.form.format(figure)}"
        if target.bound is not None:
            verdict = "met" if figure >= target.bound else "MISSED"
            line += f" (target {target.form.format(target.bound)}: {verdict})"
        if target.combine is min:
            line += f", in {min(figures, key=figures.__getitem__)}"
        yield line
    yield from family.conclusion(results)
