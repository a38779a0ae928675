"""Scripts that load data and train, with extreme or odd sizes, counts and arguments."""

import ast
import re
from functools import partial
from random import Random

from . import flags, scripts
from .cases import Case, batch, encoded
from .mutations import chance, seeds, splice_lines, swap_matches

TRAINS = r"\.(fit|evaluate|predict|\w+_on_batch|\w+_generator)\("
IMPORTS = "import cv2, numpy as np, pandas as pd, tensorflow as tf\nimport sklearn.datasets, sklearn.model_selection\n"
NUMBERS = [
    *"0 0 1 1 -1 -1 2 3 -2 255 2**31 2**32 2**62 9223372036854775807 (-9223372036854775807-1) 10**30 True".split(),
    *"0.0 -0.0 0.5 1.0 -1.5 1e-320 1e308 1e999 -1e999 (1e999-1e999) None".split(),
]
# In a form, `%s` is the old argument, and each `#` becomes a number.
FORMS = [
    *"# () [] {} '' [[]] [[],[]] (#,) (#,#) [#,#] [[#],[#,#]] {#:#} [%s] [%s,%s] (%s,) (%s,%s,%s) {'a':%s}".split(),
    *"(%s)[#] (%s)[#:#] (%s)[::#] (%s)[:,#] (%s)[...,#:] (%s)[None] (%s)*# (%s)/# (%s)//# (%s)%# (%s)**#".split(),
    *"(%s)-# #/(%s) (%s)># (%s).T (%s).reshape(#,#) (%s).reshape(-1,#) (%s).astype('uint8') (%s).mean(#)".split(),
    *"np.zeros((#,#)) np.ones(#) np.zeros(()) np.full((#,),#) np.eye(#)[%s] np.arange(#,#,#) np.arange(#)".split(),
    *"np.linspace(#,#,#) np.random.randint(#,#,(#,)) np.random.normal(#,#,(#,#)) np.random.rand(#,#,#)".split(),
    *"np.random.choice(#,#) np.random.permutation(#) np.array([[#,#],[#,#]]) np.array([[]]) np.array([])".split(),
    *"np.clip(%s,#,#) np.log(%s) np.exp(%s) np.argmax(%s,#) np.expand_dims(%s,#) np.squeeze(%s,#)".split(),
    *"np.tile(%s,#) np.repeat(%s,#,#) np.split(%s,#)[0] np.concatenate([%s,%s],#) np.vstack([%s,%s])".split(),
    *"np.stack([%s],#) np.transpose(%s,(#,#)) np.pad(%s,#) tf.one_hot(%s,#) tf.cast(%s,'int32')".split(),
    *"tf.keras.utils.to_categorical(%s,#) tf.keras.utils.to_categorical([#,#]) tf.image.resize(%s,(#,#))".split(),
    *"tf.keras.utils.pad_sequences(%s,#) cv2.resize(cv2.imread('a',#),(#,#)) pd.read_csv('a').iloc[:,#:#]".split(),
    "sklearn.model_selection.train_test_split(%s,test_size=#)[0]",
    "sklearn.datasets.make_blobs(#,#,centers=#)[1]",
    "sklearn.datasets.make_classification(#,#,n_classes=#)[1]",
    "tf.data.Dataset.from_tensor_slices((%s,%s)).batch(#,True)",
    "tf.data.Dataset.from_tensor_slices(%s).shuffle(#).repeat(#).take(#).batch(#).unbatch().batch(#)",
    "tf.keras.utils.image_dataset_from_directory('a',image_size=(#,#),batch_size=#)",
    "tf.keras.utils.timeseries_dataset_from_array(%s,%s,#,batch_size=#)",
    "tf.keras.preprocessing.image.ImageDataGenerator(rescale=#).flow(%s,%s,#)",
]
RUNNING = "batch_size epochs steps_per_epoch validation_split validation_steps validation_freq initial_epoch"
KEYWORDS = {
    r"fit|fit_generator": f"{RUNNING} validation_batch_size validation_data class_weight sample_weight callbacks",
    r"evaluate|predict|\w+_on_batch": "batch_size steps sample_weight return_dict",
    r"compile": "loss_weights metrics weighted_metrics steps_per_execution",
    r"train_test_split": "test_size train_size shuffle stratify",
    r"flow\w*|\w+_from_directory": "batch_size target_size image_size classes validation_split",
}


def numbered(draw: Random, form: str) -> str:
    """From a few numbers, so that two are often equal."""
    return swap_matches(draw, form, "#", draw.choices(NUMBERS, k=draw.randint(1, 4)), 1)


def with_odd_arguments(draw: Random, text: str) -> str:
    found = scripts.expressions(text)
    calls = [node for node, _ in found if isinstance(node, ast.Call)]
    if chance(draw, 0.6):
        calls = [call for call in calls if getattr(call.func, "attr", "") in ("fit", "evaluate", "predict", "compile")]
    arguments = {part for call in calls for part in [*call.args, *(keyword.value for keyword in call.keywords)]}
    forms = [numbered(draw, form) for form in draw.choices(FORMS, k=5)]
    return scripts.rewrite(draw, text, [place for node, place in found if node in arguments], forms)


def with_more_keywords(draw: Random, text: str) -> str:
    """Adds one to calls that fit on a line and lack it."""

    def added(call: re.Match[str], keyword: str) -> str:
        value = draw.choice(["#", draw.choice(FORMS).replace("%s", "np.ones((#,#))")])
        return call[0] if keyword in call[0] else f"{call[0]}, {keyword}={numbered(draw, value)}"

    for functions, keywords in KEYWORDS.items():
        calls = rf"(?m)\b({functions})\([^#\n]+(?=\)( *#.*)?$)"
        if re.search(calls, text) and chance(draw, 0.6):
            keyword = draw.choice(keywords.split())
            text = re.sub(calls, partial(added, keyword=keyword), text)
    return text


def script(draw: Random) -> str:
    text = IMPORTS + draw.choice(seeds("*.py", TRAINS))
    for kind in draw.choices(["numbers", "size", "arguments", "keywords", "lines"], [2, 2, 4, 3, 1], k=2):
        if kind == "numbers":
            text = swap_matches(draw, text, r"\b\d+(\.\d+)?\b", NUMBERS, 0.15)
        elif kind == "size":
            # Everywhere, so that the data still fits the model.
            size = draw.choice(re.findall(r"\b\d+\b", text) or ["0"])
            text = re.sub(rf"(?<![\w.]){size}(?![\w.])", draw.choice(NUMBERS), text)
        elif kind == "arguments":
            text = with_odd_arguments(draw, text)
        elif kind == "keywords":
            text = with_more_keywords(draw, text)
        else:
            text = splice_lines(draw, text, draw.choice(seeds("*.py", TRAINS)))
    return text


def case(draw: Random) -> Case:
    return batch([encoded({"train.py": script(draw)}) for _ in range(20)], flags.lint(draw, 0.9))
