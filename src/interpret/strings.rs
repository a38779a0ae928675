//! Strings: layers' names and files' paths are usually computed.

use bumpalo::collections::String as BumpString;

use super::arguments::Args;
use super::code::{Expr, ExprKind};
use super::library::{Iteration, Library};
use super::machine::{Machine, Place};
use super::value::{Doubt, Items, Value};

/// A longer string is only known to be a string.
pub const LONGEST_STRING: usize = 1024;

impl<'a, L: Library> Machine<'a, L> {
    pub fn string(&mut self, text: &str) -> Value<'a, L> {
        self.spend(text.len() / 16);
        if text.len() > LONGEST_STRING { Value::Text("") } else { Value::Str(self.heap.arena.alloc_str(text)) }
    }

    pub fn concatenated(&self, parts: &[&str]) -> &'a str {
        let mut whole = BumpString::with_capacity_in(parts.iter().map(|part| part.len()).sum(), self.heap.arena);
        parts.iter().for_each(|part| whole.push_str(part));
        whole.into_bump_str()
    }

    /// Joins `Str` and `Text` values. Whatever comes before the last unknown part is lost.
    pub(super) fn join_text(&mut self, parts: &[Value<'a, L>]) -> Value<'a, L> {
        let unknown = parts.iter().rposition(|part| part.str().is_none());
        let piece = |part: &Value<'a, L>| match *part {
            Value::Str(text) | Value::Text(text) => text,
            _ => "",
        };
        let known = &parts[unknown.unwrap_or(0)..];
        let length: usize = known.iter().map(|part| piece(part).len()).sum();
        if length > LONGEST_STRING {
            return Value::Text("");
        }
        self.spend(length / 16);
        let mut whole = BumpString::with_capacity_in(length, self.heap.arena);
        known.iter().for_each(|part| whole.push_str(piece(part)));
        if unknown.is_some() { Value::Text(whole.into_bump_str()) } else { Value::Str(whole.into_bump_str()) }
    }

    /// `format(value, spec)`, for the plain specs that names use.
    pub(super) fn formatted(&mut self, value: Value<'a, L>, spec: &str) -> Value<'a, L> {
        let digits = spec.trim_end_matches(['d', 'i']);
        match (value, spec) {
            (Value::Str(_) | Value::Text(_), "" | "s") => value,
            (Value::None, "" | "s") => Value::Str("None"),
            (Value::Bool(flag), "" | "s") => Value::Str(if flag { "True" } else { "False" }),
            (Value::Int(int), "" | "s" | "d" | "i") => self.string(&int.to_string()),
            (Value::Int(int), _) if digits.starts_with('0') => match digits.parse::<u8>() {
                Ok(width) => self.string(&format!("{int:00$}", width.into())),
                Err(_) => Value::Text(""),
            },
            // What the library calls its classes depends on what is installed.
            (Value::Native(object), _) if L::is_named(object) => Value::Unknown(Doubt::Environment),
            _ => Value::Text(""),
        }
    }

    pub(super) fn eval_format(&mut self, parts: &'a [Expr]) -> Value<'a, L> {
        let part = |part: &'a Expr| match &part.kind {
            ExprKind::Field(inner, spec) => {
                let value = self.eval(inner);
                spec.map_or(Value::Text(""), |spec| self.formatted(value, &spec))
            }
            _ => self.eval(part),
        };
        let parts: Vec<_> = parts.iter().map(part).collect();
        if let [only] = parts[..] { only } else { self.join_text(&parts) }
    }

    pub(super) fn percent_format(&mut self, template: Value<'a, L>, values: Value<'a, L>) -> Option<Value<'a, L>> {
        let mut rest = template.str()?;
        let single = [values];
        let mut values = if let Value::Tuple(items) = values { items.iter() } else { single.iter() };
        let mut parts = Vec::new();
        while let Some((before, after)) = rest.split_once('%') {
            let end = after.find(|letter: char| letter.is_ascii_alphabetic() || matches!(letter, '%' | '('))? + 1;
            let value = match &after[..end] {
                "%" => Value::Str("%"),
                "(" => return None,
                spec => self.formatted(values.next().copied().unwrap_or(Value::LOST), spec),
            };
            parts.extend([Value::Str(before), value]);
            rest = &after[end..];
        }
        parts.push(Value::Str(rest));
        Some(self.join_text(&parts))
    }

    fn brace_format(&mut self, mut rest: &'a str, args: Args<'a, L>) -> Option<Value<'a, L>> {
        let (mut parts, mut automatic) = (Vec::new(), 0..);
        while let Some(brace) = rest.find(['{', '}']) {
            let (before, after) = (&rest[..brace], &rest[brace + 1..]);
            if after.starts_with(&rest[brace..=brace]) {
                parts.push(Value::Str(&rest[..=brace]));
                rest = &after[1..];
                continue;
            }
            let (field, after) = after.split_once('}')?;
            let (name, spec) = field.split_once(':').unwrap_or((field, ""));
            let value = match name.parse() {
                Ok(position) => args.at(position),
                Err(_) if name.is_empty() => args.at(automatic.next()?),
                Err(_) => args.keyword(name),
            };
            parts.extend([Value::Str(before), self.formatted(value.unwrap_or(Value::LOST), spec)]);
            rest = after;
        }
        parts.push(Value::Str(rest));
        Some(self.join_text(&parts))
    }

    pub(super) fn string_method(
        &mut self,
        of: Value<'a, L>,
        name: &str,
        args: Args<'a, L>,
        at: Place<'a>,
    ) -> Option<Value<'a, L>> {
        let first = args.at(0);
        if let (Value::Text(ending), "endswith") = (of, name) {
            return ending.ends_with(first?.str()?).then_some(Value::Bool(true));
        }
        if let (Value::Text(ending), "format") = (of, name) {
            return Some(Value::Text(ending.rsplit(['{', '}']).next().unwrap_or_default()));
        }
        let Value::Str(text) = of else {
            return matches!(name, "format" | "lower" | "upper" | "replace" | "strip" | "join")
                .then_some(Value::Text(""));
        };
        let any_of = |test: &dyn Fn(&str) -> bool| {
            let first = first.filter(|_| args.list.len() == 1)?;
            let single = [first];
            let found: Option<Vec<_>> = first.sequence().unwrap_or(&single).iter().map(|o| o.str().map(test)).collect();
            Some(Value::Bool(found?.contains(&true)))
        };
        let strips =
            |letter: char| first.and_then(Value::str).map_or(letter.is_whitespace(), |set| set.contains(letter));
        Some(match name {
            "format" => self.brace_format(text, args).unwrap_or(Value::Text("")),
            "lower" => self.string(&text.to_lowercase()),
            "upper" => self.string(&text.to_uppercase()),
            "startswith" => any_of(&|prefix| text.starts_with(prefix))?,
            "endswith" => any_of(&|suffix| text.ends_with(suffix))?,
            "isdigit" => Value::Bool(!text.is_empty() && text.chars().all(char::is_numeric)),
            _ if args.values().any(Value::is_unknown) || args.keywords().any(|(name, _)| name != "maxsplit") => {
                return None;
            }
            "strip" => Value::Str(text.trim_matches(strips)),
            "lstrip" => Value::Str(text.trim_start_matches(strips)),
            "rstrip" => Value::Str(text.trim_end_matches(strips)),
            "replace" if args.list.len() == 2 => self.string(&text.replace(first?.str()?, args.at(1)?.str()?)),
            "split" => {
                self.spend(text.len());
                let most = args
                    .get(1, "maxsplit")
                    .map_or(Some(usize::MAX), |most| usize::try_from(most.int()?).ok()?.checked_add(1))?;
                match first {
                    Some(separator) => self.heap.list(text.splitn(most, separator.str()?).map(Value::Str), at),
                    None => self.heap.list(text.split_whitespace().map(Value::Str), at),
                }
            }
            "join" => {
                let Items::Known(items) = self.iterate(first?, Iteration::Other, at) else {
                    return Some(Value::Text(""));
                };
                let parts: Vec<_> = items.iter().flat_map(|item| [of, *item]).skip(1).collect();
                self.join_text(&parts)
            }
            _ => return None,
        })
    }
}
