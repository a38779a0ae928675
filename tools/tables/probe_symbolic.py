"""Calls functions with real tensors, and then with symbolic ones in their place. Python 2.7 and 3."""

import itertools
import re
import sys

import guesses
import numpy as np
import probing
import tensorflow as tf

import keras

if sys.version_info[0] >= 3:
    from typing import Any, Dict, Iterable, List, Optional  # noqa: F401

KERAS_3 = keras.__version__.startswith("3.")
GRAPH_MODE = not tf.__version__.startswith("2.")
REFUSAL = re.compile("KerasTensor cannot be used|KerasTensor is symbolic|Keras symbolic")
SAMPLES = 2


def real(slot):
    # type: (guesses.Slot) -> Any
    return tf.constant(np.full(slot.shape, "1") if slot.dtype == "string" else np.ones(slot.shape, slot.dtype))


def symbolic(slot):
    # type: (guesses.Slot) -> Any
    if KERAS_3:
        return keras.KerasTensor(slot.shape, slot.dtype)
    if GRAPH_MODE:
        # In standalone Keras, a symbolic tensor is an ordinary one of the graph.
        placeholder = tf.placeholder(slot.dtype, slot.shape)
        return tf.keras.Input(tensor=placeholder) if hasattr(tf, "keras") else placeholder
    return keras.Input(type_spec=tf.TensorSpec(slot.shape, slot.dtype))


def is_tensor(value):
    # type: (Any) -> bool
    return isinstance(value, tf.Tensor) or type(value).__name__.endswith("KerasTensor")


def is_tensor_like(value):
    # type: (Any) -> bool
    return is_tensor(value) or type(value).__name__ in ("SparseTensor", "RaggedTensor")


def leaves(value):
    # type: (Any) -> List[Any]
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, (list, tuple)) else [value]


class Subject(object):
    def __init__(self, question):
        # type: (Dict[str, Any]) -> None
        self.function = probing.resolve(question["path"])
        self.names = [str(name) for name in question["parameters"]]
        self.hints = ["tensors"] if question["path"].endswith("stack") and "unstack" not in question["path"] else []
        self.needs_model = question["needs_model"]

    def call(self, arguments, tensors):
        # type: (List[Any], Iterable[Any]) -> Any
        values = guesses.fill(arguments, iter(tensors))
        if self.names[-1].startswith("*"):
            return self.function(*values)
        return self.function(**dict(zip(self.names, values)))

    def with_real(self, arguments):
        # type: (List[Any]) -> Optional[bool]
        """Whether it returns one tensor, or None if it refuses these arguments."""
        with tf.Graph().as_default():
            try:
                return is_tensor(self.call(arguments, [real(slot) for slot in guesses.slots(arguments)]))
            except Exception:
                return None

    def with_symbolic(self, arguments, places):
        # type: (List[Any], Iterable[int]) -> str
        tensors = [(symbolic if at in places else real)(slot) for at, slot in enumerate(guesses.slots(arguments))]
        try:
            results = leaves(self.call(arguments, tensors))
            made = [leaf for leaf in results if is_tensor_like(leaf) and not any(leaf is given for given in tensors)]
            if made and self.needs_model:
                tf.keras.Model([tensors[at] for at in places], made)
        except Exception as error:
            return "refuses" if REFUSAL.search(str(error)) else "raises"
        return "works" if made else "inspects"

    def outcomes(self, arguments):
        # type: (List[Any]) -> List[str]
        """With every tensor symbolic, and then each of the first few alone."""
        every = list(range(len(guesses.slots(arguments))))
        alone = [[at] for at in every[:3] if len(every) > 1]
        return [self.with_symbolic(arguments, places) for places in [every] + alone]


def probe(question):
    # type: (Dict[str, Any]) -> Dict[str, Any]
    if GRAPH_MODE:
        getattr(tf, "keras", keras).backend.clear_session()
    subject = Subject(question)
    tried = []  # type: List[List[Any]]
    for arguments in guesses.argument_lists(subject.hints or [name.lstrip("*") for name in subject.names]):
        if arguments not in tried:
            tried.append(arguments)
    results = ((arguments, subject.with_real(arguments)) for arguments in tried[: question["attempts"]])
    accepted = list(itertools.islice((result for result in results if result[1] is not None), SAMPLES))
    samples = [arguments for arguments, _ in accepted] or tried[:1]
    return {
        "accepted": bool(accepted),
        "one_tensor": [one for _, one in accepted],
        "takes_function": any(callable(leaf) for leaf in leaves(samples)),
        "outcomes": [outcome for arguments in samples for outcome in subject.outcomes(arguments)],
        "dispatches": not KERAS_3 and hasattr(subject.function, "_tf_fallback_dispatchers"),
    }


if __name__ == "__main__":
    probing.serve(probe)
