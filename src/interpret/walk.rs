//! The parts of statements and expressions, for the passes that read code without running it.

use super::code::{Clause, Expr, ExprKind, Pattern, Stmt};

pub enum Part<'a> {
    Expr(&'a Expr),
    /// What is assigned to or deleted.
    Target(&'a Expr),
    Block(&'a [Stmt]),
}

impl Stmt {
    /// Visits what the statement itself is made of. The bodies of functions and classes are not among that.
    pub fn parts<'a>(&'a self, visit: &mut dyn FnMut(Part<'a>)) {
        let mut all = |parts: &mut dyn Iterator<Item = Part<'a>>| parts.for_each(&mut *visit);
        match self {
            Self::Expr(value) => all(&mut [Part::Expr(value)].into_iter()),
            Self::Return(Some(value)) | Self::Assert(value) => all(&mut [Part::Expr(value)].into_iter()),
            Self::Assign(targets, value) => all(&mut targets.iter().map(Part::Target).chain([Part::Expr(value)])),
            Self::Augment(s) => all(&mut [Part::Target(&s.target), Part::Expr(&s.value)].into_iter()),
            Self::Delete(targets) => all(&mut targets.iter().map(Part::Target)),
            Self::If(s) | Self::While(s) => {
                all(&mut [Part::Expr(&s.test), Part::Block(&s.body), Part::Block(&s.otherwise)].into_iter());
            }
            Self::For(s) => {
                all(&mut [Part::Target(&s.target), Part::Expr(&s.source)].into_iter());
                all(&mut [Part::Block(&s.body), Part::Block(&s.otherwise)].into_iter());
            }
            Self::With(s) => all(&mut s.items.iter().map(|item| Part::Expr(&item.0)).chain([Part::Block(&s.body)])),
            Self::Try(s) => {
                let handlers = s.handlers.iter().map(|handler| &handler.body);
                all(&mut [&s.body, &s.otherwise, &s.finally]
                    .into_iter()
                    .chain(handlers)
                    .map(|block| Part::Block(block)));
            }
            Self::OneOf(blocks) => all(&mut blocks.iter().map(|block| Part::Block(block))),
            Self::Function(_, def) => {
                let defaults = def.parameters.iter().filter_map(|parameter| parameter.default.as_ref());
                all(&mut def.decorators.iter().chain(defaults).map(Part::Expr));
            }
            Self::Class(_, def) => all(&mut def.decorators.iter().chain(&def.bases).map(Part::Expr)),
            Self::Return(None) | Self::Raise(_) | Self::Break | Self::Continue | Self::Import(_) => {}
        }
    }
}

/// Whether the test holds for any statement of the block, however nested, but for those of inner definitions.
pub fn any_statement<'a>(block: &'a [Stmt], test: &mut dyn FnMut(&'a Stmt) -> bool) -> bool {
    block.iter().any(|statement| {
        let mut found = test(statement);
        statement.parts(&mut |part| found = found || matches!(part, Part::Block(inner) if any_statement(inner, test)));
        found
    })
}

impl Expr {
    /// Visits this expression and, wherever `visit` returns true, the ones in it. Lambdas' bodies are not entered.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr) -> bool) {
        if !visit(self) {
            return;
        }
        self.children(&mut |part| part.walk(visit));
    }

    pub fn children<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match &self.kind {
            ExprKind::Field(inner, _)
            | ExprKind::Attribute(inner, _)
            | ExprKind::Unary(_, inner)
            | ExprKind::Starred(inner)
            | ExprKind::Yield(inner) => visit(inner),
            ExprKind::Fits(parts) => {
                visit(&parts.0);
                parts.1.expressions(visit);
            }
            ExprKind::Subscript(parts) | ExprKind::Binary(_, parts) | ExprKind::Walrus(parts) => {
                parts.iter().for_each(visit)
            }
            ExprKind::Slice(parts) | ExprKind::Choice(parts) => parts.iter().for_each(visit),
            ExprKind::Format(parts)
            | ExprKind::And(parts)
            | ExprKind::Or(parts)
            | ExprKind::Tuple(parts)
            | ExprKind::List(parts)
            | ExprKind::Set(parts) => parts.iter().for_each(visit),
            ExprKind::Call(call) => {
                [&call.callee].into_iter().chain(call.arguments.iter().map(|a| &a.1)).for_each(visit)
            }
            ExprKind::Compare(chain) => {
                [&chain.first].into_iter().chain(chain.rest.iter().map(|c| &c.1)).for_each(visit)
            }
            ExprKind::Dict(entries) => {
                entries.iter().flat_map(|(key, value)| key.iter().chain([value])).for_each(visit)
            }
            ExprKind::Comprehension(comprehension) => {
                let clauses = comprehension.clauses.iter().map(|clause| match clause {
                    Clause::For { source, .. } | Clause::If(source) => source,
                });
                clauses.chain([&comprehension.element]).for_each(visit);
            }
            _ => {}
        }
    }
}

impl Pattern {
    fn expressions<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        match self {
            Self::Compared(_, value) => visit(value),
            Self::Capture(inner, _) => inner.iter().for_each(|inner| inner.expressions(visit)),
            Self::Or(parts) | Self::Sequence(parts, _) => parts.iter().for_each(|part| part.expressions(visit)),
            Self::Mapping(entries, _) => entries.iter().for_each(|(key, part)| {
                visit(key);
                part.expressions(visit);
            }),
            Self::Class(class, members) => {
                visit(class);
                members.iter().for_each(|(_, part)| part.expressions(visit));
            }
        }
    }
}
