//! Shapes as inlay hints, and all that is known of a value as a hover.

use std::path::Path;

use ls_types::{
    Hover, HoverContents, HoverParams, InlayHint, InlayHintKind, InlayHintParams, MarkupContent, MarkupKind, Range,
};
use ruff_python_ast::Expr;
use ruff_text_size::{Ranged, TextRange};

use super::Server;
use super::places::{range_of, touches};
use crate::fix::script::Script;
use crate::keras::facts::{Glimpse, Glimpsed, Sight};
use crate::keras::shape::{ShapeText, Size};
use crate::report::summary::{Summary, SummaryFormat};
use crate::report::{Report, printable_lines};
use crate::source::{Location, parse};

fn shape_text(numbers: &Glimpsed) -> Option<String> {
    let is_telling = |sizes: &&Vec<Size>| sizes.is_empty() || sizes.iter().any(|size| *size != Size::Unknown);
    numbers.shape.as_ref().filter(is_telling).map(|sizes| ShapeText(sizes).to_string())
}

pub fn label(glimpse: &Glimpse) -> Option<String> {
    let Sight::Numbers(numbers) = &glimpse.sight else { return None };
    Some(format!("{} {}", if glimpse.is_of_layer { "→" } else { ":" }, shape_text(numbers)?))
}

/// In a block whose fence is longer than any in it, the user's names are no Markdown.
fn fenced(text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{}\n{fence}", printable_lines(text))
}

fn described(numbers: &Glimpsed) -> Option<String> {
    let origin = numbers.origin.as_ref().map(|at| format!("{}, at {}", first_words(at.text()), at.brief()));
    let rows = [
        ("shape", shape_text(numbers)),
        ("dtype", numbers.dtype.map(str::to_owned)),
        ("kind", numbers.kind.map(str::to_owned)),
        ("origin", origin.filter(|_| numbers.kind.is_some())),
    ];
    let lines: Vec<_> = rows.into_iter().filter_map(|(name, known)| Some(format!("{name:<6}  {}", known?))).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn first_words(code: &str) -> String {
    const LONGEST: usize = 60;
    let start: String = code.lines().next().unwrap_or_default().chars().take(LONGEST).collect();
    if start.len() < code.len() { start + "..." } else { start }
}

/// What is known of the variable, or of the layer in a `Sequential`, at a place.
fn sight_at<'a>(
    script: &'a Script<'a>,
    glimpses: &[Glimpse],
    is_at: impl Fn(TextRange) -> bool,
) -> Option<(TextRange, Sight)> {
    let seen = |range: TextRange| glimpses.iter().find(|it| it.at.range == range).map(|it| it.sight.clone());
    let of_name = || {
        let name = script.expressions().filter_map(Expr::as_name_expr).find(|name| is_at(name.range))?;
        let bindings = match script.definition(name) {
            _ if name.ctx.is_store() => return Some((name.range, seen(name.range)?)),
            Some(only) => vec![only],
            None => script.lookup(&name.id, name.into()).to_vec(),
        };
        let sights: Vec<_> = bindings.iter().map(|binding| seen(binding.node.range())).collect::<Option<_>>()?;
        Some((name.range, sights.into_iter().reduce(|one, other| one.shared_with(&other))?))
    };
    let layers = glimpses.iter().filter(|it| it.is_of_layer && is_at(it.at.range));
    of_name().or_else(|| layers.min_by_key(|it| it.at.range.len()).map(|it| (it.at.range, it.sight.clone())))
}

impl Server {
    pub(super) fn inlay_hints(&mut self, params: InlayHintParams) -> Option<Vec<InlayHint>> {
        let (path, text) = self.documents.find(&params.text_document.uri)?;
        self.look_at(&path);
        let hint = |glimpse: &Glimpse| {
            let (position, Range { end, .. }) = range_of(&glimpse.at.file, glimpse.at.range);
            (position == text && touches(Range::new(end, end), params.range)).then_some(InlayHint {
                position: end,
                label: label(glimpse)?.into(),
                kind: Some(InlayHintKind::TYPE),
                padding_left: Some(glimpse.is_of_layer),
                padding_right: None,
                text_edits: None,
                tooltip: None,
                data: None,
            })
        };
        Some(self.views[&path].glimpses.iter().filter_map(hint).collect())
    }

    pub(super) fn hover(&mut self, params: HoverParams) -> Option<Hover> {
        let params = params.text_document_position_params;
        let (path, text) = self.documents.find(&params.text_document.uri)?;
        self.look_at(&path);
        let (view, point) = (&self.views[&path], params.position);
        let file = view.file.as_ref()?;
        let is_at =
            |range| matches!(range_of(file, range), (own, it) if own == text && it.start <= point && point < it.end);
        let syntax = parse(file).ok()?;
        let (range, sight) = sight_at(&Script::new(file, &syntax, None), &view.glimpses, is_at)?;
        let told = match sight {
            Sight::Numbers(numbers) => described(&numbers)?,
            Sight::Model(made_at) => self.summary_of(&path, &made_at)?,
            Sight::Unknown => return None,
        };
        let formats = self.client.text_document.as_ref().and_then(|it| it.hover.as_ref()?.content_format.as_ref());
        let content = match formats.is_some_and(|all| all.contains(&MarkupKind::Markdown)) {
            true => MarkupContent { kind: MarkupKind::Markdown, value: fenced(&told) },
            false => MarkupContent { kind: MarkupKind::PlainText, value: printable_lines(&told) },
        };
        Some(Hover { contents: HoverContents::Markup(content), range: Some(range_of(file, range).1) })
    }

    /// A function that builds several models has a table for each.
    fn summary_of(&self, path: &Path, made_at: &Location) -> Option<String> {
        let mut models = self.workspace.models(path);
        models.retain(|model| model.at.is(made_at));
        let shown = &|path: &Path| self.workspace.project().relative(path);
        let report = Report {
            diagnostics: &self.views[path].diagnostics,
            shown,
            can_fix: &|_| false,
            may_edit: &|_| false,
            colour: false,
        };
        let mut table = Vec::new();
        Summary { models: &models, report: &report }.write(SummaryFormat::Text, &mut table).ok()?;
        String::from_utf8(table).ok().filter(|table| !table.is_empty())
    }
}
