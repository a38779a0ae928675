//! Binds the names that the Python 2 rewrite had no room for: tuple parameters, and the `e` of `except E, e`.

use std::ops::Range;

use ruff_python_ast::relocate::relocate_expr;
use ruff_python_ast::visitor::transformer::{Transformer, walk_except_handler, walk_expr, walk_stmt};
use ruff_python_ast::{ExceptHandler, Expr, Identifier, Parameters, Stmt, StmtAssign};
use ruff_python_parser::{parse_expression, parse_module};
use ruff_text_size::{Ranged, TextRange};

use super::python2::Python2;

pub struct Unpacker<'a> {
    pub text: &'a str,
    pub found: &'a Python2,
}

/// The first of these sorted ranges that starts at or after `offset`.
fn first_from(ranges: &[Range<usize>], offset: usize) -> Option<Range<usize>> {
    ranges.get(ranges.partition_point(|range| range.start < offset)).cloned()
}

impl Unpacker<'_> {
    /// Each tuple parameter as it was written, its name now, and its place.
    fn tuples(&self, parameters: &Parameters) -> Vec<(&str, String, TextRange)> {
        let tuples = parameters.args.iter().map(|argument| argument.name()).filter_map(|name| {
            let start = name.start().to_usize();
            let written = first_from(&self.found.tuple_parameters, start).filter(|range| range.start == start)?;
            Some((self.text.get(written)?, name.to_string(), name.range))
        });
        tuples.collect()
    }
}

impl Transformer for Unpacker<'_> {
    fn visit_stmt(&self, statement: &mut Stmt) {
        walk_stmt(self, statement);
        let Stmt::FunctionDef(function) = statement else { return };
        for (tuple, name, range) in self.tuples(&function.parameters) {
            let parsed = parse_module(&format!("{tuple} = {name}")).ok().and_then(|parsed| parsed.into_suite().pop());
            let Some(Stmt::Assign(mut assignment)) = parsed else { continue };
            assignment.targets.iter_mut().chain([&mut *assignment.value]).for_each(|part| relocate_expr(part, range));
            function.body.insert(0, Stmt::Assign(StmtAssign { range, ..assignment }));
        }
    }

    fn visit_expr(&self, expression: &mut Expr) {
        walk_expr(self, expression);
        let Expr::Lambda(lambda) = expression else { return };
        let tuples = lambda.parameters.as_deref().map(|parameters| self.tuples(parameters)).unwrap_or_default();
        let loops: String = tuples.iter().map(|(tuple, name, _)| format!(" for {tuple} in [{name}]")).collect();
        if loops.is_empty() {
            return;
        }
        let Ok(mut wrapper) = parse_expression(&format!("[0{loops}][0]")).map(|parsed| parsed.into_expr()) else {
            return;
        };
        relocate_expr(&mut wrapper, lambda.range);
        if let Expr::Subscript(subscript) = &mut wrapper
            && let Expr::ListComp(comprehension) = &mut *subscript.value
        {
            std::mem::swap(&mut comprehension.elt, &mut lambda.body);
            *lambda.body = wrapper;
        }
    }

    fn visit_except_handler(&self, handler: &mut ExceptHandler) {
        walk_except_handler(self, handler);
        let ExceptHandler::ExceptHandler(handler) = handler;
        if let Some(name) = first_from(&self.found.exception_names, handler.start().to_usize())
            && handler.body.first().is_some_and(|first| name.end < first.start().to_usize())
            && let (Ok(start), Ok(end)) = (name.start.try_into(), name.end.try_into())
        {
            handler.name = self.text.get(name).map(|name| Identifier::new(name, TextRange::new(start, end)));
        }
    }
}
