//! The rewrites of raw operations on symbolic tensors, as fixes and as help.

mod body;
mod claims;
mod companions;
mod help;
mod layer;
mod limits;
mod mappings;
mod operation;
mod reads;
mod sameness;
mod sites;
mod sizes;
mod steps;
mod wrapper;

use ruff_python_ast::{AnyNodeRef, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use super::script::Script;
use crate::fix::script::{Draft, Splice};
use crate::keras::facts::{Operation, RawOp};
use crate::version::{Behaviours, Generation, Installed};
use claims::Claimed;
use sameness::Obstacle;
use sites::Sites;
use sizes::SizeUses;
use wrapper::Wrapper;

#[derive(Clone, Copy)]
pub struct Fault<'a> {
    pub range: TextRange,
    pub op: &'a RawOp,
    /// How the tensor's Keras treats raw operations: the `tf.keras` of TensorFlow 1 does as 2.15.
    pub keras: Generation,
    /// Otherwise the code may be meant for another Keras, and is left alone.
    pub is_proven: bool,
}

pub struct Remedy {
    pub fix: Option<Draft>,
    pub help: String,
}

/// A fix, or else what stands in its way if that is worth saying.
type Plan = Result<Draft, Option<Obstacle>>;

/// A remedy for each of a file's faults. They are planned together, as they share helpers and `tf.shape` values.
///
/// The examples in the help take longer to write than the fixes, and are left out unless `shows_help`.
pub fn remedies<'a>(
    script: &'a Script<'a>,
    faults: &'a [Fault<'a>],
    installed: Installed,
    shows_help: bool,
) -> Vec<Remedy> {
    let sites = Sites::new(script, faults, installed);
    let groups = sizes::find(&sites, faults);
    let is_fixable = faults.iter().any(|fault| fault.keras.refuses_raw_ops() && fault.is_proven);
    let companions = if is_fixable { companions::find(&sites, &groups) } else { Vec::new() };
    let first = faults.iter().chain(&companions).filter_map(|fault| sites.node(fault)).min_by_key(Ranged::start);
    let Some(top) = first.and_then(|first| script.room_for_definitions(first)) else { return Vec::new() };
    let mut claimed = Claimed::default();
    let companions = companions::wrap(&sites, &companions, top, &mut claimed);
    claimed.settle();
    let mut planner = Planner { sites: &sites, top, claimed, companions };
    let mut group_plans = vec![None; groups.len()];
    let no_sizes = SizeUses::default();
    // Of several groups, the first one counts.
    let numbered = || groups.iter().enumerate().rev();
    let by_held: FxHashMap<_, _> = numbered().flat_map(|(n, sizes)| sizes.held().map(move |it| (it, n))).collect();
    let mut by_operation = [None, None];

    let mut remedy = |fault: &Fault| {
        let node = planner.outermost(sites.node(fault)?, fault.keras);
        let by_operation =
            by_operation[usize::from(fault.keras.takes_raw_ops_between_layers())].get_or_insert_with(|| {
                let users = numbered().flat_map(|(n, sizes)| sizes.users.iter().map(move |&user| (user, n)));
                users
                    .map(|(user, n)| (planner.outermost(user.into(), fault.keras).range(), n))
                    .collect::<FxHashMap<_, _>>()
            });
        let group = by_held.get(&fault.range).into_iter().chain(by_operation.get(&node.range())).copied().min();
        let sizes = group.and_then(|index| groups.get(index)).unwrap_or(&no_sizes);
        let mut operations: Vec<_> =
            sizes.users.iter().map(|&user| planner.outermost(user.into(), fault.keras)).collect();
        operations.sort_by_key(|operation| (operation.end(), operation.range().len()));
        operations.dedup_by_key(|operation| operation.range());
        let plan = match group.and_then(|index| group_plans.get_mut(index)) {
            Some(plan) => plan.get_or_insert_with(|| planner.wrap(&operations, sizes, fault.keras)).clone(),
            None => {
                planner.use_operation(node, fault.keras).map_or_else(|| planner.wrap(&[node], sizes, fault.keras), Ok)
            }
        };
        let shown = operations.iter().copied().find(|operation| node.end() <= operation.end()).unwrap_or(node);
        let help = if shows_help { help::help(&sites, shown, sizes, fault.keras, top) } else { String::new() };
        Some(match plan.and_then(|fix| planner.in_project(fix, fault, sizes)) {
            Err(Some(obstacle)) if fault.is_proven => {
                Remedy { fix: None, help: format!("{help}\nthere is no fix, as {obstacle}") }
            }
            plan => Remedy { fix: plan.ok().filter(|_| fault.is_proven), help },
        })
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
    /// The edits for the operators that must become layers too.
    companions: Result<Vec<Splice>, Obstacle>,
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
            (!keras.takes_raw_ops_between_layers() && !matches!(fault.op.operation, Operation::Decorated(_)))
                .then_some(outer)
        };
        std::iter::successors(Some(node), outer).last().unwrap_or(node)
    }

    fn use_operation(&self, node: AnyNodeRef<'a>, keras: Generation) -> Option<Draft> {
        let script = self.sites.script;
        let call = node.expr_call().filter(|call| keras.has_ops() && self.sites.certain_function(call).is_some())?;
        let mut rewrite =
            operation::rewrite(self.sites, call).filter(|it| sameness::allows_operation(self.sites, call, it))?;
        script.keep_comments(script.statement_of(node)?.range(), &mut rewrite.edits);
        Some(Draft {
            title: format!("Use `keras.{}`", rewrite.function),
            edits: [rewrite.imports, rewrite.edits].concat(),
        })
    }

    fn wrap(&mut self, operations: &[AnyNodeRef<'a>], sizes: &SizeUses<'a>, keras: Generation) -> Plan {
        // Code that works on 2.15 is better rewritten for Keras 3, where `keras.ops` does most of it.
        if !self.sites.installed.computes_with_tensorflow() {
            return Err(Some(
                "`keras.ops` has nothing that is surely the same, and a layer with this call would need TensorFlow"
                    .to_owned(),
            ));
        }
        if keras.wraps_raw_ops_in_eager_mode() || sizes.escapes || operations.is_empty() {
            return Err(None);
        }
        self.claimed.withdraw();
        let mut wrapper = Wrapper::new(self.sites, keras, self.top, &mut self.claimed, false);
        let edits = wrapper.fix(operations, sizes).ok_or(wrapper.obstacle.map(str::to_owned))?;
        let title = if keras.refuses_raw_ops() {
            self.may_add_class()?;
            "Move the operation into a custom layer"
        } else {
            "Wrap the operation in a Lambda"
        };
        self.claimed.settle();
        Ok(Draft { title: title.to_owned(), edits })
    }

    fn may_add_class(&self) -> Result<(), Obstacle> {
        let loader = self.sites.script.habits().separate_loader();
        let what = "loads a model and would not find a custom layer. Import this file there, and a fix is offered";
        loader.map_or(Ok(()), |file| Err(sameness::obstacle(file, what)))
    }

    /// A fault's own fix, with what else it takes for the model to stay the same to the project.
    fn in_project(&self, own: Draft, fault: &Fault, sizes: &SizeUses<'a>) -> Plan {
        let script = self.sites.script;
        if !fault.keras.refuses_raw_ops() || !fault.is_proven {
            return Ok(own);
        }
        let ranges = [fault.range].into_iter().chain(sizes.users.iter().map(Ranged::range));
        let mut calls = ranges.filter_map(|range| Some((script.node_at(range)?, self.sites.function(range)?.id())));
        if let Some(obstacle) = calls.find_map(|(node, function)| sameness::obstacle_to(script, node, function)) {
            return Err(Some(obstacle));
        }
        let edits = self.companions.clone()?;
        if !edits.is_empty() {
            self.may_add_class()?;
        }
        let partner = script.placement(fault.range).and_then(|placement| placement.partners.iter().min());
        match partner.zip(sameness::need_for_layers(script)) {
            None => Ok(Draft { title: own.title, edits: companions::joined(edits, own.edits) }),
            // The other file may be waiting for this one.
            Some(_) if !edits.is_empty() => Ok(Draft { title: "Move the operators into layers".to_owned(), edits }),
            Some((file, cause)) => Err(Some(format!(
                "{cause}, and the operators in {}",
                sameness::obstacle(file, "must become layers first")
            ))),
        }
    }
}
