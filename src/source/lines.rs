//! Evens out line endings and Python 2's mixed tabs, and carries edits back to the text as it was saved.

use std::borrow::Cow;

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::Mode;
use ruff_python_parser::lexer::lex;
use ruff_source_file::{LineIndex, OneIndexed, find_newline};
use ruff_text_size::{TextLen, TextRange, TextSize};

const PYTHON_2_TAB: usize = 8;

/// The text to analyse, if it differs from the saved one. Only the end and the indentation of a line can change.
pub fn tidy(saved: &str) -> Option<String> {
    let text = with_plain_newlines(saved);
    if text.contains('\t') && (text.contains("\n ") || text.contains("\t ")) {
        let widened: String = text.split_inclusive('\n').map(widen_tabs).collect();
        let (wide, own) = (blocks(&widened), blocks(&text));
        let errors = |tokens: &[TokenKind]| tokens.iter().filter(|token| **token == TokenKind::Unknown).count();
        if wide != own && errors(&wide) <= errors(&own) {
            return Some(widened);
        }
    }
    match text {
        Cow::Owned(text) => Some(text),
        Cow::Borrowed(_) => None,
    }
}

pub fn with_plain_newlines(text: &str) -> Cow<'_, str> {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n").replace('\r', "\n").into(),
        None => text.into(),
    }
}

/// The tokens that give a text its blocks, and those that show an error, as in the indentation.
fn blocks(text: &str) -> Vec<TokenKind> {
    use TokenKind::{Dedent, Indent, Newline, Unknown};
    let mut lexer = lex(text, Mode::Module);
    let tokens = std::iter::from_fn(|| Some(lexer.next_token()).filter(|token| !token.is_eof()));
    tokens.filter(|token| matches!(token, Indent | Dedent | Newline | Unknown)).collect()
}

fn widen_tabs(line: &str) -> String {
    let code = line.trim_start_matches([' ', '\t']);
    let indentation = line[..line.len() - code.len()].bytes();
    let width =
        indentation.fold(0, |at, byte| if byte == b'\t' { (at / PYTHON_2_TAB + 1) * PYTHON_2_TAB } else { at + 1 });
    " ".repeat(width) + code
}

pub fn line_ending(saved: &str) -> &'static str {
    find_newline(saved).map_or("\n", |(_, ending)| ending.as_str())
}

/// A line without its ending.
pub fn content<'a>(index: &LineIndex, text: &'a str, line: OneIndexed) -> &'a str {
    text[index.line_range(line, text)].trim_end_matches(['\r', '\n'])
}

/// Applies to `saved` the edits that were made for its tidy form. `None` if they are out of order or out of range.
pub fn splice(saved: &str, tidy: &str, edits: &[(TextRange, &str)]) -> Option<String> {
    let (saved_lines, tidy_lines) = (LineIndex::from_source_text(saved), LineIndex::from_source_text(tidy));
    let to_saved = |offset: TextSize| {
        let line = tidy_lines.line_index(offset);
        let column = offset - tidy_lines.line_start(line, tidy);
        let widened =
            content(&tidy_lines, tidy, line).text_len().checked_sub(content(&saved_lines, saved, line).text_len())?;
        Some(usize::from(saved_lines.line_start(line, saved) + column.checked_sub(widened).unwrap_or_default()))
    };
    let (mut result, mut copied) = (String::new(), 0);
    for (range, text) in edits {
        result += saved.get(copied..to_saved(range.start())?)?;
        result += &text.replace('\n', line_ending(saved));
        copied = to_saved(range.end())?;
    }
    Some(result + saved.get(copied..)?)
}
