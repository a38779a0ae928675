//! Which reads of a variable get their value from which of its assignments.

use ruff_python_ast::{AnyNodeRef, ExprName, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::FxHashMap;

use crate::fix::script::Script;

#[derive(Default)]
pub struct Reads<'a> {
    /// By the one binding that they can get their value from.
    by_binding: FxHashMap<TextRange, Vec<&'a ExprName>>,
    /// The start of the last read that may get it from several.
    last_uncertain: Option<TextSize>,
    /// Whether such a read is in an inner function, and so may run at any time.
    has_deferred: bool,
}

impl<'a> Reads<'a> {
    /// Of a target's variable. `None` if it is also read or assigned in ways that are not followed.
    pub fn of(script: &Script<'a>, target: &'a ExprName) -> Option<Self> {
        let bindings = script.lookup(&target.id, target.into());
        let reads_it_too = |statement: &Stmt| statement.is_aug_assign_stmt() || statement.is_delete_stmt();
        if script.names.is_shared(&target.id)
            || bindings.iter().filter_map(|it| script.statement_of(it.node)).any(reads_it_too)
        {
            return None;
        }
        let (scope, mut reads) = (bindings.first()?.scope, Self::default());
        let is_deferred = |node: AnyNodeRef| node.is_stmt_function_def() || node.is_expr_lambda();
        for read in script.reads_of(target) {
            if let Some(binding) = script.definition(read) {
                reads.by_binding.entry(binding.node.range()).or_default().push(read);
            } else {
                let mut inside = script.ancestors(read.into()).take_while(|node| Some(node.range()) != scope);
                reads.has_deferred |= inside.any(is_deferred);
                reads.last_uncertain = Some(read.start());
            }
        }
        Some(reads)
    }

    /// Those of what a statement assigns to a target. `None` if a read may get either this value or another.
    pub fn of_target(&self, script: &Script<'a>, target: &ExprName, statement: &'a Stmt) -> Option<Vec<&'a ExprName>> {
        let repeated =
            script.ancestors(statement.into()).filter(|node| node.is_stmt_for() || node.is_stmt_while()).last();
        let may_follow = self.last_uncertain >= Some(repeated.map_or(statement.end(), |node| node.start()));
        (!may_follow && !self.has_deferred).then(|| self.by_binding.get(&target.range).cloned().unwrap_or_default())
    }
}
