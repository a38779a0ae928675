//! Checks each use of the library against what the version in force has.

use ustr::Ustr;

use super::api::Symbol;
use super::{Args, Instance, Machine, Value};
use crate::interpret::Place;
use crate::version::Generation;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// `import owner.name`.
    Module,
    /// `from owner import name`.
    Import,
    Attribute,
}

impl<'a> Machine<'a> {
    /// A name that a module or class lacks. Gives what the author meant by it.
    pub(super) fn missing_name(&mut self, owner: Symbol, name: Ustr, access: Access, _at: Place<'a>) -> Value<'a> {
        if self.is_caught(if access == Access::Attribute { "AttributeError" } else { "ImportError" }) {
            return Value::LOST;
        }
        let elsewhere =
            Generation::ALL.into_iter().rev().find_map(|generation| owner.on(generation)?.member(&name).found());
        let meant = elsewhere.and_then(|symbol| symbol.on(owner.generation()));
        meant.map_or(Value::LOST, |symbol| self.symbol_value(symbol))
    }

    /// An attribute that the class of an object lacks. The instance is there if the class is a base of the user's.
    pub(super) fn missing_member(
        &mut self,
        _class: Symbol,
        _own: Option<&'a Instance<'a>>,
        _name: Ustr,
        _at: Place<'a>,
    ) -> Value<'a> {
        Value::LOST
    }

    /// A call of a function, class or module of the library, or of a base class's `__init__`.
    pub(super) fn check_call(&mut self, _callee: Symbol, _args: Args<'a>, _at: Place<'a>) {}

    pub(super) fn check_method_call(&mut self, _class: Symbol, _name: &str, _args: Args<'a>, _at: Place<'a>) {}
}
