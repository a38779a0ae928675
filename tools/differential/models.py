"""One step of packages.py, run by a Keras runtime in a folder that holds a package's `build.py`.

Usage: python models.py record | compare | load
"""

import ast
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

TOLERANCE = 1e-4
# For inputs of unknown size. Odd sides make a feature pyramid crop.
IMAGE_SIDES = ((64, 64), (75, 101))


def built(only_imports: bool) -> Iterator[Any]:
    """Runs build.py, whose bare calls make the models."""
    names: dict[str, Any] = {}
    for statement in ast.parse(Path("build.py").read_text()).body:
        makes_model = isinstance(statement, ast.Expr) and not ast.unparse(statement).startswith("sys.")
        if not makes_model:
            exec(ast.unparse(statement), names)
        elif only_imports:
            yield None
        else:
            yield eval(ast.unparse(statement), names)


def seed_weights(model: Any) -> None:
    """By the names of the layers, as the two versions order them differently. The scale keeps activations alive."""
    for layer in model.layers:
        if not layer.weights or isinstance(layer, tf.keras.layers.Normalization):
            continue
        random, weights = np.random.RandomState(zlib.crc32(layer.name.encode())), []
        for weight in layer.weights:
            shape = tuple(weight.shape)
            if len(shape) > 1:
                fan_in = np.prod(shape[:2] if isinstance(layer, tf.keras.layers.DepthwiseConv2D) else shape[:-1])
                weights.append(random.normal(size=shape) / np.sqrt(fan_in))
            else:
                is_scale = "gamma" in weight.name or "variance" in weight.name
                weights.append(random.uniform(0.8, 1.2, shape) if is_scale else random.normal(0, 0.1, shape))
        layer.set_weights(weights)


def predictions(model: Any) -> list[Any]:
    random, results = np.random.RandomState(0), []
    _, *sides, channels = model.inputs[0].shape
    for size in IMAGE_SIDES if None in sides else [tuple(sides)]:
        images = random.normal(size=(2, *size, channels)).astype("float32")
        results += tf.nest.flatten(model.predict(images, verbose=0))
    return results


def main(job: str) -> int:
    worst = 0.0
    for number, model in enumerate(built(only_imports=job == "load")):
        if job == "load":
            model = tf.keras.models.load_model(f"{number}.keras")
        else:
            seed_weights(model)
        got = predictions(model)
        if job == "record":
            np.savez(f"{number}.npz", *got)
            continue
        if job == "compare":
            model.save(f"{number}.keras")
        wanted = list(np.load(f"{number}.npz").values())
        assert [array.shape for array in got] == [array.shape for array in wanted], "the shapes differ"
        assert all(np.isfinite(array).all() and array.std() > 0 for array in got), "the outputs are degenerate"
        difference = max(np.abs(one - other).max() for one, other in zip(got, wanted, strict=True))
        largest = max(np.abs(array).max() for array in wanted)
        print(f"  {job} {model.name}: {len(got)} outputs up to {largest:.2g}, off by at most {difference:.1e}")
        # Small outputs, such as a softmax over many classes, must agree in proportion.
        worst = max(worst, difference / min(largest, 1))
    return 0 if worst <= TOLERANCE else 1


if __name__ == "__main__":
    raise SystemExit(main(sys.argv[1]))
