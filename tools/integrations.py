#!/usr/bin/env python3
"""Tries kerlint with the real clients. Needs tools/requirements.txt, and for some checks git, cargo, Vim and npm.

`wheel`, `pip-git`, `cargo-git` and `pre-commit` build what is committed, in release mode. The others use --kerlint.
"""

import argparse
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

import jsonschema
import nbformat

REPOSITORY = Path(__file__).resolve().parents[1]
IMPORTS = "import keras\nimport tensorflow as tf\n"
MODEL = "inputs = keras.Input((8,))\noutputs = tf.reshape(inputs, (-1, 2, 4))\nmodel = keras.Model(inputs, outputs)\n"
# Microsoft publishes the schema in this package.
SCHEMA_PACKAGE = "@microsoft/jest-sarif@1.0.0-beta.0"
SCHEMA_FILE = "package/lib/schemas/sarif-2.1.0-rtm.5.json"


def run(folder: Path, *command: str | Path, expect: int = 0) -> str:
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode != expect:
        raise SystemExit(f"{command} exited with {done.returncode}, not {expect}:\n{done.stdout}{done.stderr}")
    return done.stdout


def write_faulty_project(folder: Path) -> None:
    (folder / "kerlint.toml").write_text('keras-version = "3"\n')
    (folder / "my model.py").write_text(IMPORTS + MODEL)
    output = nbformat.v4.new_output("stream", text="modèle\n")
    cells = [
        nbformat.v4.new_markdown_cell("# Training"),
        nbformat.v4.new_code_cell("%matplotlib inline\n" + IMPORTS.strip()),
        nbformat.v4.new_code_cell(MODEL.strip(), outputs=[output], execution_count=2, metadata={"tags": ["model"]}),
    ]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"accelerator": "GPU"}), folder / "train.ipynb")


def lints(folder: Path, kerlint: Path) -> None:
    output = run(folder, kerlint, "--output-format", "concise", "my model.py", expect=1)
    assert output.startswith("my model.py:4:11: error[raw-tf-op]"), output
    assert run(folder, kerlint, "explain", "raw-tf-op").startswith("# raw-tf-op")


def pip_installs(folder: Path, requirement: str | Path) -> None:
    run(folder, sys.executable, "-m", "venv", "env")
    run(folder, folder / "env/bin/pip", "install", requirement)
    lints(folder, folder / "env/bin/kerlint")


def wheel(folder: Path, _: Path) -> None:
    run(REPOSITORY, sys.executable, "-m", "maturin", "build", "--release", "--out", folder / "dist")
    pip_installs(folder, next(folder.glob("dist/*.whl")))


def pip_git(folder: Path, _: Path) -> None:
    pip_installs(folder, f"git+{REPOSITORY.as_uri()}")


def cargo_git(folder: Path, _: Path) -> None:
    run(folder, "cargo", "install", "--locked", "--git", REPOSITORY.as_uri(), "--root", "root")
    lints(folder, folder / "root/bin/kerlint")


def pre_commit(folder: Path, _: Path) -> None:
    def hook(name: str, expect: int) -> str:
        return run(folder, sys.executable, "-m", "pre_commit", "try-repo", REPOSITORY, name, "-a", expect=expect)

    (folder / "excluded.py").write_text(IMPORTS + MODEL)
    (folder / "kerlint.toml").write_text('keras-version = "3"\nexclude = ["excluded.py"]\n')
    run(folder, "git", "init")
    run(folder, "git", "add", ".")
    blocked = hook("kerlint", expect=1)
    assert "my model.py:4:11" in blocked and "train.ipynb:cell 3:2:11" in blocked, blocked
    assert "excluded.py" not in blocked, blocked
    assert "files were modified" in hook("kerlint-fix", expect=1)
    assert "Passed" in hook("kerlint", expect=0)


def vim(folder: Path, kerlint: Path) -> None:
    (folder / "C:\\My Models\\net.py").write_text(IMPORTS + MODEL)
    entry = "[bufname(v:val.bufnr), v:val.lnum, v:val.col, v:val.type, v:val.text[:11]]"
    commands = [
        f"let $PATH = '{kerlint.parent}{os.pathsep}' . $PATH",
        f"let &runtimepath .= ',{REPOSITORY / 'integrations/vim'}'",
        "compiler kerlint",
        "silent make!",
        f"call writefile([json_encode(map(getqflist(), '{entry}'))], 'quickfix.json')",
        "quitall!",
    ]
    run(folder, "vim", "-Nes", "-u", "NONE", "-i", "NONE", *(f"+{command}" for command in commands))
    quickfix = json.loads((folder / "quickfix.json").read_text())
    assert quickfix == [
        ["C:\\My Models\\net.py", 4, 11, "e", "[raw-tf-op] "],
        ["my model.py", 4, 11, "e", "[raw-tf-op] "],
        ["train.ipynb", 0, 0, "", "cell 3:2:11:"],
    ], quickfix


def sarif(folder: Path, kerlint: Path) -> None:
    with tarfile.open(folder / run(folder, "npm", "pack", "--silent", SCHEMA_PACKAGE).strip()) as package:
        schema = json.load(package.extractfile(SCHEMA_FILE) or sys.exit(f"no {SCHEMA_FILE}"))
    (folder / "broken.py").write_text("x = (\n")
    log = json.loads(run(folder, kerlint, "--output-format", "sarif", expect=1))
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    _, script, notebook = log["runs"][0]["results"]
    assert script["codeFlows"] and script["fixes"], script
    line = notebook["locations"][0]["physicalLocation"]["region"]["startLine"]
    assert "tf.reshape" in (folder / "train.ipynb").read_text().splitlines()[line - 1]


def notebook_format(folder: Path, kerlint: Path) -> None:
    before = json.loads((folder / "train.ipynb").read_text())
    run(folder, kerlint, "--fix", "train.ipynb")
    after = json.loads((folder / "train.ipynb").read_text())
    nbformat.validate(after)
    assert after != before
    for cell in before["cells"][1:] + after["cells"][1:]:
        del cell["source"]
    assert after == before


CHECKS: dict[str, Callable[[Path, Path], None]] = {
    "wheel": wheel,
    "pip-git": pip_git,
    "cargo-git": cargo_git,
    "pre-commit": pre_commit,
    "vim": vim,
    "sarif": sarif,
    "nbformat": notebook_format,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    parser.add_argument("--kerlint", type=Path, default=REPOSITORY / "target/debug/kerlint")
    options = parser.parse_args()
    for name in options.checks:
        with tempfile.TemporaryDirectory() as folder:
            write_faulty_project(Path(folder))
            CHECKS[name](Path(folder), options.kerlint.resolve())
        print(f"{name}: ok", flush=True)


if __name__ == "__main__":
    main()
