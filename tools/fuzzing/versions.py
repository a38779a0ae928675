"""Projects whose pins, environments, READMEs and code give odd evidence of their Keras."""

import json
from functools import cache
from random import Random

from . import flags, scripts
from .cases import Case, Files, batch, read
from .mutations import FIXTURES, chance, reshape, saved, scribble, splice_lines, swap_matches

# These are added to the projects of the fixtures.
EVIDENCE = {
    "requirements.txt": "tensorflow[and-cuda]>=2.4,<2.16 ; os_name == 'nt'\nkeras~=2.2.4\n-r requirements.txt\n",
    "environment.yml": "dependencies:\n  - python=3.7\n  - conda-forge::keras=2.2.4=0\n  - pip:\n    - tensorflow<2\n",
    "conda.yaml": "dependencies: [&a [keras=2.2.4],&b [*a,*a]]\n",
    "uv.lock": "[[package]]\nname = 'keras'\nversion = '3.4.0'\n[[package]]\nname = 'tensorflow'\nversion = '2.16.1'\n",
    "Pipfile": "[packages]\ntensorflow = {version = '^2.10'}\n[requires]\npython_version = '3.8'\n",
    "Pipfile.lock": '{"default": {"keras": {"version": "==1.2.2"}}}',
    "setup.cfg": "[options]\ninstall_requires =\n  keras==2.3.1\n[options.extras_require]\ngpu = tensorflow-gpu<2.1\n",
    "pyproject.toml": "[project.optional-dependencies]\na = ['keras==2.9']\n[dependency-groups]\nb = ['jax']\n",
    "kerlint.toml": "keras-version = '2.3.1'\ntensorflow-version = '2.1'\n",
    "README.md": "[Keras](a) v2.2.4 or later, TensorFlow-GPU ≥ 1.14, tf 2.x\n![](/badge/Keras-3.0%2B) Python 3.6\n",
    "Dockerfile": "FROM tensorflow/tensorflow:2.9.1\nENV TF_USE_LEGACY_KERAS=0\nRUN pip install \\\n  'keras<2.10'\n",
    ".github/workflows/ci.yml": "python-version:\n  - 3.8\ntensorflow: [2.9, 2.10]\nrun: conda install keras=2.9\n",
    ".travis.yml": "python: [2.7, 3.6]\nenv: TF_VERSION=1.14\n",
    ".python-version": "3.9.1\n",
}
NUMBERS = [
    *"0 0.0 1 1.0 1.2.2 1.15 2 2. 2.x 2.* 2.0 2.3.1 2.4 2.5 2.13.1 2.15 2.16 2.99 3 3.0 3.3.3 3.99 4.0 99.0".split(),
    *"2.4294967295 3.4294967295.4294967295 4294967295.0 2.4294967296 2.18446744073709551616 1!2.0 2.16.0rc0".split(),
    *"2..1 02.010 2.1.2.3.4 2.9.99 2.9+cpu ２.９ 0.3.3 1.99".split(),
]
OPERATORS = "== === >= <= < > != ~= ~ ^ =".split()
SCRAPS = [
    *"keras tensorflow tf-keras tf-nightly jax torch python tf , | || ; @ # * [ ] ( ) ]( ' \" \\ - : :: .whl &".split(),
    *["-r ", "-c ", " install ", "\\\n", " or later", "≥", "：", "version", "# /// script\n"],
    *OPERATORS,
    *NUMBERS[:20],
]
SIGNS = [
    *["import keras", "import tensorflow as tf", "import theano", "import tf_keras", "from keras import ops"],
    *["from keras.layers.core import Dense", "tf.Session()", "print 1", "import tensorflow_addons"],
    "m.fit_generator(g)",
    *["Adam(lr=1)", "m.save('a.hdf5')", "m.save('a.keras')", "Convolution2D(1, 3, 3, border_mode='same', init='a')"],
    *["import os\nos.environ['TF_USE_LEGACY_KERAS'] = '1'", "import os\nos.environ['KERAS_BACKEND'] = 'jax'"],
]
# Settings that cannot be read stop the run.
REFUSAL = r"(kerlint|pyproject)\.toml"


@cache
def projects() -> list[Files]:
    return [read(folder) for folder in sorted((FIXTURES / "versions").iterdir())]


def renumbered(draw: Random, text: str) -> str:
    text = swap_matches(draw, text, r"\d+(\.\d+)+", NUMBERS, 0.5)
    return swap_matches(draw, text, r"[<>=~!]=|[<>^~]", OPERATORS, 0.2)


def mutated(draw: Random, name: str, text: str) -> bytes:
    text = renumbered(draw, text)
    if name.endswith((".ipynb", "Pipfile.lock")) and chance(draw, 0.3):
        text = json.dumps(reshape(draw, json.loads(text)))
    elif name.endswith(("kerlint.toml", "pyproject.toml", ".ipynb")) and chance(draw, 0.9):
        return text.encode()
    elif chance(draw, 0.2):
        text = splice_lines(draw, text, draw.choice(list(EVIDENCE.values())))
    elif chance(draw, 0.5):
        text = scribble(draw, text, SCRAPS)
    return saved(draw, text)


def project(draw: Random) -> Files:
    texts = {name: data.decode(errors="replace") for name, data in draw.choice(projects()).items()}
    texts |= {name: EVIDENCE[name] for name in draw.sample(list(EVIDENCE), draw.randint(0, 2))}
    if chance(draw, 0.1):
        package = draw.choice(["keras", "tensorflow", "tf_keras"])
        texts[f".venv/lib/python3/site-packages/{package}-{draw.choice(NUMBERS)}.dist-info/METADATA"] = ""
    for name in draw.sample(["a.py", "b.py", "inner/c.py"], draw.randint(1, 2)):
        signs = "\n".join(draw.sample(SIGNS, draw.randint(0, 4))) + "\n"
        texts[name] = signs + scripts.faulty(draw) if chance(draw, 0.3) else signs
    return {name: mutated(draw, name, text) for name, text in texts.items() if name != "expected"}


def case(draw: Random) -> Case:
    given = [draw.choice(["--keras-version", "--tensorflow-version"]), draw.choice(NUMBERS)] * chance(draw, 0.1)
    refusal = REFUSAL + "|is no release of|cannot be given an earlier" * bool(given)
    return batch([project(draw) for _ in range(4)], flags.lint(draw, 0) + given, refusal)
