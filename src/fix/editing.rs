//! Small edits of calls, statements and classes, which the rewrites are made of.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, Stmt, StmtClassDef, StmtFunctionDef};
use ruff_text_size::{Ranged, TextRange, TextSize};

use super::script::{Draft, Script, Splice, insert, replace};

pub fn draft(title: impl Into<String>, edits: Vec<Splice>) -> Draft {
    Draft { title: title.into(), edits }
}

pub fn method<'a>(class: &'a StmtClassDef, name: &str) -> Option<&'a StmtFunctionDef> {
    class.body.iter().filter_map(Stmt::as_function_def_stmt).rfind(|method| &method.name == name)
}

/// What a method calls its own object.
pub fn receiver(method: &StmtFunctionDef) -> Option<&str> {
    Some(method.parameters.iter().next()?.name())
}

pub fn has_spread(call: &ExprCall) -> bool {
    call.arguments.args.iter().any(Expr::is_starred_expr) || call.arguments.keywords.iter().any(|it| it.arg.is_none())
}

impl<'a> Script<'a> {
    pub fn call_at(&self, range: TextRange) -> Option<&'a ExprCall> {
        self.expression_at(range)?.as_call_expr()
    }

    /// The call in which the name of a keyword stands at a place.
    pub fn call_with_keyword(&self, name: TextRange) -> Option<&'a ExprCall> {
        let has_it = |call: &&ExprCall| call.arguments.keywords.iter().any(|it| it.start() == name.start());
        let value = self.expressions_in(name.cover_offset(TextSize::of(&self.file.text))).next()?;
        self.ancestors(value.into()).filter_map(AnyNodeRef::expr_call).find(has_it)
    }

    /// The call of which this is the function.
    pub fn call_of(&self, function: &'a Expr) -> Option<&'a ExprCall> {
        self.parent(function)?.expr_call().filter(|call| call.func.range() == function.range())
    }

    /// An expression as the owner of an attribute, or as an operand.
    pub fn as_operand(&self, expression: &'a Expr) -> String {
        let is_tight = matches!(
            expression,
            Expr::Name(_)
                | Expr::Attribute(_)
                | Expr::Call(_)
                | Expr::Subscript(_)
                | Expr::List(_)
                | Expr::StringLiteral(_)
        );
        if is_tight { self.text(expression).to_owned() } else { format!("({})", self.text(expression)) }
    }

    fn argument_ranges(&self, call: &'a ExprCall) -> Vec<TextRange> {
        let placed = call.arguments.args.iter().map(|value| self.parenthesized(value));
        let mut all: Vec<_> = placed.chain(call.arguments.keywords.iter().map(Ranged::range)).collect();
        all.sort_by_key(|range| range.start());
        all
    }

    /// Takes a keyword out of a call, with its comma. `None` if a comment would go with it.
    pub fn remove_keyword(&self, call: &'a ExprCall, name: &str) -> Option<Splice> {
        let (own, all) = (call.arguments.find_keyword(name)?.range, self.argument_ranges(call));
        let position = all.iter().position(|range| *range == own)?;
        let with_earlier = position.checked_sub(1).map(|earlier| TextRange::new(all[earlier].end(), own.end()));
        let with_later = all.get(position + 1).map(|later| TextRange::new(own.start(), later.start()));
        let alone = (all.len() == 1).then(|| call.arguments.inner_range());
        let mut choices = [with_earlier, with_later, alone].into_iter().flatten();
        choices.find(|range| self.comments(*range).next().is_none()).map(|range| replace(range, ""))
    }

    pub fn add_argument(&self, call: &'a ExprCall, argument: &str) -> Splice {
        match self.argument_ranges(call).last() {
            Some(last) => insert(last.end(), format!(", {argument}")),
            None => insert(call.arguments.inner_range().start(), argument),
        }
    }

    /// Lines of kerlint's own, which are indented by four spaces, as they must stand beside a statement.
    pub fn lines_like(&self, statement: TextRange, code: &str) -> String {
        let line = |line: &str| match line.trim_start() {
            "" => "\n".to_owned(),
            bare => {
                let depth = self.indent.repeat((line.len() - bare.len()) / 4);
                format!("{}{depth}{bare}\n", self.indentation(statement.start()))
            }
        };
        code.lines().map(line).collect()
    }

    pub fn add_before(&self, statement: TextRange, code: &str) -> Option<Splice> {
        Some(insert(self.own_lines(statement)?.start(), self.lines_like(statement, code)))
    }

    pub fn add_after(&self, statement: TextRange, code: &str) -> Option<Splice> {
        self.own_lines(statement)?;
        Some(insert(self.line_end(statement.end()), format!("\n{}", self.lines_like(statement, code).trim_end())))
    }

    /// The statement that is nothing but this call.
    pub fn bare_statement(&self, call: &'a ExprCall) -> Option<TextRange> {
        self.parent(call).filter(AnyNodeRef::is_stmt_expr).map(|statement| statement.range())
    }

    pub fn class_at(&self, range: TextRange) -> Option<&'a StmtClassDef> {
        self.statements_around(range).find_map(Stmt::as_class_def_stmt)
    }

    /// The innermost one that holds a place.
    pub fn function_at(&self, range: TextRange) -> Option<&'a StmtFunctionDef> {
        self.statements_around(range).find_map(Stmt::as_function_def_stmt)
    }

    pub fn function_around(&self, node: impl Into<AnyNodeRef<'a>>) -> Option<&'a StmtFunctionDef> {
        self.ancestors(node.into()).find_map(AnyNodeRef::stmt_function_def)
    }

    /// Adds lines to the end of a class's `__init__`, where `{self}` is its object. One is written if there is none.
    pub fn add_to_constructor(&self, class: &'a StmtClassDef, code: &str) -> Option<Splice> {
        match method(class, "__init__") {
            Some(own) => self.add_after(own.body.last()?.range(), &code.replace("{self}", receiver(own)?)),
            None => {
                let body: String =
                    code.lines().map(|line| format!("    {}\n", line.replace("{self}", "self"))).collect();
                let head = "def __init__(self, *args, **kwargs):\n    super().__init__(*args, **kwargs)";
                let first = class.body.iter().find(|it| it.is_function_def_stmt())?;
                self.add_before(first.range(), &format!("{head}\n{body}\n"))
            }
        }
    }
}
