//! A file's syntax, indexed once for all the fixes in it.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use ruff_python_ast::token::{TokenKind, Tokens, parenthesized_range};
use ruff_python_ast::visitor::source_order::SourceOrderVisitor;
use ruff_python_ast::{AnyNodeRef, Expr, Stmt, Suite};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::FxHashMap;

use super::import_index::ImportIndex;
use super::names::Names;
use super::paths::Paths;
use super::searching::{MembersRead, Orders};
use super::surroundings::{Habits, Surroundings, module_name};
use super::tree::{Tree, exactly_at};
use crate::keras::facts::{Placement, RawOp};
use crate::source::{SourceFile, Syntax};

pub struct Script<'a> {
    pub file: &'a Arc<SourceFile>,
    pub body: &'a [Stmt],
    pub names: Names<'a>,
    /// The quotation mark that most of the file's strings use.
    pub quote: char,
    /// One level of the file's indentation.
    pub indent: &'a str,
    tokens: &'a Tokens,
    pub(super) tree: Tree<'a>,
    pub(super) orders: Orders,
    pub(super) members_read: MembersRead,
    pub(super) import_index: OnceCell<ImportIndex>,
    surroundings: Option<&'a Surroundings<'a>>,
    habits: OnceCell<Habits>,
    own_paths: OnceCell<Paths>,
    module_name: OnceCell<String>,
    answers: RefCell<FxHashMap<&'static str, bool>>,
}

impl<'a> Script<'a> {
    pub fn new(file: &'a Arc<SourceFile>, syntax: &'a Syntax, surroundings: Option<&'a Surroundings<'a>>) -> Self {
        let (tree, names) = Tree::of(syntax.tree());
        let tokens = syntax.tokens();
        let texts =
            |kind| tokens.iter().filter(move |token| token.kind() == kind).map(|token| &file.text[token.range()]);
        let strings =
            |quote| texts(TokenKind::String).filter(|text| text.ends_with(quote) && !text.ends_with("\"\"\"")).count();
        Self {
            file,
            body: &syntax.tree().body,
            names,
            quote: if strings('\'') > strings('"') { '\'' } else { '"' },
            indent: texts(TokenKind::Indent).next().unwrap_or("    "),
            tokens,
            tree,
            surroundings,
            orders: Orders::default(),
            members_read: MembersRead::default(),
            import_index: OnceCell::new(),
            habits: OnceCell::new(),
            own_paths: OnceCell::new(),
            module_name: OnceCell::new(),
            answers: RefCell::default(),
        }
    }

    pub fn habits(&self) -> &Habits {
        self.habits.get_or_init(|| {
            let around = self.surroundings.and_then(|all| all.habits_around(&self.file.path));
            around.unwrap_or_else(|| Habits::of_one(self.file))
        })
    }

    /// As far as this file alone tells.
    pub fn own_paths(&self) -> &Paths {
        self.own_paths.get_or_init(|| Paths::of_one(self))
    }

    pub fn module_name(&self) -> &str {
        self.module_name.get_or_init(|| module_name(&self.file.path))
    }

    /// For a question about the whole file, which many fixes may ask.
    pub fn once(&self, question: &'static str, answer: impl FnOnce() -> bool) -> bool {
        let known = self.answers.borrow().get(question).copied();
        let answer = known.unwrap_or_else(answer);
        self.answers.borrow_mut().insert(question, answer);
        answer
    }

    pub fn placement(&self, operation: TextRange) -> Option<&'a Placement> {
        self.surroundings?.survey.placement(&self.file.path, operation)
    }

    pub fn bare_operations(&self) -> impl Iterator<Item = (TextRange, &'a RawOp)> {
        self.surroundings.into_iter().flat_map(|all| all.survey.bare_operations(&self.file.path))
    }

    /// Whether the project may use a name that Keras would give to an operation.
    pub fn uses_name(&self, automatic_name: &str) -> bool {
        self.habits().mentions(automatic_name)
            || self.surroundings.is_some_and(|all| all.survey.is_name_taken(automatic_name))
    }

    pub fn output_count(&self, compile: TextRange) -> Option<usize> {
        self.surroundings?.survey.output_count(&self.file.path, compile)
    }

    /// In source order.
    pub fn expressions(&self) -> impl Iterator<Item = &'a Expr> {
        self.tree.expressions.iter().copied()
    }

    /// In source order.
    pub fn statements(&self) -> impl Iterator<Item = &'a Stmt> {
        self.tree.statements.iter().copied()
    }

    /// An expression, or the statement `x += y`.
    pub fn node_at(&self, range: TextRange) -> Option<AnyNodeRef<'a>> {
        let statement = || self.statement_at(range).filter(|statement| statement.is_aug_assign_stmt());
        self.expression_at(range).map(Into::into).or_else(|| statement().map(Into::into))
    }

    pub fn text(&self, node: impl Ranged) -> &'a str {
        &self.file.text[node.range()]
    }

    /// Code of kerlint's own, which is written with double quotes, in the file's quotation marks.
    pub fn quoted(&self, code: &str) -> String {
        code.replace('"', self.quote.encode_utf8(&mut [0; 4]))
    }

    pub fn expression_at(&self, range: TextRange) -> Option<&'a Expr> {
        exactly_at(&self.tree.expressions, range)
    }

    pub fn statement_at(&self, range: TextRange) -> Option<&'a Stmt> {
        exactly_at(&self.tree.statements, range)
    }

    pub fn parent(&self, node: impl Into<AnyNodeRef<'a>>) -> Option<AnyNodeRef<'a>> {
        self.tree.parent(node.into())
    }

    /// From the parent outwards.
    pub fn ancestors(&self, node: AnyNodeRef<'a>) -> impl Iterator<Item = AnyNodeRef<'a>> {
        std::iter::successors(self.parent(node), |&node| self.parent(node))
    }

    /// The innermost statement that is, or holds, a node.
    pub fn statement_of(&self, node: AnyNodeRef<'a>) -> Option<&'a Stmt> {
        let statement = std::iter::once(node).chain(self.ancestors(node)).find(|node| node.is_statement())?;
        self.statement_at(statement.range())
    }

    /// The statements from this one to the end of its block.
    pub fn rest_of_block(&self, statement: &'a Stmt) -> &'a [Stmt] {
        let block = self.block(statement);
        block.get(block.partition_point(|other| other.start() < statement.start())..).unwrap_or_default()
    }

    pub fn block(&self, statement: &'a Stmt) -> &'a [Stmt] {
        let parent = self.parent(statement);
        let blocks = match parent {
            Some(AnyNodeRef::ModModule(module)) => vec![&module.body],
            Some(AnyNodeRef::StmtFunctionDef(function)) => vec![&function.body],
            Some(AnyNodeRef::StmtClassDef(class)) => vec![&class.body],
            Some(AnyNodeRef::StmtIf(branch)) => vec![&branch.body],
            Some(AnyNodeRef::ElifElseClause(branch)) => vec![&branch.body],
            Some(AnyNodeRef::StmtWith(with)) => vec![&with.body],
            Some(AnyNodeRef::MatchCase(case)) => vec![&case.body],
            Some(AnyNodeRef::ExceptHandlerExceptHandler(handler)) => vec![&handler.body],
            Some(AnyNodeRef::StmtFor(each)) => vec![&each.body, &each.orelse],
            Some(AnyNodeRef::StmtWhile(each)) => vec![&each.body, &each.orelse],
            Some(AnyNodeRef::StmtTry(attempt)) => vec![&attempt.body, &attempt.orelse, &attempt.finalbody],
            _ => Vec::new(),
        };
        let reaches = |block: &&Suite| block.last().is_some_and(|last| statement.end() <= last.end());
        blocks.into_iter().find(reaches).map_or(&[], Suite::as_slice)
    }

    /// Whether a statement has always run by the time a later place does.
    pub fn always_precedes(&self, statement: &'a Stmt, place: TextRange) -> bool {
        statement.end() <= place.start()
            && self.file.forgetful_cell(statement.start()).is_none_or(|cell| cell.contains_range(place))
            && self.block(statement).last().is_some_and(|last| place.end() <= last.end())
    }

    /// An expression with the parentheses around it.
    pub fn parenthesized(&self, expression: &'a Expr) -> TextRange {
        let range =
            self.parent(expression).and_then(|parent| parenthesized_range(expression.into(), parent, self.tokens));
        range.unwrap_or(expression.range())
    }

    pub fn comments(&self, range: TextRange) -> impl Iterator<Item = &'a str> {
        let first = self.tokens.partition_point(|token| token.start() < range.start());
        let tokens = self.tokens[first..].iter().take_while(move |token| token.end() <= range.end());
        tokens.filter(|token| token.kind() == TokenKind::Comment).map(|token| &self.file.text[token.range()])
    }

    pub fn line_start(&self, offset: TextSize) -> TextSize {
        self.file.whole_lines(TextRange::empty(offset)).start()
    }

    /// Before the line break.
    pub fn line_end(&self, offset: TextSize) -> TextSize {
        self.file.whole_lines(TextRange::empty(offset)).end()
    }

    pub fn next_line(&self, offset: TextSize) -> TextSize {
        (self.line_end(offset) + TextSize::of('\n')).min(TextSize::of(&self.file.text))
    }

    /// The white space that starts the line.
    pub fn indentation(&self, offset: TextSize) -> &'a str {
        let line = &self.file.text[TextRange::new(self.line_start(offset), offset)];
        line.strip_suffix(line.trim_start()).unwrap_or_default()
    }

    /// The whole lines of some statements, unless they share them with other code.
    pub fn own_lines(&self, range: TextRange) -> Option<TextRange> {
        let (start, after) = (self.line_start(range.start()), TextRange::new(range.end(), self.line_end(range.end())));
        let before = TextRange::new(start, range.start());
        let is_alone = self.file.text[before].trim().is_empty()
            && self.file.text[after].trim_start().chars().next().is_none_or(|next| next == '#');
        is_alone.then(|| TextRange::new(start, self.next_line(range.end())))
    }

    /// Puts the comments that some edits inside a statement would delete on lines above it.
    pub fn keep_comments(&self, statement: TextRange, edits: &mut Vec<Splice>) {
        let indentation = self.indentation(statement.start());
        let deleted = edits.iter().flat_map(|edit| self.comments(edit.range));
        let lost = deleted.filter(|comment| !edits.iter().any(|edit| edit.text.contains(comment)));
        let lines: String = lost.map(|comment| format!("{indentation}{comment}\n")).collect();
        if !lines.is_empty() {
            edits.insert(0, insert(self.line_start(statement.start()), lines));
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Splice {
    pub range: TextRange,
    pub text: String,
}

/// A fix to one script, before it is fitted to its places.
#[derive(Clone)]
pub struct Draft {
    pub title: String,
    pub edits: Vec<Splice>,
}

pub fn insert(offset: TextSize, text: impl Into<String>) -> Splice {
    replace(TextRange::empty(offset), text)
}

pub fn replace(node: impl Ranged, text: impl Into<String>) -> Splice {
    Splice { range: node.range(), text: text.into() }
}

/// The expressions directly inside a node, in source order.
pub fn operands<'a>(node: impl Into<AnyNodeRef<'a>>) -> Vec<&'a Expr> {
    struct Operands<'a>(Vec<&'a Expr>);
    impl<'a> SourceOrderVisitor<'a> for Operands<'a> {
        fn visit_expr(&mut self, expression: &'a Expr) {
            self.0.push(expression);
        }
    }
    let mut found = Operands(Vec::new());
    node.into().visit_source_order(&mut found);
    found.0
}

/// An expression and every expression inside it.
pub fn parts(expression: &Expr) -> Vec<&Expr> {
    let (mut found, mut pending) = (Vec::new(), vec![expression]);
    while let Some(part) = pending.pop() {
        found.push(part);
        pending.extend(operands(part).into_iter().rev());
    }
    found
}

/// The items of a list or tuple display.
pub fn items(expression: &Expr) -> Option<&[Expr]> {
    match expression {
        Expr::List(list) => Some(&list.elts),
        Expr::Tuple(tuple) => Some(&tuple.elts),
        _ => None,
    }
}

/// The value of an integer literal, with its sign.
pub fn integer(expression: &Expr) -> Option<i64> {
    match expression {
        Expr::NumberLiteral(number) => number.value.as_int()?.as_i64(),
        Expr::UnaryOp(unary) if unary.op.is_u_sub() => integer(&unary.operand)?.checked_neg(),
        _ => None,
    }
}

/// A stretch of text after some edits inside it, which are in order and do not overlap.
pub fn edited(text: &str, range: TextRange, edits: &[Splice]) -> String {
    let (mut result, mut done) = (String::new(), range.start());
    for edit in edits.iter().filter(|edit| range.contains_range(edit.range)) {
        result += text.get(done.to_usize()..edit.range.start().to_usize()).unwrap_or_default();
        result += &edit.text;
        done = edit.range.end();
    }
    result + &text[TextRange::new(done, range.end())]
}
