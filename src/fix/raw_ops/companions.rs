//! Operators and slices that Keras 3 takes, but that must become layers with the faulty calls beside them.

use ruff_python_ast::{AnyNodeRef, Stmt};
use rustc_hash::FxHashSet;

use super::Fault;
use super::claims::Claimed;
use super::sameness::{Obstacle, need_for_layers, needs_layer, operator_name, serves_only_tensors};
use super::sites::Sites;
use super::sizes::SizeUses;
use super::wrapper::Wrapper;
use crate::fix::script::Splice;
use crate::version::LATEST;

/// Those that do not move into a layer with some sizes anyway, innermost first.
pub fn find<'a>(sites: &Sites<'a>, groups: &[SizeUses]) -> Vec<Fault<'a>> {
    let held: FxHashSet<_> = groups.iter().flat_map(SizeUses::held).collect();
    let mut found: Vec<_> = sites
        .script
        .bare_operations()
        .filter(|(range, op)| !held.contains(range) && needs_layer(sites, *range, op))
        .map(|(range, op)| Fault { range, op, keras: LATEST, is_proven: true })
        .collect();
    found.sort_by_key(|fault| (fault.range.end(), fault.range.len()));
    found
}

/// The edits that make a layer of each.
pub fn wrap<'a>(
    around: &Sites<'a>,
    companions: &[Fault<'a>],
    top: &'a Stmt,
    claimed: &mut Claimed,
) -> Result<Vec<Splice>, Obstacle> {
    let (script, sites) = (around.script, Sites::new(around.script, companions, around.installed));
    let wrapped = |nodes: &[AnyNodeRef<'a>], claimed: &mut Claimed| {
        Wrapper::new(&sites, LATEST, top, claimed, false).fix(nodes, &SizeUses::default())
    };
    let is_fit = |node: &AnyNodeRef<'a>| {
        (node.is_expr_call() || operator_name(*node).is_some() && serves_only_tensors(&sites, *node))
            && wrapped(&[*node], &mut Claimed::default()).is_some()
    };
    let obstacle = |fault: &Fault| {
        let line = script.file.position(fault.range.start()).line;
        let cause = need_for_layers(script).map(|cause| format!("{cause}, and ")).unwrap_or_default();
        format!(
            "{cause}`{}` on line {line} must become a layer first",
            script.text(fault.range).lines().next().unwrap_or_default()
        )
    };
    let nodes = companions.iter().map(|fault| sites.node(fault).filter(is_fit).ok_or_else(|| obstacle(fault)));
    let nodes = nodes.collect::<Result<Vec<_>, _>>()?;
    wrapped(&nodes, claimed).ok_or_else(|| companions.first().map(obstacle).unwrap_or_default())
}

/// The operations' edits with a fault's own. Where they overlap, the fault waits for the next pass.
pub fn joined(mut edits: Vec<Splice>, own: Vec<Splice>) -> Vec<Splice> {
    let overlap =
        |one: &Splice, other: &Splice| one.range.start() < other.range.end() && other.range.start() < one.range.end();
    let touches = |one: &Splice| {
        let is_at_edge = |other: &Splice| !other.range.is_empty() && other.range.contains_inclusive(one.range.start());
        edits
            .iter()
            .any(|other| overlap(one, other) || one.range.is_empty() && is_at_edge(other) && !one.text.ends_with('\n'))
    };
    if !own.iter().any(touches) {
        let new: Vec<_> = own.into_iter().filter(|edit| !edits.contains(edit)).collect();
        edits.extend(new);
    }
    edits
}
