"""Arguments that a TensorFlow function may accept, guessed from its parameters' names. Python 2.7 and 3."""

import itertools
import re
import sys
from collections import namedtuple

import tensorflow as tf

if sys.version_info[0] >= 3:
    from typing import Any, Iterator, List  # noqa: F401

# Stands for a tensor, which may be real or symbolic.
Slot = namedtuple("Slot", "dtype shape")

SPARSE = "a sparse matrix, made anew in the graph of each call"
MATRIX, CUBE, IMAGES, VOLUMES, VECTOR = (Slot("float32", (2,) * rank) for rank in (2, 3, 4, 5, 1))
INTEGERS, INDICES, INTEGER = Slot("int32", (2, 2)), Slot("int32", (2,)), Slot("int32", ())
FLAGS, FLAG = Slot("bool", (2, 2)), Slot("bool", ())
TENSORS = [
    MATRIX,
    IMAGES,
    INTEGERS,
    CUBE,
    VECTOR,
    FLAGS,
    VOLUMES,
    INDICES,
    Slot("complex64", (2, 2, 2)),
    Slot("float32", (2, 2, 2, 3)),
    Slot("string", (2,)),
    Slot("string", ()),
    INTEGER,
    Slot("float32", (2, 2, 2, 1)),
    Slot("uint8", (2, 2, 3)),
    Slot("float32", (4, 4, 4, 4)),
    [MATRIX, MATRIX],
]


def first(*arguments):
    # type: (*Any) -> Any
    return arguments[0] if arguments else tf.constant(1.0)


BY_NAME = [
    (r"axis|dim|dimension|\w+_axis|\w+_dim|axis[12]|start_dim", [1, 0]),
    (r"axes|reduction_axes|dims|perm|pattern", [[1, 0], [1], 1]),
    (r"\w*dtype|\w*type|Tout|DstT|T", [tf.float32, tf.int32]),
    (r"(true_|false_|map_)?fn|func|f|body|step_function", [first]),
    (r"cond", [lambda *_: tf.constant(False)]),
    (r"branch_fns", [[first]]),
    (r"pred_fn_pairs", [[(FLAG, first)]]),
    (r"branch_index", [INTEGER]),
    (r"pred|condition|mask", [FLAGS, FLAG]),
    (r"inp|loop_vars|tensors|t_list|data_list", [[MATRIX]]),
    (r"shape|newshape|new_shape|output_shape|input_shape", [[2, 2], [2, 2, 2, 2], [-1], INDICES]),
    (r"size|sizes|multiples|reps|crop_size|pool_size|window_shape|block_shape", [[2, 2], [1, 1, 1, 1], 2]),
    (r"begin|start|start_indices", [[0, 0], INTEGER, 0]),
    (r"end|stop", [[1, 1], 2]),
    (r"strides?|ksizes?|rates|dilations", [[1, 1, 1, 1], 1, [1, 1, 1, 1, 1]]),
    (r"padding", ["SAME"]),
    (r"paddings|pad_width|crops", [[[0, 0], [0, 0]]]),
    (r"data_format", ["channels_last", "NHWC"]),
    (r"dim_ordering", ["tf"]),
    (r"pooling_type", ["MAX"]),
    (r"equation|subscripts", ["ij->ji"]),
    (r"sp_a", [SPARSE]),
    (r"message|msg", ["message"]),
    (r"seed", [[1, 2]]),
    (r"indices|ids|segment_ids|seq_lengths|lengths|partitions", [INDICES, INTEGERS]),
    (r"labels|targets?", [None, INDICES]),
    (r"rate|level|keep_prob|\w*delta|\w+_fraction|lower|\w*epsilon|min|\w+_min|min_\w+|q", [0.5]),
    (r"upper|max|\w+_max|max_\w+|clip_norm|contrast_factor|saturation_factor", [1.0, 2]),
    (r"offset_\w+", [0]),
    (r"n|k|num|num_\w+|nb_\w+|depth|rep|repeats|shift|block_size|\w+_factor|target_\w+|\w+_length|\w+_step", [2, [2]]),
    (r"bias|mean|var|variance|offset|scale|beta|gamma", [VECTOR]),
]  # type: List[Any]


def choices(name, tensor):
    # type: (str, Any) -> List[Any]
    for pattern, values in BY_NAME:
        if re.match("(%s)$" % pattern, name):
            return [tensor if value is None else value for value in values]
    return [tensor]


def argument_lists(names):
    # type: (List[str]) -> Iterator[List[Any]]
    """Parameters whose names say nothing all get the same tensor."""
    for tensor in TENSORS:
        for values in itertools.islice(itertools.product(*[choices(name, tensor) for name in names]), 9):
            # A function of sizes alone, such as tf.eye, may take them as tensors.
            yield list(values) if slots(values) else [tensor] + list(values[1:])


def slots(value):
    # type: (Any) -> List[Slot]
    if isinstance(value, Slot):
        return [value]
    return [slot for item in value for slot in slots(item)] if isinstance(value, (list, tuple)) else []


def fill(value, tensors):
    # type: (Any, Iterator[Any]) -> Any
    if isinstance(value, Slot):
        return next(tensors)
    if value is SPARSE:
        return tf.SparseTensor([[0, 0]], [1.0], [2, 2])
    return type(value)([fill(item, tensors) for item in value]) if isinstance(value, (list, tuple)) else value
