//! Quick fixes, fix-all, and "ignore this rule here".

use std::collections::HashMap;
use std::path::Path;

use ls_types::{CodeAction, CodeActionParams, Position, Range, TextEdit, Uri, WorkspaceEdit};
use ruff_source_file::{LineIndex, PositionEncoding};
use ruff_text_size::TextSize;
use similar::{DiffTag, TextDiff};

use super::documents::BOM;
use super::places::touches;
use super::{Server, notebook};
use crate::check::silencing;
use crate::diagnostic::Fix;
use crate::fix::apply::{apply, by_file};
use crate::report::printable;

const QUICK_FIX: &str = "quickfix";
const FIX_ALL: &str = "source.fixAll.kerlint";
const FIX_NOTEBOOK: &str = "notebook.source.fixAll.kerlint";
pub const KINDS: [&str; 3] = [QUICK_FIX, FIX_ALL, FIX_NOTEBOOK];

/// Only what differs, so that the cursor and the marks around it stay where they are.
fn least_edits(old: &str, new: &str) -> Vec<TextEdit> {
    let (diff, index) = (TextDiff::from_lines(old.as_bytes(), new.as_bytes()), LineIndex::from_source_text(old));
    let position = |offset: usize| {
        let place = index.source_location(TextSize::new(offset as u32), old, PositionEncoding::Utf16);
        Position::new(place.line.to_zero_indexed() as u32, place.character_offset.to_zero_indexed() as u32)
    };
    let start_of = |line: usize| index.line_starts().get(line).map_or(old.len(), TextSize::to_usize);
    let changes = diff.ops().iter().map(|change| change.as_tag_tuple()).filter(|(tag, ..)| *tag != DiffTag::Equal);
    let edit = |(_, lines, new): (_, std::ops::Range<usize>, std::ops::Range<usize>)| {
        let (start, end, new) = (
            start_of(lines.start),
            start_of(lines.end),
            new.filter_map(|line| diff.new_slice(line)).map(String::from_utf8_lossy).collect::<String>(),
        );
        let length = |same: (char, char)| (same.0 == same.1).then_some(same.0.len_utf8());
        // No position lies inside a line break.
        let head: usize =
            old[start..end].chars().zip(new.chars()).take_while(|it| it.0 != '\r').map_while(length).sum();
        let tail: usize = old[start + head..end].chars().rev().zip(new[head..].chars().rev()).map_while(length).sum();
        let tail = tail - usize::from(tail > 0 && old[..end - tail].ends_with('\r'));
        TextEdit::new(Range::new(position(start + head), position(end - tail)), new[head..new.len() - tail].to_owned())
    };
    changes.map(edit).collect()
}

impl Server {
    pub(super) fn actions(&mut self, params: CodeActionParams) -> Option<Vec<CodeAction>> {
        let (path, text) = self.documents.find(&params.text_document.uri)?;
        self.look_at(&path);
        let is_asked = |kind: &str| params.context.only.iter().flatten().any(|it| kind.starts_with(it.as_str()));
        let wants_quick_fixes = params.context.only.is_none() || is_asked(QUICK_FIX);
        let (all, mut actions) = (&self.views[&path].diagnostics, Vec::new());
        for diagnostic in all.iter().filter(|_| wants_quick_fixes) {
            let (position, shown) = self.translated(diagnostic);
            if position != text || !touches(shown.range, params.range) {
                continue;
            }
            let own = diagnostic.fix.iter().map(|fix| (fix.clone(), fix.is_safe));
            for (fix, is_preferred) in own.chain(silencing(diagnostic).map(|fix| (fix, false))) {
                actions.extend(self.edit_for(&fix).map(|edit| CodeAction {
                    title: format!("{}{}", printable(&fix.title), if fix.is_safe { "" } else { " (unsafe)" }),
                    kind: Some(QUICK_FIX.into()),
                    diagnostics: Some(vec![shown.clone()]),
                    edit: Some(edit),
                    is_preferred: Some(is_preferred),
                    ..Default::default()
                }));
            }
        }
        let settings = self.workspace.project().settings(crate::project::folder_of(&path)).ok()?;
        let fixable =
            all.iter().filter_map(|it| it.fix.as_ref()).filter(|fix| fix.is_safe || settings.unsafe_fixes).count();
        // On saving a notebook, an editor asks each cell for the plain kind, and all would bring the same edits.
        let own_kind = if crate::source::is_notebook(&path) { FIX_NOTEBOOK } else { FIX_ALL };
        let is_beside_fix = fixable > 1 && actions.iter().any(|action| action.is_preferred == Some(true));
        let kind = if is_asked(own_kind) && fixable > 0 { Some(own_kind) } else { is_beside_fix.then_some(QUICK_FIX) };
        let can_resolve =
            self.client.text_document.as_ref().and_then(|it| it.code_action.as_ref()?.resolve_support.as_ref());
        actions.extend(kind.map(|kind| {
            let (title, data) = (
                "Fix all that kerlint can in this file".to_owned(),
                serde_json::to_value(&params.text_document.uri).ok(),
            );
            let action = CodeAction { title, kind: Some(kind.into()), data, ..Default::default() };
            if can_resolve.is_some_and(|it| it.properties.iter().any(|name| name == "edit")) {
                action
            } else {
                self.resolved(action)
            }
        }));
        Some(actions)
    }

    /// Fixing all takes several passes, so it waits until it is chosen.
    pub(super) fn resolved(&self, action: CodeAction) -> CodeAction {
        let edit = || {
            let (path, _) = self.documents.find(&serde_json::from_value(action.data.clone()?).ok()?)?;
            Some(WorkspaceEdit::new(self.edits_to(&path, &self.workspace.fixed(&path)?.new)?))
        };
        CodeAction { edit: action.edit.clone().or_else(edit), ..action }
    }

    /// `None` unless all of it can be applied.
    fn edit_for(&self, fix: &Fix) -> Option<WorkspaceEdit> {
        let mut changes = HashMap::new();
        for part in by_file(fix) {
            let file = &part.edits.first()?.at.file;
            changes.extend(self.edits_to(&file.path, &apply(file, &[&part])?.0)?);
        }
        Some(WorkspaceEdit::new(changes))
    }

    /// The edits that give a file these contents. A notebook must be open for that.
    fn edits_to(&self, path: &Path, contents: &[u8]) -> Option<HashMap<Uri, Vec<TextEdit>>> {
        let (new, open) = (std::str::from_utf8(contents).ok()?.trim_start_matches(BOM), self.documents.open.get(path));
        let codes = match crate::source::is_notebook(path) {
            true => notebook::sources(&serde_json::from_str(new).ok().filter(|_| open.is_some())?).collect(),
            false => vec![new.to_owned()],
        };
        let texts = match open {
            Some(document) => document.texts.iter().map(|text| (text.uri.clone(), text.code.clone())).collect(),
            None => vec![(Uri::from_file_path(path)?, std::fs::read_to_string(path).ok()?)],
        };
        let edits =
            texts.into_iter().zip(codes).map(|((uri, old), new)| (uri, least_edits(old.trim_start_matches(BOM), &new)));
        Some(edits.filter(|(_, edits)| !edits.is_empty()).collect())
    }
}
