//! Evaluates expressions, and finds variables.

use ruff_text_size::TextRange;

use super::code::{Builds, Compare, Expr, ExprKind, Home, Name, UnaryOp};
use super::guards::{Reach, Spot, is_answer};
use super::heap::Slot;
use super::library::{Iteration, Library};
use super::machine::{Machine, Place};
use super::value::{CollectionKind, Doubt, Env, Function, Items, Value};
use crate::source::Word;

impl<'a, L: Library> Env<'a, L> {
    fn slot(&'a self, home: Home) -> &'a Slot<'a, L> {
        match home {
            Home::Local(slot) => &self.slots[slot as usize],
            Home::Global(slot) => &self.module.slots[slot as usize],
            Home::Enclosing { hops, slot } => {
                &(0..hops).fold(self, |env, _| env.parent.unwrap_or(env)).slots[slot as usize]
            }
        }
    }
}

/// A variable that a function reads from around it.
#[derive(Clone, Copy)]
pub struct Capture<'a, L: Library> {
    pub name: Word,
    pub slot: &'a Slot<'a, L>,
    pub is_global: bool,
    /// Whether the function assigns to it, or changes what it holds.
    pub is_changed: bool,
}

impl<'a, L: Library> Function<'a, L> {
    pub fn captures(&self) -> impl Iterator<Item = Capture<'a, L>> + use<'a, L> {
        let env = self.env;
        env.module.code.scopes[self.def.scope as usize].variables.iter().filter_map(move |variable| {
            let home = match variable.home {
                Home::Local(_) => return None,
                Home::Enclosing { hops: 1, slot } => Home::Local(slot),
                Home::Enclosing { hops, slot } => Home::Enclosing { hops: hops - 1, slot },
                global @ Home::Global(_) => global,
            };
            Some(Capture {
                name: variable.name,
                slot: env.slot(home),
                is_global: matches!(home, Home::Global(_)),
                is_changed: variable.is_changed,
            })
        })
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn variable(&self, name: Name) -> &'a Slot<'a, L> {
        self.env.slot(self.env.scope.variables[name as usize].home)
    }

    #[inline]
    pub(super) fn eval(&mut self, expr: &'a Expr) -> Value<'a, L> {
        self.spend(1);
        match &expr.kind {
            ExprKind::Name(name) => self.read(*name, expr.range),
            ExprKind::Int(int) => Value::Int(*int),
            ExprKind::Str(text) => Value::Str(text),
            ExprKind::None => Value::None,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            kind => {
                self.depth += 1;
                let value = match kind {
                    ExprKind::Call(call) => self.eval_call(expr, call, self.place(expr.range)),
                    ExprKind::Attribute(owner, name) => self.eval_attribute(expr, owner, *name),
                    _ => self.eval_compound(expr),
                };
                self.depth -= 1;
                value
            }
        }
    }

    fn eval_attribute(&mut self, expr: &'a Expr, owner: &'a Expr, name: Word) -> Value<'a, L> {
        let owner = self.eval(owner);
        self.attribute(owner, name, self.place(expr.range))
    }

    #[inline(never)]
    fn eval_compound(&mut self, expr: &'a Expr) -> Value<'a, L> {
        let at = self.place(expr.range);
        match &expr.kind {
            ExprKind::Ellipsis => Value::Ellipsis,
            ExprKind::Float(float) => Value::Float(*float),
            ExprKind::Format(parts) => self.eval_format(parts),
            ExprKind::Subscript(parts) => {
                let owner = self.eval(&parts[0]);
                let (index, is_check) = self.consulting(|this| this.eval(&parts[1]));
                self.applying = [Some(expr), None];
                let item = self.item(owner, index, at);
                if is_check {
                    self.note_chosen(owner, item);
                }
                item
            }
            ExprKind::Slice(ends) => {
                let ends = [self.eval(&ends[0]), self.eval(&ends[1]), self.eval(&ends[2])];
                Value::Slice(self.heap.alloc(ends))
            }
            ExprKind::Binary(op, operands) => {
                let (left, right) = (self.eval(&operands[0]), self.eval(&operands[1]));
                self.applying = [Some(expr), None];
                self.binary(*op, left, right, at)
            }
            ExprKind::Unary(UnaryOp::Not, _) => self.test(expr).map_or_else(Value::Unknown, Value::Bool),
            ExprKind::Unary(op, operand) => {
                let operand = self.eval(operand);
                self.applying = [Some(expr), None];
                self.unary(*op, operand, at)
            }
            ExprKind::Compare(chain) => self.eval_comparison(expr, chain, at),
            ExprKind::And(parts) => self.eval_until(parts, false),
            ExprKind::Or(parts) => self.eval_until(parts, true),
            ExprKind::Choice(parts) => self.eval_choice(parts),
            ExprKind::Walrus(parts) => {
                let value = self.eval(&parts[1]);
                self.assign(&parts[0], value);
                value
            }
            ExprKind::Tuple(parts) => {
                let items = self.eval_items(parts);
                self.heap.contents(items)
            }
            ExprKind::List(parts) => {
                let items = self.eval_items(parts);
                self.heap.collection(CollectionKind::List, items, at)
            }
            ExprKind::Set(parts) => {
                let items = self.eval_items(parts);
                self.set_of(items, at)
            }
            ExprKind::Dict(entries) => self.eval_dict(entries),
            ExprKind::Comprehension(lazy) if lazy.builds == Builds::Generator => self.generator(expr, lazy),
            ExprKind::Comprehension(comprehension) => self.comprehend(comprehension, at),
            ExprKind::Lambda(def) => self.define_function(def),
            ExprKind::Fits(parts) => {
                let subject = self.eval(&parts.0);
                self.fits(&parts.1, subject, at).map_or_else(Value::Unknown, Value::Bool)
            }
            ExprKind::Yield(value) if self.frames.last().is_some_and(|frame| frame.is_manager) => {
                let entered = self.eval(value);
                self.resume_block(entered);
                Value::None
            }
            ExprKind::Yield(value) => {
                let items = self.eval_items(std::slice::from_ref(value));
                if let Some(yielded) = self.frames.last().and_then(|frame| frame.yielded) {
                    self.extend(yielded, items);
                }
                Value::LOST
            }
            _ => Value::LOST,
        }
    }

    #[inline]
    fn read(&mut self, name: Name, range: TextRange) -> Value<'a, L> {
        if let Home::Local(slot) = self.env.scope.variables[name as usize].home
            && let slot = &self.env.slots[slot as usize]
            && !slot.holds_answer.get()
        {
            match slot.get() {
                Value::Unbound | Value::Import(_) => {}
                Value::Native(object) => {
                    L::note_read(object);
                    return slot.get();
                }
                _ => return slot.get(),
            }
        }
        self.read_with_care(name, range)
    }

    fn read_with_care(&mut self, name: Name, range: TextRange) -> Value<'a, L> {
        let variable = self.env.scope.variables[name as usize];
        let value = match self.env.slot(variable.home).get() {
            Value::Unbound if variable.is_builtin => return Value::Builtin(variable.name),
            Value::Unbound => return self.read_unbound(variable.name, variable.home, range),
            import @ Value::Import(_) => self.force(import),
            value => value,
        };
        if let Value::Native(object) = value {
            L::note_read(object);
        }
        if self.holds_answer(name) && is_answer(value) {
            self.note_consulted();
        }
        let is_fixed = matches!(value, Value::Function(_) | Value::Module(_) | Value::External(_) | Value::Unknown(_));
        if !matches!(variable.home, Home::Local(_)) && !is_fixed {
            self.note_outer_read();
        }
        value
    }

    fn read_unbound(&mut self, name: Word, home: Home, range: TextRange) -> Value<'a, L> {
        let module = self.env.module;
        if !matches!(home, Home::Global(_)) {
            // A class body sees the global of a name that it is about to bind.
            return self.env.scope.is_class.then(|| self.module_member(module, name)).flatten().unwrap_or(Value::LOST);
        }
        match name.as_str() {
            "__name__" => Value::Str(if std::ptr::eq(module, self.main) { "__main__" } else { module.name() }),
            _ if module.has_unknown_names.get() || module.code.binds_global(name) => {
                self.may_raise();
                Value::LOST
            }
            _ => L::conventional(self, name, self.place(range)).unwrap_or_else(|| {
                self.may_raise();
                Value::LOST
            }),
        }
    }

    fn eval_items(&mut self, parts: &'a [Expr]) -> Items<'a, L> {
        if !parts.iter().any(|part| matches!(part.kind, ExprKind::Starred(_))) {
            let arena = self.heap.arena;
            return Items::Known(arena.alloc_slice_fill_iter(parts.iter().map(|part| self.eval(part))));
        }
        let mut all = Items::Known(&[]);
        for part in parts {
            let items = match &part.kind {
                ExprKind::Starred(inner) => {
                    let value = self.eval(inner);
                    self.iterate(value, Iteration::Other, self.place(inner.range))
                }
                _ => self.eval_items(std::slice::from_ref(part)),
            };
            all = self.concatenate(all, items);
        }
        all
    }

    fn eval_dict(&mut self, entries: &'a [(Option<Expr>, Expr)]) -> Value<'a, L> {
        let mut draft = self.draft(Value::Entries(&[], false));
        for (key, value) in entries {
            let key = key.as_ref().map(|key| self.eval(key));
            match (key, self.eval(value)) {
                (Some(key), value) => self.insert(&mut draft, key, value),
                (None, other) => self.update(&mut draft, other),
            }
        }
        self.heap.dict(&draft.pairs, draft.is_open)
    }

    fn eval_comparison(&mut self, expr: &'a Expr, chain: &'a Compare, at: Place<'a>) -> Value<'a, L> {
        let mut left = self.eval(&chain.first);
        let mut doubt = Doubt::None;
        for (op, right) in &chain.rest {
            let right = self.eval(right);
            self.applying = [Some(expr), None];
            let result = self.compare(*op, left, right, at);
            if chain.rest.len() == 1 {
                return result;
            }
            match self.truth(result, at) {
                Ok(false) => return Value::Bool(false),
                Ok(true) => {}
                Err(own) => doubt = doubt.max(own),
            }
            left = right;
        }
        if doubt == Doubt::None { Value::Bool(true) } else { Value::Unknown(doubt) }
    }

    /// `and` and `or`: the first part whose truth is the decisive one, or else the last.
    fn eval_until(&mut self, parts: &'a [Expr], decisive: bool) -> Value<'a, L> {
        let (mut result, mut doubt) = (Value::Unbound, Doubt::None);
        for (index, part) in parts.iter().enumerate() {
            let consulted = self.guards.consulted;
            let value = self.doubting(doubt, |this| this.eval(part));
            let truth = if index + 1 == parts.len() { Ok(decisive) } else { self.truth(value, self.place(part.range)) };
            if let Some(next @ Expr { kind: ExprKind::Call(_), .. }) = parts.get(index + 1) {
                self.note_sides([Some(Spot::of(next)), None], truth.map(|truth| truth != decisive));
            }
            if truth != Ok(!decisive) {
                result = self.join(result, value, doubt);
            }
            match truth {
                Ok(truth) if truth == decisive => {
                    if self.guards.consulted != consulted {
                        parts[index + 1..].iter().for_each(|rest| self.note_reach(Some(Spot::of(rest)), Reach::Never));
                    }
                    break;
                }
                Ok(_) => {}
                Err(own) => doubt = doubt.max(own),
            }
        }
        result
    }

    fn eval_choice(&mut self, parts: &'a [Expr; 3]) -> Value<'a, L> {
        let (mut results, before) = ([Value::Unbound; 2], self.guards.consulted);
        let (_, doubt) =
            self.branch(&parts[0], [&parts[1], &parts[2]].map(|side| Some(Spot::of(side))), |this, truth| {
                let side = usize::from(!truth);
                let (value, is_computed) = this.consulting(|this| this.eval(&parts[1 + side]));
                // A size that a check has chosen says nothing of the version. A flag does.
                if !is_computed && !matches!(value, Value::Bool(_) | Value::None | Value::Str(_)) {
                    this.guards.consulted = before;
                }
                this.flow_after(|| results[side] = value)
            });
        match results {
            [Value::Unbound, Value::Unbound] => Value::LOST,
            [only, Value::Unbound] | [Value::Unbound, only] => only,
            [a, b] => self.join(a, b, doubt),
        }
    }

    /// What the variables and attribute chains in the expression being applied hold now.
    pub fn current_reads(&mut self) -> Vec<(TextRange, Value<'a, L>)> {
        fn is_chain(expr: &Expr) -> bool {
            matches!(expr.kind, ExprKind::Name(_)) || matches!(&expr.kind, ExprKind::Attribute(of, _) if is_chain(of))
        }
        let applying = self.applying;
        let mut chains = Vec::new();
        for expr in applying.into_iter().flatten() {
            expr.walk(&mut |part| {
                chains.extend(is_chain(part).then_some(part));
                true
            });
        }
        let reads = self.speculate(|this| chains.into_iter().map(|chain| (chain.range, this.eval(chain))).collect());
        self.applying = applying;
        reads
    }

    /// The range of the expression being applied, if the library is called straight from it.
    pub fn applied_range(&self) -> Option<TextRange> {
        self.applying[0].map(|expr| expr.range)
    }
}
