"""Builds each model of keras.applications without weights, and writes one line of JSON about it.

Usage: python probe_applications.py PACKAGE OUT.jsonl [MODEL...]     (Python 2.7 and 3)

PACKAGE is keras or tensorflow.keras. Models that the file already has are skipped.
"""
import importlib
import inspect
import json
import os
import re
import sys

import numpy
import tensorflow

try:
    from typing import Any  # noqa: F401
except ImportError:
    pass

STRIDE = 32
SIDE = 8 * STRIDE
keras = importlib.import_module(sys.argv[1])
applications = importlib.import_module(sys.argv[1] + ".applications")


def build(name, **options):
    # type: (str, Any) -> Any
    if not hasattr(keras, "StatelessScope"):
        return getattr(applications, name)(weights=None, **options)
    with keras.StatelessScope(initialize_variables=False):
        return getattr(applications, name)(weights=None, **options)


def parameters(name):
    # type: (str) -> list
    """Keras 2.2 wraps the functions of keras_applications, which hides their signatures."""
    function = getattr(applications, name)
    if not hasattr(inspect, "signature"):
        return [parameter for parameter in function.__code__.co_varnames[: function.__code__.co_argcount]]
    names = list(inspect.signature(function).parameters)
    if names[0] == "args":
        modules = [module for key, module in sorted(sys.modules.items()) if key.startswith("keras_applications.")]
        names = list(inspect.signature(next(getattr(m, name) for m in modules if hasattr(m, name))).parameters)
    return [parameter for parameter in names if parameter != "kwargs"]


def smallest_side(name):
    # type: (str) -> int
    try:
        build(name, include_top=False, input_shape=(1, 1, 3))
    except Exception as error:
        found = re.search(r"at least (\d+)x", str(error))
        return int(found.group(1)) if found else 0
    return 0


def offset_of(model):
    # type: (Any) -> Any
    """The number for which a side becomes `(side + number) // STRIDE`, or None."""
    compute = getattr(model, "compute_output_shape", None) or model.get_output_shape_for

    def sides(height, width):
        # type: (int, int) -> list
        try:
            shape = compute((1, height, width, 3))
        except NotImplementedError:
            shape = model(keras.Input((height, width, 3))).shape
        return [int(size) for size in list(shape)[1:3]]

    low, high = SIDE, SIDE + STRIDE
    before, after = sides(low, low + 1)
    if after > before:
        return STRIDE * after - low - 1
    if sides(high, high)[0] != before + 1:
        return None
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if sides(middle, middle)[0] == before else (low, middle)
    return STRIDE * (before + 1) - high


def sized_offset_of(name, headless, offset):
    # type: (str, Any, Any) -> Any
    """Some models pad by whether a side is odd, which they know only if they are given an input shape."""
    paddings = [layer.padding for layer in headless.layers if type(layer).__name__ == "ZeroPadding2D"]
    if offset is None or all(len(set(numpy.ravel(padding))) == 1 for padding in paddings):
        return offset
    sides = list(build(name, include_top=False, input_shape=(SIDE, SIDE + 1, 3)).output_shape[1:3])
    fitting = (o for o in (offset, STRIDE - 1) if sides == [(SIDE + o) // STRIDE, (SIDE + 1 + o) // STRIDE])
    return next(fitting, None)


def count(weights):
    # type: (Any) -> int
    shapes = (weight.get_shape() if hasattr(weight, "get_shape") else weight.shape for weight in weights)
    return sum(int(numpy.prod([int(size) for size in shape])) for shape in shapes)


def looks_numbered(layer):
    # type: (Any) -> bool
    stem = re.sub(r"_?\d+$", "", layer.name).replace("_", "")
    return stem in (type(layer).__name__.lower(), "input")


def describe(name):
    # type: (str) -> dict
    headless, whole = build(name, include_top=False), build(name)
    # NASNet pads its branches for one size, and takes no other.
    offset = None if name.startswith("NASNet") else offset_of(headless)
    names = [layer.name for layer in headless.layers]
    # A name that Keras numbers by itself differs between two builds.
    fixed = set(names) & set(layer.name for layer in whole.layers)
    head = whole.layers[len(headless.layers):]
    top = [layer.name for layer in head if not looks_numbered(layer)]
    last = [layer for layer in whole.layers if layer.weights][-1]
    per_class = count(last.weights[-2:]) // 1000
    return {
        "function": name,
        "parameters": parameters(name),
        "names": [headless.name, whole.name],
        "side": whole.input_shape[1],
        "open_side": headless.input_shape[1],
        "open_map": headless.output_shape[1],
        "smallest": smallest_side(name),
        "offsets": [offset, sized_offset_of(name, headless, offset)],
        "channels": headless.output_shape[-1] if len(headless.output_shape) == 4 else None,
        "weights": [count(headless.weights), count(whole.weights) - 1000 * per_class, per_class],
        "flattens": any(type(layer).__name__ == "Flatten" for layer in head),
        "layers": [layer for layer in names if layer in fixed],
        "top": top,
        "is_prefix": [type(layer) for layer in whole.layers[: len(names)]] == [type(a) for a in headless.layers],
    }


def main():
    # type: () -> None
    names = [name for name in dir(applications) if name[0].isupper() and callable(getattr(applications, name))]
    done = set()  # type: set
    if os.path.exists(sys.argv[2]):
        with open(sys.argv[2]) as earlier:
            done = set(json.loads(line)["function"] for line in earlier)
    # Drawing the weights takes longer than all the rest.
    scaling = getattr(getattr(keras, "initializers", None), "VarianceScaling", None)
    if scaling and not hasattr(keras, "StatelessScope"):
        scaling.__call__ = lambda self, shape, *args, **options: tensorflow.zeros(shape)
    with open(sys.argv[2], "a") as out:
        for name in [name for name in sys.argv[3:] or names if name in names and name not in done]:
            try:
                out.write(json.dumps(describe(name)) + "\n")
            except Exception as error:
                sys.stderr.write("%s is left out: %r\n" % (name, error))
            out.flush()
            keras.backend.clear_session()


if __name__ == "__main__":
    main()
