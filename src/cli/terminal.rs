//! Manners: colour, progress, and pipes that close.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::report::printable_lines;

pub fn has_colour(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    print_to(io::stdout().lock(), write)
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn print_to(stream: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), String> {
    let mut out = BufWriter::new(stream);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the output: {error}")),
        _ => Ok(()),
    }
}

/// Says something on standard error. If that fails there is nowhere left to say so.
pub fn remark(text: &str) {
    writeln!(io::stderr(), "{}", printable_lines(text)).ok();
}

pub fn complain(text: &str) {
    remark(&format!("kerlint: {text}"));
}

/// A bar on a terminal, which appears only once the run has taken a second.
pub struct Progress {
    bar: Option<ProgressBar>,
    started: Instant,
}

impl Progress {
    pub fn new(files: usize) -> Self {
        let bar = (files > 1 && io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("Checking {pos}/{len} files {bar:30}")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden()).with_style(style)
        });
        Self { bar, started: Instant::now() }
    }

    pub fn advance(&self) {
        let Some(bar) = &self.bar else { return };
        if bar.is_hidden() && self.started.elapsed() > Duration::from_secs(1) {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        // Each pass of `--fix` goes over some files again.
        if Some(bar.position()) >= bar.length() {
            bar.set_position(0);
        }
        bar.inc(1);
    }

    pub fn finish(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
