//! The end of a path, where the code writes it out.

use std::cmp::Ordering;
use std::path::PathBuf;
use std::sync::Arc;

use ruff_python_ast::{Expr, ExprBinOp, InterpolatedStringElement, StringFlags};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::diagnostic::Edit;
use crate::fix::names::last_name;
use crate::fix::script::Script;
use crate::source::Location;

/// Those that only name a format, and so are replaced. The longer ones come first.
pub const EXTENSIONS: &[&str] = &[".weights.h5", ".h5", ".hdf5", ".hd5", ".hdf", ".keras", ".ckpt", ".model", ".tf"];

#[derive(Clone)]
pub struct Ending {
    /// The file's name and its folder's, with `*` for what is filled in.
    pub name: String,
    pub folder: Option<String>,
    /// The extension or the last slash, or else the empty place at the string's end.
    pub at: Location,
    /// Whether it is the default of an option of the command line.
    pub is_default: bool,
    /// The quotation mark with which to add a string, where the path ends in none.
    quote: Option<char>,
}

/// Puts `*` for the fields of `format` and of `%`.
fn with_wildcards(template: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), template);
    while let Some(start) = rest.find(['{', '%']) {
        let closes = |it: char| if rest[start..].starts_with('{') { it == '}' } else { "dfis".contains(it) };
        let Some(length) = rest[start..].find(closes) else { break };
        pattern += &rest[..start];
        pattern.push('*');
        rest = &rest[start + length + 1..];
    }
    pattern + rest
}

/// Whether a name with `*` in it stands for another.
fn covers(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else { return false };
    let Some(last) = pieces.next_back() else { return rest.is_empty() };
    pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).is_some_and(|rest| rest.ends_with(last))
}

impl Ending {
    /// Of a string or an f-string.
    pub fn of<'a>(script: &Script<'a>, string: &'a Expr) -> Option<Self> {
        let (text, closer) = match string {
            Expr::StringLiteral(plain) => {
                (with_wildcards(plain.value.to_str()), plain.value.iter().last()?.flags.closer_len())
            }
            Expr::FString(filled) if !filled.value.is_implicit_concatenated() => {
                let piece = |it: &'a InterpolatedStringElement| it.as_literal().map_or("*", |literal| &literal.value);
                (
                    with_wildcards(&filled.value.elements().map(piece).collect::<String>()),
                    filled.value.f_strings().last()?.flags.closer_len(),
                )
            }
            _ => return None,
        };
        let whole = text.strip_suffix('/').unwrap_or(&text);
        (!whole.is_empty() && whole != "." && !whole.contains('\n')).then_some(())?;
        let is_continued = script.parent(string).and_then(|it| it.expr_bin_op()).is_some_and(|join| {
            let follows_folder = join.left.as_string_literal_expr().is_some_and(|it| it.value.to_str().ends_with('/'));
            join.op.is_add() && join.right.range() == string.range() && !follows_folder
        });
        let whole = if is_continued { format!("*{whole}") } else { whole.to_owned() };
        let mut parts = whole.rsplit(['/', '\\']).map(str::to_owned);
        let (name, folder) = (parts.next()?, parts.next().filter(|it| it != "." && !it.contains('*')));
        let old = EXTENSIONS.iter().chain(&["/"]).find(|it| text.ends_with(*it)).copied().unwrap_or_default();
        let end = string.end() - closer;
        let range = TextRange::new(end.checked_sub(TextSize::of(old))?, end);
        let at = Location { file: Arc::clone(script.file), range };
        (script.file.text.get(std::ops::Range::<usize>::from(range)) == Some(old)).then_some(Self {
            name,
            folder,
            at,
            is_default: false,
            quote: None,
        })
    }

    /// Of `"name_" + str(number)`, or the same with a time.
    pub fn after_number<'a>(script: &Script<'a>, join: &'a ExprBinOp) -> Option<Self> {
        let function = join.right.as_call_expr().and_then(|call| last_name(&call.func));
        (join.op.is_add() && matches!(function, Some("str" | "strftime"))).then_some(())?;
        let piece =
            join.left.as_bin_op_expr().filter(|inner| inner.op.is_add()).map_or(&*join.left, |inner| &inner.right);
        let start = Self::of(script, piece).filter(|start| start.at.range.is_empty())?;
        let at = Location { range: TextRange::empty(join.end()), ..start.at };
        Some(Self { name: start.name + "*", at, quote: Some(script.quote), ..start })
    }

    pub fn into_default(self) -> Self {
        Self { is_default: true, ..self }
    }

    pub fn changed_to(self, extension: &str) -> Edit {
        let text = self.quote.map_or(extension.to_owned(), |quote| format!(" + {quote}{extension}{quote}"));
        Edit { at: self.at, text }
    }

    pub fn is_of_model_file(&self) -> bool {
        self.at.text().starts_with('.')
    }

    pub fn by_place(&self, other: &Self) -> Ordering {
        (&self.at.file.path, self.at.range.start()).cmp(&(&other.at.file.path, other.at.range.start()))
    }

    pub fn place(&self) -> (PathBuf, TextRange) {
        (self.at.file.path.clone(), self.at.range)
    }

    pub fn is_at(&self, other: &Self) -> bool {
        self.at.range == other.at.range && self.at.file.path == other.at.file.path
    }

    /// Whether a file that is written under this name may be the other.
    pub fn may_be(&self, other: &Self) -> bool {
        // A bare extension would be any file of the project, also one that it only reads.
        let is_telling = |it: &Self| it.name.trim_end_matches(it.at.text()).contains(char::is_alphanumeric);
        let is_alike = self.name == other.name
            || is_telling(self)
                && is_telling(other)
                && (covers(&self.name, &other.name) || covers(&other.name, &self.name));
        is_alike && self.folder.as_ref().zip(other.folder.as_ref()).is_none_or(|(own, other)| own == other)
    }
}

#[cfg(test)]
mod tests {
    use super::{covers, with_wildcards};

    #[test]
    fn a_template_covers_the_names_that_it_can_give() {
        assert_eq!(with_wildcards("ep{epoch:03d}-%.2f.h5"), "ep*-*.h5");
        assert!(covers("ep*-*.h5", "ep003-0.25.h5"));
        assert!(!covers("ep*-*.h5", "ep003.h5"));
        assert!(!covers("a.h5", "a.h5.old"));
    }
}
