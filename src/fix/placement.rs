//! Fits a finished fix to the places where its edits land: inside an f-string, or in a notebook's cell.

use std::sync::Arc;

use ruff_python_ast::StringFlags;

use super::script::Script;
use crate::diagnostic::{Edit, Fix};
use crate::fix::script::{Draft, Splice};
use crate::source::Location;

/// `None` if it cannot be made to work there.
pub fn fitted(script: &Script, mut fix: Draft) -> Option<Fix> {
    fix.edits.iter_mut().try_for_each(|edit| fit_quotes(script, edit))?;
    let is_lost = |edit: &Splice| {
        let is_import = edit.text.lines().any(|line| matches!(line.split_whitespace().next(), Some("from" | "import")));
        edit.range.is_empty() && is_import && script.file.forgetful_cell(edit.range.start()).is_some()
    };
    let in_file = |Splice { range, text }| Edit { at: Location { file: Arc::clone(script.file), range }, text };
    fix.edits.iter().all(|edit| !is_lost(edit) && script.file.can_hold(edit.range, &edit.text)).then(|| {
        let edits = fix.edits.into_iter().map(in_file).collect();
        Fix { title: fix.title, edits, is_safe: true, renamed_file: None }
    })
}

/// Before Python 3.12, the code in an f-string cannot hold the quotes around it, a backslash or a comment.
fn fit_quotes(script: &Script, edit: &mut Splice) -> Option<()> {
    let around: Vec<_> = script.f_strings_around(edit.range).map(|string| string.flags).collect();
    let is_taken = |quote| around.iter().any(|it| !it.is_triple_quoted() && it.quote_style().as_char() == quote);
    for (quote, other) in [('"', '\''), ('\'', '"')] {
        if is_taken(quote) && edit.text.contains(quote) {
            (!is_taken(other)).then_some(())?;
            edit.text = edit.text.replace(quote, other.encode_utf8(&mut [0; 4]));
        }
    }
    (around.is_empty() || !edit.text.contains(['\n', '\\'])).then_some(())
}
