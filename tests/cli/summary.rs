//! `kerlint summary`, end to end. The shapes and counts are those that real Keras gives.

use serde_json::{Value, json};

use crate::common::{Run, Sandbox};

const HEADER: &str = "import keras\nfrom keras import layers\n";

fn output(script: &str, version: &str, format: &str) -> Run {
    let sandbox = Sandbox::with([("model.py", format!("{HEADER}{script}"))]);
    sandbox.run(&["summary", "model.py", "--keras-version", version, "--output-format", format])
}

fn last_model(script: &str, version: &str) -> Value {
    let summary: Value = serde_json::from_str(&output(script, version, "json").stdout).unwrap();
    summary["models"].as_array().unwrap().last().unwrap().clone()
}

fn column(model: &Value, field: &str) -> Value {
    model["layers"].as_array().unwrap().iter().map(|layer| layer[field].clone()).collect()
}

#[test]
fn a_table_shows_shapes_counts_and_lines() {
    let script = "model = keras.Sequential([\n    keras.Input((28, 28, 1)),\n    layers.Conv2D(32, 3, name='stem'),\n    \
                  layers.Flatten(),\n    layers.Dense(10),\n])\n";
    let run = output(script, "3", "text");
    let expected = "\
Sequential at model.py:3
  #  Layer          Output shape        Parameters  From  Line
  1  Input          (None, 28, 28, 1)            0        4
  2  stem (Conv2D)  (None, 26, 26, 32)         320  1     5
  3  Flatten        (None, 21632)                0  2     6
  4  Dense          (None, 10)             216,330  3     7
Total parameters: 216,650
";
    assert_eq!((run.stdout.as_str(), run.code), (expected, 0));
}

#[test]
fn what_is_unknown_is_never_guessed() {
    let script = "x = keras.Input((4,))\nkeras.Model(x, layers.Dense(2)(layers.Dense(int(input()))(x)))\n";
    let model = last_model(script, "3");
    assert_eq!(column(&model, "output_shapes"), json!([[[null, 4]], [[null, "?"]], [[null, 2]]]));
    assert_eq!(column(&model, "parameters"), json!([0, "?", "?"]));
    assert_eq!(model["parameters"], "?");
}

#[test]
fn shared_nested_and_own_layers_count_once() {
    let script = "\
class Scaled(layers.Layer):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner
    def build(self, shape):
        self.scale = self.add_weight(shape=(shape[-1],))
    def call(self, x):
        return self.inner(x) * self.scale
dense, x = layers.Dense(4), keras.Input((4,))
nested = keras.Sequential([dense, layers.BatchNormalization()])
keras.Model(x, Scaled(dense)(nested(dense(x))))
";
    assert_eq!(last_model(script, "3")["parameters"], 20 + 16 + 4);
}

#[test]
fn generations_differ() {
    let script = "x = keras.Input((9, 9, 1))\ny = layers.Conv2D(2, 3, 3)(x)\nkeras.Model(x, layers.GRU(3)(layers.Reshape((-1, 2))(y)))\n";
    let [old, new] = ["2.2", "3"].map(|version| last_model(script, version));
    assert_eq!(old["layers"][1]["output_shapes"], json!([[null, 7, 7, 2]]));
    assert_eq!(new["layers"][1]["output_shapes"], json!([[null, 3, 3, 2]]));
    assert_eq!((&old["layers"][3]["parameters"], &new["layers"][3]["parameters"]), (&json!(54), &json!(63)));
}

#[test]
fn an_application_follows_its_input() {
    let script = "base = keras.applications.MobileNetV2(input_shape=(100, 160, 3), include_top=False)\n\
                  keras.Sequential([base, layers.GlobalAveragePooling2D(), layers.Dense(1)])\n";
    let model = last_model(script, "3");
    assert_eq!(model["layers"][1]["output_shapes"], json!([[null, 4, 5, 1280]]));
    assert_eq!(model["parameters"], 2_257_984 + 1281);
}

#[test]
fn only_the_round_of_a_loop_that_fails_is_marked() {
    let script = "x = y = keras.Input((8, 1))\nfor _ in range(3):\n    y = layers.Conv1D(1, 5)(y)\nkeras.Model(x, y)\n";
    assert_eq!(column(&last_model(script, "3"), "faults"), json!([[], [], [0], []]));
    let run = output(script, "3", "mermaid");
    assert_eq!((run.stdout.matches(":::error").count(), run.code), (1, 1));
    assert!(run.stdout.contains("m0n1 -->|\"(None, 4, 1)\"| m0n2"));
}

#[test]
fn names_stay_text() {
    let script = "x = keras.Input((1,), name='\"]<b>`%%\\x1b\\n')\nkeras.Model(x, x)\n";
    assert!(
        output(script, "3", "mermaid")
            .stdout
            .contains("m0n0[\"#34;#93;#60;b#62;#96;#37;#37;#92;u#123;1b#125;#92;n (Input)")
    );
    assert!(!output(script, "3", "text").stdout.contains('\x1b'));
}

#[test]
fn a_missing_file_and_a_folder_are_refused() {
    let sandbox = Sandbox::with([("model.py", "")]);
    for (path, reason) in [("absent.py", "absent.py"), (".", "is a folder")] {
        let run = sandbox.run(&["summary", path]);
        assert!(run.code == 2 && run.stderr.contains(reason), "{}", run.stderr);
    }
}
