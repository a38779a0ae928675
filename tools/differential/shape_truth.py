"""Grows random models on this interpreter's Keras, and writes one line of JSON about each (Python 2.7 and 3).

Usage: python shape_truth.py OUT.jsonl GENERATION PACKAGE SEED MODELS RUNS
It goes on after the lines that the file already has.
"""
import gc
import json
import os
import random
import re
import sys

import numpy
from shape_steps import Steps

try:
    from typing import Any  # noqa: F401
except ImportError:
    pass

OUT, GENERATION, PACKAGE, SEED = sys.argv[1:5]
HEADER = """import numpy as np
import {package} as keras
from {package} import layers
from {package}.models import Model, Sequential
{ops}
def functional(shape, layer):
    start = layers.Input(shape)
    return Model(start, layer(start))
def sequential(shape, layer):
    return Sequential([layers.InputLayer(shape), layer])
""".format(package=PACKAGE, ops="from keras import ops" if GENERATION == "3" else "import tensorflow as ops")
# What a CPU cannot run says nothing of the model.
UNSUPPORTED = re.compile(
    r"Unimplemented|only supports? N|NCHW|NCDHW|not supported|not yet support|format|ranks up", re.I
)


def describe(error):
    # type: (Exception) -> str
    return " ".join(("%s: %s" % (type(error).__name__, error)).split())


class Script(object):
    """Runs each line as it is added, and remembers what the tensors and layers were."""

    def __init__(self):
        # type: () -> None
        self.source, self.names = HEADER, {}  # type: str, dict
        self.truth = {"shapes": {}, "parameters": {}}  # type: dict
        exec(HEADER, self.names)
        self.names["keras"].backend.clear_session()

    def add(self, line):
        # type: (str) -> None
        self.source += line + "\n"
        exec(line, self.names)

    def shape(self, tensor):
        # type: (Any) -> tuple
        sizes = getattr(tensor, "_keras_shape", None) or tensor.shape
        return tuple(getattr(size, "value", size) and int(size) for size in sizes)

    def has_layers(self, step):
        # type: (str) -> bool
        return all(hasattr(self.names["layers"], name) for name in re.findall(r"layers\.(\w+)", step))

    def step(self, expression):
        # type: (str) -> None
        self.add("x = " + expression)
        line, result = self.source.count("\n"), self.names["x"]
        results = result if isinstance(result, (list, tuple)) else [result]
        self.truth["shapes"][line] = [self.shape(tensor) for tensor in results]
        layer = tuple(getattr(results[0], "_keras_history", [None]))[0]
        if expression.startswith(("layers.", "functional", "sequential")) and hasattr(layer, "count_params"):
            self.truth["parameters"][line] = int(layer.count_params())
        if results is result:
            self.add("x = x[0]")


def grow(script, steps):
    # type: (Script, Steps) -> None
    rank = steps.pick([1, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5])
    sides = [4, 5, 6, 7, 8, 9, 12] if rank < 5 else [3, 4]
    shape = [None if steps.chance(0.07) else steps.pick(sides) for _ in range(rank - 1)]
    shape.append(None if steps.chance(0.02) else steps.width())
    script.add("x = start = layers.Input(%r)" % (tuple(shape),))
    for _ in range(steps.pick([2, 3, 3, 4, 5])):
        current = script.shape(script.names["x"])
        step = steps.step(current)
        while not script.has_layers(step):
            step = steps.step(current)
        script.step(step)
        if not 2 <= len(script.shape(script.names["x"])) <= 6 or "Embedding" in step or "Masking" in step:
            break
    script.add("model = Model(start, x)")
    model = script.names["model"]
    script.truth["total"] = int(model.count_params())
    data = numpy.zeros([2] + [size or 12 for size in shape], "float32")
    try:
        model(data) if GENERATION in ("2.15", "3") else model.predict(data)
    except Exception as error:
        # With an open size, other data might work. An embedding fails on values, not on shapes.
        if None in shape or UNSUPPORTED.search(describe(error)) or "Embedding" in script.source:
            script.truth["undecided"] = True
        else:
            raise


def run(script, steps):
    # type: (Script, Steps) -> None
    """A small model, and data that may not fit it."""
    pick = steps.pick
    sample, units = pick([(5,), (1,), (4, 5), (4, 1), (3, 4, 1)]), pick([1, 3, 3])
    head = "layers.Dense(%d, activation=%r)" % (units, pick(["softmax" if units > 1 else "sigmoid", "linear"]))
    deferred = ["Sequential([%s])" % head] * (GENERATION != "1.2")
    wired = ["%s(%r, %s)" % (style, sample, head) for style in ("functional", "sequential")]
    script.add("model = " + pick(wired + deferred))
    loss = pick(["categorical_crossentropy", "sparse_categorical_crossentropy", "binary_crossentropy", "mse"])
    script.add("model.compile('sgd', %r)" % loss)
    data = pick([sample] * 12 + [sample + (1,), sample[:-1], sample[:-1] + (6,), (7,) + sample[1:], sample[::-1]])
    positions = sample[:-1]
    labels = pick([positions + (units,)] * 3 + [positions, positions + (1,), (), (units,), (1,), positions + (2,),
                                                positions + (units, 1)])
    rows = 6 + steps.chance(0.05)
    script.add("model.evaluate(np.ones(%r), np.zeros(%r), verbose=0)" % ((6,) + data, (rows,) + labels))


def main():
    # type: () -> None
    # Keras collects garbage with every new session, which is slow unless the libraries' own objects are left out.
    Script()
    getattr(gc, "freeze", gc.collect)()
    jobs = [grow] * int(sys.argv[5]) + [run] * int(sys.argv[6])
    with open(OUT, "a") as out, open(OUT) as earlier:
        done = set(json.loads(line)["name"] for line in earlier)
        for name, job in [("%s-%d" % (job.__name__, jobs[:n].count(job)), job) for n, job in enumerate(jobs)]:
            if name in done:
                continue
            script = Script()
            try:
                job(script, Steps(random.Random(SEED + name), GENERATION))
            except Exception as error:
                script.truth["error"] = describe(error)[:600]
            out.write(json.dumps(dict(script.truth, name=name, source=script.source)) + os.linesep)
            out.flush()


if __name__ == "__main__":
    main()
