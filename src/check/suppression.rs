//! `# kerlint: ignore[rule]` and `# kerlint: ignore-file[rule]`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ruff_python_ast::token::{TokenKind, Tokens};
use ruff_text_size::{Ranged, TextLen, TextRange, TextSize};

use super::Checker;
use super::modules::Module;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::project::rule_named;
use crate::rules::means_unchecked;
use crate::rules::unused_suppression::{self, Idle};
use crate::source::{Location, SourceFile, parse};
use crate::version::KerasVersion;

const MARK: &str = "kerlint:";

/// One rule's name in a comment, or a whole comment that cannot be understood.
#[derive(Clone)]
pub struct Comment {
    range: TextRange,
    /// The comment's line, or the whole file.
    reach: TextRange,
    well_formed: bool,
}

/// The comments of one file.
pub struct Comments {
    file: Arc<SourceFile>,
    comments: Vec<Comment>,
    /// Present if the file was analysed for its own sake, so that an idle comment can be told.
    judged_on: Option<Arc<KerasVersion>>,
}

impl Comments {
    pub fn of(module: &Module, judged_on: Option<&Arc<KerasVersion>>) -> Option<Self> {
        let Module { file, comments, .. } = module;
        (!comments.is_empty()).then(|| Self {
            file: Arc::clone(file),
            comments: comments.clone(),
            judged_on: judged_on.cloned(),
        })
    }
}

pub fn may_be_in(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), MARK.as_bytes()).is_some()
}

pub fn comments(file: &SourceFile, tokens: &Tokens) -> Vec<Comment> {
    let mut found = Vec::new();
    if !may_be_in(&file.text) {
        return found;
    }
    let range_of = |part: &str| {
        TextRange::at(TextSize::new((part.as_ptr().addr() - file.text.as_ptr().addr()) as u32), part.text_len())
    };
    for token in tokens.iter().filter(|token| token.kind() == TokenKind::Comment) {
        // Other tools' comments may share the line, as in `# noqa  # kerlint: ignore[...]`.
        for comment in file.text.get(std::ops::Range::from(token.range())).unwrap_or_default().split('#').map(str::trim)
        {
            let Some(order) =
                comment.strip_prefix(MARK).map(str::trim_start).filter(|order| order.starts_with("ignore"))
            else {
                continue;
            };
            let line = file.whole_lines(token.range());
            match order.split_once('[').and_then(|(verb, rest)| Some((verb.trim_end(), rest.split_once(']')?.0))) {
                Some((verb @ ("ignore" | "ignore-file"), names)) if !names.trim().is_empty() => {
                    let reach = if verb == "ignore" { line } else { TextRange::up_to(file.text.text_len()) };
                    let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
                    found.extend(names.map(|name| Comment { range: range_of(name), reach, well_formed: true }));
                }
                _ => found.push(Comment { range: range_of(comment), reach: line, well_formed: false }),
            }
        }
    }
    found
}

/// The comment that covers a diagnostic, on the first of its lines that can end in one.
pub fn silencing(diagnostic: &Diagnostic) -> Option<Fix> {
    let Diagnostic { at: Location { file, range }, rule, .. } = diagnostic;
    let (syntax, lines) = (parse(file).ok().filter(|_| !means_unchecked(rule))?, file.whole_lines(*range));
    let mut ends = syntax.tokens().iter().filter(|token| token.kind().is_any_newline()).map(Ranged::start);
    let end = ends.find(|end| lines.contains_inclusive(*end))?;
    let at = Location { file: Arc::clone(file), range: TextRange::empty(end) };
    let edits = vec![Edit { at, text: format!("  # {MARK} ignore[{rule}]") }];
    Some(Fix { title: format!("Ignore `{rule}` here"), edits, is_safe: true, renamed_file: None })
}

/// Removes the diagnostics that comments cover, and adds one for each comment that covers none.
pub fn apply(checker: &Checker, files: &[Comments], diagnostics: &mut Vec<Diagnostic>) {
    let mut by_path: BTreeMap<&Path, (&Comments, Vec<bool>)> =
        files.iter().map(|file| (&*file.file.path, (file, vec![false; file.comments.len()]))).collect();
    let suppress = |diagnostic: &Diagnostic, file: &Comments, used: &mut [bool]| {
        let covers = |comment: &Comment| {
            comment.reach.intersect(diagnostic.at.range).is_some() && &file.file.text[comment.range] == diagnostic.rule
        };
        file.comments.iter().zip(used).filter(|(comment, _)| covers(comment)).map(|(_, used)| *used = true).count() > 0
    };
    diagnostics.retain(|diagnostic| {
        !by_path.get_mut(&*diagnostic.at.file.path).is_some_and(|(file, used)| suppress(diagnostic, file, used))
    });
    for (path, (file, mut used)) in by_path {
        let Some(keras) = &file.judged_on else { continue };
        for (index, comment) in file.comments.iter().enumerate() {
            let at = Location { file: Arc::clone(&file.file), range: comment.range };
            let idle = match comment.well_formed.then(|| rule_named(at.text())) {
                None => Idle::Malformed,
                Some(Err(complaint)) => Idle::UnknownRule(complaint),
                Some(Ok(rule))
                    if used[index] || rule == unused_suppression::RULE.name || !checker.reports(rule, path) =>
                {
                    continue;
                }
                Some(Ok(_)) => Idle::NothingToSuppress,
            };
            let diagnostic = unused_suppression::found(at, idle, keras);
            if !suppress(&diagnostic, file, &mut used) {
                diagnostics.push(diagnostic);
            }
        }
    }
}
