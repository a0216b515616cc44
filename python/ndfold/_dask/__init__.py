"""ndfold's functions on Dask arrays. This package is imported when the first one is passed."""

from collections.abc import Callable
from typing import Any

from ndfold._dask import expressions, marks, ranks, reductions, top
from ndfold._dask.job import Job
from ndfold._native import Expression

_PLANS: dict[str, Callable[[Job], Any]] = {
    **dict.fromkeys(["median", "quantile", "percentile", "nth_element"], ranks.select),
    **dict.fromkeys(["partition", "argpartition"], ranks.partition),
    **dict.fromkeys(["ismax", "ismin"], marks.mark),
    "argnth_element": ranks.find,
    "logsumexp": reductions.logsumexp,
    "top_k": top.top_k,
}


def call(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Check the arguments now, and return the lazy result."""
    if function.__name__ == "evaluate":
        return expressions.lazy(arguments.pop("a"), **arguments)
    if type(arguments["a"]) is Expression:
        arguments = expressions.lazy_arguments(arguments)
    return _PLANS.get(function.__name__.removeprefix("nan"), reductions.reduce)(Job(function, arguments))
