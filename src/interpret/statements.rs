//! Runs statements.

use ruff_text_size::TextRange;

use super::code::{Augment, BinaryOp, Expr, ExprKind, Name, Stmt};
use super::library::{Iteration, Library};
use super::machine::{Flow, Machine};
use super::value::{CollectionKind, Doubt, Items, Value};

/// What each statement of the top level still gets when an earlier one has spent the budget.
const LEAST_STEPS: i64 = 100;

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn run_block(&mut self, block: &'a [Stmt]) -> Flow {
        self.depth += 2;
        let mut flow = Flow::Next;
        for statement in block {
            if self.is_raising() || flow != Flow::Next {
                break;
            }
            flow = self.run(statement);
        }
        self.depth -= 2;
        if self.is_raising() { Flow::Raise } else { flow }
    }

    /// Runs a module or class body. If it seems to stop, the rest still runs, in doubt, since it defines things.
    pub(super) fn run_body(&mut self, block: &'a [Stmt]) {
        let doubt = self.doubt;
        for statement in block {
            if self.depth == 0 {
                self.fuel = self.fuel.max(LEAST_STEPS);
            }
            let flow = self.run(statement);
            if self.is_raising() && !self.catchers.is_empty() {
                break;
            }
            if self.raising.take().is_some() || flow != Flow::Next {
                self.doubt = self.doubt.max(Doubt::Lost);
            }
        }
        self.doubt = doubt;
    }

    fn run(&mut self, statement: &'a Stmt) -> Flow {
        self.fuel -= 1;
        match statement {
            Stmt::Expr(expr) => {
                if let Value::Native(object) = self.eval(expr) {
                    L::note_dropped(self, object, None);
                }
            }
            Stmt::Assign(targets, value) => {
                let result = self.eval(value);
                if let [Expr { kind: ExprKind::Name(name), range }] = targets[..] {
                    self.note_dropped(name, result, range);
                }
                for target in targets {
                    self.assign_from(target, result, value);
                }
            }
            Stmt::Augment(augment) => self.augment(augment),
            Stmt::Return(value) => {
                self.returned = value.as_ref().map_or(Value::None, |value| self.eval(value));
                return Flow::Return;
            }
            Stmt::Raise(exception) => {
                let is_builtin = |name: &ustr::Ustr| name.ends_with("Error") || *name == "Exception";
                self.raising = Some(exception.filter(is_builtin).unwrap_or_default());
                return Flow::Raise;
            }
            Stmt::Assert(test) => {
                if self.test(test) == Ok(false) && !self.frames.is_empty() {
                    self.raising = Some("AssertionError".into());
                }
            }
            Stmt::Delete(targets) => targets.iter().for_each(|target| self.delete(target)),
            Stmt::Break => return Flow::Break,
            Stmt::Continue => return Flow::Continue,
            Stmt::If(s) => {
                return self
                    .branch(&s.test, |this, truth| this.run_block(if truth { &s.body } else { &s.otherwise }))
                    .0;
            }
            Stmt::For(s) => return self.run_for(s),
            Stmt::While(s) => return self.run_while(s),
            Stmt::With(s) => return self.run_with(s),
            Stmt::Try(s) => return self.run_try(s),
            Stmt::Match(cases) => {
                let case = |this: &mut Self, index| {
                    cases.get(index).map_or(Flow::Next, |body: &'a Box<_>| this.run_block(body))
                };
                return self.fork(cases.len() + 1, Doubt::Lost, case);
            }
            Stmt::Function(name, def) => {
                let function = self.define_function(def);
                let decorated = self.decorate(function, &def.decorators);
                self.heap.write(self.variable(*name), decorated);
            }
            Stmt::Class(name, def) => {
                let class = self.define_class(def);
                let decorated = self.decorate(class, &def.decorators);
                self.heap.write(self.variable(*name), decorated);
            }
            Stmt::Import(import) => self.run_import(import),
        }
        Flow::Next
    }

    fn note_dropped(&mut self, name: Name, assigned: Value<'a, L>, target: TextRange) {
        if let Value::Native(old) = self.variable(name).get() {
            L::note_dropped(self, old, Some(self.place(target)));
        }
        let variable = self.env.scope.variables[name as usize];
        if let Value::Native(new) = assigned
            && !variable.is_read
            && !variable.name.starts_with('_')
        {
            L::note_dropped(self, new, None);
        }
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value<'a, L>) {
        self.assign_from(target, value, target);
    }

    fn assign_from(&mut self, target: &'a Expr, value: Value<'a, L>, source: &'a Expr) {
        if self.is_raising() {
            return;
        }
        let at = self.place(target.range);
        match &target.kind {
            ExprKind::Name(name) => self.heap.write(self.variable(*name), value),
            ExprKind::Attribute(owner, name) => {
                let owner = self.eval(owner);
                self.set_attribute(owner, *name, value, at);
            }
            ExprKind::Subscript(parts) => {
                let (owner, index) = (self.eval(&parts[0]), self.eval(&parts[1]));
                self.set_item(owner, index, value, at);
            }
            ExprKind::Tuple(targets) | ExprKind::List(targets) => self.unpack(targets, value, source),
            _ => {}
        }
    }

    fn unpack(&mut self, targets: &'a [Expr], value: Value<'a, L>, source: &'a Expr) {
        let at = self.place(source.range);
        let star = targets.iter().position(|target| matches!(target.kind, ExprKind::Starred(_)));
        let mut items = self.iterate(value, Iteration::Unpack, at);
        if let Items::Known(known) = items
            && star.map_or(known.len() != targets.len(), |_| known.len() + 1 < targets.len())
        {
            L::miscounted(self, value, targets.len(), at);
            self.may_raise();
            items = Items::Many(Value::LOST);
        }
        for (index, target) in targets.iter().enumerate() {
            let after = targets.len() - index - 1;
            let value = match (&target.kind, items) {
                (ExprKind::Starred(_), Items::Known(known)) => {
                    self.heap.list(known[index..known.len().saturating_sub(after).max(index)].iter().copied(), at)
                }
                (ExprKind::Starred(_), many) => self.heap.collection(CollectionKind::List, many, at),
                (_, Items::Known(known)) if star.is_some_and(|star| star < index) => known[known.len() - after - 1],
                (_, Items::Known(known)) => known[index],
                (_, Items::Many(Value::Unbound)) => Value::LOST,
                (_, Items::Many(item)) => item,
            };
            match &target.kind {
                ExprKind::Starred(inner) => self.assign(inner, value),
                _ => self.assign(target, value),
            }
        }
    }

    fn augment(&mut self, augment: &'a Augment) {
        let at = self.place(augment.range);
        let (left, right) = (self.eval(&augment.target), self.eval(&augment.value));
        if let (Value::Collection(list), BinaryOp::Add) = (left, augment.op)
            && list.kind == CollectionKind::List
        {
            let items = self.iterate(right, Iteration::Other, at);
            return self.extend(&list.contents, items);
        }
        self.applying = [Some(&augment.target), Some(&augment.value)];
        let result = self.binary(augment.op, left, right, at);
        self.assign(&augment.target, result);
    }

    fn delete(&mut self, target: &'a Expr) {
        match &target.kind {
            ExprKind::Subscript(parts) => {
                let (owner, index) = (self.eval(&parts[0]), self.eval(&parts[1]));
                self.remove_item(owner, index);
            }
            ExprKind::Attribute(..) => self.assign(target, Value::LOST),
            _ => {}
        }
    }
}
