//! Reusing calls, and passing over files, changes no finding.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rayon::prelude::*;

use super::*;

/// What the command prints, and the steps that it took.
fn checked(sandbox: &Sandbox, version: &str, inspect: &str) -> (String, i64) {
    let run = sandbox.run(&["--keras-version", version, "--output-format", "json", "--inspect", inspect]);
    assert!(run.code < 2, "{}", run.stderr);
    let steps =
        run.stderr.lines().filter_map(|line| line.strip_suffix(" steps")?.rsplit(' ').next()?.parse::<i64>().ok());
    (run.stdout, steps.sum())
}

/// Returns whether any call was reused.
fn assert_same_with_reuse(sandbox: &Sandbox, version: &str, name: &str) -> bool {
    let ((plain, all_steps), (reused, steps)) =
        (checked(sandbox, version, "no-reuse"), checked(sandbox, version, "full-reuse"));
    assert_eq!(reused, plain, "on Keras {version}, in {name}");
    steps < all_steps
}

/// A top level is never summarised, so this makes a function of it, and calls that thrice. Its imports and definitions
/// stay at the top.
fn repeated(script: &str) -> String {
    let (mut top, mut body, mut is_top) = (String::new(), String::new(), true);
    for line in script.lines() {
        if line.starts_with(|first: char| first.is_alphabetic() || first == '@') {
            is_top = ["import ", "from ", "def ", "class ", "@"].iter().any(|start| line.starts_with(start));
        }
        if is_top { top += &format!("{line}\n") } else { body += &format!("    {line}\n") }
    }
    format!("{top}def once():\n    pass\n{body}def thrice():\n    once()\n    once()\n    once()\n")
}

#[test]
fn reuse_changes_no_finding_in_the_fixtures() {
    let is_reused = |sample: &samples::Sample| {
        let copies =
            sample.scripts.iter().map(|(name, text)| (std::path::Path::new("again").join(name), repeated(text)));
        let sandbox = Sandbox::with(sample.scripts.iter().cloned().chain(copies));
        sample.versions.last().is_some_and(|version| assert_same_with_reuse(&sandbox, version, &sample.name))
    };
    let count = samples::samples().par_iter().filter(|sample| is_reused(sample)).count();
    assert!(count > 100, "only {count} have a call that is reused");
}

const BLOCKS: &str = r#"import keras
import tensorflow as tf
from keras import layers
SETTINGS = {"units": 8}
KEPT = []
def dense(x, n, name):
    return layers.Dense(n, name=name + "dense")(x)
def residual(x, n, name):
    return layers.Add(name=f"{name}add")([x, dense(dense(x, 4, name + "a_"), n, name + "b_")])
def by_name(x, n, name):
    return dense(x, 3 if name.startswith("b2") else n, name)
def by_table(x, n, name):
    return dense(x, {"b1_": 5}.get(name, n), name)
def by_equality(x, n, name):
    return tf.abs(x) if name + "x" == "b3_x" else dense(x, n, name)
def unnamed(x, n, name):
    return layers.Dense(n, name="fixed")(x)
def raw(x, n, name):
    return tf.nn.relu(dense(x, n, name))
def squashed(x, n, name):
    return layers.Activation("softmax", name=name + "soft")(x)
def headed(x, n, name):
    return layers.Dense(n, activation="sigmoid", name=name + "head")(x)
def configured(x, n, name):
    return dense(x, SETTINGS["units"], name)
def reconfiguring(x, n, name):
    SETTINGS["units"] = n
    return x
def keeping(x, n, name):
    KEPT.append(layers.Dense(n))
    return KEPT[0](x)
def dropping(x, n, name):
    layers.Dense(n)(x)
    return x
def closing(x, n, name):
    return layers.Lambda(lambda t: t * 2, name=name + "twice")(x)
def stray(x, n, name):
    return layers.Add()([x, keras.Input((n,))])
def branching(x, n, name):
    return dense(x, n, name) if unknown() else x
class Part(layers.Layer):
    def __init__(self, n, **kwargs):
        super().__init__(**kwargs)
        self.n, self.parts = n, [layers.Dense(n, name=f"{self.name}_{i}") for i in range(2)]
    def build(self, shape):
        self.scale = self.add_weight(shape=(self.n,))
    def call(self, x):
        for part in self.parts:
            x = x + part(x) * self.scale
        return x
def own(x, n, name):
    return Part(n, name=name + "part")(x)
def shared(x, n, name):
    part = Part(n, name=name + "shared")
    return part(dense(part(x), n, name))
def collecting(all, x, n, name):
    all.append(dense(x, n, name))
def listed(x, n, name):
    all = []
    collecting(all, x, n, name + "1_")
    collecting(all, x, n, name + "2_")
    return layers.Add()(all)
"#;

fn builders() -> impl Strategy<Value = String> {
    let lines = BLOCKS.lines().filter_map(|line| line.strip_prefix("def ")?.strip_suffix("(x, n, name):"));
    let name = select(&["b1_", "b2_", "b3_", "b4_", "b5_", "b6_", "b7_", "b8/"][..]);
    let step =
        (select(lines.collect::<Vec<_>>()), proptest::collection::vec((select(&[8, 8, 8, 8, 6][..]), name), 1..5));
    let end = select(
        &["model.get_layer('b2_dense')", "model.get_layer('b4_b_dense')", "model.compile(loss='mse')", "model(inputs)"]
            [..],
    );
    let builder = (proptest::collection::vec(step, 1..4), end).prop_map(|(steps, end)| {
        let calls = steps
            .iter()
            .flat_map(|(block, uses)| uses.iter().map(move |(n, name)| format!("{block}(x, {n}, {name:?})")));
        let calls: String = calls.map(|call| format!("    x = {call}\n")).collect();
        format!("    x = inputs = keras.Input((8,))\n{calls}    model = keras.Model(inputs, x)\n    {end}\n")
    });
    proptest::collection::vec(builder, 1..4).prop_map(|bodies| {
        bodies.iter().enumerate().fold(BLOCKS.to_owned(), |all, (n, body)| format!("{all}def build{n}():\n{body}"))
    })
}

#[test]
fn reuse_changes_no_finding_in_generated_builders() {
    let (mut runner, cases) = (TestRunner::deterministic(), (builders(), select(&["2.2", "2.15", "3"][..])));
    let cases: Vec<_> = (0..300).map(|_| cases.new_tree(&mut runner).unwrap().current()).collect();
    let count = cases.par_iter().filter(|(text, version)| assert_same_with_reuse(&script(text), version, text)).count();
    assert!(count > 200, "only {count} have a call that is reused");
}

#[test]
fn reused_blocks_have_their_own_layers_and_names() {
    let text = format!(
        "{BLOCKS}def build():\n    x = inputs = keras.Input((8,))\n    for n in range(40):\n        \
        x = residual(x, 8, f'b{{n}}_')\n    model = keras.Model(inputs, x)\n    model.get_layer('b39_a_dense')\n    \
        model.get_layer('b40_a_dense')\n"
    );
    let sandbox = script(&text);
    let last = format!("a.py:{}:", text.lines().count());
    let missed: Vec<_> =
        sandbox.found(&[]).into_iter().filter(|it| it.ends_with("error[unknown-layer-name]")).collect();
    assert!(matches!(&missed[..], [only] if only.starts_with(&last)), "{missed:?}");
    assert!(checked(&sandbox, "3", "steps").1 < checked(&sandbox, "3", "no-reuse").1 / 2);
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
