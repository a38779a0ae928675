//! Inputs that once crashed kerlint, or held it up.

use super::*;

const RAW_OP: [&str; 1] = ["a.py:4:5: error[raw-tf-op]"];

fn framed(bodies: &[&str]) -> String {
    bodies.iter().map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len())).collect()
}

/// What the server says to some messages, in a session that begins and ends as it should.
fn served(bodies: &[&str]) -> String {
    let start = [r#"{"id":1,"method":"initialize","params":{"capabilities":{}}}"#, r#"{"method":"initialized"}"#];
    let end = [r#"{"id":"last","method":"shutdown"}"#, r#"{"method":"exit"}"#];
    let run = script("").pipe(&framed(&[&start, bodies, &end].concat()), &["--lsp"]);
    assert_eq!(run.code, 0, "{}", run.stderr);
    assert_has(&run.stdout, r#""id":"last","result":null"#);
    run.stdout
}

#[test]
fn the_server_answers_a_broken_message_and_goes_on() {
    let said = served(&["{\"id\":2,", "[]"]);
    assert_has(&said, r#""id":null,"error":{"code":-32700"#);
    assert_has(&said, r#""id":null,"error":{"code":-32600"#);
}

#[test]
fn a_message_of_unknown_length_ends_the_server_with_its_cause() {
    let start =
        framed(&[r#"{"id":1,"method":"initialize","params":{"capabilities":{}}}"#, r#"{"method":"initialized"}"#]);
    let run = script("").pipe(&format!("\r\n{start}Content-Length: many\r\n\r\n"), &["--lsp"]);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "no Content-Length");
}

#[test]
fn half_a_surrogate_pair_counts_as_one_unit() {
    let open = r#"{"method":"textDocument/didOpen","params":{"textDocument":{"uri":"untitled:a","languageId":"python",
        "version":0,"text":"import keras\n'\ud83d \\ud83d \ud83d\ude00'; x = keras.Input((8,))\n"}}}"#;
    let hover = r#"{"id":2,"method":"textDocument/hover","params":{"textDocument":{"uri":"untitled:a"},
        "position":{"line":1,"character":15}}}"#;
    assert_has(&served(&[open, hover]), r#""start":{"line":1,"character":15}"#);
}

#[test]
fn an_environment_file_that_would_fill_the_memory_or_the_stack_is_passed_over() {
    let doubling: String = (1..40).map(|n| format!(",&a{n} [*a{0},*a{0}]", n - 1)).collect();
    let pin = "dependencies:\n  - keras=2.2.4\n";
    assert!(
        Sandbox::with([("a.py", FAULTY), ("environment.yml", pin)]).run(&["--verbose"]).stderr.contains("Keras 2.2")
    );
    for rest in [format!("x: [&a0 [1]{doubling}]\n"), format!("x:\n  {}1\n", "- ".repeat(200_000))] {
        let sandbox = Sandbox::with([("a.py", FAULTY), ("environment.yml", &format!("{pin}{rest}"))]);
        assert_has(&sandbox.run(&["--verbose"]).stderr, "a.py: Keras 3");
    }
}

#[test]
fn endless_words_about_the_version_are_read_to_their_end() {
    let (links, installs) = ("keras](".repeat(100_000), "RUN pip install keras\n".repeat(2000));
    assert_eq!(Sandbox::with([("a.py", FAULTY), ("README.md", &links), ("Dockerfile", &installs)]).found(&[]), RAW_OP);
}

#[test]
fn the_least_integer_may_bound_random_numbers() {
    let least = "-9223372036854775807 - 1";
    assert_eq!(
        script(format!("{FAULTY}import numpy\nnumpy.random.randint({least}, {least}, (3,))\n")).found(&[]),
        RAW_OP
    );
}

#[test]
fn one_import_may_have_many_missing_names() {
    let names: Vec<_> = (0..400).map(|n| format!("a{n}")).collect();
    assert_eq!(script(format!("from keras import {}\n", names.join(", "))).found(&[]).len(), 400);
}
