from collections.abc import Callable
from typing import Any

def bind(
    name: str,
    doc: str,
    parameters: tuple[tuple[str, str] | tuple[str, str, object], ...],
    positional_only: int,
    positional: int,
    pair: type | None,
    /,
) -> Callable[..., Any]:
    """Make the built-in for an operation. A parameter is (name, request field, default if it has one)."""

def call(function: Callable[..., Any], arguments: dict[str, Any], /) -> Any:
    """Call a built-in from `bind` with arguments by name, whose arrays need no more conversion."""

def settings() -> tuple[int, str]:
    """Return the number of threads and the vector tier."""

def set_num_threads(n: int, /) -> None: ...
