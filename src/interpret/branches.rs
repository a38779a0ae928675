//! Conditions. A known one takes its side; an unknown one takes both, and their effects are joined.

use smallvec::SmallVec;

use super::code::{Expr, ExprKind, UnaryOp};
use super::guards::{Reach, Spot};
use super::heap::{Mark, Path, Slot, Write};
use super::library::Library;
use super::machine::{Flow, Machine, Place};
use super::testing::SKIP;
use super::value::{CollectionKind, Doubt, Value};

/// A condition's outcome, or why it is not known.
pub type Truth = Result<bool, Doubt>;

/// The paths that left a function or loop early, kept until it ends.
pub struct Exits<'a, L: Library> {
    pub start: Mark,
    pub paths: Vec<Path<'a, L>>,
    pub value: Value<'a, L>,
    pub doubt: Doubt,
}

impl<'a, L: Library> Exits<'a, L> {
    pub fn new(start: Mark) -> Self {
        Self { start, paths: Vec::new(), value: Value::Unbound, doubt: Doubt::None }
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub fn truth(&mut self, value: Value<'a, L>, at: Place<'a>) -> Truth {
        let known = match value {
            Value::Bool(flag) => Some(flag),
            Value::Function(_) | Value::Method(_) | Value::Partial(_) | Value::Class(_) | Value::Module(_) => {
                Some(true)
            }
            Value::Builtin(_) => Some(true),
            Value::Utility(utility) => utility.wrapped().map(|_| true),
            Value::Collection(collection) if !matches!(collection.kind, CollectionKind::List | CollectionKind::Set) => {
                None
            }
            Value::Instance(instance) => {
                let decides = ["__bool__", "__nonzero__", "__len__"].iter().any(|name| instance.class.defines(name));
                (!decides && !instance.class.has_unknown_base()).then_some(true)
            }
            Value::Native(object) if L::plain(object).is_none() => L::truth(self, object, at),
            _ => value.flag(),
        };
        known.ok_or(value.doubt().max(if value.is_unknown() { Doubt::Free } else { Doubt::Lost }))
    }

    /// Evaluates an expression for its truth alone, so that `unknown and False` is known.
    pub(super) fn test(&mut self, test: &'a Expr) -> Truth {
        match &test.kind {
            ExprKind::Unary(UnaryOp::Not, inner) => self.test(inner).map(|truth| !truth),
            ExprKind::And(parts) => self.test_until(parts, false),
            ExprKind::Or(parts) => self.test_until(parts, true),
            _ => {
                let (value, is_check) = self.consulting(|this| {
                    if this.asks_for_presence(test) {
                        this.note_consulted();
                    }
                    this.eval(test)
                });
                self.truth(value, self.place(test.range))
                    .map_err(|doubt| if is_check { Doubt::Environment } else { doubt })
            }
        }
    }

    fn test_until(&mut self, parts: &'a [Expr], decisive: bool) -> Truth {
        let (mut doubt, mut is_check, before) = (Doubt::None, false, self.guards.consulted);
        for part in parts {
            match self.doubting(doubt, |this| this.test(part)) {
                Ok(truth) if truth == decisive => return Ok(decisive),
                Ok(_) => {}
                Err(own) => doubt = doubt.max(own),
            }
            // A version check that leaves the outcome to another part does not count.
            is_check |= std::mem::replace(&mut self.guards.consulted, before) != before;
        }
        if doubt != Doubt::None {
            return Err(doubt);
        }
        if is_check {
            self.note_consulted();
        }
        Ok(!decisive)
    }

    /// Runs `side(true)`, `side(false)` or both, as the test allows. Also gives the test's doubt.
    pub(super) fn branch(
        &mut self,
        test: &'a Expr,
        spots: [Option<Spot>; 2],
        mut side: impl FnMut(&mut Self, bool) -> Flow,
    ) -> (Flow, Doubt) {
        let (truth, is_check) = self.consulting(|this| this.test(test));
        if self.is_raising() {
            return (Flow::Raise, Doubt::None);
        }
        if is_check || truth == Err(Doubt::Environment) {
            self.note_reach(spots[0], Reach::of(truth, true));
            self.note_reach(spots[1], Reach::of(truth, false));
        } else {
            self.note_sides(spots, truth);
            self.note_course(spots[0], Reach::of(truth, true));
            self.note_course(spots[1], Reach::of(truth, false));
        }
        match truth {
            Ok(truth) => {
                if !is_check && self.frames.len() <= 1 && L::follows_skipped_code(self) {
                    self.undoing(|this| {
                        this.doubting(Doubt::Environment, |this| side(this, !truth));
                        this.raising = None;
                    });
                }
                let flow = self.in_chosen_block(is_check, |this| side(this, truth));
                if is_check && flow != Flow::Next {
                    self.guards.note_exit();
                }
                (flow, Doubt::None)
            }
            Err(doubt) => {
                let narrowed = self.narrowing(test);
                let flow = self.fork(2, doubt, |this, index| {
                    if let Some((slot, values)) = narrowed {
                        if matches!(values[index], Value::Unbound) {
                            return Flow::Dead;
                        }
                        this.heap.write(slot, values[index]);
                    }
                    side(this, index == 0)
                });
                (flow, doubt)
            }
        }
    }

    /// If the test reads a variable that has alternatives: what that holds when the test is true, and when false.
    fn narrowing(&mut self, test: &'a Expr) -> Option<(&'a Slot<'a, L>, [Value<'a, L>; 2])> {
        if self.speculating || self.fuel.get() <= 0 {
            return None;
        }
        let mut found = None;
        test.walk(&mut |part| {
            if let ExprKind::Name(name) = part.kind
                && let Value::Either(options, doubt) = self.variable(name).get()
            {
                found = Some((self.variable(name), options, doubt));
            }
            found.is_none()
        });
        let (slot, options, doubt) = found?;
        let mut sides = [Vec::new(), Vec::new()];
        for &option in options {
            let truth = self.speculate(|this| {
                this.heap.write(slot, option);
                this.test(test)
            });
            sides[0].extend((truth != Ok(false)).then_some(option));
            sides[1].extend((truth != Ok(true)).then_some(option));
        }
        let rebuild = |side: Vec<Value<'a, L>>| match side[..] {
            [] => Value::Unbound,
            [only] => only,
            _ => Value::Either(self.heap.slice(&side), doubt),
        };
        Some((slot, sides.map(rebuild)))
    }

    /// Runs each of several alternatives from the same state, and joins the ones that get to their end.
    pub(super) fn fork(&mut self, count: usize, doubt: Doubt, mut side: impl FnMut(&mut Self, usize) -> Flow) -> Flow {
        let (outer_doubt, outer_forks, exits_before) = (self.doubt, self.forks, self.early_exits);
        let (mut paths, mut raised, mut lasting_doubt) = (SmallVec::<[_; 2]>::new(), None, outer_doubt);
        let mut is_guarded = false;
        for index in 0..count {
            let mark = self.heap.mark();
            (self.doubt, self.forks) = (outer_doubt.max(doubt), outer_forks + 1);
            let flow = side(self, index);
            if let Some(exception) = self.raising.take() {
                raised = Some(exception);
                self.unsure_steps += 1;
                // These end a run without failing it, so what follows is as doubtful as the condition.
                let is_way_out = exception == SKIP || exception == "SystemExit";
                if is_way_out && self.doubt == Doubt::Environment {
                    is_guarded = true;
                }
            } else {
                self.record_exit(flow);
            }
            lasting_doubt = lasting_doubt.max(self.doubt);
            self.heap.keep_young(mark);
            if flow == Flow::Next {
                paths.push(self.heap.path_since(mark));
            }
            self.heap.undo(mark);
        }
        let left_early = self.early_exits != exits_before;
        self.doubt = if left_early || is_guarded { lasting_doubt } else { outer_doubt };
        self.forks = outer_forks + u32::from(left_early);
        if paths.is_empty() {
            self.raising = raised.filter(|_| !left_early);
            return if self.is_raising() { Flow::Raise } else { Flow::Dead };
        }
        self.merge(&paths, doubt);
        Flow::Next
    }

    /// Computes a value in each of several alternatives, and joins them.
    pub fn any_of(
        &mut self,
        options: &[Value<'a, L>],
        doubt: Doubt,
        mut compute: impl FnMut(&mut Self, Value<'a, L>) -> Value<'a, L>,
    ) -> Value<'a, L> {
        let mut results = SmallVec::<[_; 4]>::new();
        self.fork(options.len(), doubt, |this, index| {
            let result = compute(this, options[index]);
            this.flow_after(|| results.push(result))
        });
        self.join_all(&results, doubt)
    }

    pub(super) fn join_all(&mut self, values: &[Value<'a, L>], doubt: Doubt) -> Value<'a, L> {
        values.iter().copied().reduce(|all, value| self.join(all, value, doubt)).unwrap_or(Value::LOST)
    }

    /// The flow after an expression. `keep` runs if it did not raise.
    pub(super) fn flow_after(&self, keep: impl FnOnce()) -> Flow {
        if self.is_raising() {
            return Flow::Raise;
        }
        keep();
        Flow::Next
    }

    /// Keeps the current path for the function or loop that it leaves.
    pub(super) fn record_exit(&mut self, flow: Flow) {
        let exits = match flow {
            Flow::Return => self.frames.last_mut().map(|frame| &mut frame.returns),
            Flow::Break => self.loops.last_mut().map(|exits| &mut exits[0]),
            Flow::Continue => self.loops.last_mut().map(|exits| &mut exits[1]),
            _ => None,
        };
        let Some(exits) = exits else { return };
        let path = self.heap.path_since(exits.start);
        *self.fuel.get_mut() -= path.writes.len() as i64;
        exits.paths.push(path);
        exits.doubt = exits.doubt.max(self.doubt);
        self.early_exits += 1;
        if flow == Flow::Return {
            let (earlier, doubt) = (exits.value, exits.doubt);
            let value = self.join(earlier, self.returned, doubt);
            if let Some(frame) = self.frames.last_mut() {
                frame.returns.value = value;
            }
        }
    }

    /// The exits that a block inside the running function and loop can take.
    fn open_exits(&mut self) -> impl Iterator<Item = Option<&mut Exits<'a, L>>> {
        let [breaks, continues] = self.loops.last_mut().map_or([None, None], |both| both.each_mut().map(Some));
        [self.frames.last_mut().map(|frame| &mut frame.returns), breaks, continues].into_iter()
    }

    /// How many paths have taken each of them.
    pub(super) fn pending_exits(&mut self) -> [usize; 3] {
        let mut counts = self.open_exits().map(|exits| exits.map_or(0, |exits| exits.paths.len()));
        std::array::from_fn(|_| counts.next().unwrap_or(0))
    }

    /// Adds what a clean-up wrote to the paths that have left since the count was taken.
    pub(super) fn finish_exits(&mut self, pending: [usize; 3], writes: &[Write<'a, L>]) {
        let mut added = 0;
        for (exits, earlier) in self.open_exits().zip(pending) {
            for path in exits.into_iter().flat_map(|exits| exits.paths.iter_mut().skip(earlier)) {
                path.writes.extend(writes.iter().filter(|(slot, _)| slot.is_older_than(path.end)));
                added += writes.len();
            }
        }
        self.spend(added);
    }

    /// Joins the paths that left early with the current one, if that is alive. Returns whether any path goes on.
    pub(super) fn rejoin(&mut self, mut exits: Exits<'a, L>, is_alive: bool) -> bool {
        if exits.paths.is_empty() {
            return is_alive;
        }
        if is_alive {
            exits.paths.push(self.heap.path_since(exits.start));
        } else if self.raising.take().is_some() {
            self.unsure_steps += 1;
        }
        self.heap.undo(exits.start);
        self.merge(&exits.paths, exits.doubt);
        true
    }
}
