//! The modules that a file imports. Every file of a project is asked, so its text is skimmed, and parsed only in doubt.

use std::sync::Arc;

use memchr::{memchr, memchr3, memmem};
use ruff_python_ast::Stmt;

use super::traces::is_of_word;
use crate::fix::names::is_library;
use crate::fix::script::Script;
use crate::source::{SourceFile, parse};

#[derive(Debug, Default, PartialEq)]
pub struct Imported {
    /// Dotted, without leading dots. A name that is imported from a module may be a module too.
    pub modules: Vec<String>,
    pub starred: Vec<String>,
    pub has_library: bool,
}

impl Imported {
    pub fn of(file: &Arc<SourceFile>) -> Self {
        let parsed = || Some(Self::parsed(&Script::new(file, &parse(file).ok()?, None)));
        Self::skimmed(file).or_else(parsed).unwrap_or_default()
    }

    pub(super) fn parsed(script: &Script) -> Self {
        let mut imported = Self::default();
        for statement in script.statements() {
            match statement {
                Stmt::Import(import) => import.names.iter().for_each(|alias| imported.note("", &alias.name)),
                Stmt::ImportFrom(from) => {
                    let source = from.module.as_ref().map_or("", |module| module.as_str());
                    from.names.iter().for_each(|alias| imported.note(source, &alias.name));
                }
                _ => {}
            }
        }
        imported
    }

    /// `None` for a notebook, which has magics, and wherever the text is not plain.
    pub(super) fn skimmed(file: &SourceFile) -> Option<Self> {
        file.notebook().is_none().then_some(())?;
        let text = file.text.as_bytes();
        let is_word = |&at: &usize| !text.get(at + "import".len()).is_some_and(is_of_word);
        let end = memmem::find_iter(text, "import").filter(is_word).last().map_or(0, |start| start + 1);
        let (mut imported, mut tokens) = (Self::default(), Tokens { text: &file.text, at: 0 });
        let mut source: Option<String> = None;
        while tokens.at < end {
            match (tokens.next()?, &mut source) {
                ("from", _) => source = Some(String::new()),
                ("import", _) => {
                    imported.note_names(source.take().unwrap_or_default().trim_start_matches('.'), &mut tokens)?
                }
                (part, Some(dotted)) if part == "." || part.as_bytes().first().is_some_and(is_of_word) => {
                    *dotted += part
                }
                _ => source = None,
            }
        }
        // Python gives some letters another spelling.
        imported.modules.iter().all(|module| module.is_ascii()).then_some(imported)
    }

    /// Takes the rest of a statement after its `import`.
    fn note_names(&mut self, source: &str, tokens: &mut Tokens) -> Option<()> {
        let (mut name, mut is_in_brackets) = (String::new(), false);
        loop {
            match tokens.next()? {
                "(" => is_in_brackets = true,
                "\n" if is_in_brackets => {}
                "as" => drop(tokens.next()?),
                end @ ("," | ")" | ";" | "\n" | "") => {
                    if !name.is_empty() {
                        self.note(source, &std::mem::take(&mut name));
                    }
                    if end != "," {
                        return Some(());
                    }
                }
                part if part == "." || name.is_empty() || name.ends_with('.') => name += part,
                _ => return None,
            }
        }
    }

    fn note(&mut self, source: &str, name: &str) {
        self.starred.extend((name == "*").then(|| source.to_owned()));
        let dotted = if source.is_empty() { name.to_owned() } else { [source, name].join(".") };
        if is_library(&dotted) {
            self.has_library = true;
        } else {
            self.modules.push(dotted);
        }
    }
}

/// Words, strings and single marks, without the comments.
struct Tokens<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Tokens<'a> {
    /// Empty at the end of the text. `None` at a string whose end is in doubt.
    fn next(&mut self) -> Option<&'a str> {
        loop {
            let (start, rest) = (self.at, &self.text.as_bytes()[self.at..]);
            let (length, is_token) = match rest {
                [] => (0, true),
                [b' ' | b'\t' | b'\x0c', ..] => (1, false),
                [b'\\', b'\n', ..] => (2, false),
                [b'#', ..] => (memchr(b'\n', rest).unwrap_or(rest.len()), false),
                [b'"' | b'\'', ..] => (self.string_length(rest)?, true),
                _ => (rest.iter().take_while(|byte| is_of_word(byte)).count().max(1), true),
            };
            self.at += length;
            if is_token {
                return self.text.get(start..self.at);
            }
        }
    }

    fn string_length(&self, string: &[u8]) -> Option<usize> {
        let quotes = if string.starts_with(&[string[0]; 3]) { &string[..3] } else { &string[..1] };
        let stop = if quotes.len() == 1 { b'\n' } else { b'\\' };
        let mut end = quotes.len();
        while !string.get(end..)?.starts_with(quotes) {
            end += match string.get(end)? {
                b'\\' => 2,
                byte if *byte == stop => return None,
                _ => 1 + memchr3(quotes[0], b'\\', stop, &string[end + 1..])?,
            };
        }
        // A field of an f-string may hold the same quotation mark.
        let count = |brace| memchr::memchr_iter(brace, &string[..end]).count();
        let has_prefix = self.text.as_bytes()[..self.at].last().is_some_and(is_of_word);
        (!has_prefix || count(b'{') == count(b'}')).then_some(end + quotes.len())
    }
}
