//! Lowers expressions.

use ruff_python_ast as ast;
use ruff_text_size::{Ranged, TextRange};

use super::Lowering;
use super::scopes::Use;
use crate::interpret::code::{Builds, Call, Clause, Compare, Comprehension, Expr, ExprKind, Passing, Stmt, mangled};
use crate::interpret::strings::LONGEST_STRING;

/// Each clause of a comprehension runs inside the one before, so their number is a depth.
const MOST_CLAUSES: usize = 50;
/// The methods by which a list, set or dict changes.
const MUTATORS: &[&str] = &[
    "add",
    "append",
    "clear",
    "discard",
    "extend",
    "insert",
    "pop",
    "popitem",
    "remove",
    "reverse",
    "setdefault",
    "sort",
    "update",
];

impl<'s> Lowering<'s> {
    pub(super) fn exprs(&mut self, exprs: &'s [ast::Expr]) -> Box<[Expr]> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn boxed(&mut self, expr: &'s ast::Expr) -> Box<Expr> {
        Box::new(self.expr(expr))
    }

    fn several<const N: usize>(&mut self, exprs: [&'s ast::Expr; N]) -> Box<[Expr; N]> {
        Box::new(exprs.map(|expr| self.expr(expr)))
    }

    fn or_none(&mut self, expr: Option<&'s ast::Expr>, range: TextRange) -> Expr {
        expr.map_or(Expr { kind: ExprKind::None, range }, |expr| self.expr(expr))
    }

    pub(super) fn expr(&mut self, expr: &'s ast::Expr) -> Expr {
        use ast::Expr as E;
        let range = expr.range();
        match expr {
            E::Attribute(e) if !e.ctx.is_load() || MUTATORS.contains(&e.attr.as_str()) => self.note_changed(&e.value),
            E::Subscript(e) if !e.ctx.is_load() => self.note_changed(&e.value),
            _ => {}
        }
        let kind = match expr {
            E::Name(e) if e.ctx.is_store() => ExprKind::Name(self.scopes.changed_name(&e.id, Use::Bound)),
            E::Name(e) => ExprKind::Name(self.scopes.name(&e.id, Use::Read)),
            E::Attribute(e) => ExprKind::Attribute(self.boxed(&e.value), mangled(self.class, &e.attr)),
            E::Call(e) => ExprKind::Call(Box::new(self.call(e))),
            E::NoneLiteral(_) => ExprKind::None,
            E::EllipsisLiteral(_) => ExprKind::Ellipsis,
            E::BooleanLiteral(e) => ExprKind::Bool(e.value),
            E::NumberLiteral(e) => match &e.value {
                ast::Number::Int(int) => int.as_i64().map_or(ExprKind::Unknown, ExprKind::Int),
                ast::Number::Float(float) => ExprKind::Float(*float),
                ast::Number::Complex { .. } => ExprKind::Unknown,
            },
            E::StringLiteral(e) => text(e.value.to_str()),
            E::FString(e) => self.format(&e.value),
            E::Subscript(e) => ExprKind::Subscript(self.several([&e.value, &e.slice])),
            E::Slice(e) => {
                ExprKind::Slice(Box::new([&e.lower, &e.upper, &e.step].map(|end| self.or_none(end.as_deref(), range))))
            }
            E::BinOp(e) => ExprKind::Binary(e.op, self.several([&e.left, &e.right])),
            E::UnaryOp(e) => ExprKind::Unary(e.op, self.boxed(&e.operand)),
            E::Compare(e) => ExprKind::Compare(Box::new(Compare {
                first: self.expr(&e.left),
                rest: e.ops.iter().zip(&e.comparators).map(|(op, right)| (*op, self.expr(right))).collect(),
            })),
            E::BoolOp(e) if e.op.is_and() => ExprKind::And(self.exprs(&e.values)),
            E::BoolOp(e) => ExprKind::Or(self.exprs(&e.values)),
            E::If(e) => ExprKind::Choice(self.several([&e.test, &e.body, &e.orelse])),
            E::Named(e) => ExprKind::Walrus(self.several([&e.target, &e.value])),
            E::Tuple(e) => ExprKind::Tuple(self.exprs(&e.elts)),
            E::List(e) => ExprKind::List(self.exprs(&e.elts)),
            E::Set(e) => ExprKind::Set(self.exprs(&e.elts)),
            E::Dict(e) => ExprKind::Dict(
                e.items.iter().map(|item| (item.key.as_ref().map(|k| self.expr(k)), self.expr(&item.value))).collect(),
            ),
            E::Starred(e) => ExprKind::Starred(self.boxed(&e.value)),
            E::ListComp(e) => self.comprehension(Builds::List, &e.generators, |this| this.expr(&e.elt)),
            E::SetComp(e) => self.comprehension(Builds::Set, &e.generators, |this| this.expr(&e.elt)),
            E::Generator(e) => self.comprehension(Builds::Generator, &e.generators, |this| this.expr(&e.elt)),
            E::DictComp(ast::ExprDictComp { key: Some(key), value, generators, .. }) => {
                let pair = |this: &mut Self| Expr { kind: ExprKind::Tuple(this.several([key, value])), range };
                self.comprehension(Builds::Dict, generators, pair)
            }
            E::DictComp(e) => self.comprehension(Builds::Dict, &e.generators, |this| Expr {
                kind: ExprKind::Starred(this.boxed(&e.value)),
                range,
            }),
            E::Lambda(e) => {
                let body = |this: &mut Self| [Stmt::Return(Some(this.boxed(&e.body)))].into();
                ExprKind::Lambda(Box::new(self.function("<lambda>", range, e.parameters.as_deref(), body)))
            }
            E::Await(e) => return self.expr(&e.value),
            E::Yield(e) => {
                self.scopes.traits().is_generator = true;
                ExprKind::Yield(Box::new(self.or_none(e.value.as_deref(), range)))
            }
            E::YieldFrom(e) => {
                self.scopes.traits().is_generator = true;
                ExprKind::Yield(Box::new(Expr { kind: ExprKind::Starred(self.boxed(&e.value)), range }))
            }
            E::BytesLiteral(_) | E::TString(_) | E::IpyEscapeCommand(_) => ExprKind::Unknown,
        };
        Expr { kind, range }
    }

    /// Marks the variable through which an object is changed.
    fn note_changed(&mut self, object: &'s ast::Expr) {
        match object {
            ast::Expr::Name(name) => _ = self.scopes.changed_name(&name.id, Use::Read),
            ast::Expr::Attribute(ast::ExprAttribute { value, .. })
            | ast::Expr::Subscript(ast::ExprSubscript { value, .. }) => self.note_changed(value),
            _ => {}
        }
    }

    fn call(&mut self, call: &'s ast::ExprCall) -> Call {
        let callee = self.expr(&call.func);
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for argument in &call.arguments.args {
            arguments.push(match argument {
                ast::Expr::Starred(starred) => (Passing::Spread, self.expr(&starred.value)),
                _ => (Passing::Position, self.expr(argument)),
            });
        }
        for keyword in &call.arguments.keywords {
            let passing = keyword.arg.as_ref().map_or(Passing::SpreadKeywords, |n| Passing::Keyword(n.as_str().into()));
            arguments.push((passing, self.expr(&keyword.value)));
        }
        Call { callee, arguments: arguments.into() }
    }

    fn format(&mut self, string: &'s ast::FStringValue) -> ExprKind {
        let mut parts = Vec::new();
        for part in string {
            match part {
                ast::FStringPart::Literal(literal) => parts.push(Expr { kind: text(literal), range: literal.range }),
                ast::FStringPart::FString(f) => parts.extend(f.elements.iter().map(|element| self.field(element))),
            }
        }
        ExprKind::Format(parts.into())
    }

    fn field(&mut self, element: &'s ast::InterpolatedStringElement) -> Expr {
        let kind = match element {
            ast::InterpolatedStringElement::Literal(literal) => text(literal),
            ast::InterpolatedStringElement::Interpolation(field) => {
                let format = match field.format_spec.as_ref().map(|spec| &spec.elements[..]) {
                    _ if field.debug_text.is_some() || !field.conversion.is_none() => None,
                    None | Some([]) => Some(""),
                    Some([ast::InterpolatedStringElement::Literal(literal)]) => Some(&*literal.value),
                    Some(_) => None,
                };
                ExprKind::Field(self.boxed(&field.expression), format.map(Into::into))
            }
        };
        Expr { kind, range: element.range() }
    }

    fn comprehension(
        &mut self,
        builds: Builds,
        generators: &'s [ast::Comprehension],
        element: impl FnOnce(&mut Self) -> Expr,
    ) -> ExprKind {
        let outer = self.scopes.hidden.len();
        self.scopes.comprehensions += 1;
        let owner = self.scopes.comprehensions;
        let mut clauses = Vec::new();
        for generator in generators {
            let source = self.expr(&generator.iter);
            self.hide(&generator.target, owner);
            clauses.push(Clause::For { target: self.expr(&generator.target), source });
            clauses.extend(generator.ifs.iter().map(|test| Clause::If(self.expr(test))));
        }
        let element = element(self);
        self.scopes.hidden.truncate(outer);
        // From Python 3.15, a round may give any number of items.
        if clauses.len() > MOST_CLAUSES || matches!(element.kind, ExprKind::Starred(_)) {
            return ExprKind::Unknown;
        }
        ExprKind::Comprehension(Box::new(Comprehension { builds, element, clauses: clauses.into() }))
    }

    fn hide(&mut self, target: &'s ast::Expr, owner: u32) {
        match target {
            ast::Expr::Name(name) => self.scopes.hidden.push((&name.id, owner)),
            ast::Expr::Starred(starred) => self.hide(&starred.value, owner),
            ast::Expr::Tuple(ast::ExprTuple { elts, .. }) | ast::Expr::List(ast::ExprList { elts, .. }) => {
                elts.iter().for_each(|part| self.hide(part, owner));
            }
            _ => {}
        }
    }
}

fn text(text: &str) -> ExprKind {
    if text.len() > LONGEST_STRING { ExprKind::Unknown } else { ExprKind::Str(text.into()) }
}
