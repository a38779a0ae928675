#!/usr/bin/env python3
"""Regenerates src/keras/api/tables from the four runtimes that tools/conformance/runtimes.sh installs."""

import argparse
import json
import os
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import arguments
import names
import symbolic
from naming import Namer, Runtime

HERE = Path(__file__).resolve().parent
TABLES = HERE.parents[1] / "src/keras/api/tables"
# The first runtime to have a spelling decides its id.
LABELS = ["2.15", "3", "2.2", "1.2"]


def run(options: argparse.Namespace, script: str, label: str, question: object = None) -> Any:
    """Runs a script of this folder on a runtime, and gives what it wrote."""
    answer = options.work / "answer.json"
    command = [options.runtimes / label / "bin/python", HERE / f"{script}.py", answer]
    environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3", "PYTHONHASHSEED": "0"}
    subprocess.run(command, input=json.dumps(question), text=True, env=environment, cwd=options.work, check=True)
    return json.loads(answer.read_text())


def ask(options: argparse.Namespace, script: str, label: str, questions: Iterable[Any]) -> dict[str, Any]:
    """Each question's answer, by its key. Those already in the work folder are not asked again."""
    kept = options.work / f"{script}-{label}.json"
    answers = json.loads(kept.read_text()) if kept.exists() else {}
    asked = {question["key"]: question for question in questions}
    if new := [question for key, question in asked.items() if key not in answers]:
        answers |= dict.fromkeys(question["key"] for question in new) | run(options, script, label, new)
        kept.write_text(json.dumps(answers))
    return {key: answers[key] for key in asked if answers[key] is not None}


def walk(options: argparse.Namespace, label: str) -> Runtime:
    kept = options.work / f"walk-{label}.json"
    if not kept.exists():
        kept.write_text(json.dumps(run(options, "walk", label)))
    return Runtime(label, json.loads(kept.read_text()))


def write(name: str, lines: Iterable[str]) -> None:
    (TABLES / name).write_text("".join(line + "\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "work", type=lambda path: Path(path).resolve(), help="a folder that keeps the runtimes' answers"
    )
    parser.add_argument("--runtimes", type=Path, default=Path.home() / ".cache/keras-runtimes")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    namer = Namer()
    answers, keys = {}, {}
    runtimes = [walk(options, label) for label in LABELS]
    for runtime in runtimes:
        namer.name(runtime)
    for label, runtime in zip(LABELS, runtimes, strict=True):
        key_of = names.keys(runtime)
        write(f"names-{label}.txt", names.lines(runtime, key_of))
        answers[label] = ask(options, "probe_symbolic", label, symbolic.questions(runtime, key_of))
        found = ask(options, "probe_identifiers", label, arguments.identifier_questions(runtime, key_of, runtimes))
        write(f"identifiers-{label}.txt", arguments.identifier_lines(found))
        found = ask(options, "probe_keywords", label, arguments.keyword_questions(runtime, key_of, runtimes))
        write(f"keywords-{label}.txt", arguments.keyword_lines(runtime, key_of, found))
        keys[label] = set(key_of.values())
    for label, lines in symbolic.tables(answers, keys):
        write(f"symbolic-{label}.txt", lines)


if __name__ == "__main__":
    main()
