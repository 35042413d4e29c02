"""Progress bars: shown in a terminal or notebook, silent elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import validation

_QUIET_SECONDS = 0.5  # Work that ends sooner shows no bar, unless one was asked for.


class Progress:
    def __init__(self, bar: Any = None) -> None:
        self._bar = bar

    def advance(self, amount: int, note: str | None = None) -> None:
        if self._bar is not None:
            if note:
                self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(amount)


@contextmanager
def progress_bar(wanted: object, title: str, unit: str, total: int | None = None) -> Iterator[Progress]:
    """`wanted` is a model's `progress` argument: True, False, or None to show it to a person only."""
    if not (_is_watched() if wanted is None else validation.flag("progress", wanted)):
        yield Progress()
        return
    from tqdm import tqdm

    delay = _QUIET_SECONDS if wanted is None else 0
    with tqdm(desc=title, total=total, unit=f" {unit}", unit_scale=True, delay=delay, miniters=1) as bar:
        yield Progress(bar)


def _is_watched() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and hasattr(ipython.get_ipython(), "kernel")
    return in_notebook or getattr(sys.stderr, "isatty", bool)()
