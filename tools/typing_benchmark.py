#!/usr/bin/env python3
"""Types into a model file through `kerlint --lsp`, and prints the delay and the memory beside their targets.

Needs Linux. Downloads tf-models-official on first use, and edits it only in memory.
"""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import Any

from benchmark import ONE_FILE, PACKAGES, row, run, unpacked
from lsp import Connection, message

# What is typed goes before this line of the model's constructor.
ANCHOR = "    x = self._stem(inputs)\n"
# Each N is the edit's number, so that no cache has seen the line. Faulty and sound lines take turns.
EDITS = [
    ("xN = tf.reshape(inputs, (-1, N))", "raw-tf-op"),
    ("xN = layers.Dense(N, name='denseN')(inputs)", None),
    ("xN = layers.Conv2D(N, ", "syntax-error"),
    ("xN = (lambda tN: layers.Conv2D(N, 3)(tN))(inputs)", None),
    ("xN = layers.Dense(N, colourN=1)", "bad-argument"),
    ("import moduleN  # noteN", None),
]


class Editor:
    """A client with one open file, of which it rewrites one line."""

    def __init__(self, kerlint: list[str], folder: Path) -> None:
        self.server = subprocess.Popen([*kerlint, "--lsp"], cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.connection = Connection(self.server)
        self.process = Path(f"/proc/{self.server.pid}")
        self.uri, self.version, self.requests = (folder / ONE_FILE).as_uri(), 0, 0
        before, anchor, after = (folder / ONE_FILE).read_text().partition(ANCHOR)
        self.line = before.count("\n")
        self.ask("initialize", {"capabilities": {}, "rootUri": folder.as_uri()})
        self.send("initialized", {})
        document = {"uri": self.uri, "languageId": "python", "version": 0, "text": f"{before}\n{anchor}{after}"}
        self.send("textDocument/didOpen", {"textDocument": document})
        self.diagnostics()

    def send(self, method: str, params: object, **rest: int) -> None:
        self.connection.write(json.dumps(message(method, params, **rest)).encode())

    def receive(self) -> dict[str, Any]:
        try:
            heard = self.connection.read()
        except EOFError:
            raise SystemExit(f"the server exited with {self.server.wait()}")
        if "error" in heard or heard.get("method") == "window/showMessage":
            raise SystemExit(f"the server complained: {heard}")
        return heard

    def ask(self, method: str, params: object) -> None:
        self.requests += 1
        self.send(method, params, id=self.requests)
        while self.receive().get("id") != self.requests:
            pass

    def diagnostics(self) -> list[dict[str, Any]]:
        """The first that are published for the present version."""
        while True:
            params = self.receive().get("params") or {}
            if (params.get("uri"), params.get("version")) == (self.uri, self.version):
                return params["diagnostics"]

    def lines(self, start: int, end: int) -> dict[str, object]:
        return {"start": {"line": start, "character": 0}, "end": {"line": end, "character": 0}}

    def edit(self) -> float:
        """Makes the next edit, and returns the seconds until its diagnostics came."""
        code, rule = EDITS[self.version % len(EDITS)]
        self.version += 1
        code = code.replace("N", str(self.version))
        change = {"range": self.lines(self.line, self.line + 1), "text": f"    {code}\n"}
        document = {"uri": self.uri, "version": self.version}
        started = time.perf_counter()
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        found = self.diagnostics()
        seconds = time.perf_counter() - started
        near = [it["code"] for it in found if it["range"]["start"]["line"] >= self.line and it["severity"] == 1]
        if rule and rule not in near:
            raise SystemExit(f"`{code}` got {near}, not {rule}")
        return seconds

    def look(self) -> None:
        """Asks what an editor asks after an edit."""
        document = {"textDocument": {"uri": self.uri}}
        self.ask("textDocument/inlayHint", {**document, "range": self.lines(0, 2 * self.line)})
        self.ask("textDocument/hover", {**document, "position": {"line": self.line, "character": 4}})
        here = self.lines(self.line, self.line + 1)
        self.ask("textDocument/codeAction", {**document, "range": here, "context": {"diagnostics": []}})

    def settle(self) -> None:
        """Waits until the server has also been through the files that import this one."""
        quiet = 0
        while quiet < 5:
            time.sleep(0.01)
            quiet = 0 if self.is_busy() else quiet + 1

    def is_busy(self) -> bool:
        try:
            return any("\nState:\tS" not in it.read_text() for it in self.process.glob("task/*/status"))
        except OSError:
            # A thread has just ended.
            return True

    def megabytes(self) -> float:
        return int((self.process / "status").read_text().split("VmRSS:")[1].split()[0]) / 1024

    def close(self) -> None:
        self.ask("shutdown", None)
        self.send("exit", None)
        self.server.communicate()


def delay(editor: Editor, kerlint: list[str], folder: Path, rounds: int) -> None:
    after_pause, in_burst, command = [], [], []
    for _ in range(rounds):
        editor.settle()
        command.append(run([*kerlint, "--output-format", "concise", ONE_FILE], folder).seconds)
        after_pause.append(editor.edit())
        # One more than a multiple of the kinds in all, so that each kind gets to follow the pause.
        in_burst += [editor.edit() for _ in EDITS]
    print(f"One command-line run on {ONE_FILE}: {statistics.median(command) * 1000:.1f} ms")
    for when, times in (("after a pause", after_pause), ("in a burst", in_burst)):
        print(f"An edit {when}: {statistics.median(times) * 1000:.1f} ms; the slowest {max(times) * 1000:.1f} ms")
        row("time against the command line", statistics.median(times) / statistics.median(command), 1)


def memory(editor: Editor, edits: int) -> None:
    sizes = []
    for tenth in range(1, 11):
        for _ in range(edits // 10):
            editor.edit()
            editor.look()
        editor.settle()
        sizes.append(editor.megabytes())
        print(f"After {tenth * (edits // 10)} edits: {sizes[-1]:.1f} MB", flush=True)
    row(f"memory against the first ({sizes[-1] - sizes[0]:+.1f} MB)", sizes[-1] / sizes[0], 1.1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kerlint", type=Path, default=Path(__file__).parents[1] / "target/release/kerlint")
    parser.add_argument("--rounds", type=int, default=24)
    parser.add_argument("--edits", type=int, default=2000)
    options = parser.parse_args()
    folder = unpacked("pypi:" + next(name for name in PACKAGES if name.startswith("tf-models-official"))).resolve()
    kerlint = [str(options.kerlint.resolve()), "--keras-version", "3"]
    editor = Editor(kerlint, folder)
    delay(editor, kerlint, folder, options.rounds)
    memory(editor, options.edits)
    editor.close()


if __name__ == "__main__":
    main()
