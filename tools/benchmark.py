#!/usr/bin/env python3
"""Times a release build of kerlint and its peers in turn, and prints the ratios beside their targets.

Needs ruff and ty on the PATH. It also runs strace, if that is there. Downloads the corpus on first use.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).with_name("conformance")))

from projects import unpacked  # noqa: E402

PACKAGES = ["keras-hub==0.32.0", "tf-models-official==2.15.0", "keras-cv==0.9.0", "keras-cv-attention-models==1.4.3"]
WITHOUT_KERAS = "scipy==1.17.1"
ONE_FILE = "official/vision/modeling/backbones/resnet.py"
RUFF = ["ruff", "check", "--isolated", "--no-cache", "--select", "E4,E7,E9,F"]
HEAD = "import keras\nimport tensorflow as tf\nfrom keras import layers\nx = inputs = keras.Input((8,))\n"
TAIL = "model = keras.Model(inputs, tf.abs(x))\n"


@dataclass
class Cost:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms, {self.megabytes:.0f} MB"


def run(command: list[str], folder: Path) -> Cost:
    started = time.perf_counter()
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode not in (0, 1):
        raise SystemExit(f"{command} exited with {child.returncode}")
    return Cost(seconds, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10)))


def in_turn(folder: Path, rounds: int, *commands: list[str]) -> list[Cost]:
    """Each command's median time and peak memory. Taking turns spreads the machine's moods over all of them."""
    costs = zip(*([run(command, folder) for command in commands] for _ in range(rounds)))
    return [Cost(statistics.median(c.seconds for c in own), max(c.megabytes for c in own)) for own in costs]


def row(what: str, value: float, target: float) -> None:
    print(f"  {what:<40} {value:8.2f}   at most {target:<4g} {'met' if value <= target else 'MISSED'}")


def script(length: int) -> str:
    return HEAD + "".join(f"x = layers.Dense({8 + line % 7})(x)\n" for line in range(length - 5)) + TAIL


def chain(length: int) -> str:
    helpers = "".join(f"def f{n}(x):\n    return f{n + 1}(layers.Dense(8)(x))\n" for n in range(length))
    return f"{HEAD}{helpers}def f{length}(x):\n    return x\nx = f0(x)\n{TAIL}"


@contextmanager
def repository() -> Iterator[str]:
    """A new folder. kerlint looks for pins no higher than its `.git`, so what else is in /tmp does not count."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".git").mkdir()
        yield scratch


def copy_corpus(folder: Path) -> None:
    for package in PACKAGES:
        source = unpacked(f"pypi:{package}")
        shutil.copytree(source, folder / source.name)


def corpus(folder: Path, kerlint: list[str], rounds: int) -> None:
    lines = sum(file.read_bytes().count(b"\n") for file in (folder / "copies/0").rglob("*.py"))
    ours, ruff, ty = in_turn(folder / "copies/0", rounds, kerlint, RUFF, ["ty", "check"])
    print(f"The corpus, {lines} lines: kerlint {ours}; ruff {ruff}; ty {ty}")
    row("time against ruff", ours.seconds / ruff.seconds, 5)
    row("time against ty", ours.seconds / ty.seconds, 0.5)
    row("memory in MB", ours.megabytes, 300)


def without_keras(folder: Path, kerlint: list[str], rounds: int) -> None:
    source = shutil.copytree(unpacked(f"pypi:{WITHOUT_KERAS}"), folder / "apart")
    # With Keras in the repository, a file that imports by a computed name may have to be run.
    for place in ("in a repository with Keras scripts", "in a repository of its own"):
        ours, ruff = in_turn(source, 3 * rounds, kerlint, RUFF)
        print(f"{WITHOUT_KERAS}, {place}: kerlint {ours}; ruff {ruff}")
        row("time against ruff", ours.seconds / ruff.seconds, 1)
        (source / ".git").mkdir(exist_ok=True)


def growth(kerlint: list[str]) -> None:
    print("Ten times the faults:", flush=True)
    done = subprocess.run([sys.executable, Path(__file__).with_name("growth.py"), "--kerlint", kerlint[0]])
    row("exit code of growth.py", done.returncode, 0)


def short_script(folder: Path, kerlint: list[str], rounds: int) -> None:
    (folder / "short.py").write_text(script(200))
    ours, ruff = in_turn(folder, 20 * rounds, [*kerlint, "short.py"], [*RUFF, "short.py"])
    print(f"One 200-line script: kerlint {ours.seconds * 1000:.1f} ms; ruff {ruff.seconds * 1000:.1f} ms")
    row("time against ruff", ours.seconds / ruff.seconds, 1)


def one_file(folder: Path, kerlint: list[str], rounds: int) -> None:
    package = next(folder.glob("copies/0/tf-models-official*"))
    one, whole = in_turn(package, rounds, [*kerlint, ONE_FILE], kerlint)
    print(f"One file of a package: {one}; the package {whole}; ratio {one.seconds / whole.seconds:.2f}")
    if shutil.which("strace"):
        run(["strace", "-f", "-e", "trace=open,openat", "-o", str(folder / "opened"), *kerlint, ONE_FILE], package)
        opened = re.findall(r'"[^"]*\.py"', (folder / "opened").read_text())
        print(f"  {len(opened)} reads of {len(set(opened))} files, out of {len(list(package.rglob('*.py')))}")


def ten_copies(folder: Path, kerlint: list[str], rounds: int) -> None:
    for number in range(1, 10):
        shutil.copytree(folder / "copies/0", folder / f"copies/{number}", copy_function=os.link)
    one, ten = in_turn(folder, rounds, [*kerlint, "copies/0"], [*kerlint, "copies"])
    print(f"Ten copies of the corpus: {ten}; one copy {one}")
    row("time against one copy", ten.seconds / one.seconds, 11)
    row("memory against one copy", ten.megabytes / one.megabytes, 2)


def ten_times_as_long(folder: Path, kerlint: list[str], rounds: int) -> None:
    shapes: list[tuple[str, Callable[[int], str], int]] = [("script", script, 2000), ("chain of helpers", chain, 200)]
    for name, write, length in shapes:
        # Each is a project, so that the short one's fix does not read the long one.
        for project, lines in (("once", length), ("tenfold", 10 * length)):
            (folder / project).mkdir(exist_ok=True)
            (folder / project / "pyproject.toml").touch()
            (folder / project / "net.py").write_text(write(lines))
        once, tenfold = in_turn(folder, 3 * rounds, [*kerlint, "once/net.py"], [*kerlint, "tenfold/net.py"])
        print(f"A {name} of {10 * length}: {tenfold}; of {length}: {once}")
        row("time against a tenth of the length", tenfold.seconds / once.seconds, 12)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerlint", type=Path, default=Path(__file__).parents[1] / "target/release/kerlint")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not (shutil.which("ruff") and shutil.which("ty")):
        parser.error("ruff and ty must be on the PATH")
    kerlint = [str(options.kerlint.resolve()), "--keras-version", "3", "--output-format", "concise"]
    with repository() as scratch:
        copy_corpus(Path(scratch, "copies/0"))
        for measure in (corpus, short_script, one_file, ten_copies):
            measure(Path(scratch), kerlint, options.rounds)
    # A fix reads the project around its file, and that would hide how the time grows with the length.
    print("In a folder without the corpus:")
    with repository() as scratch:
        for measure in (short_script, ten_times_as_long, without_keras):
            measure(Path(scratch), kerlint, options.rounds)
    growth(kerlint)


if __name__ == "__main__":
    main()
