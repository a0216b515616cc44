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

def call(
    function: Callable[..., Any], arguments: dict[str, Any], allocate: Callable[..., tuple[Any, int]] = ..., /
) -> Any:
    """Call a built-in from `bind` with arguments by name, whose arrays need no more conversion.

    On a GPU the arrays are spans, and `allocate(*layout)` returns each result and its address.
    """

FUNCTIONS: dict[str, int]  # the code of each element-wise function
DTYPES: dict[str, int]

class Expression(tuple[bytes, tuple[Any, ...], int]):
    """The steps, operands and where_step of ndfold.h, as one argument in place of an input."""

class Masked(tuple[Any, Any]):
    """An ndarray and its mask, or None for a mask that leaves out nothing."""

class Span:
    """An array in GPU memory, which `owner` keeps alive. Work enqueued on `stream` sees its values."""

    owner: Any
    address: int
    ordinal: int
    stream: int
    itemsize: int
    layout: tuple[tuple[int, ...], tuple[int, ...], str]  # shape, strides in elements, and dtype
    def __init__(
        self,
        owner: object,
        address: int,
        ordinal: int,
        stream: int,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        dtype: str,
        read_only: bool = False,
        /,
    ) -> None: ...
    def to_capsule(self, versioned: bool, /) -> object: ...

def span_from_capsule(capsule: object, stream: int, /) -> Span: ...
def cuda(name: str, text: str, ordinal: int = 0, /, *numbers: int) -> Any:
    """Run a command of ndfold_cuda.h."""

def settings() -> tuple[int, str]:
    """Return the number of threads and the vector tier."""

def set_num_threads(n: int, /) -> None: ...
