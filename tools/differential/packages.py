#!/usr/bin/env python3
"""Fixes copies of published packages for Keras 3, and compares their models with the originals on Keras 2.15.

Each model gets the same seeded weights and inputs on both. It is then saved, and loaded in a fresh process.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

CONFORMANCE = Path(__file__).resolve().parents[1] / "conformance"
sys.path.insert(0, str(CONFORMANCE))

from cases import RUNTIMES, lint  # noqa: E402
from projects import unpacked  # noqa: E402

PACKAGES = ("keras-efficientnet-v2", "retina-face")


def run(version: str, job: str, package: Path, folder: Path) -> bool:
    env = {"HOME": str(folder), "PATH": os.environ["PATH"], "PYTHONPATH": str(package), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [str(RUNTIMES / version / "bin/python"), str(Path(__file__).resolve().with_name("models.py")), job]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    print(done.stdout + (done.stderr[-2000:] if done.returncode else ""), end="")
    return not done.returncode


def check(name: str, kerlint: Path, folder: Path) -> bool:
    project = json.loads((CONFORMANCE / f"projects/failing/{name}.json").read_text())
    original, copy = unpacked(project["source"]), folder / "fixed"
    shutil.copytree(original, copy)
    errors = [d for d in lint(kerlint, copy, "3", "--fix") if d["severity"] == "error"]
    print(f"{project['source']}: {len(errors)} errors left after --fix")
    (folder / "build.py").write_text("\n".join(project["build"]))
    return (
        run("2.15", "record", original, folder) and run("3", "compare", copy, folder) and run("3", "load", copy, folder)
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=PACKAGES, help="projects in ../conformance/projects/failing")
    parser.add_argument("--kerlint", required=True, type=Path)
    args = parser.parse_args()
    passed = []
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            passed.append(check(name, args.kerlint, Path(scratch)))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    raise SystemExit(main())
