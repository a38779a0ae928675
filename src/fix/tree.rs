//! A file's nodes in source order, each with its parent, so that a place is found without a walk.

use ruff_python_ast::visitor::source_order::{SourceOrderVisitor, TraversalSignal, walk_node};
use ruff_python_ast::{AnyNodeRef, Expr, FString, HasNodeIndex, ModModule, NodeIndex, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::names::Names;

#[derive(Default)]
pub struct Tree<'a> {
    /// By the index that the walk gives to each node.
    parents: Vec<Option<AnyNodeRef<'a>>>,
    /// These are sorted by their starts, with an outer node before those in it.
    pub expressions: Vec<&'a Expr>,
    pub statements: Vec<&'a Stmt>,
    pub f_strings: Vec<&'a FString>,
}

#[derive(Default)]
struct Walk<'a> {
    open: Vec<AnyNodeRef<'a>>,
    tree: Tree<'a>,
    names: Names<'a>,
}

impl<'a> SourceOrderVisitor<'a> for Walk<'a> {
    fn enter_node(&mut self, node: AnyNodeRef<'a>) -> TraversalSignal {
        node.node_index().set(NodeIndex::from(self.tree.parents.len() as u32));
        self.tree.parents.push(self.open.last().copied());
        self.names.note(node, &self.open);
        self.tree.f_strings.extend(node.f_string());
        self.open.push(node);
        TraversalSignal::Traverse
    }

    fn leave_node(&mut self, _: AnyNodeRef<'a>) {
        self.open.pop();
    }

    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.tree.statements.push(statement);
        walk_node(self, statement.into());
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.tree.expressions.push(expression);
        walk_node(self, expression.into());
    }
}

impl<'a> Tree<'a> {
    pub fn of(module: &'a ModModule) -> (Self, Names<'a>) {
        let mut walk = Walk::default();
        walk_node(&mut walk, module.into());
        let Walk { mut tree, mut names, .. } = walk;
        // A tree that was mended from Python 2 has nodes out of their order.
        tree.expressions.sort_by_key(|it| it.start());
        tree.statements.sort_by_key(|it| it.start());
        names.put_in_order();
        (tree, names)
    }

    pub fn parent(&self, node: AnyNodeRef) -> Option<AnyNodeRef<'a>> {
        *self.parents.get(node.node_index().load().as_u32()? as usize)?
    }
}

/// Of nodes that are sorted by their starts, those that start in a range or at its end.
pub fn starting_in<T: Ranged>(nodes: &[T], range: TextRange) -> &[T] {
    let rest = &nodes[nodes.partition_point(|node| node.start() < range.start())..];
    &rest[..rest.partition_point(|node| node.start() <= range.end())]
}

/// Of the same, the innermost that has exactly this range.
pub fn exactly_at<T: Ranged + Copy>(nodes: &[T], range: TextRange) -> Option<T> {
    let earlier = nodes[..nodes.partition_point(|node| node.start() <= range.start())].iter().rev();
    earlier.take_while(|node| node.start() == range.start()).find(|node| node.end() == range.end()).copied()
}
