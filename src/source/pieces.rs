//! Parses a long script a few definitions at a time, for a reader that needs no whole tree.
//!
//! The trees are small, so they stay in the processor's cache, and few need the costly check of their depth.

use memchr::memchr_iter;

use super::syntax::{Syntax, parse_plain};

/// A shorter script is quicker to parse at once.
const LONG_SCRIPT: usize = 16 << 10;
const LEAST_PIECE: usize = 4 << 10;

/// Shows `read` the text and the syntax of each piece, from the top, for as long as it returns true.
///
/// Returns whether it has read them all, which shows that the script is valid Python 3. A cut inside a string or a
/// bracket leaves an invalid piece, so the opposite shows nothing.
pub fn read_in_pieces(text: &str, mut read: impl FnMut(&str, &Syntax) -> bool) -> bool {
    let follows_blank = |at: &usize| text[..*at].ends_with("\n\n");
    let is_definition = |at: &usize| ["def ", "class ", "@"].iter().any(|start| text[*at..].starts_with(start));
    let line_starts = memchr_iter(b'\n', text.as_bytes()).map(|end| end + 1);
    let mut cuts = line_starts.filter(follows_blank).filter(is_definition).peekable();
    if text.len() < LONG_SCRIPT || cuts.peek().is_none() {
        return false;
    }
    let mut start = 0;
    while start < text.len() {
        // The first piece is short, as its imports often end the reading.
        let end = cuts.find(|at| start == 0 || *at >= start + LEAST_PIECE).unwrap_or(text.len());
        let piece = &text[start..end];
        if !matches!(parse_plain(piece), Ok(Some(syntax)) if read(piece, &syntax)) {
            return false;
        }
        start = end;
    }
    true
}
