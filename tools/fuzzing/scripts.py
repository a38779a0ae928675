"""Scripts with odd values, misplaced lines and broken syntax."""

import ast
import re
import warnings
from random import Random

from . import flags
from .cases import Case, Files, batch, encoded
from .mutations import chance, scribble, seeds, splice_lines, swap_matches

VALUES = [
    *"0 -1 1 2 -7 None True 0.0 1e308 -0.5 '' 'é模' () [] {} ... (None,) (0,0) (-1,-1) [[]] (1,)*40".split(),
    *"9223372036854775807 -9223372036854775808 4294967296 2**62 10**30 (2**40,2**40,2**40) range(10**9)".split(),
]
SCRAPS = [
    *"( ) [ ] { } ' \" ''' ` \\ , : ; = * . # % %% ! ? <> 0755 10L ur' f'{ lambda async @ \\N \\u".split(),
    *["\n\t", "\n        ", "print ", "exec "],
    *["\n%%bash\n", "\n%time ", "\n!ls \\\n", " = !", "\npip install ", "except E, e:", "raise E, ", "lambda (a, b): "],
    *["def f((a, b)):", "# kerlint: ignore[raw-tf-op]", "# kerlint: ignore-file[", "# coding: gbk\n", "\n# %%\n"],
]
WRAPPERS = ["[%s]", "(%s)[::-1]", "(%s if c() else None)", "-(%s)", "(%s)[9]"]


def expressions(text: str) -> list[tuple[ast.expr, slice]]:
    """Each with its place in the text's UTF-8."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.expr)]
    except (SyntaxError, ValueError, RecursionError):
        return []
    starts = [0, 0, *(line.end() for line in re.finditer(rb"\r\n?|\n", text.encode()))]
    return [
        (it, slice(starts[it.lineno] + it.col_offset, starts[it.end_lineno or 0] + (it.end_col_offset or 0)))
        for it in nodes
    ]


def rewrite(draw: Random, text: str, places: list[slice], forms: list[str]) -> str:
    """Puts one of the forms in each of a few places. Its `%s` stands for what was there."""
    code = text.encode()
    chosen, done = draw.sample(places, min(len(places), draw.randint(1, 5))), len(code)
    for place in sorted(chosen, key=lambda place: -place.start):
        if place.stop <= done:
            new = draw.choice(forms).encode().replace(b"%s", code[place])
            code, done = code[: place.start] + new + code[place.stop :], place.start
    return code.decode(errors="replace")


def swap_expressions(draw: Random, text: str) -> str:
    """Keeps the syntax valid, mostly, so that the interpreter sees odd values."""
    other = draw.choice([text, draw.choice(seeds("*.py"))])
    donors = [f"({other.encode()[place].decode(errors='replace')})" for _, place in expressions(other)] or ["x"]
    forms = [*draw.choices(VALUES, k=10), *draw.choices(donors, k=5), *WRAPPERS]
    return rewrite(draw, text, [place for _, place in expressions(text)], forms)


def script(draw: Random) -> str:
    text = draw.choice(seeds("*.py"))
    for kind in draw.choices(["expressions", "numbers", "lines"], [3, 1, 1], k=draw.randint(1, 2)):
        if kind == "expressions":
            text = swap_expressions(draw, text)
        elif kind == "numbers":
            text = swap_matches(draw, text, r"\b\d+\b", VALUES, 0.15)
        else:
            text = splice_lines(draw, text, draw.choice(seeds("*.py")))
    return scribble(draw, text, SCRAPS) if chance(draw, 0.35) else text


def faulty(draw: Random) -> str:
    """Mostly a fixture as it is, since those have the most faults and fixes."""
    return script(draw) if chance(draw, 0.25) else draw.choice(seeds("*.py"))


def project(draw: Random) -> Files:
    if chance(draw, 0.9):
        return encoded({"main.py": script(draw)})
    imports = {"main.py": "from helper import *\n", "helper.py": "from main import *\n"}
    return encoded({name: first + script(draw) for name, first in imports.items()})


def case(draw: Random) -> Case:
    return batch([project(draw) for _ in range(40)], flags.lint(draw))
