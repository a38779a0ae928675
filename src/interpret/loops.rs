//! Loops and comprehensions. Short known ones are unrolled; the others run until nothing gets vaguer.

use super::branches::Exits;
use super::code::{Builds, Clause, Comprehension, Expr, ExprKind, For, If};
use super::guards::{Reach, Spot};
use super::heap::{Path, Slot, Write};
use super::iterators::{DEEP, Watched};
use super::library::{Iteration, Library};
use super::machine::{Flow, Machine, Place};
use super::value::{Collection, CollectionKind, Doubt, Items, Value};

const MOST_UNROLLED: usize = 256;
/// A loop that has cost this many steps is unrolled further only while the library sees progress.
const CHEAP_LOOP: i64 = 4000;
const MOST_PASSES: usize = 3;
/// While each pass makes one more size or name vary. One that it has yet to reach would pass for a constant.
const MOST_SPREADING_PASSES: usize = 12;

/// Decides when unrolling has stopped being worth it.
struct Unrolling {
    fuel_at_start: i64,
    progress: u64,
    rounds: usize,
    idle_rounds: usize,
}

impl<'a, L: Library> Machine<'a, L> {
    fn unrolling(&self) -> Unrolling {
        Unrolling { fuel_at_start: self.fuel.get(), progress: L::progress(self), rounds: 0, idle_rounds: 0 }
    }

    fn keeps_unrolling(&mut self, state: &mut Unrolling, at: Place<'a>) -> bool {
        let progress = L::progress(self);
        state.idle_rounds = if progress == state.progress { state.idle_rounds + 1 } else { 0 };
        (state.progress, state.rounds) = (progress, state.rounds + 1);
        let is_idle = state.idle_rounds > 3 && state.fuel_at_start - self.fuel.get() > CHEAP_LOOP;
        !is_idle && state.rounds <= MOST_UNROLLED && self.can_follow(at)
    }

    /// Runs a loop, and then its `else`, and joins in the paths that broke out.
    fn looping(&mut self, rounds: impl FnOnce(&mut Self) -> Flow, otherwise: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let (start, doubt, forks) = (self.heap.mark(), self.doubt, self.forks);
        let (exits_before, returns_before) = (self.early_exits, self.pending_returns());
        self.loops.push([Exits::new(start), Exits::new(start)]);
        let mut flow = rounds(self);
        let Some([breaks, _]) = self.loops.pop() else { return flow };
        if self.pending_returns() == returns_before {
            (self.doubt, self.forks, self.early_exits) = (doubt, forks, exits_before);
        }
        match flow {
            Flow::Break => flow = Flow::Next,
            Flow::Next => flow = self.doubting(breaks.doubt, otherwise),
            _ => {}
        }
        if breaks.paths.is_empty() {
            return flow;
        }
        self.record_exit(flow);
        self.rejoin(breaks, flow == Flow::Next);
        Flow::Next
    }

    fn pending_returns(&self) -> usize {
        self.frames.last().map_or(0, |frame| frame.returns.paths.len())
    }

    /// One round of the current loop.
    fn round(&mut self, body: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        let start = self.heap.mark();
        if let Some([_, continues]) = self.loops.last_mut() {
            *continues = Exits::new(start);
        }
        let flow = match body(self) {
            Flow::Continue => Flow::Next,
            other => other,
        };
        let Some([_, continues]) = self.loops.last_mut() else { return flow };
        if continues.paths.is_empty() {
            return flow;
        }
        let continues = std::mem::replace(continues, Exits::new(start));
        self.record_exit(flow);
        self.rejoin(continues, flow == Flow::Next);
        Flow::Next
    }

    /// Any number of rounds, none included.
    fn any_rounds(&mut self, doubt: Doubt, body: &mut dyn FnMut(&mut Self) -> Flow) {
        let outer = (self.doubt, self.forks);
        let returns_before = self.pending_returns();
        for pass in 0..MOST_SPREADING_PASSES {
            let mark = self.heap.mark();
            // A later pass sees the values of several rounds at once.
            self.doubt = self.doubt.max(if pass == 0 { doubt } else { Doubt::Lost });
            self.forks = outer.1 + 1;
            let flow = self.round(body);
            self.unsure_steps += u32::from(self.raising.take().is_some());
            self.record_exit(flow);
            self.heap.keep_young(mark);
            let path = self.heap.path_since(mark);
            self.heap.undo(mark);
            let skipped = Path { writes: Vec::new(), end: mark };
            if flow != Flow::Next || !self.merge(&[skipped, path], doubt) || self.fuel.get() <= 0 {
                break;
            }
            let starts_to_vary = |(slot, before): &Write<'a, L>| {
                matches!(before, Value::Int(_) | Value::Str(_)) && !before.same(slot.get())
            };
            if pass + 1 >= MOST_PASSES && !self.heap.writes_since(mark).iter().any(starts_to_vary) {
                break;
            }
        }
        if self.pending_returns() == returns_before {
            (self.doubt, self.forks) = outer;
        }
    }

    /// Runs the body with each item. The body may change the collection that they come from.
    fn each_item(
        &mut self,
        items: Items<'a, L>,
        source: Option<&'a Collection<'a, L>>,
        at: Place<'a>,
        body: &mut dyn FnMut(&mut Self, Value<'a, L>) -> Flow,
    ) -> Flow {
        let mut rest = items;
        let mut unrolling = self.unrolling();
        while let Items::Known(known) = rest {
            let Some((first, others)) = known.split_first() else { return Flow::Next };
            // A search for branches learns nothing from a block that is repeated.
            let is_repeat = self.sides.is_exploring && known.len() > MOST_PASSES && matches!(first, Value::Int(_));
            if is_repeat || !self.keeps_unrolling(&mut unrolling, at) {
                break;
            }
            let (flow, is_check) = self.consulting(|this| this.round(&mut |this| body(this, *first)));
            if is_check {
                self.note_passed_over(*first);
            }
            if flow != Flow::Next {
                // As when the first of several ways has worked.
                self.note_passed_over(Value::Tuple(others));
                return flow;
            }
            rest = Items::Known(others);
            let taken = unrolling.rounds;
            rest = match source {
                Some(list) if list.kind == CollectionKind::List => match Value::Collection(list).items() {
                    Some(Items::Known(now)) => Items::Known(now.get(taken..).unwrap_or_default()),
                    vague => vague.unwrap_or(Items::Many(Value::LOST)),
                },
                Some(iterator) if iterator.is_iterator && (iterator.is_stale(taken) || iterator.is_shared()) => {
                    Items::Many(Value::LOST)
                }
                _ => rest,
            };
        }
        let item = self.common_item(rest);
        let item = if matches!(item, Value::Unbound) { Value::LOST } else { item };
        self.any_rounds(item.doubt().max(Doubt::Free), &mut |this| body(this, item));
        Flow::Next
    }

    pub(super) fn run_for(&mut self, statement: &'a For) -> Flow {
        let at = self.place(statement.source.range);
        let source = self.eval(&statement.source);
        let items = self.iterate(source, Iteration::Loop, at);
        if self.is_raising() {
            return Flow::Raise;
        }
        let body = &mut |this: &mut Self, item| {
            this.assign(&statement.target, item);
            this.run_block(&statement.body)
        };
        self.note_sides([Spot::of_block(&statement.body), None], Ok(!matches!(items, Items::Known([]))));
        let source = if let Value::Collection(collection) = source { Some(collection) } else { None };
        self.looping(|this| this.each_item(items, source, at, body), |this| this.run_block(&statement.otherwise))
    }

    pub(super) fn run_while(&mut self, statement: &'a If) -> Flow {
        let at = self.place(statement.test.range);
        let body = &mut |this: &mut Self| this.run_block(&statement.body);
        let rounds = |this: &mut Self| {
            let mut unrolling = this.unrolling();
            let is_endless = matches!(statement.test.kind, ExprKind::Bool(true) | ExprKind::Int(1..));
            let doubt = loop {
                match this.test(&statement.test) {
                    _ if this.is_raising() => return Flow::Raise,
                    Ok(false) => {
                        this.note_course(Spot::of_block(&statement.body), Reach::of(Ok(unrolling.rounds > 0), true));
                        return Flow::Next;
                    }
                    Ok(true) if !(is_endless && unrolling.rounds > 1) && this.keeps_unrolling(&mut unrolling, at) => {}
                    Ok(true) => break Doubt::Lost,
                    Err(doubt) => break doubt,
                }
                match this.round(body) {
                    Flow::Next => {}
                    other => return other,
                }
            };
            this.any_rounds(doubt, body);
            if is_endless { Flow::Dead } else { Flow::Next }
        };
        self.looping(rounds, |this| this.run_block(&statement.otherwise))
    }

    fn comprehended(&mut self, comprehension: &'a Comprehension) -> Items<'a, L> {
        let gathered = self.heap.alloc(self.heap.slot(Value::Tuple(&[])));
        self.run_clauses(&comprehension.clauses, &comprehension.element, gathered);
        gathered.get().items().unwrap_or(Items::Many(Value::LOST))
    }

    /// A generator expression that is kept, and may run later or never.
    pub(super) fn generator(&mut self, expr: &'a Expr, comprehension: &'a Comprehension) -> Value<'a, L> {
        let items = self.run_early(|this| this.comprehended(comprehension));
        let mut watched = Watched::of([], DEEP);
        expr.walk(&mut |part| {
            if let ExprKind::Name(name) = part.kind {
                watched.slot(self.variable(name), DEEP);
            }
            true
        });
        self.iterator(CollectionKind::Generator, items, watched, self.place(expr.range))
    }

    pub(super) fn comprehend(&mut self, comprehension: &'a Comprehension, at: Place<'a>) -> Value<'a, L> {
        let items = self.comprehended(comprehension);
        match comprehension.builds {
            Builds::List => self.heap.collection(CollectionKind::List, items, at),
            Builds::Generator => self.heap.collection(CollectionKind::Generator, items, at),
            Builds::Set => self.set_of(items, at),
            Builds::Dict => self.dict_of_pairs(items),
        }
    }

    fn run_clauses(&mut self, clauses: &'a [Clause], element: &'a Expr, gathered: &'a Slot<'a, L>) -> Flow {
        match clauses.split_first() {
            None => {
                let value = self.eval(element);
                self.extend(gathered, Items::Known(self.heap.slice(&[value])));
                self.flow_after(|| {})
            }
            Some((Clause::If(test), rest)) => {
                let side =
                    |this: &mut Self, kept| if kept { this.run_clauses(rest, element, gathered) } else { Flow::Next };
                self.branch(test, [None; 2], side).0
            }
            Some((Clause::For { target, source }, rest)) => {
                let at = self.place(source.range);
                let source = self.eval(source);
                let items = self.iterate(source, Iteration::Other, at);
                self.for_each(items, at, &mut |this, item| {
                    this.assign(target, item);
                    this.run_clauses(rest, element, gathered)
                })
            }
        }
    }

    /// A whole loop, for comprehensions and builtins.
    pub(super) fn for_each(
        &mut self,
        items: Items<'a, L>,
        at: Place<'a>,
        body: &mut dyn FnMut(&mut Self, Value<'a, L>) -> Flow,
    ) -> Flow {
        self.looping(|this| this.each_item(items, None, at, body), |_| Flow::Next)
    }
}
