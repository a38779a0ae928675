"""Plays a list of messages to the server, and waits for each answer that is due."""

import json
import subprocess
from collections import Counter
from pathlib import Path
from typing import Any

from lsp import Connection, message

from .cases import ROOT

# In a list of messages: wait here until the server has answered, and has been through the open files.
PAUSE = None


class Session:
    def __init__(self, server: subprocess.Popen[bytes], folder: Path) -> None:
        self.connection, self.root = Connection(server), folder.as_uri()
        self.heard: list[dict[str, Any]] = []
        self.unanswered: Counter[object] = Counter()
        self.is_shut_down, self.pauses = False, 0

    def send(self, sent: Any) -> None:
        body = sent if isinstance(sent, str) else json.dumps(sent)
        self.connection.write(body.replace(ROOT, self.root).encode())
        if isinstance(sent, dict) and "method" in sent and is_valid_id(sent.get("id")):
            self.unanswered[sent["id"]] += 1
            self.is_shut_down |= sent["method"] == "shutdown"

    def receive(self) -> dict[str, Any]:
        self.heard.append(received := self.connection.read())
        if "method" not in received:
            self.unanswered -= Counter([received.get("id")])
        elif "a bug of its own" in str(received.get("params")):
            # The work that is waited for may be what has panicked.
            raise EOFError
        return received

    def pause(self) -> None:
        while self.unanswered:
            self.receive()
        if not self.is_shut_down:
            # Diagnostics are published once every open file has been analysed.
            self.pauses += 1
            document = {"uri": "untitled:pause", "languageId": "python", "version": self.pauses, "text": ""}
            self.send(message("textDocument/didOpen", {"textDocument": document}))
            published = {"uri": document["uri"], "version": self.pauses, "diagnostics": []}
            while self.receive().get("params") != published:
                pass


def is_valid_id(value: object) -> bool:
    """The protocol's integers have 32 bits."""
    return isinstance(value, str) or type(value) is int and -(2**31) <= value < 2**31


def converse(server: subprocess.Popen[bytes], messages: list[Any], folder: Path) -> tuple[list[dict[str, Any]], bool]:
    """What the server said, and whether it answered to the end."""
    session = Session(server, folder)
    try:
        for sent in [*messages, PAUSE, message("shutdown", None, id="last"), PAUSE, message("exit", None)]:
            if sent is PAUSE:
                session.pause()
            else:
                session.send(sent)
    except (EOFError, BrokenPipeError, ValueError):
        return session.heard, False
    return session.heard, True
