//! `--lsp`, over its protocol.

mod client;

use serde_json::{Value, json};

use super::samples;
use super::{FAULTY, assert_has};
use client::{Client, edited, range};

const HEAD: &str = "import keras\nimport tensorflow as tf\nfrom keras import layers\n";
const RAW: &[&str] = &["raw-tf-op"];

fn opened(text: &str) -> Client {
    let mut client = Client::with(&[]);
    client.open("a.py", text);
    client
}

#[test]
fn diagnostics_follow_the_unsaved_text() {
    let mut client = opened(FAULTY);
    let found = client.expect("a.py", RAW).remove(0);
    assert_eq!([&found["range"], &found["severity"]], [&range([3, 4, 3, 13]), &json!(1)]);
    assert_eq!(
        found["relatedInformation"][0]["location"],
        json!({"uri": client.uri("a.py"), "range": range([2, 4, 2, 21])})
    );
    let page: ls_types::Uri = serde_json::from_value(found["codeDescription"]["href"].clone()).unwrap();
    assert_has(&std::fs::read_to_string(page.to_file_path().unwrap()).unwrap(), "raw-tf-op");
    client.replace("a.py", [3, 4, 3, 6], "keras.ops");
    client.expect("a.py", &[]);
    client.open("untitled:Untitled-1", FAULTY);
    client.expect("untitled:Untitled-1", RAW);
    client.tell("textDocument/didClose", json!({"textDocument": {"uri": "untitled:Untitled-1"}}));
    client.expect("untitled:Untitled-1", &[]);
}

#[test]
fn columns_count_utf16_units() {
    let mut client = opened(&FAULTY.replace("y = ", "é = '😀'; y = ").replace('\n', "\r\n"));
    assert_eq!(client.expect("a.py", RAW)[0]["range"], range([3, 14, 3, 23]));
    client.replace("a.py", [3, 14, 3, 16], "keras.ops");
    client.expect("a.py", &[]);
}

#[test]
fn a_wide_letter_counts_after_a_tab_of_python_2() {
    let text = "import keras\nif 1:\n        a = 1\n\tb = '😀'; keras.nothing\n";
    assert_eq!(opened(text).expect("a.py", &["missing-api"])[0]["range"], range([3, 11, 3, 24]));
}

#[test]
fn one_line_may_have_thousands_of_findings() {
    let text = format!("x = 1  {}é", "# kerlint: ignore[raw-tf-op]".repeat(3000));
    let found = opened(&text).expect("a.py", &["unused-suppression"; 3000]);
    assert_eq!(found[2999]["range"], range([0, 83_997, 0, 84_006]));
    let malformed = format!("é = 1  {}", "# kerlint: ignore[%run a".repeat(3000));
    opened(&malformed).expect("a.py", &["unused-suppression"; 3000]);
}

#[test]
fn a_fault_that_another_file_causes_comes_and_goes_with_it() {
    let helper = "import tensorflow as tf\ndef squash(x):\n    return tf.abs(x)\n";
    let caller = "import keras\nfrom helper import squash\nx = keras.Input((8,))\nkeras.Model(x, squash(x))\n";
    let mut client = Client::with(&[("helper.py", helper), ("train.py", caller)]);
    assert_eq!(client.sandbox.found(&[]), ["helper.py:3:12: error[raw-tf-op]"]);
    client.open("helper.py", helper);
    assert_eq!(client.expect("helper.py", RAW)[0]["range"], range([2, 11, 2, 20]));
    client.write("train.py", &caller.replace("squash(x)", "x"));
    client.expect("helper.py", &[]);
    client.open("train.py", caller);
    client.expect("helper.py", RAW);
}

#[test]
fn settings_and_pins_are_picked_up() {
    let mut client = opened(FAULTY);
    client.expect("a.py", RAW);
    client.write("requirements.txt", "tensorflow==2.15.0\n");
    client.expect_such("a.py", |all| all[0]["severity"] == 2);
    client.write("requirements.txt", "keras==3.5.0\n");
    client.expect_such("a.py", |all| all[0]["severity"] == 1);
    client.write("pyproject.toml", "[tool.kerlint]\nignore = ['raw-tf-op']\n");
    client.expect("a.py", &[]);
    client.write("pyproject.toml", "[tool.kerlint]\nignor = []\n");
    assert_has(&client.expect_message(), "ignor");
}

#[test]
fn a_fault_can_be_fixed_or_ignored() {
    let mut client = opened(FAULTY);
    let texts = client
        .actions("a.py", 3, None)
        .into_iter()
        .map(|it| edited(FAULTY, &it["edit"]["changes"][client.uri("a.py")]));
    let [fixed, ignored] = &texts.collect::<Vec<_>>()[..] else { panic!("not two actions") };
    assert_eq!(*fixed, client.sandbox.pipe(FAULTY, &["--fix", "-"]).stdout);
    assert_eq!(*ignored, FAULTY.replace("abs(x)", "abs(x)  # kerlint: ignore[raw-tf-op]"));
    assert_eq!(client.actions("a.py", 0, None), [] as [Value; 0]);
}

#[test]
fn fix_all_does_what_the_command_line_does() {
    let text =
        FAULTY.replace("model =", "y = layers.Dense(2)(y)\ny = tf.exp(y)\nmodel =").replace("import keras\n", HEAD);
    let mut client = opened(&text);
    let all = client.actions("a.py", 0, Some(["source.fixAll"])).remove(0);
    assert_eq!(
        edited(&text, &all["edit"]["changes"][client.uri("a.py")]),
        client.sandbox.pipe(&text, &["--fix", "-"]).stdout
    );
}

#[test]
fn hints_show_the_shapes_that_are_known() {
    let code = "def widen(x):\n    y = layers.Dense(4)(x)\n    return y\n\
        a = widen(keras.Input((8, 3)))\nb = widen(keras.Input((9, 3)))\nc = mystery(a)\nsize = 3\n\
        model = keras.Sequential([\n    keras.Input((6, 2)),\n    layers.Flatten(),\n])\n";
    let mut client = opened(&format!("{HEAD}{code}"));
    assert_eq!(client.hints("a.py"), ["4 : (None, ?, 4)", "6 : (None, 8, 4)", "7 : (None, 9, 4)", "12 → (None, 12)"]);
}

#[test]
fn a_half_typed_line_keeps_the_other_hints() {
    let mut client = opened(&format!("{HEAD}x = keras.Input((8,))\n\ny = layers.Dense(2)(x)\n"));
    let hints = client.hints("a.py");
    assert_eq!(hints.len(), 2);
    for typed in ["z = layers.Dense(", "z = layers.", "z = [x, '", "def f(", "if x", "if x:", "z ="] {
        client.replace("a.py", [4, 0, 4, 99], typed);
        assert_eq!(client.hints("a.py"), hints, "{typed}");
    }
}

#[test]
fn a_hover_tells_of_a_tensor_or_a_model() {
    let mut client = opened(&format!(
        "{HEAD}x = keras.Input((8,))\nmodel = keras.Model(x, layers.Dense(2, name='```<b>')(x))\nn = 1\n"
    ));
    let tensor = "shape   (None, 8)\ndtype   float32\nkind    symbolic tensor\norigin  keras.Input((8,)), at a.py:4";
    assert_eq!(client.hover("a.py", 4, 20), format!("```text\n{tensor}\n```"));
    let model = client.hover("a.py", 4, 0);
    assert!(model.starts_with("````text\n") && model.contains("(None, 2)") && model.contains("18"), "{model}");
    assert_eq!(client.hover("a.py", 5, 0), "");
}

#[test]
fn cells_are_linted_as_one_script_and_fixed_in_place() {
    let mut client = Client::with(&[]);
    let codes = [
        "%matplotlib inline\nimport keras\nimport tensorflow as tf",
        "x = keras.Input((8,))",
        "y = tf.abs(x)\nkeras.Model(x, y)",
    ];
    let mut cells = [0, 1, 2].map(|n| json!({"kind": 2, "document": format!("cell:{n}")})).to_vec();
    let mut texts = [0, 1, 2]
        .map(|n| json!({"uri": format!("cell:{n}"), "languageId": "python", "version": 0, "text": codes[n]}))
        .to_vec();
    cells.insert(0, json!({"kind": 1, "document": "cell:title"}));
    texts.push(json!({"uri": "cell:title", "languageId": "markdown", "version": 0, "text": "A (title"}));
    let notebook =
        json!({"uri": client.uri("a.ipynb"), "notebookType": "jupyter-notebook", "version": 0, "cells": cells});
    client.tell("notebookDocument/didOpen", json!({"notebookDocument": notebook, "cellTextDocuments": texts}));
    let found = client.expect("cell:2", RAW).remove(0);
    assert_eq!(
        [&found["range"], &found["relatedInformation"][0]["location"]["uri"]],
        [&range([0, 4, 0, 13]), &json!("cell:1")]
    );
    assert_eq!(client.hints("cell:1"), ["0 : (None, 8)"]);
    assert_has(&client.hover("cell:1", 0, 0), "a.ipynb:cell 3");
    client.expect("cell:title", &[]);
    let fix = client.actions("cell:2", 0, None).remove(0);
    assert_eq!(edited(codes[2], &fix["edit"]["changes"]["cell:2"]), codes[2].replace("tf.", "keras.ops."));

    let change = |client: &mut Client, cells: Value| {
        let notebook = json!({"uri": client.uri("a.ipynb"), "version": 1});
        client.tell("notebookDocument/didChange", json!({"notebookDocument": notebook, "change": {"cells": cells}}));
    };
    let typed = json!({"document": {"uri": "cell:1", "version": 1}, "changes": [{"range": range([0, 17, 0, 18]), "text": "5"}]});
    change(&mut client, json!({"textContent": [typed]}));
    assert_eq!(client.hints("cell:1"), ["0 : (None, 5)"]);
    change(&mut client, json!({"structure": {"array": {"start": 2, "deleteCount": 1}}}));
    client.expect("cell:2", &[]);
}

#[test]
fn it_agrees_with_the_command_line_on_the_samples() {
    let mut client = opened("");
    for (_, code) in samples::samples().into_iter().filter_map(|it| it.scripts.into_iter().next()).step_by(12) {
        std::fs::write(client.sandbox.path("a.py"), &code).unwrap();
        let expected = client.sandbox.diagnostics(&[]);
        client.replace("a.py", [0, 0, u32::MAX >> 1, 0], "");
        client.expect("a.py", &[]);
        client.replace("a.py", [0; 4], &code);
        let found = client.expect("a.py", &expected.iter().map(|it| it["rule"].as_str().unwrap()).collect::<Vec<_>>());
        let lines = found.iter().map(|it| it["range"]["start"]["line"].as_u64().unwrap() + 1);
        assert!(lines.eq(expected.iter().map(|it| it["line"].as_u64().unwrap())), "{code}");
    }
}

#[test]
fn bad_messages_cost_only_themselves() {
    let mut client = opened(FAULTY);
    assert_eq!(client.ask("textDocument/hover", json!({"position": 1}))["code"], -32602);
    assert_eq!(client.ask("textDocument/rename", json!({}))["code"], -32601);
    assert_eq!(client.hover("unopened.py", 0, 0), "");
    client.tell("textDocument/didChange", json!([]));
    assert_has(&client.expect_message(), "cannot read a message");
    client.replace("a.py", [99, 99, 0, 0], "\n");
    client.expect("a.py", RAW);
    assert_eq!(client.ask("shutdown", Value::Null), Value::Null);
    assert_eq!(client.exit_code(), Some(0));
    assert_eq!(opened("").exit_code(), Some(1));
}
