"""Sessions with the server: odd positions, ranges, URIs and ids, in odd orders."""

import json
from random import Random
from typing import Any

from lsp import message

from . import flags, notebooks, scripts
from .cases import ROOT, Case, encoded
from .mutations import LETTERS, chance, reshape
from .sessions import PAUSE

Json = dict[str, Any]
SCRIPTS = [f"{ROOT}/a.py", f"{ROOT}/helper.py", "untitled:Untitled-1"]
NOTEBOOKS = [f"{ROOT}/n.ipynb", "untitled:Untitled-2"]
CELLS = [f"vscode-notebook-cell:/n.ipynb#{number}" for number in range(12)]
PATHS = "/ /. /inner/../a.py //a.py /%61.py /a.py#x /a.py?x /a.py/b.py /%C3%A9%20.py /%FF.py /%00.py /é.py /% /n"
ODD_URIS = [ROOT + path for path in [*PATHS.split(), "", "/gone/a", "/setup.py", "/kerlint.toml", "/Pipfile"]]
ODD_URIS += ["", "a.py", "untitled:", "untitled:.", "untitled:n.ipynb", f"{ROOT}/{'a' * 300}.py"]
ODD_IDS = [0, 0, -1, 2**31 - 1, -(2**31), "", "é😀", "1", 2**31, 1.5, None]
ODD_PLACES = [0, 1, 10**6, 2**31 - 1, 2**32 - 1]
KINDS = [None, None, [], [""], ["quickfix"], ["source.fixAll"], ["notebook.source.fixAll"]]
CAPABILITIES = {
    "workspace": {"didChangeWatchedFiles": {"dynamicRegistration": True}, "inlayHint": {"refreshSupport": True}},
    "textDocument": {
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"resolveSupport": {"properties": ["edit"]}},
    },
}


class Editor:
    """Remembers what it has opened, so that most messages are about something."""

    def __init__(self, draw: Random) -> None:
        self.draw = draw
        self.texts: dict[str, str] = {}

    def uri(self, usual: list[str]) -> str:
        odd = ODD_URIS + SCRIPTS + NOTEBOOKS + CELLS[:2]
        return self.draw.choice(usual if usual and chance(self.draw, 0.85) else odd)

    def position(self, uri: str) -> Json:
        lines = self.texts.get(uri, "").split("\n")
        # Hovers are of the names that are assigned.
        line = self.draw.choices(range(len(lines)), [5 if " = " in it else 1 for it in lines])[0]
        place = {"line": line, "character": self.draw.choice([0, self.draw.randint(0, len(lines[line]) + 1)])}
        return {key: self.draw.choice(ODD_PLACES) if chance(self.draw, 0.1) else at for key, at in place.items()}

    def range(self, uri: str) -> Json:
        """Its end may come before its start."""
        start = self.position(uri)
        return {"start": start, "end": self.draw.choice([start, self.position(uri)])}

    def version(self) -> int:
        return self.draw.choice([0, 1, 2, 3, -1, 2**31 - 1])

    def item(self, uri: str, text: str) -> Json:
        self.texts[uri] = text
        language = "python" if chance(self.draw, 0.9) else "markdown"
        return {"uri": uri, "languageId": language, "version": self.version(), "text": text}

    def changes(self, uri: str) -> list[Json]:
        draw = self.draw
        if chance(draw, 0.15):
            self.texts[uri] = scripts.faulty(draw)
            return [{"text": self.texts[uri]}]
        # An editor that counts in UTF-16 can send half of a letter.
        typed = ["\ud83d"] if chance(draw, 0.005) else draw.choice([scripts.SCRAPS, notebooks.SCRAPS, LETTERS])
        return [{"range": self.range(uri), "text": text} for text in draw.choices(typed, k=draw.randint(0, 3))]

    def open(self) -> Json:
        text = self.draw.choice(["", "", "\ufeff", "from helper import *\n"]) + scripts.faulty(self.draw)
        text = text.replace("\n", self.draw.choice(["\n", "\n", "\r\n", "\r", "  # 😀\n"]))
        return message("textDocument/didOpen", {"textDocument": self.item(self.uri(SCRIPTS), text)})

    def change(self) -> Json:
        uri = self.uri(list(self.texts))
        document = {"uri": uri, "version": self.version()}
        return message("textDocument/didChange", {"textDocument": document, "contentChanges": self.changes(uri)})

    def cells(self, uris: list[str]) -> tuple[list[Json], list[Json]]:
        """The cells, and the texts of most."""
        texts = [self.item(uri, code) for uri, code in zip(uris, notebooks.sources(self.draw))]
        return [{"kind": 2, "document": it["uri"]} for it in texts], [it for it in texts if chance(self.draw, 0.95)]

    def open_notebook(self) -> Json:
        cells, texts = self.cells(CELLS)
        notebook = {"uri": self.uri(NOTEBOOKS), "notebookType": "jupyter-notebook", "version": 0, "cells": cells}
        return message("notebookDocument/didOpen", {"notebookDocument": notebook, "cellTextDocuments": texts})

    def change_notebook(self) -> Json:
        draw, uri = self.draw, self.uri(CELLS[:4])
        content = {"document": {"uri": uri, "version": self.version()}, "changes": self.changes(uri)}
        change: Json = {"textContent": [content]}
        if chance(draw, 0.5):
            cells, texts = self.cells([self.uri(CELLS) for _ in range(draw.randint(0, 2))])
            array = {"start": draw.choice([2, *ODD_PLACES]), "deleteCount": draw.choice(ODD_PLACES), "cells": cells}
            change["structure"] = {"array": array, "didOpen": texts}
        notebook = {"uri": self.uri(NOTEBOOKS), "version": self.version()}
        return message("notebookDocument/didChange", {"notebookDocument": notebook, "change": {"cells": change}})

    def save_or_close(self) -> Json:
        kind, usual = self.draw.choice([("textDocument", list(self.texts)), ("notebookDocument", NOTEBOOKS)])
        return message(f"{kind}/{self.draw.choice(['didSave', 'didClose'])}", {kind: {"uri": self.uri(usual)}})

    def touch(self) -> Json:
        change = {"uri": self.uri(SCRIPTS + ODD_URIS), "type": self.draw.randint(0, 4)}
        return message("workspace/didChangeWatchedFiles", {"changes": [change]})

    def ask(self) -> Json:
        draw, uri = self.draw, self.uri(list(self.texts))
        whole = {"start": {"line": 0, "character": 0}, "end": {"line": 10**6, "character": 0}}
        within = {"textDocument": {"uri": uri}, "range": draw.choice([whole, self.range(uri)])}
        requests = {
            "textDocument/hover": {"textDocument": {"uri": uri}, "position": self.position(uri)},
            "textDocument/inlayHint": within,
            "textDocument/codeAction": {**within, "context": {"diagnostics": [], "only": draw.choice(KINDS)}},
            "codeAction/resolve": {"title": "", "data": uri},
        }
        method = draw.choices(list(requests), [4, 1, 2, 1])[0]
        return message(method, requests[method], id=draw.choice(ODD_IDS) if chance(draw, 0.2) else draw.randint(1, 99))

    def stray(self) -> Json:
        """What is out of turn, or unknown."""
        methods = ["initialize", "initialized", "$/cancelRequest", "$/setTrace", "", "textDocument/hover", "shutdown"]
        sent = message(self.draw.choice(methods), self.draw.choice([None, {}, [], {"id": 1}]))
        request = sent | {"id": self.draw.choice(ODD_IDS)}
        return self.draw.choice([sent, request, {"jsonrpc": "2.0", "id": 1, "result": None}])

    def next(self) -> list[Any]:
        draw = self.draw
        kinds = [self.open, self.change, self.open_notebook, self.change_notebook, self.save_or_close, self.touch]
        sent = draw.choices([*kinds, self.ask, self.stray], [2, 6, 1, 3, 1, 1, 14, 1])[0]()
        if chance(draw, 0.001):
            return [json.dumps(sent)[:-1]]
        if "params" in sent and chance(draw, 0.05):
            sent["params"] = reshape(draw, sent["params"])
        # A request is not worked on while an edit waits, so most are answered before the next is sent.
        return [sent, PAUSE] if chance(draw, 0.6 if "id" in sent else 0.2) else [sent]


def case(draw: Random) -> Case:
    files = encoded({"a.py": scripts.faulty(draw), "helper.py": scripts.faulty(draw), "inner/b.py": "from a import *"})
    files["n.ipynb"] = notebooks.notebook(draw, notebooks.sources(draw))
    root = draw.choice([ROOT, ROOT, None, f"{ROOT}/inner", f"{ROOT}/gone", f"{ROOT}/a.py"])
    hello = {"capabilities": draw.choice([{}, CAPABILITIES]), "rootUri": root}
    editor = Editor(draw)
    sent: list[Any] = [message("initialize", hello, id=0), message("initialized", {})]
    sent.append(draw.choice([editor.open, editor.open_notebook])())
    sent += [each for _ in range(draw.randint(5, 60)) for each in editor.next()]
    command = ["--lsp", *flags.version(draw) * chance(draw, 0.5)]
    return Case(files, [command], sent, inputs=len(sent) - sent.count(PAUSE))
