//! The command line, end to end.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/notebook.rs"]
mod notebook;

mod baseline;
mod explain;
mod fixing;
mod formats;
mod fuzzed;
mod imports;
mod limits;
mod migrating;
mod notebooks;
mod readme;
mod same_model;
#[path = "../common/samples.rs"]
mod samples;
mod saved_files;
mod scripts;
mod server;
mod settings;
mod shortcuts;
mod summary;
mod versions;
mod walking;
mod wording;

use std::fs::File;

use common::{Run, Sandbox};

/// On Keras 3 it has one error, `raw-tf-op` at 4:5, which can be fixed.
const FAULTY: &str =
    "import keras\nimport tensorflow as tf\nx = keras.Input((8,))\ny = tf.abs(x)\nmodel = keras.Model(x, y)\n";

impl Sandbox {
    /// Each diagnostic as `path:line:column: severity[rule]`.
    fn found(&self, arguments: &[&str]) -> Vec<String> {
        let run = self.run(&[&["--output-format", "concise"], arguments].concat());
        assert!(run.code < 2, "{}", run.stderr);
        run.stdout.lines().map(|line| line.split_inclusive(']').next().unwrap().replace('\\', "/")).collect()
    }

    /// The files that have a diagnostic.
    fn flagged(&self, arguments: &[&str]) -> Vec<String> {
        self.found(arguments).iter().map(|line| line.split(':').next().unwrap().to_owned()).collect()
    }

    fn pipe(&self, input: &str, arguments: &[&str]) -> Run {
        std::fs::write(self.path("input.txt"), input).unwrap();
        Run::of(self.command(arguments).stdin(File::open(self.path("input.txt")).unwrap()))
    }
}

fn script(text: impl AsRef<[u8]>) -> Sandbox {
    Sandbox::with([("a.py", text)])
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
