//! Conditions. A known one takes its side; an unknown one takes both, and their effects are joined.

use super::code::{Expr, ExprKind, UnaryOp};
use super::heap::{Mark, Path, Slot};
use super::library::Library;
use super::machine::{Flow, Machine, Place};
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
                let value = self.eval(test);
                self.truth(value, self.place(test.range))
            }
        }
    }

    fn test_until(&mut self, parts: &'a [Expr], decisive: bool) -> Truth {
        let mut doubt = Doubt::None;
        for part in parts {
            match self.doubting(doubt, |this| this.test(part)) {
                Ok(truth) if truth == decisive => return Ok(decisive),
                Ok(_) => {}
                Err(own) => doubt = doubt.max(own),
            }
        }
        if doubt == Doubt::None { Ok(!decisive) } else { Err(doubt) }
    }

    /// Runs `side(true)`, `side(false)` or both, as the test allows. Also gives the test's doubt.
    pub(super) fn branch(&mut self, test: &'a Expr, mut side: impl FnMut(&mut Self, bool) -> Flow) -> (Flow, Doubt) {
        let truth = self.test(test);
        if self.is_raising() {
            return (Flow::Raise, Doubt::None);
        }
        match truth {
            Ok(truth) => (side(self, truth), Doubt::None),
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
        if self.speculating || self.fuel <= 0 {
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
        let (mut paths, mut raised, mut lasting_doubt) = (Vec::new(), None, outer_doubt);
        for index in 0..count {
            let mark = self.heap.mark();
            (self.doubt, self.forks) = (outer_doubt.max(doubt), outer_forks + 1);
            let flow = side(self, index);
            if let Some(exception) = self.raising.take() {
                raised = Some(exception);
                self.unsure_steps += 1;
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
        self.doubt = if left_early { lasting_doubt } else { outer_doubt };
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
        let mut results = Vec::new();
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
        self.fuel -= path.writes.len() as i64;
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
