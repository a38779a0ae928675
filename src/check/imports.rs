//! What a file may import, and the other signs in its tokens that it has to be run.

use std::collections::BTreeSet;

use ruff_python_ast::Stmt;
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::token::{Token, TokenKind};
use ruff_text_size::{Ranged, TextSize};

use crate::interpret::{free_names, is_builtin};
use crate::keras::catalog::Names;
use crate::keras::model::{is_conventional, is_on_keras};
use crate::keras::values::is_pixel_factor;
use crate::source::{Syntax, Word, WordSet, read_in_pieces};

/// The last part may be a member, and no module.
pub struct Dotted {
    /// The number of leading dots.
    pub level: usize,
    pub name: String,
}

impl Dotted {
    fn of(whole: &str) -> Self {
        let name = whole.trim_start_matches('.');
        Self { level: whole.len() - name.len(), name: name.to_owned() }
    }

    fn is_library(&self) -> bool {
        let package = self.name.split('.').next().filter(|_| self.level == 0);
        package.is_some_and(|package| package == "tensorflow" || is_on_keras(package))
    }
}

#[derive(Default)]
pub struct Imports {
    /// From anywhere in the file.
    pub dotted: Vec<Dotted>,
    /// If it imports by a computed name: each of its other strings that could be one, or start one.
    pub possible: Vec<Dotted>,
    /// Whether it imports a package with the name of the library, or of one that is built on it.
    pub names_library: bool,
    /// Whether it may use a name such as `tf` or `Dense` without binding it.
    pub may_be_snippet: bool,
    /// Whether it imports by a name that is not written in the call.
    pub is_computed: bool,
    /// Scaling pixels twice is a fault that takes no Keras.
    pub scales_pixels: bool,
    /// The conventional names that its top level has imported or defined so far.
    bound: WordSet,
}

impl StatementVisitor<'_> for Imports {
    fn visit_stmt(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Import(import) => {
                import.names.iter().for_each(|it| self.note(Dotted { level: 0, name: it.name.to_string() }));
            }
            Stmt::ImportFrom(from) => {
                let module = from.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
                for alias in &from.names {
                    self.note(Dotted { level: from.level as usize, name: format!("{module}{}", alias.name) });
                }
            }
            _ => walk_stmt(self, statement),
        }
    }
}

impl Imports {
    pub fn of(text: &str, syntax: &Syntax) -> Self {
        let mut imports = Self::default();
        imports.read(text, syntax);
        imports
    }

    /// Those of a long and valid script for which no tree has to be kept. `None` for any other.
    pub fn of_bystander(text: &str) -> Option<Self> {
        let mut imports = Self::default();
        let read = |piece: &str, syntax: &Syntax| {
            imports.read(piece, syntax);
            !imports.names_library && !imports.is_computed
        };
        read_in_pieces(text, read).then_some(imports)
    }

    fn read(&mut self, text: &str, syntax: &Syntax) {
        self.visit_body(&syntax.tree().body);
        if !self.names_library {
            self.read_tokens(text, syntax);
        }
    }

    fn note(&mut self, dotted: Dotted) {
        self.names_library |= dotted.is_library();
        self.dotted.push(dotted);
    }

    fn read_tokens(&mut self, source: &str, syntax: &Syntax) {
        use TokenKind::{
            Class, Comma, Def, Dot, FStringMiddle, Float, Int, Lpar, Name, Rpar, Slash, SlashEqual, String,
        };
        let tokens = syntax.tokens();
        let text = |token: &Token| source.get(std::ops::Range::from(token.range())).unwrap_or_default();
        let kind_at = |index: usize| tokens.get(index).map(Token::kind);
        let mut suspects = Vec::new();
        for (index, [token, next]) in tokens.array_windows().enumerate() {
            match (token.kind(), next.kind()) {
                (Slash | SlashEqual, Int | Float) => {
                    self.scales_pixels |= text(next).parse().is_ok_and(|divisor: f64| is_pixel_factor(divisor.recip()));
                }
                (Name, Lpar) if IMPORTERS.has(text(token)) => match [2, 3].map(|ahead| kind_at(index + ahead)) {
                    [Some(String), Some(Rpar | Comma)] => self.note(Dotted::of(unquoted(text(&tokens[index + 2])))),
                    _ => self.is_computed = true,
                },
                // A name of the library can do nothing unless it is called, or has a member read.
                (Name, Dot | Lpar) if !matches!(kind_at(index.wrapping_sub(1)), Some(Dot | Def | Class)) => {
                    suspects.extend(means_keras(text(token)).then(|| token.start()));
                }
                _ => {}
            }
        }
        self.note_free_names(&syntax.tree().body, &suspects);
        if self.is_computed {
            let strings = tokens.iter().filter_map(|token| match token.kind() {
                String => Some(unquoted(text(token))),
                FStringMiddle => Some(text(token)),
                _ => None,
            });
            let names: BTreeSet<_> = strings.filter_map(leading_name).collect();
            for name in names {
                if name.contains("keras") || name.contains("tensorflow") {
                    self.note(Dotted::of(name));
                } else {
                    self.possible.push(Dotted::of(name));
                }
            }
        }
    }

    /// `suspects` are the places of conventional names, in order. Most are local variables.
    fn note_free_names(&mut self, body: &[Stmt], suspects: &[TextSize]) {
        for statement in body {
            let bound = match statement {
                Stmt::ImportFrom(from) => from.names.iter().map(|it| it.asname.as_ref().unwrap_or(&it.name)).collect(),
                Stmt::FunctionDef(def) => vec![&def.name],
                Stmt::ClassDef(def) => vec![&def.name],
                _ => Vec::new(),
            };
            self.bound.extend(bound.into_iter().filter(|name| means_keras(name)).map(|name| Word::from(name.as_str())));
            let next = suspects.get(suspects.partition_point(|at| *at < statement.start()));
            if !self.may_be_snippet && next.is_some_and(|at| *at < statement.end()) {
                self.may_be_snippet =
                    free_names(statement).iter().any(|name| means_keras(name) && !self.bound.contains(name));
            }
        }
    }
}

fn unquoted(literal: &str) -> &str {
    literal.trim_start_matches(char::is_alphabetic).trim_matches(['"', '\''])
}

/// The dotted name that a string starts with, as `models.%s` and `net:build` do, unless it is prose.
fn leading_name(string: &str) -> Option<&str> {
    let name = string.split(|it: char| !it.is_alphanumeric() && !"_.".contains(it)).next()?;
    (name.starts_with(|it: char| it.is_alphabetic() || it == '_') && !string.contains(' ')).then_some(name)
}

const IMPORTERS: Names = Names::of("__import__ import_module importorskip resolve_name");

/// If it is never bound. Old modules of Keras also have a `zip`, a `range` and a `__name__`.
pub fn means_keras(name: &str) -> bool {
    is_conventional(name) && !is_builtin(name) && !name.starts_with("__")
}
