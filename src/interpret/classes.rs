//! Classes and their instances.

use std::cell::Cell;
use std::ptr;

use super::arguments::Args;
use super::code::{ClassDef, Home, mangled};
use super::entries::Definition;
use super::guards::Spot;
use super::library::Library;
use super::machine::{Machine, Place};
use super::namespaces::Namespace;
use super::value::{Class, Descriptor, Env, Value};
use crate::source::Word;

const MOST_ANCESTORS: usize = 64;

impl<'a, L: Library> Class<'a, L> {
    /// The class itself, then its ancestors.
    pub fn lineage(&'a self) -> impl Iterator<Item = Value<'a, L>> + Clone {
        [Value::Class(self)].into_iter().chain(self.ancestors.iter().copied())
    }

    /// The project's own classes in the lineage.
    pub fn own_lineage(&'a self) -> impl DoubleEndedIterator<Item = &'a Self> {
        [self].into_iter().chain(self.ancestors.iter().filter_map(|ancestor| match ancestor {
            Value::Class(class) => Some(*class),
            _ => None,
        }))
    }

    /// A member that the project's own classes define.
    #[inline]
    pub fn member(&'a self, name: &str) -> Option<Value<'a, L>> {
        self.own_lineage().find_map(|class| class.attributes.get_by_text(name))
    }

    #[inline]
    pub fn defines(&'a self, name: &str) -> bool {
        self.member(name).is_some()
    }

    pub fn has_unknown_base(&self) -> bool {
        self.ancestors.iter().any(|ancestor| !matches!(ancestor, Value::Class(_) | Value::Native(_)))
    }

    pub fn has_several_native_bases(&self) -> bool {
        self.native_bases().nth(1).is_some()
    }

    pub fn native_bases(&self) -> impl Iterator<Item = L::Object<'a>> {
        self.ancestors.iter().filter_map(|ancestor| match ancestor {
            Value::Native(base) => Some(*base),
            _ => None,
        })
    }
}

/// Whether a base class adds nothing that the interpreter would miss.
fn is_empty_base<L: Library>(base: Value<'_, L>) -> bool {
    matches!(base, Value::External("abc.ABC" | "typing.Generic" | "typing.Protocol"))
        || matches!(base, Value::Builtin(name) if name == "object")
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn define_class(&mut self, def: &'a ClassDef) -> Value<'a, L> {
        // Depth first, keeping the last of each repeat, which is Python's order for all but odd hierarchies.
        let mut ancestors: Vec<Value<'a, L>> = Vec::new();
        let mut is_protocol = false;
        for base in &def.bases {
            let lineage = match self.eval(base) {
                Value::Class(class) => class.lineage().collect(),
                base if is_empty_base(base) => {
                    is_protocol |= matches!(base, Value::External("typing.Protocol"));
                    Vec::new()
                }
                base => vec![base],
            };
            for ancestor in lineage {
                ancestors.retain(|earlier| !earlier.same(ancestor));
                ancestors.push(ancestor);
            }
            if ancestors.len() > MOST_ANCESTORS {
                ancestors[MOST_ANCESTORS] = Value::LOST;
                ancestors.truncate(MOST_ANCESTORS + 1);
            }
        }
        let (outer, module) = (self.env, self.env.module);
        let scope = &module.code.scopes[def.scope as usize];
        let slots = self.heap.unbound_slots(scope.slots as usize);
        let env = self.heap.alloc(Env { slots, scope, parent: Some(outer), module, class: Cell::new(None) });
        self.env = env;
        self.run_body(&def.body);
        self.env = outer;
        let class = self.bare_class(def, self.heap.slice(&ancestors), self.place(def.range));
        for variable in &scope.variables {
            if let Home::Local(slot) = variable.home {
                class.attributes.adopt(mangled(&def.name, &variable.name), &slots[slot as usize]);
            }
        }
        env.class.set(Some(class));
        self.finish_class(class);
        class.has_unseen_members.set(is_protocol || class.has_own_metaclass.get() || class.defines("__subclasshook__"));
        if ptr::eq(module, self.main) && self.frames.is_empty() {
            self.defined.push(Value::Class(class));
        }
        Value::Class(class)
    }

    pub(super) fn bare_class(
        &self,
        def: &'a ClassDef,
        ancestors: &'a [Value<'a, L>],
        place: Place<'a>,
    ) -> &'a Class<'a, L> {
        let is_tuple = ancestors.iter().any(|base| matches!(base, Value::External("typing.NamedTuple")));
        let inherited = |flag: fn(&Class<'a, L>) -> bool| {
            Cell::new(ancestors.iter().any(|base| matches!(base, Value::Class(base) if flag(base))))
        };
        self.heap.alloc(Class {
            def,
            place,
            ancestors,
            attributes: self.heap.attributes(),
            is_dataclass: Cell::new(is_tuple),
            has_unseen_members: Cell::new(false),
            has_own_metaclass: inherited(|base| base.has_own_metaclass.get()),
            is_intercepted: inherited(|base| base.is_intercepted.get()),
        })
    }

    /// Gives the bases and the metaclass their say on a new class.
    fn finish_class(&mut self, class: &'a Class<'a, L>) {
        if class.is_enum() {
            self.make_enum_members(class);
        }
        self.apply_marks(Some(Spot::of(class.def)), class.attributes.get_by_text("pytestmark"));
        if let Some(hook) =
            class.own_lineage().skip(1).find_map(|base| base.attributes.get_by_text("__init_subclass__"))
        {
            let args = self.with_first(Value::Class(class), Args { more_keywords: true, ..Args::NONE });
            self.shielded(|this| this.call_with_args(hook, args, class.place));
        }
        let metaclass = class.def.metaclass.as_ref().map(|expr| self.eval(expr));
        if let Some(Value::Class(metaclass)) = metaclass {
            class.is_intercepted.set(class.is_intercepted.get() || metaclass.defines("__call__"));
            for name in ["__new__", "__init__", "__call__"] {
                metaclass.member(name).into_iter().for_each(|hook| self.may_be_called(hook));
            }
        }
        class.has_own_metaclass.set(class.has_own_metaclass.get() || matches!(metaclass, Some(Value::Class(_))));
        if class.has_own_metaclass.get() {
            self.forget_members(Namespace::Class(class), None);
        }
    }

    pub(super) fn instantiate(&mut self, class: &'a Class<'a, L>, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        if !self.speculating {
            self.reached.insert(Definition::at(class.place));
        }
        if class.is_enum() {
            return self.enum_member_of(class, args.at(0).unwrap_or(Value::LOST));
        }
        if class.defines("__new__") || class.is_intercepted.get() {
            self.forget_members(Namespace::Class(class), None);
            return self.call_unknown(Value::LOST, args);
        }
        let instance = self.bare_instance(class);
        instance.native.set(class.native_bases().find_map(|base| L::adopt(self, instance, base, args, at)));
        let object = Value::Instance(instance);
        if class.has_written_constructor() {
            self.fill_fields(instance, args, at);
            return object;
        }
        let is_unread = class.has_unknown_base()
            || !class.defines("__init__")
                && (args.is_open() || !args.list.is_empty() || !class.def.decorators.is_empty());
        if is_unread && instance.native.get().is_none() {
            self.forget_fields(instance, args);
        }
        if !class.ancestors.is_empty() || class.defines("__init__") {
            self.call_method(object, "__init__", args, at);
        }
        object
    }

    /// `super()`, with its arguments or without.
    pub(super) fn make_super(&mut self, args: Args<'a, L>) -> Option<Value<'a, L>> {
        if let (Some(Value::Class(class)), Some(receiver)) = (args.at(0), args.at(1)) {
            return Some(Value::Super(self.heap.alloc(receiver), class));
        }
        let mut env = Some(self.env).filter(|_| args.list.is_empty())?;
        loop {
            let parent = env.parent?;
            if parent.scope.is_class {
                return Some(Value::Super(self.heap.alloc(env.slots.first()?.get()), parent.class.get()?));
            }
            env = parent;
        }
    }

    /// Looks for a member along part of a lineage, and binds it to an instance or a class.
    pub(super) fn class_member(
        &mut self,
        lineage: impl Iterator<Item = Value<'a, L>>,
        receiver: Value<'a, L>,
        name: Word,
        at: Place<'a>,
    ) -> Option<Value<'a, L>> {
        let mut native = None;
        for ancestor in lineage {
            match ancestor {
                Value::Class(class) => {
                    if let Some(member) = class.attributes.get(name) {
                        let bound = self.bind_member(member, receiver, at);
                        if let (Value::Descriptor(Descriptor::Cached, _), Value::Instance(instance), false) =
                            (member, receiver, self.is_raising())
                        {
                            self.heap.set_attribute(&instance.attributes, name, bound);
                        }
                        return Some(bound);
                    }
                }
                Value::Native(base) => {
                    native = native.or(Some(base));
                    if L::has_attribute(self, base, name) == Some(true) {
                        break;
                    }
                }
                // A later class is searched all the same, unless the unknown one surely has the member.
                _ if name.starts_with("__") => break,
                _ => {}
            }
        }
        match (receiver, native) {
            (Value::Instance(instance), Some(_)) => instance.native.get().map(|own| L::attribute(self, own, name, at)),
            _ => None,
        }
    }

    fn bind_member(&mut self, member: Value<'a, L>, receiver: Value<'a, L>, at: Place<'a>) -> Value<'a, L> {
        match (self.force(member), receiver) {
            (Value::Descriptor(Descriptor::Static, function), _) => *function,
            (Value::Descriptor(Descriptor::Class, function), Value::Instance(instance)) => {
                Value::Method(self.heap.alloc((*function, Value::Class(instance.class))))
            }
            (Value::Descriptor(Descriptor::Class, function), _) => {
                Value::Method(self.heap.alloc((*function, receiver)))
            }
            (Value::Descriptor(Descriptor::Property | Descriptor::Cached, getter), Value::Instance(_)) => {
                self.call_with(*getter, &[receiver], at)
            }
            (function @ Value::Function(_), Value::Instance(_)) => Value::Method(self.heap.alloc((function, receiver))),
            (function @ Value::Native(object), Value::Instance(_)) if L::wrapped_function(object).is_some() => {
                Value::Method(self.heap.alloc((function, receiver)))
            }
            (function @ Value::Utility(utility), Value::Instance(_)) if utility.wrapped().is_some() => {
                Value::Method(self.heap.alloc((function, receiver)))
            }
            (descriptor @ Value::Instance(instance), _) if instance.class.defines("__get__") => {
                let parties = match receiver {
                    Value::Instance(owner) => [receiver, Value::Class(owner.class)],
                    _ => [Value::None, receiver],
                };
                self.call_special(descriptor, "__get__", &parties, at).unwrap_or(Value::LOST)
            }
            (Value::Either(..), _) => Value::LOST,
            (other, _) => other,
        }
    }
}
