#!/usr/bin/env python3
"""Holds kerlint's shapes, parameter counts and errors against real Keras, on seeded random models."""

import argparse
import json
import os
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
RUNTIMES = os.environ.get("KERAS_RUNTIMES", Path.home() / ".cache/keras-runtimes")
LEAST_FOUND = 0.95


def truths(options: argparse.Namespace, generation: str, work: Path) -> list[dict[str, Any]]:
    kept = work / f"{generation}-{options.package}-{options.seed}.jsonl"
    if not options.recorded:
        python = options.runtimes / generation / "bin/python"
        counts = [str(options.models), str(options.runs)]
        command = [python, HERE / "shape_truth.py", kept, generation, options.package, options.seed, *counts]
        environment = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "3"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        if result.returncode:
            raise SystemExit(f"Keras {generation} stopped:\n{result.stderr[-2000:]}")
    return [json.loads(line) for line in kept.read_text().splitlines()]


def disagreements(truth: dict[str, Any], model: dict[str, Any], tally: Counter) -> Iterator[str]:
    def compare(kind: str, place: str, said: Any, real: Any) -> Iterator[str]:
        tally[kind] += 1
        if said != "?":
            tally[f"{kind} known"] += 1
            if said != real:
                yield f"{place}: {said}, but really {real}"

    # The last row of a line is the step itself, after the branches that it takes.
    rows = {str(row["line"]): row for row in model["layers"]}
    for line, shapes in truth["shapes"].items():
        said = rows.get(line, {}).get("output_shapes", [])
        for n, real in enumerate(shapes):
            sizes = said[n] if n < len(said) and said[n] != "?" else ["?"] * len(real)
            if len(sizes) != len(real):
                yield f"line {line}: {sizes}, but really {real}"
            for size, real_size in zip(sizes, real, strict=False):
                yield from compare("sizes", f"line {line}, a size of {sizes}", size, real_size)
    for line, count in truth["parameters"].items():
        yield from compare("counts", f"line {line}, parameters", rows.get(line, {}).get("parameters", "?"), count)
    yield from compare("counts", "total", model["parameters"], truth["total"])


def judge(truth: dict[str, Any], summary: dict[str, Any], tally: Counter) -> Iterator[str]:
    errors = [fault["message"] for fault in summary["faults"] if fault["severity"] == "error"]
    kind = "invalid" if "error" in truth else "undecided" if "undecided" in truth else "valid"
    tally[kind] += 1
    tally["found"] += kind == "invalid" and bool(errors)
    if kind == "invalid" and not errors:
        yield f"missed: {truth['error']}"
    elif kind == "valid" and errors:
        tally["false errors"] += 1
        yield f"false error: {errors[0]}"
    elif "total" in truth and not errors:
        for disagreement in disagreements(truth, max(summary["models"], key=lambda model: model["line"]), tally):
            tally["disagreements"] += 1
            yield disagreement


def check(options: argparse.Namespace, generation: str, work: Path) -> bool:
    tally: Counter = Counter()
    script = work / "model.py"
    for truth in truths(options, generation, work):
        script.write_text(truth["source"])
        command = [options.kerlint, "summary", script, "--keras-version", generation, "--output-format", "json"]
        summary = json.loads(subprocess.run(command, capture_output=True).stdout)
        if findings := list(judge(truth, summary, tally)):
            body = truth["source"].splitlines()[10:]
            print(f"{truth['name']} on {generation}:", *findings, *body, sep="\n    ")
    print(f"Keras {generation}:", ", ".join(f"{count} {name}" for name, count in sorted(tally.items())))
    is_sound = not tally["false errors"] and not tally["disagreements"]
    return is_sound and tally["found"] >= LEAST_FOUND * tally["invalid"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generations", nargs="*", default=["3", "2.15"])
    parser.add_argument("--kerlint", type=Path, required=True)
    parser.add_argument("--models", type=int, default=1000, help="random models on each generation")
    parser.add_argument("--runs", type=int, default=200, help="random calls of `evaluate` on each generation")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--package", default="keras", help="or tensorflow.keras")
    parser.add_argument("--work", type=Path, help="a folder that keeps what Keras did, for the next run")
    parser.add_argument("--recorded", action="store_true", help="judge only what the work folder has already")
    parser.add_argument("--runtimes", type=Path, default=RUNTIMES)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        work.mkdir(parents=True, exist_ok=True)
        passed = [check(options, generation, work) for generation in options.generations]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
