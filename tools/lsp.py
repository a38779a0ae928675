"""The client's end of the Language Server Protocol, over a server's standard input and output."""

import json
import subprocess
from typing import Any


class Connection:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        assert server.stdin and server.stdout
        self.outgoing, self.incoming = server.stdin, server.stdout

    def write(self, body: bytes) -> None:
        self.outgoing.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.outgoing.flush()

    def read(self) -> dict[str, Any]:
        """Raises `EOFError` if the server has gone."""
        header = self.incoming.readline()
        if not header:
            raise EOFError
        self.incoming.readline()
        return json.loads(self.incoming.read(int(header.split(b":")[1])))


def message(method: str, params: object, **rest: object) -> dict[str, Any]:
    """A notification, or with `id` a request."""
    return {"jsonrpc": "2.0", "method": method, "params": params, **rest}
