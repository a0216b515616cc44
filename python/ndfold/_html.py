"""Tables for notebooks."""

import html
from collections.abc import Iterable, Sequence
from typing import Any


def table(caption: str, rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> str:
    """The first cell of each row names it. All text is escaped."""
    head = "".join(_cell("th", name, i == 0) for i, name in enumerate(header))
    body = "".join(
        f"<tr>{_cell('th', name, True)}{''.join(_cell('td', x) for x in rest)}</tr>" for name, *rest in rows
    )
    return (
        f"<table><caption>{html.escape(caption)}</caption>"
        f"{head and f'<thead><tr>{head}</tr></thead>'}<tbody>{body}</tbody></table>"
    )


def _cell(tag: str, value: object, is_name: bool = False) -> str:
    style = ' style="text-align: left"' if is_name else ""
    return f"<{tag}{style}>{html.escape(str(value))}</{tag}>"


class Facts(dict[str, Any]):
    """A dict that a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return table(
            "ndfold", ((name, ", ".join(x) if isinstance(x, list) else x) for name, x in self.items())
        )
