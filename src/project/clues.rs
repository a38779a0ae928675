//! Something in a project that narrows down the releases that it was written for.

use std::path::{Path, PathBuf};

use ruff_text_size::TextRange;

use super::specifiers::numbers;
use crate::version::{Editions, KerasVersion, Release};

/// In the order in which they are heard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// A notebook's own record of what it ran on.
    Recorded,
    /// A Dockerfile, a CI file or the README names a release.
    Stated,
    /// A notebook's Python.
    Kernel,
    /// The code cannot run on any other.
    Needed,
    /// A lower bound in prose, or the Python that a project names.
    Hinted,
}

#[derive(Clone, Debug)]
pub struct Clue {
    /// Those that it leaves possible, and of these the ones that it points at.
    pub editions: Editions,
    pub likeliest: Editions,
    pub weight: Weight,
    /// As in "from `tf.Session` in model.py".
    pub reason: String,
    pub file: PathBuf,
    pub range: TextRange,
}

impl Clue {
    /// `what` is what shows it, unless the file's name says enough.
    pub fn new(editions: Editions, weight: Weight, what: &str, file: &Path, range: TextRange) -> Self {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let reason = if what.is_empty() { format!("from {name}") } else { format!("from {what} in {name}") };
        Self { editions, likeliest: editions, weight, reason, file: file.to_owned(), range }
    }

    /// One that names a release. Its neighbours stay possible, as a project may have moved on since.
    pub fn naming(version: &KerasVersion, weight: Weight, what: &str, file: &Path, range: TextRange) -> Self {
        let is_tensorflows = version.release.is_none() && version.tensorflow.is_some_and(|it| it.0 == 2 && it.1 < 16);
        let own = if is_tensorflows { version.installed.tensorflow } else { version.installed.keras };
        let editions = version.generation().editions_beside(own);
        Self { likeliest: own.into(), ..Self::new(editions | own.into(), weight, what, file, range) }
    }
}

/// The editions that have wheels for a release of Python.
pub fn running_on(python: Release) -> Editions {
    match python {
        (..=2, _) | (3, ..=4) => Editions::with_tensorflow(..(2, 0)),
        (3, 5) => Editions::with_tensorflow(..=(2, 3)),
        (3, 6) => Editions::with_tensorflow(..=(2, 6)),
        (3, 7) => Editions::with_tensorflow((1, 0)..=(2, 11)),
        (3, 8) => Editions::with_tensorflow((2, 2)..=(2, 13)),
        (3, 9) => Editions::with_tensorflow((2, 5)..),
        (3, 10) => Editions::with_tensorflow((2, 8)..),
        (3, 11) => Editions::with_tensorflow((2, 12)..),
        _ => Editions::with_tensorflow((2, 16)..),
    }
}

pub fn release_in(text: &str) -> Option<Release> {
    if let [major, minor, ..] = numbers(text)[..] { Some((major, minor)) } else { None }
}

/// A number that follows the name of a package in prose, as in "Keras 2.1.5" or "tensorflow-gpu (>= 1.4)".
pub struct Mention {
    pub numbers: Vec<u32>,
    pub is_floor: bool,
    pub range: TextRange,
}

/// The text must be in lower case.
pub fn mentions<'t>(text: &'t str, package: &'t str) -> impl Iterator<Item = Mention> + 't {
    const FILLERS: &[&str] =
        &["-gpu", "_gpu", "-cpu", "_cpu", "gpu", "-version", "version", "ver.", "release", ".__version__", "v"];
    const LATER: &[&str] =
        &["+", "%2b", "or later", "or higher", "or above", "or newer", "or greater", "and above", "and later"];
    const LONGEST_LINK: usize = 300;
    let is_mark = |c: char| " \t:：=~(*`_|[]'\"\\-".contains(c);
    text.match_indices(package).filter_map(move |(start, _)| {
        let is_word = !text[..start].ends_with(|c: char| c.is_alphanumeric() || "-_./".contains(c))
            || text[..start].ends_with("/badge/");
        let mut rest = &text[start + package.len()..];
        // The target of a link stands between the name and the number.
        let end_of = |link: &str| link.bytes().take(LONGEST_LINK).position(|byte| byte == b')');
        rest = rest.strip_prefix("](").and_then(|link| Some(&link[end_of(link)? + 1..])).unwrap_or(rest);
        for filler in FILLERS {
            rest = rest.strip_prefix(filler).or(rest.trim_start_matches(is_mark).strip_prefix(filler)).unwrap_or(rest);
        }
        let number = rest.trim_start_matches(|c| is_mark(c) || ">≥".contains(c));
        let after = number.trim_start_matches(|c: char| c.is_ascii_digit() || ".x".contains(c));
        let end = text.len() - after.len();
        let after = after.trim_start_matches([' ', '`', '*', ')', '(']);
        let is_floor =
            rest[..rest.len() - number.len()].contains(['>', '≥']) || LATER.iter().any(|it| after.starts_with(it));
        let (numbers, range) = (numbers(number), TextRange::new((start as u32).into(), (end as u32).into()));
        let is_number =
            number.starts_with(|c: char| c.is_ascii_digit()) && numbers.first().is_some_and(|major| *major <= 3);
        (is_word && is_number).then_some(Mention { numbers, is_floor, range })
    })
}
