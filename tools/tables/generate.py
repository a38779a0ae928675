#!/usr/bin/env python3
"""Regenerates src/keras/api/tables from the four runtimes that tools/conformance/runtimes.sh installs."""

import argparse
import json
import os
import subprocess
from pathlib import Path
from typing import Any

import names
from naming import Namer, Runtime

HERE = Path(__file__).resolve().parent
TABLES = HERE.parents[1] / "src/keras/api/tables"
# The first runtime to have a spelling decides its id.
LABELS = ["2.15", "3", "2.2", "1.2"]


def ask(options: argparse.Namespace, script: str, label: str, question: object = None) -> Any:
    """Runs a script of this folder on a runtime, unless its answer is already in the work folder."""
    answer = options.work / f"{script}-{label}.json"
    if not answer.exists():
        python = options.runtimes / label / "bin/python"
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONHASHSEED": "0"}
        command = [python, HERE / f"{script}.py", answer]
        subprocess.run(command, input=json.dumps(question), text=True, env=environment, cwd=options.work, check=True)
    return json.loads(answer.read_text())


def write(name: str, lines: Any) -> None:
    (TABLES / name).write_text("".join(line + "\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda path: Path(path).resolve(), help="a folder that keeps the runtimes' answers")
    parser.add_argument("--runtimes", type=Path, default=Path.home() / ".cache/keras-runtimes")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    namer = Namer()
    for label in LABELS:
        runtime = Runtime(label, ask(options, "walk", label))
        namer.name(runtime)
        key_of = names.keys(runtime)
        write(f"names-{label}.txt", names.lines(runtime, key_of))


if __name__ == "__main__":
    main()
