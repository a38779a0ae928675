"""Runs a case within limits, and says how kerlint failed."""

import json
import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .cases import Case, laid_out
from .sessions import converse

MEMORY_CAP = 1 << 30
# Of the processor's time, so that a busy machine does not look like a hang.
SECONDS_TO_HANG = 30
# By the clock, for a program whose threads all wait.
SECONDS_TO_STALL = 5
# Caught, it is an `internal-error` or a message of the server's. Otherwise Rust prints it.
PANIC = re.compile(r"(?:could not finish this file: .*?|met a bug of its own: .*?|panicked) at (\S+\.rs:\d+)", re.S)


def end_if_stalled(process: subprocess.Popen[bytes], is_over: threading.Event) -> None:
    before = None
    while not is_over.wait(SECONDS_TO_STALL):
        with suppress(OSError):
            # The status of a thread counts how often it has been woken.
            now = [it.read_text() for it in Path(f"/proc/{process.pid}").glob("task/*/status")]
            if now == before and all("\nState:\tS" in status for status in now):
                process.kill()
            before = now


@contextmanager
def started(kerlint: Path, arguments: list[str], folder: Path) -> Iterator[subprocess.Popen[bytes]]:
    limits = [f"--data={MEMORY_CAP}", f"--cpu={SECONDS_TO_HANG}:{SECONDS_TO_HANG + 1}", "--core=0"]
    command, pipe = ["prlimit", *limits, str(kerlint), *arguments], subprocess.PIPE
    environment = {"PATH": os.defpath, "RAYON_NUM_THREADS": "1", "TMPDIR": str(folder.parent)}
    process = subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
    is_over = threading.Event()
    threading.Thread(target=end_if_stalled, args=(process, is_over)).start()
    try:
        yield process
    finally:
        is_over.set()
        process.kill()


def panics(output: str) -> set[str]:
    return {f"panic at {place}" for place in PANIC.findall(output)}


def bad_exit(code: int, complaint: str) -> str:
    if code == -signal.SIGXCPU:
        return "hang"
    if code == -signal.SIGKILL:
        return "it waits, and does not answer"
    # What differs from one input to the next is left out, so that one cause is counted once.
    gist = re.sub(r"\d+|: \\?\".*", "", complaint.strip(), flags=re.S)
    return f"exit {code}: {' '.join(gist.split())[:160]}"


def prints_json(arguments: list[str]) -> bool:
    formats = {"json"} if "--statistics" in arguments else {"json", "sarif"}
    return bool(formats & set(arguments)) and "--diff" not in arguments


def of_commands(kerlint: Path, case: Case, folder: Path) -> set[str]:
    is_all_known = False
    for arguments in case.commands:
        with started(kerlint, arguments, folder) as process:
            output, complaint = (data.decode(errors="replace") for data in process.communicate())
        if found := panics(output + complaint):
            return found
        if process.returncode == 2 and case.refusal and re.search(case.refusal, complaint) and not is_all_known:
            break
        if process.returncode not in (0, 1):
            return {bad_exit(process.returncode, complaint)}
        if process.returncode == 1 and is_all_known:
            return {"a fault is new just after an update of the baseline"}
        is_all_known = "--update-baseline" in arguments
        if prints_json(arguments):
            try:
                json.loads(output)
            except ValueError:
                return {f"the output{' of --statistics' * ('--statistics' in arguments)} is not JSON"}
    return set()


def of_session(kerlint: Path, case: Case, folder: Path) -> set[str]:
    with started(kerlint, case.commands[0], folder) as server:
        heard, is_complete = converse(server, case.messages, folder)
        complaint = server.communicate()[1].decode(errors="replace")
    found = panics(complaint).union(*(panics(json.dumps(message)) for message in heard))
    if server.returncode or not is_complete:
        return found or {bad_exit(server.returncode, complaint or "the server left early")}
    return found


def troubles(kerlint: Path, case: Case) -> set[str]:
    """Each way in which kerlint fails on the case."""
    with laid_out(case.files) as folder:
        return (of_session if "--lsp" in case.commands[0] else of_commands)(kerlint, case, folder)
