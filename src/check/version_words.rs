//! Whether a name suggests that a condition on it chooses between versions.

use crate::keras::catalog::Names;

const VERSION_WORDS: Names = Names::of("backend eager eagerly hasattr istf keras legacy tensorflow tf tfkeras version");

/// Goes by whole words, so that `outfile` and `conversion` say nothing.
pub fn names_version(name: &str) -> bool {
    let mut words = String::new();
    let mut last = ' ';
    for letter in name.chars() {
        words.extend((letter.is_uppercase() && last.is_lowercase()).then_some(' '));
        words.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
        last = letter;
    }
    words.split(' ').any(|word| VERSION_WORDS.has(word.trim_end_matches(|it: char| it.is_ascii_digit())))
}
