"""Baselines that kerlint wrote, and that a person, a merge or a change to the code has then spoilt."""

import json
import re
from pathlib import Path
from random import Random

from . import flags, notebooks, scripts
from .cases import Case, Files, encoded, laid_out, read
from .mutations import chance, saved, scribble, splice_lines, swap_matches
from .running import started

NAMES = ["a.py", "inner/b.py", "é 😀.py", "q\"'\\.py", "line\nbreak\x7f.py"]
STRINGS = [json.dumps(it, ensure_ascii=False) for it in ["", ".", "..", "../a.py", "inner", "a.py/b", "\0", "é" * 300]]
STRINGS += ['"a.py"', '"gone.py"', '"outdated-keras"', '"syntax-error"', '"raw-tf-op"', '"internal-error"']
ENDINGS = [", warning = true }", ", via = [] }", ', via = ["a.py", "gone.py", ""] }', ", warning = 1 }", ", new = 1 }"]
SCRAPS = [*"[ ] { } , \" ''' = # \\ \\u version faults 1e999 -1 2".split(), "\n<<<<<<< a\n", "\n=======\n", "[" * 500]
REFUSAL = "cannot use the baseline"


def project(draw: Random) -> Files:
    files = encoded({name: scripts.faulty(draw) for name in draw.sample(NAMES, draw.randint(1, 2))})
    if chance(draw, 0.2):
        files["n.ipynb"] = notebooks.notebook(draw, notebooks.sources(draw))
    if chance(draw, 0.3):
        # The fault is in one file, and its cause in another.
        files["lib.py"] = "import tensorflow as tf\ndef f(x):\n    return tf.abs(x, name='é😀\x7f')\n".encode()
        files["use.py"] = b"import keras, lib\nlib.f(keras.Input((1,)))\n"
    return files | ({"README.md": b"Keras 2.2.4"} if chance(draw, 0.2) else {})


def spoilt(draw: Random, text: str) -> bytes:
    for kind in draw.choices(["strings", "fields", "lines", "text"], [4, 2, 2, 1], k=draw.randint(0, 2)):
        if kind == "strings":
            text = swap_matches(draw, text, r'"(\\.|[^"\\])*"', STRINGS, 0.2)
        elif kind == "fields":
            text = swap_matches(draw, text, r"(?m) }(?=,$)", ENDINGS, 0.3)
        elif kind == "lines":
            text = re.sub(r"(?m)^  \{.*\n", lambda entry: entry[0] * draw.choice([0, 1, 2, 50]), text)
        else:
            text = scribble(draw, text, SCRAPS)
    return saved(draw, text)


def edited(draw: Random, files: Files) -> Files:
    name = draw.choice(list(files))
    rest, text = {other: data for other, data in files.items() if other != name}, files[name].decode(errors="replace")
    changes = [{}, {name: text}, {name: text * 2}, {name: splice_lines(draw, text, text)}, {"moved.py": text}]
    return rest | encoded(draw.choice(changes))


def case(draw: Random, kerlint: Path) -> Case:
    files, path = project(draw), draw.choice(["known.toml", "inner/known.toml"])
    kept, given = {"inner/keep": b""}, ["--baseline", path]
    if chance(draw, 0.3):
        kept["kerlint.toml"], given = f"baseline = '{path}'\n".encode(), []
    version = flags.version(draw) * chance(draw, 0.3)
    first = [*given, *version, "--update-baseline"]
    with laid_out(files | kept) as folder, started(kerlint, first, folder) as process:
        process.communicate()
        written = read(folder).get(path)
    if written is None:
        return Case(files | kept, [first])
    if b"internal-error" in written:
        # A baseline would hide the panic.
        return Case(files, [version])
    files = edited(draw, files) | kept | {path: spoilt(draw, written.decode())}
    some = draw.choice([[], [], ["inner"], ["--select", "raw-tf-op"], ["--exclude", "use.py"]])
    judged = [*given, *some, *flags.output(draw), "--strict"]
    return Case(files, [given + flags.lint(draw, 0.3), [*judged, "--update-baseline"], judged], refusal=REFUSAL)
