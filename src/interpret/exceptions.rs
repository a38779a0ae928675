//! `try`, `with`, and whether a failure is caught.

use std::mem;

use ustr::Ustr;

use super::arguments::Args;
use super::code::{Expr, ExprKind, Handler, Stmt, Try, With};
use super::library::Library;
use super::machine::{Flow, Machine};
use super::value::{Doubt, Value};

#[derive(Clone, Copy)]
pub enum Catcher<'a> {
    Handlers(&'a [Handler]),
    /// `contextlib.suppress`, `pytest.raises` and the like.
    Anything,
}

impl Handler {
    fn accepts(&self, exception: &str) -> bool {
        let accepts = |caught: &str| match (caught, exception) {
            ("Exception" | "BaseException" | "StandardError", _) | (_, "") => true,
            ("ImportError" | "ModuleNotFoundError", "ImportError" | "ModuleNotFoundError") => true,
            ("LookupError", "KeyError" | "IndexError") | ("RuntimeError", "NotImplementedError") => true,
            // A variable may hold any exceptions.
            _ => caught == exception || !caught.contains(char::is_lowercase) || caught.starts_with(char::is_lowercase),
        };
        self.catches.is_empty() || self.catches.iter().any(|caught| accepts(caught))
    }

    fn recovers(&self) -> bool {
        !matches!(self.body.last(), Some(Stmt::Raise(_)))
    }
}

impl<'a, L: Library> Machine<'a, L> {
    /// Says that the current step raises. If the code catches that, the exception is sent on its way and this returns
    /// true. Otherwise it is a fault, and the interpreter carries on. An empty name is an exception of any type.
    pub fn is_caught(&mut self, exception: &str) -> bool {
        let is_caught = self.would_catch(exception);
        self.note_outer_read();
        if is_caught {
            self.raising = Some(exception.into());
        }
        is_caught
    }

    pub fn would_catch(&self, exception: &str) -> bool {
        self.catchers.iter().any(|catcher| match catcher {
            Catcher::Handlers(handlers) => {
                handlers.iter().find(|h| h.accepts(exception)).is_some_and(Handler::recovers)
            }
            Catcher::Anything => true,
        })
    }

    /// Says that the current step may raise, so that the handlers around it may run.
    pub fn may_raise(&mut self) {
        self.unsure_steps += 1;
    }

    /// Runs user code on the library's behalf. What it raises ends only that run, unless the code around catches it.
    pub fn shielded(&mut self, run: impl FnOnce(&mut Self) -> Value<'a, L>) -> Value<'a, L> {
        let was_raising = self.is_raising();
        let result = run(self);
        if !was_raising && self.catchers.is_empty() && self.raising.take().is_some() {
            return Value::LOST;
        }
        result
    }

    pub(super) fn run_try(&mut self, statement: &'a Try) -> Flow {
        let (mark, unsure_before) = (self.heap.mark(), self.unsure_steps);
        self.catchers.push(Catcher::Handlers(&statement.handlers));
        let mut flow = self.run_block(&statement.body);
        self.catchers.pop();
        let is_unsure = self.unsure_steps != unsure_before;
        if let Some(exception) = self.raising {
            if let Some(handler) = statement.handlers.iter().find(|handler| handler.accepts(&exception)) {
                self.raising = None;
                flow = self.run_handler(handler);
            }
        } else if is_unsure && !statement.handlers.is_empty() {
            // The handlers start from the state before the body, which is where an import or a call would fail.
            let (returned, finished) = (self.returned, self.heap.path_since(mark));
            self.heap.keep_young(mark);
            self.heap.undo(mark);
            flow = self.fork(statement.handlers.len() + 1, Doubt::Free, |this, index| {
                let Some(handler) = index.checked_sub(1).map(|index| &statement.handlers[index]) else {
                    finished.writes.iter().for_each(|&(slot, value)| this.heap.write(slot, value));
                    this.returned = returned;
                    return if flow == Flow::Next { this.run_block(&statement.otherwise) } else { flow };
                };
                this.run_fallback(handler)
            });
        } else if flow == Flow::Next {
            flow = self.run_block(&statement.otherwise);
        }
        if statement.finally.is_empty() {
            return flow;
        }
        let (raising, returned) = (self.raising.take(), self.returned);
        match self.run_block(&statement.finally) {
            Flow::Next => {
                (self.raising, self.returned) = (raising, returned);
                flow
            }
            other => other,
        }
    }

    /// A handler that may never run. What it finds and what it binds are in doubt; the code after it is not.
    fn run_fallback(&mut self, handler: &'a Handler) -> Flow {
        let mark = self.heap.mark();
        let flow = self.doubting(Doubt::Environment, |this| this.run_handler(handler));
        for (slot, value) in self.heap.path_since(mark).writes {
            let doubted = self.join(value, Value::Unknown(Doubt::Environment), Doubt::Environment);
            if slot.is_older_than(mark) && !matches!(value, Value::Tuple(_) | Value::Entries(..) | Value::Many(_)) {
                self.heap.write(slot, doubted);
            }
        }
        flow
    }

    fn run_handler(&mut self, handler: &'a Handler) -> Flow {
        if let Some(name) = handler.name {
            self.heap.write(self.variable(name), Value::LOST);
        }
        self.run_block(&handler.body)
    }

    pub(super) fn run_with(&mut self, statement: &'a With) -> Flow {
        let context = L::copy_context(self);
        let mut swallows = false;
        for (manager, target) in &statement.items {
            swallows |= self.expects_exception(manager);
            let at = self.place(manager.range);
            let entered = match self.eval(manager) {
                Value::Native(object) => L::enter(self, object),
                instance @ Value::Instance(_) => self.call_method(instance, "__enter__", Args::NONE, at),
                other => Value::derived([other]),
            };
            if let Some(target) = target {
                self.assign(target, entered);
            }
        }
        self.catchers.extend(swallows.then_some(Catcher::Anything));
        let mut flow = self.run_block(&statement.body);
        if swallows {
            self.catchers.pop();
            if mem::take(&mut self.raising).is_some() {
                flow = Flow::Next;
            }
        }
        *L::context(self) = context;
        flow
    }

    fn expects_exception(&self, manager: &Expr) -> bool {
        let ExprKind::Call(call) = &manager.kind else { return false };
        let name: Ustr = match call.callee.kind {
            ExprKind::Attribute(_, name) => name,
            ExprKind::Name(name) => self.env.scope.variables[name as usize].name,
            _ => return false,
        };
        name == "suppress" || name == "raises" || name.starts_with("assertRaises")
    }
}
