use super::*;

fn configured(settings: &str) -> Sandbox {
    Sandbox::with([("kerlint.toml", settings), ("a.py", FAULTY), ("old/b.py", FAULTY)])
}

#[test]
fn the_nearest_file_wins_and_flags_win_over_it() {
    let sandbox = Sandbox::with([
        ("pyproject.toml", "[tool.kerlint]\nkeras-version = '2.15'"),
        ("a.py", FAULTY),
        ("new/kerlint.toml", "keras-version = 3"),
        ("new/b.py", FAULTY),
        ("other/pyproject.toml", "[tool.black"),
        ("other/c.py", FAULTY),
    ]);
    let [old, new] = ["4:5: warning[raw-tf-op]", "4:5: error[raw-tf-op]"];
    assert_eq!(sandbox.found(&[]), [format!("a.py:{old}"), format!("new/b.py:{new}"), format!("other/c.py:{old}")]);
    assert_eq!(sandbox.found(&["--keras-version", "3.4.1", "a.py"]), [format!("a.py:{new}")]);
}

#[test]
fn rules_can_be_selected_and_ignored() {
    assert!(configured("ignore = ['raw-tf-op']").found(&[]).is_empty());
    assert!(configured("select = ['unused-suppression']").found(&[]).is_empty());
    assert!(configured("").found(&["--ignore", "syntax-error,raw-tf-op"]).is_empty());
    assert_eq!(configured("ignore = ['raw-tf-op']").flagged(&["--select", "raw-tf-op"]), ["a.py", "old/b.py"]);
    assert_eq!(configured("per-file-ignores = { 'old/*' = ['raw-tf-op'] }").flagged(&[]), ["a.py"]);
    assert_eq!(script("(").found(&["--select", "raw-tf-op"]), ["a.py:1:1: error[syntax-error]"]);
}

#[test]
fn a_path_that_is_given_is_excluded_only_by_force() {
    for pattern in ["old", "old/", "./old", "b.py", "old/*.py"] {
        let sandbox = configured(&format!("exclude = ['{pattern}']"));
        assert_eq!(sandbox.flagged(&[]), ["a.py"], "{pattern}");
        assert_eq!(sandbox.flagged(&["old/b.py"]), ["old/b.py"]);
        assert_eq!(sandbox.run(&["--force-exclude", "old/b.py", "old"]).code, 0, "{pattern}");
    }
    assert_eq!(configured("exclude = ['old']").flagged(&["--exclude", "a.py"]), ["old/b.py"]);
}

#[test]
fn warnings_fail_only_when_strict() {
    assert_eq!(configured("keras-version = '2.15'").run(&[]).code, 0);
    assert_eq!(configured("keras-version = '2.15'").run(&["--strict"]).code, 1);
    assert_eq!(configured("keras-version = '2.15'\nstrict = true").run(&[]).code, 1);
}

#[test]
fn a_mistake_exits_with_2_and_names_the_cure() {
    for (settings, arguments, complaint) in [
        ("keras_version = '3'", &[][..], "kerlint.toml: unknown key `keras_version`; the nearest is `keras-version`"),
        ("ignore = ['raw-tf-ops']", &[], "the nearest is `raw-tf-op`"),
        ("keras-version = 2.10", &[], "in quotes"),
        ("exclude = 'old'", &[], "a list of strings"),
        ("strict =", &[], "line 1"),
        ("", &["--select", "syntax"], "the nearest is `syntax-error`"),
        ("", &["--keras-version", "latest"], "no release of Keras"),
        ("", &["missing.py"], "cannot read missing.py"),
    ] {
        let run = configured(settings).run(arguments);
        assert_eq!(run.code, 2, "{settings}");
        assert_has(&run.stderr, complaint);
    }
}

#[test]
fn a_comment_suppresses_its_line_or_its_file() {
    let line = FAULTY.replace("abs(x)", "abs(\n    x)  # kerlint: ignore[raw-tf-op]");
    assert_eq!(script(format!("{line}tf.abs(x)\n")).found(&[]), ["a.py:7:1: error[raw-tf-op]"]);
    let file = format!("{FAULTY}# kerlint: ignore-file[raw-tf-op]\n");
    let sandbox = script(&file);
    assert!(sandbox.found(&["--fix"]).is_empty());
    assert_eq!(sandbox.read("a.py"), file.as_bytes());
    assert!(sandbox.found(&["--ignore", "raw-tf-op"]).is_empty());
}
