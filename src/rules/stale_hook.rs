//! A method of the user's that Keras 2 called, and Keras 3 does not.

use super::prelude::*;
use crate::fix::layers;
use crate::keras::catalog::Names;

pub static RULE: Rule = rule!("stale-hook").watches(&[On::Derived(check)]);

/// A base class, the methods that it no longer calls, and the one that it calls in their place.
const HOOKS: &[(&str, Names, &str)] = &[
    ("metrics.Metric", Names::of("reset_states"), "reset_state"),
    ("optimizers.Optimizer", Names::of("_create_slots"), "build"),
    ("optimizers.Optimizer", Names::of("_resource_apply_dense _resource_apply_sparse get_updates"), "update_step"),
];

fn check<'a>(m: &Machine<'a>, Derived { instance, base }: Derived<'a>) {
    let class = instance.class;
    let is_stale = |(owner, _, new): &&(&str, _, &str)| base.inherits(owner) && !class.defines(new);
    for &(_, hooks, new) in HOOKS.iter().filter(|_| base.has_ops() && !class.has_unknown_base()).filter(is_stale) {
        for (old, hook) in hooks.iter().filter_map(|old| Some((old, user_function(class.member(old)?)?.0))) {
            let said = RULE.says(move |fact| {
                let alias = || fact.unsafe_fix(|script| layers::method_aliased(script, fact.at.range, old, new));
                let help = match new {
                    "build" => "make the state in `build(self, variables)`, with `add_variable_from_reference`".into(),
                    "update_step" => "write `update_step(self, gradient, variable, learning_rate)`".into(),
                    _ => format!("name it `{new}`"),
                };
                RULE.report(fact, format!("Keras does not call `{old}`"))
                    .consequence(format!("calls the base class's `{new}`"))
                    .help(help)
                    .fix((new == "reset_state").then(alias).flatten())
            });
            m.warn(hook.place(), Basis::Kinds, said);
        }
    }
}
