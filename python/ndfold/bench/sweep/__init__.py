"""The sweep: seeded random cases over every function, type, rank, axis, layout, option and size.

catalogue.py says what each function takes, draw.py makes the cases, ways.py calls each library, check.py
judges the answers and verdict.py the times.
"""

from collections.abc import Callable
from random import Random

from ..case import Case
from ..family import Family
from ..timing import brief_clock
from .check import check
from .draw import draw, parse
from .verdict import conclusion, is_miss
from .ways import NDFOLD, PEERS

__all__ = ["draw", "family", "is_miss", "parse"]


def family(cases: Callable[[Random], list[Case]]) -> Family:
    return Family(
        "sweep", cases, NDFOLD, PEERS, check, (), timer=brief_clock, doubtful=is_miss, conclusion=conclusion
    )
