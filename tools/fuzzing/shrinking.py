"""Cuts from a case what its failure does not need."""

import re
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from .cases import Case
from .running import troubles

T = TypeVar("T")
# By the clock. A hang is slow to try again, so it gets only its first cuts.
SECONDS_TO_SHRINK = 90
# A session starts with `initialize` and `initialized`.
HANDSHAKE = 2
# Lines, then the lines in a string of JSON, then words and signs.
PIECES = [rb"[^\n]*\n|[^\n]+", rb"(?s).*?\\n|.+", rb"(?s)\w+|."]


def fewest(items: list[T], fails: Callable[[list[T]], bool]) -> list[T]:
    """Drops halves, then quarters, and so on down to single items."""
    size = len(items)
    while size:
        for start in reversed(range(0, len(items), size)):
            if fails(fewer := items[:start] + items[start + size :]):
                items = fewer
        size //= 2
    return items


def shrink(kerlint: Path, case: Case, cause: str) -> Case:
    deadline = time.monotonic() + SECONDS_TO_SHRINK

    def fails(smaller: Case) -> bool:
        return time.monotonic() < deadline and cause in troubles(kerlint, smaller)

    def without_pieces(whole: Case, name: str, piece: bytes) -> Case:
        def made_of(pieces: list[bytes]) -> Case:
            return replace(whole, files=whole.files | {name: b"".join(pieces)})

        return made_of(fewest(re.findall(piece, whole.files[name]), lambda pieces: fails(made_of(pieces))))

    first, rest = case.messages[:HANDSHAKE], case.messages[HANDSHAKE:]
    case = replace(case, messages=first + fewest(rest, lambda fewer: fails(replace(case, messages=first + fewer))))
    files = fewest(list(case.files.items()), lambda fewer: fails(replace(case, files=dict(fewer))))
    case = replace(case, files=dict(files))
    for piece in PIECES:
        for name in case.files:
            case = without_pieces(case, name, piece)
    return case
