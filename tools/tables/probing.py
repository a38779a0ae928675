"""What the probes share. A probe reads its questions from standard input, and writes its answers to a file.

Python 2.7 and 3.
"""

import importlib
import json
import os
import re
import signal
import sys
import tempfile

if sys.version_info[0] >= 3:
    from typing import Any, Callable, Dict, List, Optional, Set  # noqa: F401

BATCH = 40
SECONDS = 15


def resolve(path):
    # type: (str) -> Any
    names = path.split(".")
    found = importlib.import_module(names[0])
    for count, name in enumerate(names[1:], 2):
        found = getattr(found, name) if hasattr(found, name) else importlib.import_module(".".join(names[:count]))
    return found


def failure(action):
    # type: (Callable[[], Any]) -> Optional[str]
    try:
        action()
    except Exception as error:
        return "%s: %s" % (type(error).__name__, error)
    return None


def words_in(value, depth=3):
    # type: (Any, int) -> Set[str]
    if isinstance(value, str):
        return {value} if re.match(r"[A-Za-z]\w*$", value) else set()
    if depth and isinstance(value, (list, tuple, set, frozenset, dict)):
        return {word for item in list(value) for word in words_in(item, depth - 1)}
    return set()


def words_consulted(action, wanted):
    # type: (Callable[[], Any], Callable[[Any], bool]) -> Set[str]
    """The parameters, string constants and local strings of the wanted frames that an action runs."""
    words = set()  # type: Set[str]

    def watch(frame, event, _):
        # type: (Any, str, Any) -> None
        if event == "return" and "keras" in frame.f_code.co_filename and wanted(frame):
            words.update(words_in([frame.f_code.co_consts, frame.f_code.co_varnames, list(frame.f_locals.values())], 4))

    sys.setprofile(watch)
    failure(action)
    sys.setprofile(None)
    return words


def answer_in_child(probe, questions):
    # type: (Callable[[Any], Any], List[Any]) -> Dict[str, Any]
    """A guessed argument can crash or hang TensorFlow. The question that does so gets no answer."""
    with tempfile.TemporaryFile("w+") as channel:
        child = os.fork()
        if child == 0:
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            try:
                for question in questions:
                    signal.alarm(SECONDS)
                    channel.write(json.dumps([question["key"], probe(question)]) + "\n")
                    channel.flush()
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        channel.seek(0)
        answers = dict(json.loads(line) for line in channel)
    if len(answers) < len(questions):
        sys.stderr.write("no answer for %s\n" % questions[len(answers)]["key"])
        answers.update(answer_in_child(probe, questions[len(answers) + 1 :]))
    return answers


def serve(probe):
    # type: (Callable[[Any], Any]) -> None
    questions = json.load(sys.stdin)
    answers = {}
    for start in range(0, len(questions), BATCH):
        answers.update(answer_in_child(probe, questions[start : start + BATCH]))
    with open(sys.argv[1], "w") as out:
        json.dump(answers, out, sort_keys=True)
