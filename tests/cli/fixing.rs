use std::fs;

use super::*;

fn fixed() -> String {
    let sandbox = script(FAULTY);
    assert_eq!(sandbox.run(&["--fix"]).stderr, "Checked 1 file: fixed 1, no problems left.\n");
    String::from_utf8(sandbox.read("a.py")).unwrap()
}

#[test]
fn a_diff_writes_nothing() {
    let sandbox = script(FAULTY);
    let run = sandbox.run(&["--diff"]);
    assert!(run.stdout.starts_with("--- a.py\n+++ a.py\n@@"), "{}", run.stdout);
    assert_has(&run.stdout, "\n-y = tf.abs(x)\n+y = ");
    assert_eq!((run.code, sandbox.read("a.py")), (1, FAULTY.into()));
}

#[test]
fn standard_input_is_fixed_to_standard_output() {
    let sandbox = script("untouched");
    assert_eq!(sandbox.pipe(FAULTY, &["--fix", "--stdin-filename", "a.py", "-"]).stdout, fixed());
    assert_eq!(sandbox.read("a.py"), b"untouched");
    let broken = sandbox.pipe("x = (\r\n", &["--fix", "-"]);
    assert_eq!((broken.code, &*broken.stdout), (1, "x = (\r\n"));
    assert_has(&broken.stderr, "syntax-error");
}

#[test]
fn a_read_only_file_stays_old_while_the_others_are_fixed() {
    let sandbox = Sandbox::with([("a.py", FAULTY), ("b.py", FAULTY)]);
    let mut permissions = fs::metadata(sandbox.path("a.py")).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.path("a.py"), permissions).unwrap();
    let run = sandbox.run(&["--fix", "--output-format", "concise"]);
    assert_has(&run.stderr, "cannot fix a.py: the file is read-only");
    assert!(run.stdout.starts_with("a.py:4:5") && run.stdout.lines().count() == 1, "{}", run.stdout);
    assert_eq!((run.code, sandbox.read("a.py"), sandbox.read("b.py")), (2, FAULTY.into(), fixed().into()));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let sandbox = Sandbox::with([("real/a.py", FAULTY)]);
    fs::set_permissions(sandbox.path("real/a.py"), fs::Permissions::from_mode(0o750)).unwrap();
    symlink("real/a.py", sandbox.path("link.py")).unwrap();
    assert_eq!(sandbox.run(&["--fix", "link.py"]).code, 0);
    assert!(sandbox.path("link.py").is_symlink());
    assert_eq!(sandbox.read("real/a.py"), fixed().as_bytes());
    assert_eq!(fs::metadata(sandbox.path("real/a.py")).unwrap().permissions().mode() & 0o777, 0o750);
}

/// A limit on file size strikes in the middle of a write: as an error like a full disk's, or as a fatal signal.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_each_file_old_or_new() {
    let large = format!("{FAULTY}{}", "# padding\n".repeat(5000));
    for (prelude, code) in [("trap '' XFSZ", Some(2)), ("ulimit -c 0", None)] {
        let sandbox = Sandbox::with([("a.py", FAULTY), ("b.py", &large)]);
        let line = format!("{prelude}; ulimit -f 8; exec \"$0\" --fix --keras-version 3");
        let mut shell = std::process::Command::new("sh");
        let output =
            shell.args(["-c", &line, env!("CARGO_BIN_EXE_kerlint")]).current_dir(sandbox.path("")).output().unwrap();
        assert_eq!(output.status.code(), code);
        assert_eq!((sandbox.read("a.py"), sandbox.read("b.py")), (fixed().into(), large.clone().into()));
        if code.is_some() {
            assert_eq!(fs::read_dir(sandbox.path("")).unwrap().count(), 3, "a draft was left behind");
        }
    }
}
