//! Calls, and the functions that they run.

use std::cell::Cell;
use std::ptr;

use bumpalo::collections::Vec as BumpVec;
use rustc_hash::FxHashMap;

use super::arguments::{Arg, Args};
use super::branches::Exits;
use super::code::{Call, Expr, ExprKind, FunctionDef, ParameterKind, Passing};
use super::entries::Definition;
use super::guards::is_answer;
use super::heap::Slot;
use super::iterators::{DEEP, Watched};
use super::library::{Iteration, Library};
use super::machine::{Flow, Frame, Machine, Place};
use super::testing::fixture;
use super::utilities::Utility;
use super::value::{CollectionKind, Doubt, Env, Function, Items, Value};
use crate::source::Word;

/// How often a function may be on the stack. Behind an unknown condition, recursion would never end by itself.
const KNOWN_RECURSION: usize = 24;
const UNKNOWN_RECURSION: usize = 2;
/// Recursion is looked for among this many of the latest calls, so that a long chain of helpers stays linear.
const RECURSION_WINDOW: usize = 96;
const IDLE_STEPS: i64 = 400;
const RESULTS_A_FUNCTION: usize = 8;

/// Earlier calls that depended on nothing but their plain arguments, and changed nothing.
pub type Results<'a, L> = FxHashMap<*const Function<'a, L>, Vec<Reusable<'a, L>>>;

pub struct Reusable<'a, L: Library> {
    args: Args<'a, L>,
    doubt: Doubt,
    result: Value<'a, L>,
}

fn same_arguments<'a, L: Library>(a: Args<'a, L>, b: Args<'a, L>) -> bool {
    (a.list.len(), a.more_positional, a.more_keywords) == (b.list.len(), b.more_positional, b.more_keywords)
        && a.list.iter().zip(b.list).all(|(a, b)| a.keyword == b.keyword && a.value.same(b.value))
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn define_function(&mut self, def: &'a FunctionDef) -> Value<'a, L> {
        let arena = self.heap.arena;
        let default = |p: &'a super::code::Parameter| p.default.as_ref().map_or(Value::Unbound, |d| self.eval(d));
        let defaults = arena.alloc_slice_fill_iter(def.parameters.iter().map(default));
        let function = self.heap.alloc(Function {
            def,
            env: self.env,
            defaults,
            name: Cell::new(def.name),
            has_run: Cell::new(false),
            decorated: Cell::new(Value::Unbound),
            original: Cell::new(None),
            setter: Cell::new(None),
            writes_nothing: Cell::new(false),
            is_configured: Cell::new(false),
            is_builder: Cell::new(false),
            is_wrapped: Cell::new(false),
        });
        if ptr::eq(self.env.module, self.main)
            && !self.env.scope.is_class
            && !self.speculating
            && self.known_definitions.insert(def)
        {
            self.defined.push(Value::Function(function));
        }
        Value::Function(function)
    }

    /// A generator expression that is spent at once runs where it stands.
    fn eval_argument(&mut self, argument: &'a Expr, is_spent: impl Fn() -> bool) -> Value<'a, L> {
        let (value, is_check) = self.consulting(|this| match &argument.kind {
            ExprKind::Comprehension(items) if is_spent() => this.comprehend(items, this.place(argument.range)),
            _ => this.eval(argument),
        });
        if is_check && is_answer(value) {
            self.guards.note_argument(argument.range);
        }
        value
    }

    pub(super) fn eval_call(&mut self, expr: &'a Expr, call: &'a Call, at: Place<'a>) -> Value<'a, L> {
        let callee = self.eval(&call.callee);
        let mut list = BumpVec::with_capacity_in(call.arguments.len(), self.heap.arena);
        let (mut more_positional, mut more_keywords) = (false, false);
        let spends = || match callee {
            Value::Builtin(name) => {
                matches!(name.as_str(), "dict" | "list" | "max" | "min" | "set" | "sorted" | "sum" | "tuple")
            }
            _ => matches!(callee, Value::BuiltinMethod(_, name) if name == "extend" || name == "join"),
        };
        for (passing, argument) in &call.arguments {
            let is_spent = || spends() || matches!(passing, Passing::Spread);
            let (value, range) = (self.eval_argument(argument, is_spent), argument.range);
            match *passing {
                // After an unknown number of arguments, nobody knows which position this is.
                Passing::Position if more_positional => self.escape(value),
                Passing::Position => list.push(Arg { keyword: None, value, range }),
                Passing::Keyword(name) => list.push(Arg { keyword: Some(name), value, range }),
                Passing::Spread => match self.iterate(value, Iteration::Other, self.place(range)) {
                    Items::Known(items) if !more_positional => list.extend(items.iter().copied().map(Arg::new)),
                    _ => {
                        self.escape(value);
                        more_positional = true;
                    }
                },
                Passing::SpreadKeywords => {
                    let value = if let Value::Utility(&Utility::Members(of)) = value {
                        self.members_as_dict(of)
                    } else {
                        value
                    };
                    let (entries, is_open) = value.entries().unwrap_or((&[], true));
                    more_keywords |= is_open || entries.iter().any(|[key, _]| key.str().is_none());
                    list.extend(entries.iter().filter_map(|[key, value]| Some(Arg::named(key.str()?.into(), *value))));
                }
            }
        }
        self.spend(list.len().saturating_sub(call.arguments.len()));
        self.applying = [Some(expr), None];
        let args = Args { list: list.into_bump_slice(), more_positional, more_keywords };
        let unknown_method = match (callee, &call.callee.kind) {
            (Value::Unknown(doubt), ExprKind::Attribute(_, name))
                if doubt == Doubt::Lost || L::follows_skipped_code(self) =>
            {
                Some(*name)
            }
            _ => None,
        };
        if let Some(name) = unknown_method {
            L::note_unknown_method(self, name, args, at);
        }
        let result = self.call(callee, args, at);
        if let Some(result) = unknown_method.and_then(|name| L::call_unknown_method(self, name, args, at)) {
            return result;
        }
        let chosen_from = match callee {
            Value::BuiltinMethod(table, name) if name == "get" => Some(*table),
            Value::Builtin(name) if name == "getattr" => args.at(0),
            _ => None,
        };
        if let Some(owner) = chosen_from
            && args.list.iter().any(|arg| self.guards.passes_answer(arg.range))
        {
            self.note_chosen(owner, result);
        }
        result
    }

    pub fn positional(&self, values: &[Value<'a, L>]) -> Args<'a, L> {
        Args::new(self.heap.collect(values.iter().copied().map(Arg::new)))
    }

    pub fn call_with(&mut self, callee: Value<'a, L>, values: &[Value<'a, L>], at: Place<'a>) -> Value<'a, L> {
        self.call_with_args(callee, self.positional(values), at)
    }

    /// A call that no expression spells out.
    pub fn call_with_args(&mut self, callee: Value<'a, L>, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        self.applying = [None; 2];
        self.call(callee, args, at)
    }

    pub fn call_method(&mut self, of: Value<'a, L>, name: &str, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        let method = self.attribute(of, name.into(), at);
        self.call(method, args, at)
    }

    pub fn with_first(&self, first: Value<'a, L>, args: Args<'a, L>) -> Args<'a, L> {
        Args { list: self.heap.collect([Arg::new(first)].into_iter().chain(args.list.iter().copied())), ..args }
    }

    pub fn call(&mut self, callee: Value<'a, L>, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        if self.is_raising() {
            return Value::LOST;
        }
        match callee {
            Value::Function(function) => self.call_function(function, args, at),
            Value::Native(object) => L::call(self, object, args, at),
            Value::Builtin(name) => self.call_builtin(name, args, at),
            Value::BuiltinMethod(receiver, name) => self.call_builtin_method(*receiver, name, args, at),
            Value::External(path) => {
                L::call_external(self, path, args, at).unwrap_or_else(|| self.call_standard_library(path, args, at))
            }
            Value::Unknown(_) => self.call_unknown(callee, args),
            // These can lead back to themselves with no function of the user's in between.
            _ if !self.can_follow(at) => self.call_unknown(Value::LOST, args),
            _ => self.nested(at, |this| this.call_indirectly(callee, args, at)),
        }
    }

    fn call_indirectly(&mut self, callee: Value<'a, L>, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        match callee {
            Value::Method(&(function, receiver)) => self.call(function, self.with_first(receiver, args), at),
            Value::Partial(&(function, bound)) => {
                let kept =
                    bound.list.iter().filter(|arg| arg.keyword.is_some_and(|name| args.keyword(&name).is_none()));
                let first = bound.positional().iter().chain(kept).map(|arg| Arg { range: Default::default(), ..*arg });
                let mut list: Vec<_> = first.chain(args.list.iter().copied()).collect();
                list.sort_by_key(|arg| arg.keyword.is_some());
                list.retain(|arg| arg.keyword.is_some() || !bound.more_positional);
                self.spend(list.len());
                let args = Args {
                    list: self.heap.slice(&list),
                    more_positional: bound.more_positional || args.more_positional,
                    more_keywords: bound.more_keywords || args.more_keywords,
                };
                self.call(function, args, at)
            }
            Value::Descriptor(_, function) => self.call(*function, args, at),
            Value::Class(class) => self.instantiate(class, args, at),
            Value::Utility(utility) => self.call_utility(utility, args, at),
            Value::Instance(instance)
                if let Some(function) = args.at(0)
                    && !instance.class.defines("__call__")
                    && instance
                        .class
                        .lineage()
                        .any(|base| matches!(base, Value::External("contextlib.ContextDecorator"))) =>
            {
                self.utility(Utility::Managed(callee, function))
            }
            Value::Instance(_) => self.call_method(callee, "__call__", args, at),
            Value::Either(options, doubt) => {
                let callable: Vec<_> = options.iter().copied().filter(|option| !option.is_none()).collect();
                let is_built =
                    |option: &Value<'a, L>| matches!(option, Value::Native(it) if L::is_built_for_a_case(*it));
                let may_be_ruled_out = callable.len() > 1 && callable.iter().any(is_built);
                let doubt = if may_be_ruled_out { doubt.max(Doubt::Lost) } else { doubt };
                let applying = self.applying;
                self.any_of(&callable, doubt, |this, option| {
                    this.applying = applying;
                    this.call(option, args, at)
                })
            }
            _ => self.call_unknown(callee, args),
        }
    }

    fn call_function(&mut self, function: &'a Function<'a, L>, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        let recent = self.frames.iter().rev().take(RECURSION_WINDOW);
        let again = recent.filter(|frame| ptr::eq(frame.function.def, function.def));
        let (count, forks_then) = again.fold((0, self.forks), |(count, _), frame| (count + 1, frame.forks));
        let limit = if self.forks > forks_then { UNKNOWN_RECURSION } else { KNOWN_RECURSION };
        if count >= limit || !self.can_follow(at) || self.leads_nowhere(args) {
            if function.env.parent.is_none() && ptr::eq(function.env.module, self.main) && !function.has_run.get() {
                self.put_off.push(function);
            }
            // What the function would have set on an object is now out of date.
            if args.values().any(|value| matches!(value, Value::Instance(_))) {
                self.doubt = self.doubt.max(Doubt::Lost);
            }
            self.forget_changed_captures(function);
            return self.call_unknown(Value::LOST, args);
        }
        let args = Args { more_keywords: args.more_keywords || function.is_configured.get(), ..args };
        let is_reusable = args.values().all(Value::is_scalar) && self.muted == 0 && L::is_plain_context(self);
        if is_reusable
            && let Some(known) = self.results.get(&ptr::from_ref(function))
            && let Some(same) = known.iter().find(|r| r.doubt <= self.doubt && same_arguments(r.args, args))
        {
            self.unsure_steps += u32::from(same.result.is_unknown());
            return same.result;
        }
        let mark = self.heap.mark();
        let Some(slots) = self.bind(function, args) else { return self.call_unknown(Value::LOST, args) };
        let before = (self.outer_reads, L::progress(self));

        let result = match function.def.is_generator && !self.is_manager_starting() {
            true => self.start_generator(function, slots, args, at),
            false => self.run_function(function, slots, None, at).1,
        };

        let result = if function.is_wrapped.get() && result.is_setting() { Value::derived([result]) } else { result };
        if before.1 != L::progress(self)
            && !args.values().any(|value| matches!(value, Value::Native(_)) && L::is_worth_following(value))
        {
            function.is_builder.set(true);
        }

        self.heap.keep_young(mark);
        let is_pure = before == (self.outer_reads, L::progress(self)) && self.heap.writes_since(mark).is_empty();
        if is_reusable && is_pure && result.is_scalar() && !self.is_raising() {
            let known = self.results.entry(function).or_default();
            if known.len() < RESULTS_A_FUNCTION {
                known.push(Reusable { args, doubt: self.doubt, result });
            }
        }
        result
    }

    /// Whether guesswork has gone on for a while without meeting the library, and this call brings it no nearer.
    /// The function is then left to be an entry point of its own.
    fn leads_nowhere(&mut self, args: Args<'a, L>) -> bool {
        if L::progress(self) != self.last_progress.0 || self.doubt == Doubt::None {
            self.last_progress = (L::progress(self), self.fuel.get());
        }
        let mut is_relevant = false;
        let mut look = |leaf: Value<'a, L>| is_relevant |= L::is_worth_following(leaf);
        self.last_progress.1 - self.fuel.get() > IDLE_STEPS && {
            args.values().for_each(|value| _ = value.leaves(&mut look));
            !is_relevant
        }
    }

    /// The body is run early, so what it raises has not happened yet.
    fn start_generator(
        &mut self,
        function: &'a Function<'a, L>,
        slots: &'a [Slot<'a, L>],
        args: Args<'a, L>,
        at: Place<'a>,
    ) -> Value<'a, L> {
        let (flow, items) = self.run_early(|this| {
            let yielded = this.heap.alloc(this.heap.slot(Value::Tuple(&[])));
            // Its own variables are as young as that, so that what it writes to them stays known.
            let own = this.heap.unbound_slots(slots.len());
            own.iter().zip(slots).for_each(|(own, bound)| own.initialise(bound.get()));
            (this.run_function(function, own, Some(yielded), at).0, yielded.get().items())
        });
        let ends = self.raising.take().is_none() && flow == Flow::Next && !function.def.has_while;
        let kind = if ends { CollectionKind::Generator } else { CollectionKind::OpenGenerator };
        let watched = Watched::of(args.values().chain([Value::Function(function)]), DEEP);
        self.iterator(kind, items.unwrap_or(Items::Many(Value::LOST)), watched, at)
    }

    fn run_function(
        &mut self,
        function: &'a Function<'a, L>,
        slots: &'a [Slot<'a, L>],
        yielded: Option<&'a Slot<'a, L>>,
        at: Place<'a>,
    ) -> (Flow, Value<'a, L>) {
        let (def, module) = (function.def, function.env.module);
        if !self.speculating && !function.has_run.replace(true) {
            self.reached.insert(Definition::at(function.place()));
        }
        let scope = &module.code.scopes[def.scope as usize];
        let env = self.heap.alloc(Env { slots, scope, parent: Some(function.env), module, class: Cell::new(None) });
        let is_manager = def.is_generator && yielded.is_none();
        let returns = Exits::new(self.heap.mark());
        let (consulted, _, in_chosen_block) = self.guards.set_aside();
        self.frames.push(Frame {
            function,
            call_site: at,
            forks: self.forks,
            returns,
            yielded,
            is_manager,
            consulted,
            has_answered: false,
        });
        let outer = (self.env, self.doubt, self.forks, self.early_exits);
        self.env = env;
        self.depth += 4;
        let flow = self.run_block(&def.body);
        self.depth -= 4;
        (self.env, self.doubt, self.forks, self.early_exits) = outer;
        self.guards.in_chosen_block = in_chosen_block;
        let Some(Frame { returns, has_answered, .. }) = self.frames.pop() else { return (flow, Value::LOST) };
        let last = match flow {
            Flow::Return => self.returned,
            Flow::Next => Value::None,
            _ => Value::Unbound,
        };
        let result = self.join(returns.value, last, returns.doubt);
        // A version check in the function counts for its caller only if the result is its answer.
        if !has_answered || !is_answer(result) {
            self.guards.consulted = consulted;
        }
        self.rejoin(returns, matches!(flow, Flow::Return | Flow::Next));
        (flow, if matches!(result, Value::Unbound) { Value::LOST } else { result })
    }

    /// The function's slots with the arguments in place. `None` if they do not fit its parameters.
    fn bind(&mut self, function: &'a Function<'a, L>, args: Args<'a, L>) -> Option<&'a [Slot<'a, L>]> {
        let parameters = &function.def.parameters;
        let count = function.env.module.code.scopes[function.def.scope as usize].slots as usize;
        let slots = self.heap.unbound_slots(count.max(parameters.len()));
        self.spend(count / 4);
        let positional = args.positional();
        let takes = parameters.iter().take_while(|p| p.kind == ParameterKind::Positional).count();
        let (named, extra) = positional.split_at(positional.len().min(takes));
        named.iter().zip(slots).for_each(|(arg, slot)| slot.initialise(arg.value));
        named.iter().zip(slots).for_each(|(arg, slot)| self.guards.note_bound(arg.range, slot));
        let mut extra_keywords = Vec::new();
        for &Arg { keyword, value, range } in &args.list[positional.len()..] {
            let keyword = keyword.unwrap_or_default();
            let is_named = |kind| matches!(kind, ParameterKind::Positional | ParameterKind::KeywordOnly);
            match parameters.iter().position(|p| p.name == keyword && is_named(p.kind)) {
                Some(index) if index < named.len() => return None,
                Some(index) => {
                    slots[index].initialise(value);
                    self.guards.note_bound(range, &slots[index]);
                }
                None => extra_keywords.push([Value::Str(keyword.as_str()), value]),
            }
        }
        let (mut has_extra, mut has_extra_keywords) = (!extra.is_empty(), !extra_keywords.is_empty());
        for ((parameter, slot), &default) in parameters.iter().zip(slots).zip(function.defaults).skip(named.len()) {
            let may_be_given =
                args.more_keywords || args.more_positional && parameter.kind == ParameterKind::Positional;
            let value = match parameter.kind {
                ParameterKind::Rest => {
                    has_extra = false;
                    let items = self.heap.collect(extra.iter().map(|arg| arg.value));
                    if args.more_positional {
                        self.heap.many(Value::FREE)
                    } else {
                        self.heap.contents(Items::Known(items))
                    }
                }
                ParameterKind::RestKeywords => {
                    has_extra_keywords = false;
                    self.heap.dict(&extra_keywords, args.more_keywords)
                }
                _ if !matches!(slot.get(), Value::Unbound) => continue,
                _ if matches!(default, Value::Unbound) && !may_be_given => return None,
                _ if matches!(default, Value::Unbound) => Value::FREE,
                _ if may_be_given => self.perhaps_default(default),
                _ => default,
            };
            slot.initialise(value);
        }
        (!has_extra && !has_extra_keywords).then_some(slots)
    }

    /// A parameter that an unknown `**` may have overridden.
    fn perhaps_default(&mut self, default: Value<'a, L>) -> Value<'a, L> {
        if default.is_scalar() { Value::FREE } else { self.join(default, Value::FREE, Doubt::Free) }
    }

    /// The arguments for an entry point: the defaults, and unknowns for the rest. `skip` counts a receiver.
    pub fn open_arguments(&self, function: &'a Function<'a, L>, skip: usize) -> Args<'a, L> {
        let parameters = function.def.parameters.iter().zip(function.defaults).skip(skip);
        let required = parameters.filter_map(|(parameter, default)| match (parameter.kind, default) {
            (ParameterKind::Positional, Value::Unbound) => Some(Arg::new(fixture(&parameter.name))),
            (ParameterKind::KeywordOnly, Value::Unbound) => Some(Arg::named(parameter.name, Value::FREE)),
            _ => None,
        });
        Args::new(self.heap.collect(required))
    }
}

impl<L: Library> Function<'_, L> {
    pub fn parameter_names(&self) -> impl Iterator<Item = Word> {
        self.def.parameters.iter().map(|parameter| parameter.name)
    }

    pub fn has_parameter_of_kind(&self, kind: ParameterKind) -> bool {
        self.def.parameters.iter().any(|parameter| parameter.kind == kind)
    }
}
