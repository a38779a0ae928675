#!/usr/bin/env python3
"""Lints mutations of the fixtures until time is up, and keeps each input that crashes or hangs kerlint.

Use a debug build, which also panics on arithmetic that overflows. Exits with 1 if it kept anything.
"""

import argparse
import ast
import json
import os
import random
import re
import resource
import signal
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[1]
BATCH = 40
MEMORY_CAP = 1 << 30
# Of the processor's time, so that a busy machine does not look like a hang.
SECONDS_TO_HANG = 30
FORMATS = ["full", "concise", "json", "github", "sarif"]
VERSIONS = ["1.2", "2.2", "2.15", "3", None]
VALUES = [
    *"0 -1 1 2 -7 None True 0.0 1e308 -0.5 '' 'é模' () [] {} ... (None,) (0,0) (-1,-1) [[]] (1,)*40".split(),
    *"9223372036854775807 -9223372036854775808 4294967296 2**62 10**30 (2**40,2**40,2**40) range(10**9)".split(),
]
SCRAPS = [
    *"( ) [ ] { } ' \" ''' ` \\ , : ; = * . # % %% ! ? <> é 模 0755 10L ur' f'{ lambda async @ \\N \\u".split(),
    *["\n", "\r", "\r\n", "\t", "\f", " ", "\ufeff", "\x1b[", "\u2028", "\n\t", "\n        ", "print ", "exec "],
    *["\n%%bash\n", "\n%time ", "\n!ls \\\n", " = !", "\npip install ", "except E, e:", "raise E, ", "lambda (a, b): "],
    *["def f((a, b)):", "# kerlint: ignore[raw-tf-op]", "# kerlint: ignore-file[", "# coding: gbk\n", "\n# %%\n"],
]
PINS = {
    "requirements.txt": "tensorflow[and-cuda]>=2.4,<2.16 ; os_name == 'nt'\nkeras~=2.2.4\n-r requirements.txt\n",
    "environment.yml": "dependencies:\n  - conda-forge::keras=2.2.4=0\n  - pip:\n    - tensorflow<0\n",
    "uv.lock": "[[package]]\nname = 'keras'\nversion = '3.4294967295.0'\n",
    "Pipfile": "[packages]\ntensorflow = {version = '^2.10'}\n",
    "Pipfile.lock": '{"default": {"keras": {"version": "==1.2.2"}}}',
}

Files = dict[str, bytes]


class Mutator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        paths = sorted((REPOSITORY / "fixtures").rglob("*.py"))
        self.scripts = [path.read_text(errors="replace") for path in paths]

    def expressions(self, text: str) -> list[slice]:
        """Where the expressions are in the text's UTF-8."""
        try:
            nodes = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.expr)]
        except (SyntaxError, ValueError, RecursionError):
            return []
        starts = [0, 0, *(line.end() for line in re.finditer(rb"\r\n?|\n", text.encode()))]
        return [
            slice(starts[node.lineno] + node.col_offset, starts[node.end_lineno or 0] + (node.end_col_offset or 0))
            for node in nodes
        ]

    def swap_expressions(self, text: str) -> str:
        """Keeps the syntax valid, mostly, so that the interpreter sees odd values."""
        code, places = text.encode(), self.expressions(text)
        other = self.random.choice([text, self.random.choice(self.scripts)])
        donors = [other.encode()[place] for place in self.expressions(other)] or [b"x"]
        chosen, done = self.random.sample(places, min(len(places), self.random.randint(1, 5))), len(code)
        for place in sorted(chosen, key=lambda place: -place.start):
            if place.stop <= done:
                old, donor = code[place], self.random.choice(donors)
                value = self.random.choice(VALUES).encode()
                wrapper = self.random.choice([b"[%b]", b"(%b)[::-1]", b"(%b if c() else None)", b"-(%b)", b"(%b)[9]"])
                new = self.random.choice([value, value, b"(%b)" % donor, wrapper % old])
                code, done = code[: place.start] + new + code[place.stop :], place.start
        return code.decode(errors="replace")

    def swap_numbers(self, text: str) -> str:
        return re.sub(r"\b\d+\b", lambda old: self.random.choice(VALUES + [old[0]] * 6 * len(VALUES)), text)

    def shuffle_lines(self, text: str) -> str:
        lines = text.splitlines(keepends=True)
        donors = self.random.choice([text, self.random.choice(self.scripts)]).splitlines(keepends=True)
        at, start = self.random.randint(0, len(lines)), self.random.randint(0, len(donors))
        lines[at : at + self.random.randint(0, 2)] = donors[start : start + self.random.randint(0, 8)]
        return "".join(lines)

    def scribble(self, text: str) -> str:
        for _ in range(self.random.randint(1, 6)):
            at = self.random.choice([0, len(text)] + [self.random.randint(0, len(text))] * 8)
            scraps = "".join(self.random.choices(SCRAPS, k=self.random.randint(0, 3)))
            text = text[:at] + scraps + text[at + self.random.choice([0, 0, 1, 5, 500]) :]
        return text

    def script(self) -> str:
        text = self.random.choice(self.scripts)
        mutations: list[Callable[[str], str]] = [self.swap_expressions, self.swap_numbers, self.shuffle_lines]
        for mutate in self.random.choices(mutations, [3, 1, 1], k=self.random.randint(1, 2)):
            text = mutate(text)
        return self.scribble(text) if self.random.random() < 0.35 else text

    def notebook(self) -> str:
        sources = re.split(r"\n\n(?=\S)", self.script())
        cells = [{"cell_type": "code", "source": self.random.choice([one, one.splitlines(True)])} for one in sources]
        text = json.dumps({"cells": cells, "metadata": {}}, indent=self.random.choice([None, 1]))
        return self.scribble(text) if self.random.random() < 0.1 else text

    def project(self) -> Files:
        files = {"main.ipynb": self.notebook()} if self.random.random() < 0.2 else {"main.py": self.script()}
        if self.random.random() < 0.1:
            files["helper.py"] = "from main import *\n" + self.script()
            files["main.py"] = "from helper import *\n" + self.script()
        if self.random.random() < 0.2:
            name = self.random.choice(sorted(PINS))
            files[name] = self.scribble(PINS[name])
        return {name: text.encode() for name, text in files.items()}

    def flags(self) -> list[str]:
        version = self.random.choice(VERSIONS)
        flags = ["--output-format", self.random.choice(FORMATS), *(["--keras-version", version] if version else [])]
        return flags + ["--fix"] * (self.random.random() < 0.3)


def write(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        (folder / name).write_bytes(contents)


def set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_TO_HANG, SECONDS_TO_HANG + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def trouble(kerlint: Path, projects: list[Files], flags: list[str]) -> str | None:
    """What went wrong, if anything."""
    with tempfile.TemporaryDirectory() as folder:
        for number, files in enumerate(projects):
            write(Path(folder, str(number)), files)
        try:
            done = subprocess.run(
                [kerlint, *flags],
                cwd=folder,
                env={**os.environ, "RAYON_NUM_THREADS": "1"},
                capture_output=True,
                timeout=20 * SECONDS_TO_HANG,
                preexec_fn=set_limits,
            )
        except subprocess.TimeoutExpired:
            return "hang"
    if done.returncode == -signal.SIGXCPU:
        return "hang"
    if panic := re.search(rb"could not finish this file: .*? at (\S+:\d+)", done.stdout):
        return f"panic at {panic[1].decode()}"
    if done.returncode not in (0, 1):
        return f"exit {done.returncode}: " + re.sub(r"\d{3,}", "N", done.stderr.decode(errors="replace").strip()[:100])
    return None


def shrink(kerlint: Path, files: Files, flags: list[str], cause: str) -> Files:
    """Drops the lines that the trouble does not need."""
    for name in files:
        lines = files[name].splitlines(keepends=True)
        for at in reversed(range(len(lines))):
            fewer = lines[:at] + lines[at + 1 :]
            if trouble(kerlint, [files | {name: b"".join(fewer)}], flags) == cause:
                lines = fewer
        files = files | {name: b"".join(lines)}
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("findings", type=Path, help="the folder for the inputs that it keeps")
    parser.add_argument("--kerlint", type=Path, default=REPOSITORY / "target/debug/kerlint")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kerlint, mutator = options.kerlint.resolve(), Mutator(options.seed)
    causes: Counter[str] = Counter()
    tried, deadline = 0, time.monotonic() + 60 * options.minutes
    while time.monotonic() < deadline:
        projects, flags = [mutator.project() for _ in range(BATCH)], mutator.flags()
        tried += BATCH
        for files in projects if trouble(kerlint, projects, flags) else []:
            if cause := trouble(kerlint, [files], flags):
                causes[cause] += 1
                if causes[cause] == 1 or cause == "hang":
                    kept = options.findings / f"{options.seed}-{causes.total()}"
                    write(kept, shrink(kerlint, files, flags, cause) if cause.startswith("panic") else files)
                    print(f"{kept} {' '.join(flags)}: {cause}", flush=True)
    print(f"{tried} inputs, {causes.total()} in trouble: {dict(causes)}")
    return 1 if causes else 0


if __name__ == "__main__":
    raise SystemExit(main())
