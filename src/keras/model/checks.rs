//! Shows events to the checks, and carries out what they claim.

use std::any::{Any, TypeId};
use std::cell::{RefCell, RefMut};

use rustc_hash::FxHashMap;

use crate::interpret::Place;
use crate::keras::api::Absence;
use crate::keras::facts::{Event, FactKind};
use crate::keras::model::Basis;
use crate::keras::values::Machine;

/// What checks can write to. They get the rest of the machine only to read.
#[derive(Default)]
pub struct Desk<'a> {
    claims: RefCell<Vec<Claim<'a>>>,
    memories: RefCell<FxHashMap<TypeId, Box<dyn Any>>>,
}

struct Claim<'a> {
    at: Place<'a>,
    /// How sure it is that the code raises, and what. `None` if it runs on.
    raises: Option<(Absence, &'static str)>,
    basis: Basis,
    kind: FactKind,
}

impl Desk<'_> {
    /// What a check keeps from one event to the next, under a type of its own.
    pub fn memory<T: Any + Default>(&self) -> RefMut<'_, T> {
        RefMut::map(self.memories.borrow_mut(), |all| {
            let kept = all.entry(TypeId::of::<T>()).or_insert_with(|| Box::new(T::default()));
            kept.downcast_mut().expect("it is kept under its own type")
        })
    }
}

impl<'a> Machine<'a> {
    /// Returns whether a check has claimed anything.
    pub(super) fn tell(&mut self, event: impl Event<'a>) -> bool {
        event.show(self.library.watchers, self);
        let has_claims = !self.library.desk.claims.get_mut().is_empty();
        if has_claims {
            self.carry_out_claims();
        }
        has_claims
    }

    #[cold]
    fn carry_out_claims(&mut self) {
        for Claim { at, raises, basis, kind } in self.library.desk.claims.take() {
            match raises {
                Some((absence, exception)) => self.report_absence(absence, at, exception, basis, kind),
                None => self.note(at, basis, kind),
            }
        }
    }

    /// Claims that the code raises here, unless it catches the exception. An empty name is one of any type.
    pub fn refuse(&self, at: Place<'a>, exception: &'static str, basis: Basis, kind: FactKind) {
        self.refuse_absent(Absence::Sure, at, exception, basis, kind);
    }

    /// The same for want of something that the user's release may have after all.
    pub fn refuse_absent(
        &self,
        absence: Absence,
        at: Place<'a>,
        exception: &'static str,
        basis: Basis,
        kind: FactKind,
    ) {
        self.library.desk.claims.borrow_mut().push(Claim { at, raises: Some((absence, exception)), basis, kind });
    }

    /// Claims that a model learns the wrong thing, or is scored wrongly. A test's model is not meant to learn.
    pub fn warn_of_learning(&self, at: Place<'a>, kind: FactKind) {
        if !self.is_in_test() {
            self.warn(at, Basis::Likelihood, kind);
        }
    }

    pub(super) fn is_in_test(&self) -> bool {
        let entry = self.frames.first().filter(|_| self.library.record.entry.is_some());
        let rest = entry.and_then(|frame| frame.function.name.get().as_str().strip_prefix("test"));
        rest.is_some_and(|rest| rest != "_step" && rest.starts_with(|next: char| next == '_' || next.is_uppercase()))
    }

    /// Claims that the code runs on, and does not do what was meant.
    pub fn warn(&self, at: Place<'a>, basis: Basis, mut kind: FactKind) {
        if let FactKind::Said(said) = &mut kind {
            said.fails = false;
        }
        self.library.desk.claims.borrow_mut().push(Claim { at, raises: None, basis, kind });
    }
}
