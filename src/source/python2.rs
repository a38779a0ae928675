//! Rewrites Python 2 into Python 3 of the same length, so that every position stays true.

use std::ops::Range;

use super::outline::{Outline, is_word};

/// What the rewrite found.
#[derive(Default)]
pub struct Python2 {
    /// Whether the text has syntax that only Python 2 accepts.
    pub certain: bool,
    /// Each `(a, b)` in a signature, now one long name.
    pub tuple_parameters: Vec<Range<usize>>,
    /// The `e` of each `except E, e`, now blank.
    pub exception_names: Vec<Range<usize>>,
}

pub fn rewrite(outline: &mut Outline) -> Python2 {
    let mut rewriter = Rewriter { outline, found: Python2::default(), depth: 0, clause: Clause::None };
    rewriter.run();
    let found = rewriter.found;
    if found.certain {
        // `"C:\Users"` held no escape in Python 2.
        for at in 1..outline.code.len() {
            if outline.mask[at] == b'"' && outline.code[at - 1] == b'\\' && b"uUN".contains(&outline.code[at]) {
                outline.code[at] = b'_';
            }
        }
    }
    found
}

/// The construct whose commas or brackets Python 2 read differently.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    None,
    Raise,
    Except,
    /// A signature whose parameters are at this depth of brackets.
    Parameters(usize),
}

struct Rewriter<'a> {
    outline: &'a mut Outline,
    found: Python2,
    depth: usize,
    clause: Clause,
}

impl Rewriter<'_> {
    fn run(&mut self) {
        let (mut at, mut previous, mut in_backticks) = (0, b'\n', false);
        let mut follows_lambda = false;
        while let Some(&byte) = self.outline.mask.get(at) {
            let mut end = at + 1;
            match byte {
                b' ' | b'\t' | b'\x0c' => {
                    at = end;
                    continue;
                }
                b'\n' | b';' => (self.clause, self.depth, in_backticks) = (Clause::None, 0, false),
                b':' if self.clause == Clause::Parameters(self.depth) || self.depth == 0 => self.clause = Clause::None,
                b'(' if self.clause == Clause::Parameters(self.depth)
                    && (follows_lambda || b"(,".contains(&previous)) =>
                {
                    end = self.tuple_parameter(at);
                }
                b'(' | b'[' | b'{' => self.depth += 1,
                b')' | b']' | b'}' => {
                    if self.clause == Clause::Parameters(self.depth) {
                        self.clause = Clause::None;
                    }
                    self.depth = self.depth.saturating_sub(1);
                }
                b',' if self.depth == 0 && self.clause == Clause::Raise => self.replace(at..end, b"|"),
                b',' if self.depth == 0 && self.clause == Clause::Except => self.exception_name(at),
                b'`' => {
                    // A set, because no operation on one is mistaken for an operation on what it holds.
                    self.replace(at..end, if in_backticks { b"}" } else { b"{" });
                    in_backticks = !in_backticks;
                }
                b'<' if self.byte(end) == b'>' => self.replace(at..at + 2, b"!="),
                _ if is_word(byte) => {
                    end = self.skip(at, is_word);
                    self.word(at..end, previous);
                }
                _ => {}
            }
            follows_lambda = &self.outline.mask[at..end] == b"lambda";
            (previous, at) = (self.byte(end - 1), end);
        }
    }

    fn word(&mut self, range: Range<usize>, previous: u8) {
        let Range { start, end } = range;
        let starts_statement = self.depth == 0 && b"\n;:".contains(&previous);
        let next = self.skip(end, |byte| byte == b' ' || byte == b'\t');
        let has_operand =
            is_word(self.byte(next)) || b"\"`{[-~".contains(&self.byte(next)) && self.byte(next + 1) != b'=';
        let word = String::from_utf8_lossy(&self.outline.mask[start..end]).into_owned();
        match word.as_str() {
            // A tuple evaluates the same operands.
            "print" if starts_statement && has_operand => self.replace(range, b"None,"),
            "exec" if starts_statement && has_operand => self.replace(range, b"0,"),
            "raise" => self.clause = Clause::Raise,
            "except" => self.clause = Clause::Except,
            "def" => self.clause = Clause::Parameters(self.depth + 1),
            "lambda" => self.clause = Clause::Parameters(self.depth),
            // This one was a plain name until Python 3.7, so it does not show Python 2.
            "async" if !matches!(&self.outline.mask[next..self.skip(next, is_word)], b"def" | b"for" | b"with") => {
                self.outline.overwrite(range, b"asynC");
            }
            _ if word.eq_ignore_ascii_case("ur") && self.byte(end) == b'"' => self.raw_unicode(start, previous),
            _ if word.starts_with(|c: char| c.is_ascii_digit()) && previous != b'.' => self.number(range, &word),
            _ => {}
        }
    }

    fn number(&mut self, range: Range<usize>, word: &str) {
        let digits = word.strip_suffix(['l', 'L']).unwrap_or(word);
        let in_exponent =
            matches!(self.outline.mask[..range.start], [.., b'0'..=b'9' | b'.', b'e' | b'E', b'+' | b'-']);
        let is_octal = digits.starts_with('0') && self.byte(range.end) != b'.' && !in_exponent;
        match u128::from_str_radix(digits, 8) {
            Ok(value @ 1..) if is_octal => self.replace(range, value.to_string().as_bytes()),
            _ if digits != word => self.replace(range, digits.as_bytes()),
            _ => {}
        }
    }

    fn raw_unicode(&mut self, at: usize, previous: u8) {
        self.replace(at..at + 2, b" r");
        if previous == b'\n' {
            // A space here would be indentation, so it moves inside the quotes.
            let quote = self.outline.code[at + 2];
            let quotes = if self.outline.code[at + 2..].starts_with(&[quote; 3]) { 3 } else { 1 };
            self.outline.code[at..at + 2 + quotes].rotate_left(1);
        }
    }

    /// Python 3.14 reads `except A, B` as two types. A name in lower case is Python 2's.
    fn exception_name(&mut self, comma: usize) {
        let start = self.skip(comma + 1, |byte| byte == b' ');
        let end = self.skip(start, is_word);
        let is_variable = self.byte(start).is_ascii_lowercase() || self.byte(start) == b'_' || end == start + 1;
        if is_variable && self.byte(self.skip(end, |byte| byte == b' ')) == b':' {
            self.replace(comma..end, b"");
            self.found.exception_names.push(start..end);
        }
    }

    /// Returns where the reading goes on.
    fn tuple_parameter(&mut self, start: usize) -> usize {
        let mut depth = 0;
        for (at, &byte) in self.outline.mask.iter().enumerate().skip(start) {
            match byte {
                b'(' => depth += 1,
                b')' if depth > 1 => depth -= 1,
                b')' => {
                    let spelled = |&byte: &u8| if byte.is_ascii_alphanumeric() { byte } else { b'_' };
                    let name: Vec<u8> = self.outline.mask[start..=at].iter().map(spelled).collect();
                    self.replace(start..at + 1, &name);
                    self.found.tuple_parameters.push(start..at + 1);
                    return at + 1;
                }
                _ if (is_word(byte) || b", \t".contains(&byte)) && depth < 20 => {}
                _ => break,
            }
        }
        self.depth += 1;
        start + 1
    }

    fn replace(&mut self, range: Range<usize>, new: &[u8]) {
        self.found.certain = true;
        self.outline.overwrite(range, new);
    }

    fn byte(&self, at: usize) -> u8 {
        self.outline.mask.get(at).copied().unwrap_or(b'\n')
    }

    fn skip(&self, at: usize, matches: impl Fn(u8) -> bool) -> usize {
        at + self.outline.mask.iter().skip(at).take_while(|&&byte| matches(byte)).count()
    }
}
