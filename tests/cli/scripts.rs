//! What one script of a folder shows about another, and what a snippet leaves out.

use super::*;

const TRAIN: &str = "import keras
class Double(keras.layers.Layer):
    def call(self, x):
        return 2 * x
keras.Sequential([keras.Input((3,)), Double()]).save('net.h5')
";

fn found_beside_training(path: &str, arguments: &str) -> Vec<String> {
    let load = format!("import keras\nmodel = keras.models.load_model({arguments})\n");
    Sandbox::with([("train.py", TRAIN), (path, &load)]).found(&["--keras-version", "2.15"])
}

#[test]
fn a_load_is_held_against_the_save_of_another_script() {
    let found = found_beside_training("predict.py", "'net.h5'");
    assert_eq!(found, ["predict.py:2:9: error[missing-custom-object]"]);
}

#[test]
fn a_load_of_another_file_or_with_the_object_is_left_alone() {
    for (path, arguments) in [
        ("predict.py", "'other.h5'"),
        ("predict.py", "'net.h5', custom_objects={'Double': object}"),
        ("elsewhere/predict.py", "'net.h5'"),
    ] {
        assert_eq!(found_beside_training(path, arguments), [""; 0], "{path} {arguments}");
    }
}

#[test]
fn an_unbound_model_is_of_keras_only_where_the_call_shows_it() {
    let found = |code: &str| script(code).found(&["--keras-version", "3"]);
    assert_eq!(found("model.predict_classes(rows)\n"), ["a.py:1:1: error[missing-api]"]);
    assert_eq!(found("model.predict([[1.0, 2.0]])\nmodel.fit(rows, workers=2)\n"), [""; 0]);
}

#[test]
fn reshaping_tells_the_shape_of_data_from_a_file() {
    let found = |width: u32| {
        let data = format!("import keras, reader\nrows = reader.load().reshape(-1, {width})\n");
        script(data + "keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)]).predict(rows)\n")
            .found(&["--keras-version", "3"])
    };
    assert_eq!(found(4), ["a.py:3:1: error[data-mismatch]"]);
    assert_eq!(found(3), [""; 0]);
}

#[test]
fn a_column_that_is_deleted_leaves_a_table_of_unknown_width() {
    let found = |change: &str| {
        let data = format!("import keras, pandas\ntable = pandas.read_csv('a.csv')[['a', 'b', 'c', 'd']]\n{change}\n");
        script(data + "keras.Sequential([keras.Input((3,)), keras.layers.Dense(1)]).predict(table)\n")
            .found(&["--keras-version", "3"])
    };
    assert_eq!(found(""), ["a.py:4:1: error[data-mismatch]"]);
    for change in ["del table['d']", "table.pop('d')", "table.drop(columns='d', inplace=True)"] {
        assert_eq!(found(change), [""; 0], "{change}");
    }
}

#[test]
fn the_syntax_of_python_3_15_is_read_and_no_length_is_guessed() {
    let text = "lazy import keras\nx = keras.Input((4,))\nparts = [*part for part in [(1, 2), (3, 4)]]\n\
        named = {**part for part in [{'a': 1, 'b': 2}, {'c': 3, 'd': 4}]}\n\
        keras.layers.Add()([x, keras.layers.Dense(len(parts))(x), keras.layers.Dense(len(named))(x)])\n\
        keras.layers.Add()([x, keras.layers.Dense(2)(x)])\n";
    assert_eq!(script(text).found(&["--keras-version", "3"]), ["a.py:6:1: error[shape-mismatch]"]);
}
