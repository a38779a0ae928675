//! Reusing results, and passing over files, changes no finding.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rayon::prelude::*;

use super::*;

/// It fails with its default, and works when a caller passes 8.
const NET: &str = "import keras\ndef build(units=4):\n    x = keras.Input((8,))\n    \
    return keras.layers.Add()([x, keras.layers.Dense(units)(x)])\n";

/// What the command prints, and the steps that it took.
fn checked(sandbox: &Sandbox, version: &str, inspect: &str) -> (String, i64) {
    let run = sandbox.run(&["--keras-version", version, "--output-format", "json", "--inspect", inspect]);
    assert!(run.code < 2, "{}", run.stderr);
    let steps =
        run.stderr.lines().filter_map(|line| line.strip_suffix(" steps")?.rsplit(' ').next()?.parse::<i64>().ok());
    (run.stdout, steps.sum())
}

/// Returns whether any result was reused.
fn assert_same_with_reuse(sandbox: &Sandbox, version: &str, name: &str) -> bool {
    let ((plain, all_steps), (reused, steps)) =
        (checked(sandbox, version, "no-reuse"), checked(sandbox, version, "steps"));
    assert_eq!(reused, plain, "on Keras {version}, in {name}");
    steps < all_steps
}

/// Few fixtures make the same call twice.
fn with_calls_doubled(script: &str) -> String {
    let is_whole_call = |line: &str| line.ends_with(')') && line.matches('(').count() == line.matches(')').count();
    script.lines().map(|line| format!("{line}\n").repeat(1 + usize::from(is_whole_call(line)))).collect()
}

#[test]
fn reuse_changes_no_finding_in_the_fixtures() {
    let is_reused = |sample: &&samples::Sample| {
        let doubled =
            sample.scripts.iter().map(|(name, text)| (Path::new("again").join(name), with_calls_doubled(text)));
        let sandbox = Sandbox::with(sample.scripts.iter().cloned().chain(doubled));
        sample.versions.last().is_some_and(|version| assert_same_with_reuse(&sandbox, version, &sample.name))
    };
    assert!(samples::samples().par_iter().filter(is_reused).count() > 0);
}

/// Each gives or changes a width in its own way.
const HELPERS: &str = "import keras
from keras import layers
BASE, TABLE, SEEN = 4, {2: 8}, []
class Settings:
    width = 4
def plain(n):
    return n * 2
def signed(n):
    return 8 if n * -1.0 < -2.0 else 4
def of_global(n):
    return n * BASE
def of_table(n):
    return TABLE.get(n, 4)
def of_class(n):
    return Settings.width
def of_helper(n):
    return plain(n)
def counting(n):
    SEEN.append(n)
    return 4 * len(SEEN)
def new_global(n):
    global BASE
    BASE = n
    return 8
def new_entry(n):
    TABLE[n] = n
    return 8
def new_member(n):
    Settings.width = 2 * n
    return 8
def new_helper(n):
    global plain
    plain = lambda m: m * n
    return 8
x = keras.Input((8,))
";

#[test]
fn reuse_changes_no_finding_in_generated_scripts() {
    let names = HELPERS.lines().filter_map(|line| line.strip_prefix("def ")?.strip_suffix("(n):"));
    let call = (select(names.collect::<Vec<_>>()), select(&[2, 4][..]));
    let lines = call.prop_map(|(helper, n)| format!("layers.Add()([x, layers.Dense({helper}({n}))(x)])\n"));
    let (mut runner, bodies) = (TestRunner::deterministic(), proptest::collection::vec(lines, 20..40));
    let texts: Vec<_> =
        (0..100).map(|_| HELPERS.to_owned() + &bodies.new_tree(&mut runner).unwrap().current().concat()).collect();
    let count = texts.par_iter().filter(|text| assert_same_with_reuse(&script(text), "3", text)).count();
    assert!(count > 30, "only {count} have a result that is reused");
}

#[test]
fn only_files_that_can_reach_keras_are_run() {
    let sandbox = Sandbox::with([
        ("apart.py", "import helpers\nK = 3\nprint(zip([K], [2]), 'tf2zpk')\nx = (\n"),
        ("by_name.py", "import importlib\nimportlib.import_module('pkg.net')\n"),
        ("helpers.py", "def double(x):\n    return x.numpy() * 2\n"),
        ("pkg/__init__.py", ""),
        ("pkg/net.py", "def build():\n    import keras, helpers\n    return helpers.double(keras.Input((2,)))\n"),
        ("pkg/relay.py", "from . import net, ring\n"),
        ("pkg/ring.py", "from .relay import *\n"),
        ("snippet.py", "def f(Dense):\n    return Dense\nDense(3, init='zero')\n"),
    ]);
    let steps = sandbox.run(&["--keras-version", "3", "--inspect", "steps"]).stderr;
    let idle: Vec<_> = steps.lines().filter_map(|line| line.strip_suffix(": 0 steps")).collect();
    assert_eq!(idle, ["apart.py", "helpers.py", "pkg/__init__.py"]);
    let found = ["apart.py:4:5: error[syntax-error]", "helpers.py:2:12: error[tensor-has-no-value]"];
    assert_eq!(sandbox.found(&["--keras-version", "3"]), [found[0], found[1], "snippet.py:3:10: error[bad-argument]"]);
}

#[test]
fn an_import_by_a_computed_name_may_reach_any_keras_file_of_the_project() {
    let train = ("train.py", "import importlib\nNAME = 'net'\nimportlib.import_module(f'models.{NAME}').build(8)\n");
    assert_eq!(Sandbox::with([("models/net.py", NET)]).found(&[]), ["models/net.py:4:12: error[shape-mismatch]"]);
    assert!(Sandbox::with([("models/net.py", NET), train]).found(&[]).is_empty());
    assert_has(&Sandbox::with([train]).run(&["--inspect", "steps"]).stderr, "train.py: 0 steps");
}

#[test]
fn a_plug_in_loader_does_not_have_a_package_without_keras_run() {
    let sandbox = Sandbox::with([
        ("net.py", NET),
        ("pkg/__init__.py", ""),
        ("pkg/loader.py", "import importlib\ndef load(name):\n    return importlib.import_module(name)\n"),
        ("pkg/maths.py", "from .loader import load\nload('math')\n"),
        ("train.py", "from pkg.loader import load\nload('net').build(8)\n"),
    ]);
    assert!(sandbox.found(&[]).is_empty());
    assert_has(&sandbox.run(&["--inspect", "steps"]).stderr, "maths.py: 0 steps");
}

#[test]
fn a_package_reaches_the_keras_files_that_its_strings_name() {
    let loader = |name| format!("from importlib import import_module\nNAME = 'net'\nimport_module({name}).build(8)\n");
    let with = |name| {
        Sandbox::with([("models/net.py", NET), ("pkg/__init__.py", ""), ("pkg/train.py", loader(name).as_str())])
    };
    let joined = ["f'models.{NAME}'", "'models.' + NAME", "u'models.' + NAME", "'.'.join(['models', NAME])"];
    let filled = ["'models.%s' % NAME", "'models.{}'.format(NAME)", "'models.net:build'.split(':')[0]"];
    for name in joined.into_iter().chain(filled) {
        assert!(with(name).found(&[]).is_empty(), "{name}");
    }
    assert_has(&with("f'pkg.{NAME}'").run(&["--inspect", "steps"]).stderr, "train.py: 0 steps");
}

#[test]
fn keras_itself_may_be_imported_by_a_computed_name() {
    let text = "import importlib\nimportlib.import_module('keras.%s' % 'layers').Dense(3, init='zero')\n";
    assert_eq!(script(text).found(&["--keras-version", "3"]), ["a.py:2:57: error[bad-argument]"]);
}

#[test]
fn a_long_file_that_starts_without_keras_is_read_to_its_end() {
    let filler: String = (0..600).map(|n| format!("def f{n}(K, model):\n    return K.dot(model.x)\n\n\n")).collect();
    let found = |end: &str| script(format!("import os\n\n\n{filler}{end}")).found(&["--keras-version", "3"]);
    assert_eq!(found("x = (\n"), ["a.py:2404:5: error[syntax-error]"]);
    assert_eq!(found("Dense(3, init='zero')\n"), ["a.py:2404:10: error[bad-argument]"]);
    assert_eq!(found("def g():\n    from keras import nothing\n"), ["a.py:2405:23: error[missing-api]"]);
    assert_eq!(found("x = 1  # kerlint: ignore[raw-tf-op]\n"), ["a.py:2404:26: warning[unused-suppression]"]);
    // The first is Python 2, and in the second a definition seems to start inside a string.
    for end in ["print 'x'\n", &format!("TEXT = '''\n{filler}'''\n"), ""] {
        assert!(found(end).is_empty());
    }
    assert_has(&script(filler).run(&["--inspect", "steps"]).stderr, "a.py: 0 steps");
}

#[test]
fn pixels_that_are_scaled_twice_are_found_in_a_file_without_keras() {
    let text = "import numpy as np\nX = np.load('a.npy') / 255.\nX = X / 255.\n";
    assert_eq!(script(text).found(&[]), ["a.py:3:5: warning[scale-mismatch]"]);
}
