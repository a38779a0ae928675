use super::*;

const HELPER: &str = "import tensorflow as tf\ndef block(x):\n    return tf.abs(x)\n";

fn caller(module: &str) -> String {
    format!("import keras\nfrom {module} import block\nx = keras.Input((8,))\nkeras.Model(x, block(x))\n")
}

#[test]
fn imports_are_found_in_the_usual_layouts() {
    for (main, module, helper, extra) in [
        ("app/main.py", "blocks", "app/blocks.py", ("x", "")),
        ("scripts/main.py", "models.blocks", "models/blocks.py", ("x", "")),
        ("tests/main.py", "net.blocks", "src/net/blocks.py", ("src/net/__init__.py", "")),
        ("app/net/main.py", "net.blocks", "app/net/blocks.py", ("app/net/__init__.py", "")),
        ("net/main.py", ".blocks", "net/blocks.py", ("net/__init__.py", "")),
        ("net/main.py", "blocks", "net/blocks.py", ("net/__init__.py", "")),
        ("main.py", "blocks", "lib/blocks.py", ("kerlint.toml", "src = ['lib']")),
    ] {
        let sandbox = Sandbox::with([(main, &*caller(module)), (helper, HELPER), extra]);
        assert_eq!(sandbox.found(&[main]), [format!("{helper}:3:12: error[raw-tf-op]")], "{module}");
        assert_eq!(sandbox.found(&[]), sandbox.found(&[main]));
    }
}

#[test]
fn the_source_of_keras_itself_is_not_followed() {
    let sandbox =
        Sandbox::with([("a.py", FAULTY), ("keras/__init__.py", "def Input(shape): pass"), ("tensorflow.py", "")]);
    assert_eq!(sandbox.flagged(&[]), ["a.py"]);
}

#[test]
fn an_imported_file_is_reported_but_not_edited() {
    let sandbox = Sandbox::with([("main.py", &*caller("blocks")), ("blocks.py", HELPER), ("unrelated.py", "(")]);
    assert_eq!(sandbox.flagged(&["--fix", "main.py"]), ["blocks.py"]);
    assert_eq!(sandbox.read("blocks.py"), HELPER.as_bytes());
    let full = sandbox.run(&["main.py"]).stdout;
    assert!(full.contains("─[blocks.py:3:12]") && full.contains("─[main.py:"), "{full}");
}

#[test]
fn an_imported_file_keeps_its_suppressions() {
    let helper = HELPER.replace("abs(x)", "abs(x)  # kerlint: ignore[raw-tf-op]");
    let sandbox = Sandbox::with([("main.py", caller("blocks")), ("blocks.py", helper)]);
    assert!(sandbox.found(&["main.py"]).is_empty() && sandbox.found(&[]).is_empty());
}
