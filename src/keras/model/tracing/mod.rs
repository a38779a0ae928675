//! Runs the user's code in the way that Keras and TensorFlow do: mostly on tensors that have no values.

mod py_funcs;

pub use py_funcs::*;

use super::Basis;
use crate::interpret::{Arg, Doubt, Place};
use crate::keras::facts::{Captured, FactKind};
use crate::keras::values::{
    Args, BoundCall, Certainty, Decorated, Effects, Gradient, Kind, Machine, Making, Object, Operation, Run, Shape,
    Source, Tensor, Trace, TraceKind, Value, user_function,
};
use crate::version::{Behaviours, Flavor, PLAIN_TENSORFLOW};

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub kind: TraceKind,
    pub run: Run,
    pub flavor: Flavor,
    pub autograph: bool,
    pub in_function: bool,
    pub effects: &'a Effects<'a>,
    pub at: Place<'a>,
}

impl<'a> Machine<'a> {
    pub fn run_planned(&mut self, plan: Plan<'a>, function: Value<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        plan.effects.has_user_code.set(true);
        self.library.has_user_layers = true;
        plan.effects.is_deferred.set(plan.run == Run::Assumed);
        let result = self.run_once(plan, false, function, args, at);
        if plan.effects.made_weights.get() && !self.library.context.trace.is_some_and(|outer| outer.is_repeat) {
            self.run_once(plan, true, function, args, at);
        }
        if let Some(outer) = self.library.context.trace {
            outer.effects.py_func.set(outer.effects.py_func.get().or(plan.effects.py_func.get()));
            if plan.effects.has_side_effect.get() {
                self.note_side_effect();
            }
        }
        result
    }

    fn run_once(
        &mut self,
        plan: Plan<'a>,
        is_repeat: bool,
        function: Value<'a>,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Value<'a> {
        let context = self.library.context;
        let outer = context.trace;
        let trace = self.heap.alloc(Trace {
            id: self.library.next_id(),
            kind: plan.kind,
            flavor: plan.flavor,
            at: plan.at,
            is_eager: plan.run == Run::Eager || plan.run == Run::AsCaller && outer.is_none_or(|outer| outer.is_eager),
            autograph: plan.autograph,
            in_function: plan.in_function || outer.is_some_and(|outer| outer.in_function),
            is_repeat: is_repeat || outer.is_some_and(|outer| outer.is_repeat && outer.kind == plan.kind),
            doubt: self.doubt,
            effects: plan.effects,
        });
        let origin = user_function(function).map_or(plan.at, |(function, _)| function.place());
        let args =
            if plan.run == Run::AsCaller { args } else { self.traced_arguments(args, trace, plan.flavor, origin) };
        self.library.context.trace = Some(trace);
        self.library.context.is_assumed |= plan.run == Run::Assumed;
        let result = self.shielded(|m| m.call_with_args(function, args, at));
        let results = self.operands([result]);
        if let Some(leaked) =
            results.tensors.iter().find(|tensor| tensor.kind == Kind::Symbolic && self.is_captured(tensor))
        {
            self.report_capture(leaked, leaked.captured_at.copied().unwrap_or(origin));
        }
        self.library.context = context;
        // What hands its argument back, or nothing, is there for something else that it does.
        let is_computed = |tensor: &&Tensor<'a>| tensor.root.is_some();
        if !results.is_complete || !results.tensors.iter().any(is_computed) {
            plan.effects.has_side_effect.set(true);
        }
        let mut blockers = results
            .tensors
            .iter()
            .map(|tensor| if let Gradient::Blocked(at) = tensor.gradient { Some(*at) } else { None });
        let first = blockers.next().flatten().filter(|_| results.is_complete && blockers.all(|other| other.is_some()));
        plan.effects.blocked_at.set(first);
        let is_stepwise = |result: &'a Tensor<'a>| plan.kind == TraceKind::Lambda && !result.may_have_gradient();
        plan.effects.is_stepwise.set(result.tensor().is_some_and(is_stepwise));
        result
    }

    /// Stand-ins for the tensors among the arguments. A Lambda's `arguments=` are passed as they are.
    fn traced_arguments(
        &mut self,
        args: Args<'a>,
        trace: &'a Trace<'a>,
        flavor: Flavor,
        origin: Place<'a>,
    ) -> Args<'a> {
        let kind = if trace.is_eager { Kind::Constant } else { Kind::Traced };
        let mut stand_in = |m: &mut Self, leaf: Value<'a>| {
            let (shape, dtype, certainty, gradient) = match (leaf.tensor(), leaf.array()) {
                (Some(given), _) if given.kind == Kind::Variable => return leaf,
                (Some(given), _) => {
                    let is_target = trace.kind == TraceKind::Loss && matches!(given.gradient, Gradient::None);
                    (
                        given.shape.get(),
                        given.dtype,
                        given.certainty,
                        if is_target { Gradient::None } else { Gradient::Flows },
                    )
                }
                (_, Some(array)) => (array.shape, None, Certainty::Tensor, Gradient::Flows),
                _ => return leaf,
            };
            let making = leaf.tensor().map(|given| given.making);
            let is_kept = |it: &Making| it.is_of_dtype() || matches!(it, Making::OneHot | Making::MappedLabels);
            let making = making.filter(is_kept).unwrap_or(Making::Plain);
            let fresh = m.fresh(kind, flavor, shape, origin);
            let tensor =
                Tensor { dtype, certainty, gradient, making, trace: Some(trace), like: m.likeness(leaf), ..fresh };
            m.keep(tensor)
        };
        let mut list = args.list.to_vec();
        for arg in list.iter_mut().filter(|arg| arg.keyword.is_none() || trace.kind != TraceKind::Lambda) {
            let mut has_tensor = false;
            arg.value.leaves(&mut |leaf| has_tensor |= leaf.tensor().is_some() || leaf.array().is_some());
            if has_tensor {
                *arg =
                    Arg { value: self.map_leaves(arg.value, origin, &mut stand_in), range: Default::default(), ..*arg };
            }
        }
        Args { list: self.heap.slice(&list), ..args }
    }

    pub fn note_side_effect(&self) {
        self.library.context.trace.inspect(|trace| trace.effects.has_side_effect.set(true));
    }

    /// Whether a symbolic tensor comes from outside the code that is being traced, where that cannot work.
    pub fn is_captured(&self, tensor: &'a Tensor<'a>) -> bool {
        !tensor.flavor.is_graph_mode() && self.library.context.trace.is_some_and(|trace| tensor.root().id < trace.id)
    }

    pub fn report_capture(&mut self, tensor: &'a Tensor<'a>, at: Place<'a>) {
        let at = self.library.context.trace.and_then(|trace| trace.handed_at(tensor)).unwrap_or(at);
        let by = self.library.context.trace.map(|trace| (trace.kind, trace.at.location()));
        let basis = if tensor.certainty == Certainty::Perhaps { Basis::Likelihood } else { Basis::Kinds };
        self.fault(at, "", basis, FactKind::Captured(Captured { by, tensor: self.trail(tensor, at) }));
    }

    /// TensorFlow's functions that take functions.
    pub fn tracing_function(&mut self, call: BoundCall<'a>) -> Option<Value<'a>> {
        let BoundCall { callee: function, at, .. } = call;
        match function.id() {
            "tf.function" | "tf.custom_gradient" => {
                let inner = call.read_as("func").written("func").map(|arg| arg.value).filter(|inner| !inner.is_none());
                let decorated = Decorated { by: call, function: inner };
                Some(Value::Native(Object::Decorated(self.heap.alloc(decorated))))
            }
            "tf.map_fn" | "tf.vectorized_map" => {
                let (body, rows) = (call.raw("fn")?, call.raw("elems")?);
                if let Some(rows) = rows.tensor().filter(|rows| rows.kind == Kind::Traced) {
                    let row = Tensor { certainty: rows.certainty, ..self.derive_from(rows, Shape::Unknown, at) };
                    let row = self.keep(row);
                    // TensorFlow 2 converts the body by itself.
                    let outer = self.library.context.trace;
                    self.library.context.trace =
                        outer.map(|outer| self.heap.alloc(Trace { autograph: true, ..*outer }));
                    self.shielded(|m| m.call_with(body, &[row], at));
                    self.library.context.trace = outer;
                }
                None
            }
            "tf.cond" => {
                let test = call.raw("pred")?.tensor();
                let call = call.read_as("pred true_fn false_fn");
                let sides = [call.raw("true_fn")?, call.raw("false_fn")?];
                if let Some(test) = test.filter(|test| test.kind == Kind::Symbolic) {
                    // `tf.keras` 2 wraps the call in a layer, whose input is only the test.
                    for side in sides.into_iter().filter(|_| test.flavor.wraps_cond_in_layer()) {
                        let (kind, effects) = (TraceKind::Function, self.heap.alloc(Effects::default()));
                        let plan = Plan {
                            kind,
                            run: Run::Traced,
                            flavor: test.flavor,
                            autograph: true,
                            in_function: false,
                            effects,
                            at,
                        };
                        self.run_planned(plan, side, Args::NONE, at);
                    }
                    return None;
                }
                // With a value to test, only one side runs.
                let doubt = if test.is_some_and(|test| test.kind == Kind::Traced) { Doubt::None } else { Doubt::Lost };
                let [a, b] = sides.map(|side| self.doubting(doubt, |m| m.shielded(|m| m.call_with(side, &[], at))));
                Some(self.join(a, b, Doubt::Lost))
            }
            _ => None,
        }
    }

    pub fn call_decorated(&mut self, decorated: &'a Decorated<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let Some(function) = decorated.function else {
            let applied = Decorated { function: Some(args.at(0).unwrap_or(Value::LOST)), ..*decorated };
            return Value::Native(Object::Decorated(self.heap.alloc(applied)));
        };
        if is_py_func(decorated.by.callee) {
            return self.call_py_decorated(decorated, function, args, at);
        }
        let operands = self.operands(args.values());
        let flavor = operands.leader().map_or(self.flavor(decorated.by.callee), |leader| leader.flavor);
        if operands.leader().is_some_and(|leader| leader.kind == Kind::Symbolic) {
            let source = self.apply_raw(Operation::Decorated(decorated.by.callee.id()), None, args, &operands, at);
            let result = self.derive(&operands, flavor, Shape::Unknown, at);
            return self.keep(Tensor { source, certainty: result.certainty.max(Certainty::Structure), ..result });
        }
        if decorated.by.callee.id() == "tf.custom_gradient" {
            let first = self.call(function, args, at).sequence().and_then(<[_]>::first).copied();
            return first.and_then(Value::tensor).map_or(Value::LOST, |result| {
                let result = self.derive_from(result, result.shape.get(), at);
                self.keep(Tensor { gradient: Gradient::Flows, source: Source::Unknown, ..result })
            });
        }
        let outer = self.library.context.trace;
        let run = match self.library.functions_run_eagerly.get().flag() {
            Some(false) if outer.is_some_and(|outer| !outer.is_eager) => Run::AsCaller,
            Some(false) => Run::Traced,
            _ => Run::Eager,
        };
        let autograph = decorated.by.args.option("autograph").and_then(Value::flag) != Some(false);
        let effects = self.heap.alloc(Effects::default());
        let plan =
            Plan { kind: TraceKind::Function, run, flavor, autograph, in_function: run != Run::Eager, effects, at };
        // A signature may leave open the sizes that the arguments have.
        let args =
            if decorated.by.args.option("input_signature").is_some() { self.forget_shapes(args, at) } else { args };
        let result = self.run_planned(plan, function, args, at);
        if run == Run::AsCaller {
            return result;
        }
        self.map_leaves(result, at, &mut |m, leaf| match leaf.tensor() {
            Some(inner) => {
                let kind = if outer.is_none() && operands.is_complete { Kind::Constant } else { Kind::Unknown };
                let result = Tensor { certainty: inner.certainty, ..m.fresh(kind, flavor, Shape::Unknown, at) };
                m.keep(result)
            }
            None => Value::LOST,
        })
    }

    fn forget_shapes(&mut self, args: Args<'a>, at: Place<'a>) -> Args<'a> {
        let mut list = args.list.to_vec();
        for arg in list.iter_mut().filter(|arg| arg.value.tensor().is_some() || arg.value.array().is_some()) {
            let like = self.fresh(
                arg.value.tensor().map_or(Kind::Constant, |tensor| tensor.kind),
                PLAIN_TENSORFLOW,
                Shape::Unknown,
                at,
            );
            arg.value = self.keep(like);
        }
        Args { list: self.heap.slice(&list), ..args }
    }

    pub fn remember_captures(&mut self, function: Value<'a>, effects: &'a Effects<'a>) {
        let Value::Function(function) = function else { return };
        let watched = function
            .captures()
            .map(|capture| (capture, capture.slot.get()))
            .filter(|(_, value)| spelling(*value).is_some());
        effects.captures.set(self.heap.collect(watched));
        self.library.has_captures |= !effects.captures.get().is_empty();
    }
}

/// A constant as Python writes it.
pub fn spelling(value: Value<'_>) -> Option<String> {
    let scalar = |value: &Value<'_>| match *value {
        Value::Int(int) => Some(int.to_string()),
        Value::Float(float) => Some(format!("{float:?}")),
        Value::Bool(flag) => Some(if flag { "True" } else { "False" }.to_owned()),
        Value::Str(text) => Some(format!("{text:?}")),
        _ => None,
    };
    match value.sequence() {
        Some(items) if items.len() <= 8 => {
            Some(format!("({})", items.iter().map(scalar).collect::<Option<Vec<_>>>()?.join(", ")))
        }
        _ => scalar(&value),
    }
}
