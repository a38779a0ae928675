//! The rewrites of raw operations on symbolic tensors, as fixes and as help.

mod body;
mod help;
mod layer;
mod limits;
mod mappings;
mod operation;
mod sites;
mod sizes;
mod wrapper;

use ruff_python_ast::{AnyNodeRef, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::script::Script;
use crate::diagnostic::Fix;
use crate::keras::facts::{Operation, RawOp};
use crate::version::Generation;
use sites::Sites;
use sizes::Sizes;
use wrapper::{Claimed, Wrapper};

pub struct Fault<'a> {
    pub range: TextRange,
    pub op: &'a RawOp,
    /// How the tensor's Keras treats raw operations: the `tf.keras` of TensorFlow 1 does as 2.15.
    pub keras: Generation,
    /// Otherwise the code may be meant for another Keras, and is left alone.
    pub is_proven: bool,
}

pub struct Remedy {
    pub fix: Option<Fix>,
    pub help: String,
}

/// A remedy for each of a file's faults. They are planned together, as they share helpers and `tf.shape` values.
pub fn remedies<'a>(script: &'a Script<'a>, faults: &'a [Fault<'a>]) -> Vec<Remedy> {
    let sites = Sites::new(script, faults);
    let first = faults.iter().filter_map(|fault| sites.node(fault)).min_by_key(Ranged::start);
    let Some(top) = first.and_then(|first| script.room_for_definitions(first)) else { return Vec::new() };
    let groups = sizes::find(&sites, faults);
    let mut planner = Planner { sites: &sites, top, claimed: Claimed::default() };
    let mut group_fixes = vec![None; groups.len()];
    let no_sizes = Sizes::default();

    let mut remedy = |fault: &Fault| {
        let node = planner.outermost(sites.node(fault)?, fault.keras);
        let group = groups.iter().position(|sizes| {
            sizes.holds(fault.range)
                || sizes.users.iter().any(|&user| planner.outermost(user.into(), fault.keras).ptr_eq(node))
        });
        let sizes = group.and_then(|index| groups.get(index)).unwrap_or(&no_sizes);
        let mut operations: Vec<_> =
            sizes.users.iter().map(|&user| planner.outermost(user.into(), fault.keras)).collect();
        operations.sort_by_key(|operation| (operation.end(), operation.range().len()));
        operations.dedup_by_key(|operation| operation.range());
        let fix = match group.and_then(|index| group_fixes.get_mut(index)) {
            Some(fix) => fix.get_or_insert_with(|| planner.wrap(&operations, sizes, fault.keras)).clone(),
            None => planner.use_operation(node, fault.keras).or_else(|| planner.wrap(&[node], sizes, fault.keras)),
        };
        let shown = operations.iter().copied().find(|operation| node.end() <= operation.end()).unwrap_or(node);
        Some(Remedy { fix: fix.filter(|_| fault.is_proven), help: help::help(&sites, shown, sizes, fault.keras, top) })
    };
    faults
        .iter()
        .map(|fault| remedy(fault).unwrap_or_else(|| Remedy { fix: None, help: help::IN_WORDS.to_owned() }))
        .collect()
}

struct Planner<'s, 'a> {
    sites: &'s Sites<'a>,
    top: &'a Stmt,
    claimed: Claimed,
}

impl<'a> Planner<'_, 'a> {
    /// On standalone Keras, one Lambda takes an operation with all those nested in it.
    fn outermost(&self, node: AnyNodeRef<'a>, keras: Generation) -> AnyNodeRef<'a> {
        let is_between = |node: &AnyNodeRef| {
            node.is_arguments()
                || node.is_keyword()
                || node.is_expr_list()
                || node.is_expr_tuple()
                || node.is_expr_slice()
        };
        let outer = |&inner: &AnyNodeRef<'a>| {
            let outer = self.sites.script.ancestors(inner).find(|node| !is_between(node))?;
            let fault = self.sites.fault(outer).filter(|_| outer.is_expression() || outer.is_stmt_aug_assign())?;
            (keras < Generation::V2_15 && !matches!(fault.op.operation, Operation::Decorated(_))).then_some(outer)
        };
        std::iter::successors(Some(node), outer).last().unwrap_or(node)
    }

    fn use_operation(&self, node: AnyNodeRef<'a>, keras: Generation) -> Option<Fix> {
        let script = self.sites.script;
        let call =
            node.expr_call().filter(|call| keras == Generation::V3 && self.sites.certain_function(call).is_some())?;
        let mut rewrite = operation::rewrite(self.sites, call)?;
        script.keep_comments(script.statement_of(node)?.range(), &mut rewrite.edits);
        Some(Fix {
            title: format!("Use `keras.{}`", rewrite.function),
            edits: [rewrite.imports, rewrite.edits].concat(),
        })
    }

    fn wrap(&mut self, operations: &[AnyNodeRef<'a>], sizes: &Sizes<'a>, keras: Generation) -> Option<Fix> {
        // Code that works on 2.15 is better rewritten for Keras 3, where `keras.ops` does most of it.
        if keras == Generation::V2_15 || sizes.escapes || operations.is_empty() {
            return None;
        }
        let mut claimed = self.claimed.clone();
        let edits = Wrapper::new(self.sites, keras, self.top, &mut claimed, false).fix(operations, sizes)?;
        self.claimed = claimed;
        let title = if keras == Generation::V3 {
            "Move the operation into a custom layer"
        } else {
            "Wrap the operation in a Lambda"
        };
        Some(Fix { title: title.to_owned(), edits })
    }
}
