"""One trial of kerlint: some files, and commands or a session with the server."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

Files = dict[str, bytes]
# In a message, this stands for the URI of the folder with the files.
ROOT = "file:///ROOT"


@dataclass(frozen=True)
class Case:
    files: Files
    # The arguments of each run, in order.
    commands: list[list[str]]
    # What to send to the one command, if that is a server. A string is sent as it is.
    messages: list[Any] = field(default_factory=list)
    # A pattern for the complaints with which kerlint may exit with 2.
    refusal: str | None = None
    # How many projects or messages it tries.
    inputs: int = 1

    def save(self, folder: Path) -> None:
        write(folder / "files", self.files)
        plan = {"commands": self.commands, "messages": self.messages, "refusal": self.refusal}
        (folder / "case.json").write_text(json.dumps(plan, indent=1) + "\n")

    @staticmethod
    def saved_in(folder: Path) -> list[Path]:
        return sorted(plan.parent for plan in folder.rglob("case.json"))

    @staticmethod
    def load(folder: Path) -> "Case":
        return Case(read(folder / "files"), **json.loads((folder / "case.json").read_text()))


def encoded(texts: Mapping[str, str]) -> Files:
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def batch(projects: list[Files], flags: list[str], refusal: str | None = None) -> Case:
    """One run for several projects, each in a repository of its own."""
    marked = [files | {".git/HEAD": b""} for files in projects]
    together = {f"{number}/{name}": data for number, files in enumerate(marked) for name, data in files.items()}
    return Case(together, [flags], refusal=refusal, inputs=len(projects))


def read(folder: Path) -> Files:
    return {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def write(folder: Path, files: Files) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


@contextmanager
def laid_out(files: Files) -> Iterator[Path]:
    """A temporary folder with the files. It lies in a repository, so that kerlint looks for nothing higher up."""
    with TemporaryDirectory(prefix="kerlint-fuzz-") as top:
        Path(top, ".git").mkdir()
        write(Path(top, "project"), files)
        yield Path(top, "project")
