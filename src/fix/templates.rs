//! Rewrites that put an expression into a piece of kerlint's own code.

use ruff_python_ast::{AnyNodeRef, Expr};
use ruff_text_size::{Ranged, TextRange};

use super::editing::draft;
use super::script::{Draft, Script, Splice, insert, replace};
use crate::version::LATEST;

impl<'a> Script<'a> {
    /// In a template, `$0` is the first of the values, and `@numpy.array@` is that name as the file spells it.
    ///
    /// `None` if the file hides a builtin that the template needs.
    pub fn filled(
        &self,
        template: &str,
        values: &[&str],
        place: AnyNodeRef<'a>,
        edits: &mut Vec<Splice>,
    ) -> Option<String> {
        let mut code = String::new();
        for (n, piece) in self.quoted(template).split('@').enumerate() {
            if n % 2 == 1 {
                code += &match piece.split_once('.') {
                    Some(("keras", member)) => self.spell_keras(member, LATEST, place, edits),
                    Some((package, member)) => format!("{}.{member}", self.spell(&[package.to_owned()], place, edits)),
                    None => self.lookup(piece, place).is_empty().then(|| piece.to_owned())?,
                };
                continue;
            }
            let mut parts = piece.split('$');
            code += parts.next()?;
            for part in parts {
                let (number, rest) = part.split_at_checked(1)?;
                code += values.get(number.parse::<usize>().ok()?)?;
                code += rest;
            }
        }
        Some(code)
    }

    /// The edits that put an expression in the place of a template's `$`. Its own text stays, with its comments.
    pub fn wrap(&self, expression: &'a Expr, template: &str) -> Option<Vec<Splice>> {
        let ((before, after), mut edits) = (template.split_once('$')?, Vec::new());
        let needs_brackets = match expression {
            Expr::Tuple(tuple) => !tuple.parenthesized,
            Expr::Generator(generator) => !generator.parenthesized,
            _ => after.starts_with(['.', '[']) && self.as_operand(expression) != self.text(expression),
        };
        let [open, close] = if needs_brackets { ["(", ")"] } else { ["", ""] };
        let before = self.filled(before, &[], expression.into(), &mut edits)? + open;
        let after = close.to_owned() + &self.filled(after, &[], expression.into(), &mut edits)?;
        edits.extend((!before.is_empty()).then(|| insert(expression.start(), before)));
        edits.extend((!after.is_empty()).then(|| insert(expression.end(), after)));
        Some(edits)
    }
}

pub fn wrapped<'a>(script: &'a Script<'a>, at: TextRange, title: &str, template: &str) -> Option<Draft> {
    Some(draft(title, script.wrap(script.expression_at(at)?, template)?))
}

/// Puts a template in the place of an expression, unless a comment would go with that.
pub fn replaced<'a>(
    script: &Script<'a>,
    expression: &'a Expr,
    title: impl Into<String>,
    template: &str,
    values: &[&str],
) -> Option<Draft> {
    let mut edits = Vec::new();
    let code = script.filled(template, values, expression.into(), &mut edits)?;
    let keeps_comments = script.comments(expression.range()).all(|comment| code.contains(comment));
    edits.push(replace(expression, code));
    keeps_comments.then(|| draft(title, edits))
}

/// A tuple in place of a list.
pub fn as_tuple<'a>(script: &'a Script<'a>, at: TextRange) -> Option<Vec<Splice>> {
    let list = script.expression_at(at)?;
    let Some([_, _, ..]) = list.as_list_expr().map(|display| display.elts.as_slice()) else {
        return script.wrap(list, "@tuple@($)");
    };
    let bracket = |start| TextRange::at(start, 1.into());
    Some(vec![replace(bracket(at.start()), "("), replace(bracket(at.end().checked_sub(1.into())?), ")")])
}

/// Gives another text to each string of the file that is exactly this one.
pub fn respelled<'a>(script: &'a Script<'a>, old: &str, new: &str) -> Vec<Splice> {
    let strings = script.strings_starting(old).take_while(|it| it.value.to_str() == old);
    let plain = strings.filter(|string| script.text(*string).contains(old));
    plain.map(|string| replace(string, script.text(string).replacen(old, new, 1))).collect()
}
