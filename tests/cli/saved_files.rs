//! A file as people save it says the same as a clean copy, and is fixed in its own form.

use super::*;

/// The wide characters before the call move its bytes, but not its column.
fn model(word: &str, coding: &str) -> String {
    let head = format!("# coding: {coding}\nimport keras\nimport tensorflow as tf\n\n{word} = keras.Input((8,))\n");
    format!("{head}if {word} is not None:\n    y = [\"{word}\", tf.abs({word})][1]\nmodel = keras.Model({word}, y)\n")
}

#[track_caller]
fn assert_same_as_clean(clean: &str, save: impl Fn(&str) -> Vec<u8>) {
    let (reference, saved) = (script(clean), script(save(clean)));
    let said = |sandbox: &Sandbox| sandbox.run(&["--output-format", "concise"]).stdout;
    assert_has(&said(&reference), "error[raw-tf-op]");
    assert_eq!(said(&saved), said(&reference));
    assert_eq!([&reference, &saved].map(|sandbox| sandbox.run(&["--fix"]).code), [0, 0]);
    assert_eq!(saved.read("a.py"), save(&String::from_utf8(reference.read("a.py")).unwrap()));
}

#[test]
fn line_endings() {
    for ending in ["\r\n", "\r"] {
        assert_same_as_clean(&model("x", "utf-8"), |text| text.replace('\n', ending).into());
    }
    assert_same_as_clean(&model("x", "utf-8"), |text| text.trim_end().into());
}

#[test]
fn byte_order_mark() {
    assert_same_as_clean(&model("x", "utf-8"), |text| format!("\u{feff}{text}").into());
    assert_eq!(script("\u{feff}x = (").found(&[]), ["a.py:1:5: error[syntax-error]"]);
}

#[test]
fn tabs_and_form_feeds() {
    assert_eq!(script(model("x", "utf-8").replace("    ", "\t")).found(&[]), ["a.py:7:12: error[raw-tf-op]"]);
    assert_same_as_clean(&model("x", "utf-8"), |text| text.replace("\nmodel", "\n\x0c\nmodel").into());
}

#[test]
fn a_tab_is_as_wide_as_in_python_2() {
    for code in ["if a:\n    if b:\n\tc\n        d\n", "if a:\n\tb\n        c\n", "if a:\n\tb\n\t  \n\tc\n"] {
        assert!(script(code).found(&[]).is_empty(), "{code}");
    }
    assert_eq!(script("if a:\n\tb\n    c\n").found(&[]).len(), 1);
    // Python 3 has no token for a backtick.
    assert!(script("if a:\n    if b:\n\t`c`\n        d\n`e`\n").found(&[]).is_empty());
}

#[test]
fn declared_encodings() {
    for (coding, label, word) in [
        ("latin-1", "latin1", "entrée"),
        ("cp1252", "cp1252", "cœur"),
        ("gbk", "gbk", "输入"),
        ("shift_jis", "shift_jis", "入力表"),
        ("cp949", "euc-kr", "입력"),
    ] {
        let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
        assert_same_as_clean(&model(word, "utf-8"), |text| encoding.encode(&text.replace("utf-8", coding)).0.into());
    }
}

#[test]
fn columns_count_characters_in_any_path() {
    let sandbox = Sandbox::with([("modèles 模型/a.py", model("输入", "utf-8"))]);
    assert_eq!(sandbox.found(&[]), ["modèles 模型/a.py:7:16: error[raw-tf-op]"]);
}

#[test]
fn a_file_that_cannot_be_decoded_names_the_cause_and_spares_the_others() {
    for (bytes, cause) in [
        (&b"x = 1\n# caf\xe9\n"[..], "not valid UTF-8 on line 2"),
        (b"\xff\xfex\0=\x001\0", "UTF-16"),
        (b"x\0=\x001\0", "NUL bytes"),
        (b"# coding: gbk\n# \x81\n", "not valid GBK"),
    ] {
        let sandbox = Sandbox::with([("a.py", bytes), ("b.py", FAULTY.as_bytes())]);
        assert_eq!(sandbox.found(&[]), ["a.py:1:1: error[unreadable-file]", "b.py:4:5: error[raw-tf-op]"]);
        assert_has(&sandbox.run(&[]).stdout, cause);
    }
}

#[test]
fn python_2_is_analysed_with_true_positions() {
    let head = "import keras\nimport tensorflow as tf\nx = keras.Input((8,))\n";
    for (code, place) in [
        ("print 'é', `0755L`, ur'a', 1 <> 2, tf.abs(x)", "4:36"),
        ("if x is not None:\n        pass\n\ttf.abs(x)", "6:2"),
        ("try: pass\nexcept ValueError, x: tf.abs(x)\ntf.abs(keras.Input((1,)))", "6:1"),
        ("def f(a, (b, x)):\n    return tf.abs(x), tf.abs(b)\nf(1, (x, 2.0))", "5:23"),
        ("(lambda (a, x): (tf.abs(x), tf.abs(a)))((x, 2.0))", "4:29"),
    ] {
        let found = script(format!("{head}{code}\n")).found(&["--keras-version", "3"]);
        assert_eq!(found, [format!("a.py:{place}: error[raw-tf-op]")], "{code}");
    }
}

#[test]
fn the_rest_of_a_broken_file_is_analysed() {
    for broken in
        ["z = f(1, [2", "z = = 1", "z = 'a", "def f(a b): pass", "z = 1)", "  z = 1", "z = keras.layers.Dense(,)(x y)"]
    {
        let found = script(FAULTY.replace("y = ", &format!("{broken}\ny = "))).found(&[]);
        assert!(found[0].starts_with("a.py:4:") && found[0].ends_with("[syntax-error]"), "{broken}: {found:?}");
        assert_eq!(found[1..], ["a.py:5:5: error[raw-tf-op]"], "{broken}");
    }
}

#[test]
fn an_invisible_character_is_named() {
    assert_has(&script("import\u{a0}keras\n").run(&[]).stdout, "invalid space `\u{a0}` (U+00A0)");
}
