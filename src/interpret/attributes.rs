//! Reading and writing attributes.

use ustr::Ustr;

use super::library::Library;
use super::machine::{Machine, Place};
use super::value::{Class, Descriptor, Doubt, Instance, Value};

const LONGEST_EXTERNAL_PATH: usize = 200;

impl<'a, L: Library> Machine<'a, L> {
    pub fn attribute(&mut self, owner: Value<'a, L>, name: Ustr, at: Place<'a>) -> Value<'a, L> {
        match owner {
            Value::Native(object) => L::attribute(self, object, name, at),
            Value::Unknown(_) => {
                self.may_raise();
                // Whatever the object is, its version says what is installed.
                if name.contains("version") { Value::Unknown(Doubt::Environment) } else { owner }
            }
            Value::Module(module) => {
                self.note_outer_read();
                self.module_attribute(module, name).unwrap_or(Value::LOST)
            }
            Value::Instance(instance) => self.instance_attribute(instance, name, at),
            Value::Class(class) => self.class_attribute(class, name, at),
            Value::Super(receiver, after) => {
                let class = match *receiver {
                    Value::Instance(instance) => instance.class,
                    Value::Class(class) => class,
                    _ => after,
                };
                let rest = class.lineage().skip_while(|ancestor| !ancestor.same(Value::Class(after))).skip(1);
                match self.class_member(rest, *receiver, name, at) {
                    Some(member) => member,
                    None if name == "__init__" && !class.has_unknown_base() => Value::Builtin("object".into()),
                    None => Value::LOST,
                }
            }
            // A member of a method that a decorator of the library made is bound in the same way.
            Value::Method(&(Value::Native(object), receiver)) if L::wrapped_function(object).is_some() => {
                let member = L::attribute(self, object, name, at);
                Value::Method(self.heap.alloc((member, receiver)))
            }
            Value::Function(function) if name == "__name__" => Value::Str(function.name.get().as_str()),
            Value::Descriptor(Descriptor::Property, _) if name == "setter" || name == "deleter" => {
                let keep = Value::Builtin("first argument".into());
                Value::Partial(self.heap.alloc((keep, self.positional(&[owner]))))
            }
            Value::Str(_)
            | Value::Text(_)
            | Value::Tuple(_)
            | Value::Many(_)
            | Value::Collection(_)
            | Value::Dict(_) => Value::BuiltinMethod(self.heap.alloc(owner), name),
            // TensorFlow 1 wraps sizes in objects that are treated as plain numbers here.
            Value::Int(_) if name == "value" => owner,
            Value::External(path) if path.len() < LONGEST_EXTERNAL_PATH => self.external(path, &name),
            Value::Either(options, doubt) => {
                let present: Vec<_> = options.iter().copied().filter(|option| !option.is_none()).collect();
                // Which of them this is may be known to the author, so a member that one lacks proves nothing.
                self.any_of(&present, doubt, |this, option| {
                    this.doubting(Doubt::Environment, |this| this.nested(at, |this| this.attribute(option, name, at)))
                })
            }
            _ => Value::LOST,
        }
    }

    pub(super) fn external(&self, path: &str, name: &str) -> Value<'a, L> {
        let path = self.concatenated(&[path, ".", name]);
        match path {
            "math.pi" | "numpy.pi" => Value::Float(std::f64::consts::PI),
            "numpy.newaxis" => Value::None,
            "os.sep" | "os.path.sep" => Value::Str("/"),
            "sys.argv" => Value::FREE,
            _ => Value::External(path),
        }
    }

    fn instance_attribute(&mut self, instance: &'a Instance<'a, L>, name: Ustr, at: Place<'a>) -> Value<'a, L> {
        let object = Value::Instance(instance);
        if let Some(value) = instance.attributes.get(name) {
            return value;
        }
        match name.as_str() {
            "__class__" => Value::Class(instance.class),
            "__dict__" => {
                instance.is_open.set(true);
                Value::LOST
            }
            _ => self.class_member(instance.class.lineage(), object, name, at).unwrap_or(Value::LOST),
        }
    }

    fn class_attribute(&mut self, class: &'a Class<'a, L>, name: Ustr, at: Place<'a>) -> Value<'a, L> {
        if name == "__name__" {
            return Value::Str(class.def.name.as_str());
        }
        if class.ancestors.iter().any(|base| matches!(base, Value::External(path) if path.starts_with("enum."))) {
            return Value::LOST;
        }
        self.note_outer_read();
        self.class_member(class.lineage(), Value::Class(class), name, at).unwrap_or_else(|| {
            // As in `Base.__init__(self)`, where `Base` inherits it from the library.
            let base = class.native_bases().find(|base| L::has_attribute(self, *base, name) == Some(true));
            base.map_or(Value::LOST, |base| L::attribute(self, base, name, at))
        })
    }

    pub(super) fn has_attribute(&mut self, owner: Value<'a, L>, name: Ustr) -> Result<bool, Doubt> {
        match owner {
            Value::Native(object) => L::has_attribute(self, object, name).ok_or(Doubt::Environment),
            Value::Instance(instance) if instance.attributes.get(name).is_some() || instance.class.defines(&name) => {
                Ok(true)
            }
            Value::Instance(instance) if instance.is_open.get() || name.starts_with("__") && name != "__len__" => {
                Err(Doubt::Environment)
            }
            Value::Instance(instance) => match instance.native.get() {
                Some(object) => L::has_attribute(self, object, name).ok_or(Doubt::Environment),
                None if instance.class.native_bases().next().is_some() => Err(Doubt::Environment),
                None => Ok(false),
            },
            Value::Class(class) if class.defines(&name) => Ok(true),
            Value::Module(module) => self.module_attribute(module, name).map(|_| true).ok_or(Doubt::Lost),
            Value::Tuple(_) | Value::Many(_) | Value::Dict(_) | Value::Str(_)
                if name == "__len__" || name == "__iter__" =>
            {
                Ok(true)
            }
            Value::Collection(_) if name == "__iter__" => Ok(true),
            Value::None | Value::Int(_) | Value::Float(_) | Value::Bool(_)
                if name == "__len__" || name == "__iter__" =>
            {
                Ok(false)
            }
            Value::None | Value::Int(_) | Value::Float(_) | Value::Str(_) | Value::Tuple(_) | Value::Collection(_)
                if name == "shape" || name == "numpy" =>
            {
                Ok(false)
            }
            // Asking an unknown object what it has is how code finds out which version it runs on.
            _ => Err(Doubt::Environment),
        }
    }

    pub(super) fn set_attribute(&mut self, owner: Value<'a, L>, name: Ustr, value: Value<'a, L>, at: Place<'a>) {
        match owner {
            Value::Instance(instance) => {
                if let Some(object) = instance.native.get() {
                    L::set_attribute(self, object, name, value, at);
                }
                let is_property = |class: &Class<'a, L>| {
                    matches!(class.attributes.get(name), Some(Value::Descriptor(Descriptor::Property, _)))
                };
                // A setter is not followed, so the getter may give anything from now on.
                let stored = if instance.class.own_lineage().any(is_property) { Value::LOST } else { value };
                self.heap.set_attribute(&instance.attributes, name, stored);
            }
            Value::Class(class) => self.heap.set_attribute(&class.attributes, name, value),
            Value::Module(module) => self.set_module_attribute(module, name, value),
            Value::Native(object) => L::set_attribute(self, object, name, value, at),
            Value::Function(function) if name == "__name__" => {
                function.name.set(value.str().unwrap_or_default().into())
            }
            Value::Either(options, doubt) => {
                self.any_of(options, doubt, |this, option| {
                    this.set_attribute(option, name, value, at);
                    Value::None
                });
            }
            _ => self.escape(value),
        }
    }
}
