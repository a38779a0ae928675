"""Notebooks with odd cells, outputs, metadata and JSON."""

import json
import re
import textwrap
from collections.abc import Callable
from random import Random
from typing import Any

from . import flags, scripts
from .cases import Case, batch
from .mutations import chance, reshape, saved, scribble, seeds

SCRAPS = [
    *"% %% ! !! ? ?? , ; / \\ ''' ( ) = >>> ... ...: %time %timeit %%time %%timeit %%capture %%bash".split(),
    *["\n", "\\\n", "  ", "\t", ">>> ", "... ", "In [1]: ", "[ins] In [", "   ...: ", "%time ", "%timeit -n 1 "],
    *[" = !", " = %", "cd ", "%alias ", "%load_ext ", "%run a", "%reset", "%env KERAS_BACKEND=", "--no-raise-error"],
    *["%tensorflow_version ", "!pip install keras==", ".__version__", "# kerlint: ignore[", "print ", "# In["],
]
DISGUISES: list[Callable[[str], str]] = [
    lambda cell: textwrap.indent(cell, "  "),
    lambda cell: re.sub(r"(?m)^(?=\w)", "%time ", cell),
    lambda cell: re.sub(r"(?m)^(?=\w)", "%timeit ", cell),
    lambda cell: re.sub(r"(?m)^(?=\s)", "... ", re.sub(r"(?m)^(?=\S)", ">>> ", cell)),
    lambda cell: "In [3]: " + cell.replace("\n", "\n   ...: "),
    lambda cell: "%%time\n" + cell,
    lambda cell: "\n%%capture é\n%%timeit\n" + cell,
    lambda cell: cell.replace("\n", "\r\n"),
    lambda cell: cell.replace("\n", "\r"),
    lambda cell: cell.replace("\n", "  # é😀\n"),
    lambda cell: cell.strip(),
]
PRINTED = [
    *["2.4.0-tf", "2.15.0\n3.0.1", "keras 2.2.4", "tensorflow: 4294967295.4294967295.0", "Using TensorFlow backend."],
    *["Train on 6 samples", "1/1 [==============================] - 0s", "━━━━━━━━━━ 1s/step", "Layer (type) ┃"],
    "/usr/lib/python3.7/dist-packages/",
]
KERNELS = ["2.7.18", "3.1", "3.6.9", "3.12", "4294967295.0", "3.", ""]
JSON_SCRAPS = ["NaN", "-Infinity", "I", '"', "\\", "\\ud83d", "\\u0000", "[", "]", "{", "}", ",", "1e999", "null"]


def sources(draw: Random) -> list[str]:
    """A script cut into cells, some of them as IPython alone would take them."""
    text = scripts.faulty(draw)
    cuts = [line.start() for line in re.finditer(draw.choice([r"(?m)^\S", r"(?m)^\S", "(?m)^"]), text)]
    cuts = sorted(draw.sample(cuts, min(len(cuts), draw.randint(0, 8))))
    cells = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)])]
    for _ in range(draw.randint(0, 3)):
        at = draw.randrange(len(cells))
        cells[at] = draw.choice(DISGUISES)(cells[at]) if chance(draw, 0.6) else scribble(draw, cells[at], SCRAPS)
    for _ in range(draw.randint(0, 2)):
        odd = scribble(draw, draw.choice(["", "print(tf.__version__, keras.__version__)"]), SCRAPS)
        cells.insert(draw.randint(0, len(cells)), odd)
    return cells


def output(draw: Random) -> dict[str, Any]:
    text = draw.choice(PRINTED) if chance(draw, 0.5) else scribble(draw, draw.choice(PRINTED), PRINTED)
    kinds: list[dict[str, Any]] = [
        {"output_type": "stream", "text": draw.choice([text, [text]])},
        {"output_type": "execute_result", "data": {"text/plain": [text], "application/json": float("nan")}},
        {"output_type": draw.choice(["error", "pyerr"]), "ename": "ValueError", "traceback": [text]},
    ]
    return draw.choice(kinds)


def document(draw: Random, cells: list[str]) -> dict[str, Any]:
    is_old = chance(draw, 0.15)
    saved_cells = [
        {
            "cell_type": "code" if chance(draw, 0.95) else "markdown",
            "input" if is_old else "source": draw.choice([code, code.splitlines(keepends=not is_old)]),
            "execution_count": draw.choice([None, 1]),
            "outputs": [output(draw)] if chance(draw, 0.15) else [],
        }
        for code in cells
    ]
    metadata = {"language_info": {"name": "python", "version": draw.choice(KERNELS)}} if chance(draw, 0.3) else {}
    body = {"worksheets": [{"cells": saved_cells}]} if is_old else {"cells": saved_cells}
    return {**body, "metadata": {**metadata, "kerlint": {"live": chance(draw, 0.1)}}}


def notebook(draw: Random, cells: list[str]) -> bytes:
    whole = json.loads(draw.choice(seeds("*.ipynb"))) if chance(draw, 0.1) else document(draw, cells)
    while chance(draw, 0.2):
        whole = reshape(draw, whole)
    text = json.dumps(whole, indent=draw.choice([None, 1, "\t"]), ensure_ascii=chance(draw, 0.5))
    return saved(draw, scribble(draw, text, JSON_SCRAPS) if chance(draw, 0.05) else text)


def case(draw: Random) -> Case:
    return batch([{"main.ipynb": notebook(draw, sources(draw))} for _ in range(20)], flags.lint(draw, 0.5))
