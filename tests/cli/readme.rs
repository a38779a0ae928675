//! The README shows what its first command really prints.

use std::process::Command;

use crate::common::Run;

#[test]
fn the_example_prints_what_the_readme_shows() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kerlint"));
    command.arg("examples/model.py").current_dir(env!("CARGO_MANIFEST_DIR"));
    let run = Run::of(command.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX"));
    assert_eq!(run.code, 1);
    assert!(include_str!("../../README.md").contains(&format!("```text\n{}{}```", run.stdout, run.stderr)));
}
