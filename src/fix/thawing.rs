//! Finds, by the order of statements alone, an optimizer that trains a model before and after some layers are unfrozen.

use ruff_python_ast::{Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::editing::draft;
use super::names::{last_name, root_name};
use super::script::{Draft, Script};

pub struct Thawing<'a> {
    made: &'a Stmt,
    optimizer: &'a str,
    model: &'a str,
    pub thawed_at: TextRange,
}

/// A statement that sets `trainable` on some of a model's layers.
struct Flagging<'a> {
    at: TextRange,
    model: &'a str,
    thaws: bool,
}

fn flagging<'a>(script: &'a Script<'a>, statement: &'a Stmt) -> Option<Flagging<'a>> {
    let assignment = statement.as_assign_stmt()?;
    let target = assignment.targets.first()?.as_attribute_expr().filter(|it| &it.attr == "trainable")?;
    let mut loops = script.ancestors(statement.into()).filter_map(|it| it.stmt_for());
    let picked = match &*target.value {
        Expr::Name(layer) => &loops.find(|each| last_name(&each.target) == Some(&layer.id))?.iter,
        Expr::Call(call) => &call.func,
        item => item,
    };
    let member = picked.as_subscript_expr().map_or(picked, |part| &part.value).as_attribute_expr()?;
    let model = &member.value.as_name_expr().filter(|_| matches!(member.attr.as_str(), "layers" | "get_layer"))?.id;
    Some(Flagging { at: statement.range(), model, thaws: assignment.value.as_boolean_literal_expr()?.value })
}

impl<'a> Thawing<'a> {
    /// For the optimizer that is made at a place.
    pub fn of(script: &'a Script<'a>, made_at: TextRange) -> Option<Self> {
        let made = script.statement_of(script.call_at(made_at)?.into())?;
        let optimizer = &*made.as_assign_stmt()?.targets.first()?.as_name_expr()?.id;
        let scope = |node: &'a Stmt| script.function_around(node).map(|function| function.range);
        let own = scope(made).unwrap_or(TextRange::up_to(script.body.last()?.end()));
        let flags = script.named_from("trainable", own).take_while(|it| it.start() < own.end());
        let statements = flags.filter_map(|it| script.statement_of(it.into())).filter(|it| scope(it) == scope(made));
        let flaggings: Vec<_> = statements.filter_map(|it| flagging(script, it)).collect();
        flaggings.iter().any(|it| it.thaws).then_some(())?;
        let reads: Vec<_> = script.names.reads(optimizer).iter().filter(|read| made.end() <= read.start()).collect();
        let mut members = reads.iter().filter_map(|read| script.parent(**read)?.expr_attribute());
        (!members.any(|member| &member.attr == "build")).then_some(())?;

        let (first_use, last_use) = (**reads.first()?, **reads.last()?);
        let frozen = flaggings.iter().rfind(|it| !it.thaws && it.at.end() <= first_use.start())?;
        let model = frozen.model;
        let calls = ["fit", "fit_generator", "train_on_batch"].into_iter().flat_map(|method| script.calls_of(method));
        let runs: Vec<_> = calls.filter(|call| root_name(&call.func).is_some_and(|it| it.id == model)).collect();
        let comes_after_a_step = |at: TextRange| {
            let mut around = script.ancestors(last_use.into());
            runs.iter().any(|run| first_use.end() <= run.start() && run.end() <= at.start())
                || around.any(|it| it.is_stmt_for() && it.range().contains_range(at) && made.end() <= it.start())
        };
        let mut thaws = flaggings.iter().filter(|it| it.thaws && it.model == model && it.at.end() <= last_use.start());
        let thawed_at = thaws.find(|it| comes_after_a_step(it.at))?.at;
        let is_kept = [optimizer, model].iter().all(|name| !script.is_rebound(name, made, last_use.into()));
        is_kept.then_some(Self { made, optimizer, model, thawed_at })
    }

    pub fn built_for_all(&self, script: &Script) -> Option<Draft> {
        let edit = script.add_after(self.made.range(), &format!("{}.build({}.weights)", self.optimizer, self.model))?;
        Some(draft("Build the optimizer for the frozen weights too", vec![edit]))
    }
}
