#!/usr/bin/env python3
"""Gives kerlint mutations of the fixtures until time is up, and keeps a small input for each way in which it fails.

A failure is a panic, a signal, a hang, a wrong exit code, output that should be JSON and is not, or a server that
stops answering. Use a debug build, which also panics on arithmetic that overflows. Needs Linux and `prlimit`.
Exits with 1 if anything failed.
"""

import argparse
import os
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from fuzzing import baselines, messages, notebooks, scripts, training, versions
from fuzzing.cases import Case
from fuzzing.running import troubles
from fuzzing.shrinking import shrink

# Each makes a case. The baselines are mutations of what the program itself writes.
PARTS: dict[str, Callable[[random.Random, Path], Case]] = {
    "scripts": lambda draw, _: scripts.case(draw),
    "versions": lambda draw, _: versions.case(draw),
    "notebooks": lambda draw, _: notebooks.case(draw),
    "baseline": baselines.case,
    "server": lambda draw, _: messages.case(draw),
    "training": lambda draw, _: training.case(draw),
}


def processor_seconds() -> float:
    """Of this process and of kerlint, so that a busy machine fuzzes as much as an idle one."""
    return sum(os.times()[:4])


def fuzz(part: str, kerlint: Path, seed: int, seconds: float, findings: Path) -> Counter[str]:
    """Returns in how many runs each failure was seen."""
    draw, runs, inputs, spent = random.Random(f"{part} {seed}"), 0, 0, 0.0
    causes: Counter[str] = Counter()
    while spent < seconds:
        started = processor_seconds()
        case = PARTS[part](draw, kerlint)
        found = troubles(kerlint, case)
        runs, inputs, spent = runs + 1, inputs + case.inputs, spent + processor_seconds() - started
        for cause in sorted(found):
            causes[cause] += 1
            if causes[cause] == 1:
                kept = findings / f"{part}-{seed}-{len(causes)}"
                shrink(kerlint, case, cause).save(kept)
                print(f"{kept}: {cause}", flush=True)
    print(f"{part}: {inputs:,} inputs in {runs:,} runs and {spent:.0f} s; crashes: {len(causes)}", flush=True)
    for cause, count in causes.most_common():
        print(f"  {count:5} × {cause}", flush=True)
    return causes


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("findings", type=Path, help="the folder for the inputs that it keeps")
    parser.add_argument("--kerlint", type=Path, default=Path(__file__).parents[1] / "target/debug/kerlint")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--minutes", type=float, default=20, help="of processor time, shared equally by the parts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replay", action="store_true", help="only try again the inputs that the folder holds")
    options = parser.parse_args()
    kerlint, seconds = options.kerlint.resolve(), 60 * options.minutes / len(options.parts)
    if options.replay:
        left = {kept: troubles(kerlint, Case.load(kept)) for kept in Case.saved_in(options.findings)}
        for kept, causes in left.items():
            print(f"{kept}: {'; '.join(sorted(causes)) or 'passes'}")
        return int(any(left.values()))
    return int(any([fuzz(part, kerlint, options.seed, seconds, options.findings) for part in options.parts]))


if __name__ == "__main__":
    raise SystemExit(main())
