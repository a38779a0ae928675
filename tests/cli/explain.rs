use super::*;

#[test]
fn a_pasted_traceback_leads_to_its_rule() {
    let traceback = "Traceback (most recent call last):\n  File \"a.py\", line 4\nValueError: a kerastensor cannot be\n   used as input to a TensorFlow function. A KerasTensor is a symbolic placeholder";
    assert_has(&script("").run(&["explain", traceback]).stdout, "raw-tf-op");
    assert_has(&script("").pipe(traceback, &["explain", "-"]).stdout, "raw-tf-op");
    assert_has(&script("").run(&["explain", "KerasTensor", "cannot", "be", "used"]).stdout, "raw-tf-op");
    assert_eq!(script("").run(&["explain", "the kettle is empty"]).code, 1);
}

#[test]
fn a_misspelt_rule_names_the_nearest() {
    let run = script("").run(&["explain", "raw-tf-ops"]);
    assert_eq!(run.code, 2);
    assert_has(&run.stderr, "the nearest is `raw-tf-op`");
}

#[test]
fn completions_know_the_flags() {
    assert_has(&script("").run(&["completions", "bash"]).stdout, "--keras-version");
}
