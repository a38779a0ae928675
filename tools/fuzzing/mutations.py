"""Seeds from the fixtures, and the mutations that know nothing of Python."""

import re
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

FIXTURES = Path(__file__).resolve().parents[2] / "fixtures"
# Letters of each width in UTF-8 and UTF-16, some whose case changes their length, and unusual spaces and line ends.
LETTERS = [*"é模😀İẞ\u0301\u00a0\u2003\u3000\u2028\x85\ufeff\0\x7f\t\f\r\n ", "\r\n", "\x1b["]
# Of these a mutation puts one where any value stood.
ODD_VALUES: list[Any] = [None, True, 0, -1, 2**31, 2**63 - 1, 1.5, "", "é😀", [], [[]], [None], ["a", 1], {}, {"": {}}]


@cache
def seeds(pattern: str, holding: str = "") -> list[str]:
    """The texts of the fixtures with such a name in which a regular expression is found."""
    texts = (path.read_text(errors="replace") for path in sorted(FIXTURES.rglob(pattern)))
    return [text for text in texts if re.search(holding, text)]


def chance(draw: Random, odds: float) -> bool:
    return draw.random() < odds


def scribble(draw: Random, text: str, scraps: list[str]) -> str:
    """Types some scraps over the text, often where a line or a word starts or ends."""
    for _ in range(draw.randint(1, 6)):
        at = draw.choice([0, len(text)] + [draw.randint(0, len(text))] * 8)
        if edge := re.compile(draw.choice(["", r"\b", "(?m)^", "(?m)$"])).search(text, at):
            at = edge.start()
        typed = "".join(draw.choice(draw.choice([scraps, scraps, LETTERS])) for _ in range(draw.randint(0, 3)))
        # A long run shows deep recursion, and work that grows faster than the text.
        typed *= 3000 if chance(draw, 0.005) else 1
        text = text[:at] + typed + text[at + draw.choice([0, 0, 0, 1, 5, 500]) :]
    return text


def splice_lines(draw: Random, text: str, other: str) -> str:
    """Puts some lines of the text, or of the other, in the place of a few."""
    lines, donors = text.splitlines(keepends=True), draw.choice([text, other]).splitlines(keepends=True)
    at, start = draw.randint(0, len(lines)), draw.randint(0, len(donors))
    lines[at : at + draw.randint(0, 2)] = donors[start : start + draw.randint(0, 8)]
    return "".join(lines)


def swap_matches(draw: Random, text: str, pattern: str, values: list[str], odds: float) -> str:
    return re.sub(pattern, lambda old: draw.choice(values) if chance(draw, odds) else old[0], text)


def reshape(draw: Random, value: Any) -> Any:
    """A copy of a JSON value in which one part is dropped, doubled or of another type."""
    if isinstance(value, dict) and value and chance(draw, 0.9):
        key = draw.choice(list(value))
        rest = {name: part for name, part in value.items() if name != key}
        return rest if chance(draw, 0.15) else value | {key: reshape(draw, value[key])}
    if isinstance(value, list) and value and chance(draw, 0.9):
        at = draw.randrange(len(value))
        return value[:at] + draw.choice([[], [value[at]] * 2, *[[reshape(draw, value[at])]] * 4]) + value[at + 1 :]
    return draw.choice([*ODD_VALUES, [value]])


def saved(draw: Random, text: str) -> bytes:
    """Mostly as UTF-8, but also as other programs save text, or cut short."""
    if chance(draw, 0.85):
        return text.encode(errors="replace")
    text = text.replace("\n", draw.choice(["\n", "\r\n", "\r"]))
    data = text.encode(draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "latin-1"]), errors="replace")
    return data[: draw.randint(0, len(data))] if chance(draw, 0.2) else data
