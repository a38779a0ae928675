//! `isinstance`, `type` and `callable`.

use smallvec::SmallVec;

use super::library::Library;
use super::machine::Machine;
use super::value::{CollectionKind, Value};

/// The name of a plain value's type. Views and generators have none here, since theirs depends on the Python.
fn builtin_type<L: Library>(value: Value<'_, L>) -> Option<&'static str> {
    Some(match value {
        Value::None => "NoneType",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int",
        Value::Float(_) => "float",
        Value::Str(_) | Value::Text(_) => "str",
        Value::Tuple(_) | Value::Many(_) => "tuple",
        Value::Dict(_) => "dict",
        Value::Slice(_) => "slice",
        Value::Class(_) => "type",
        Value::Function(_) | Value::Method(_) | Value::Partial(_) => "function",
        _ => match value.collection_kind()? {
            CollectionKind::List => "list",
            CollectionKind::Set => "set",
            _ => return None,
        },
    })
}

/// The builtin types that an abstract class of the standard library stands for.
fn covered_types(path: &str) -> Option<&'static [&'static str]> {
    let (module, name) = path.rsplit_once('.')?;
    if !matches!(module, "collections" | "collections.abc" | "typing" | "numbers" | "six") {
        return None;
    }
    Some(match name {
        "Sequence" => &["tuple", "list", "str"],
        "Iterable" | "Sized" | "Collection" => &["tuple", "list", "str", "dict", "set"],
        "Mapping" | "MutableMapping" | "Dict" => &["dict"],
        "List" => &["list"],
        "Number" | "Real" => &["int", "float", "bool"],
        "Integral" | "integer_types" => &["int", "bool"],
        "string_types" => &["str"],
        _ => return None,
    })
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn is_instance(&self, value: Value<'a, L>, class: Value<'a, L>) -> Option<bool> {
        let single = [class];
        let classes = class.sequence().unwrap_or(&single);
        let for_one = |value| {
            let each: SmallVec<[_; 8]> = classes.iter().map(|class| self.is_instance_of_one(value, *class)).collect();
            if each.contains(&Some(true)) { Some(true) } else { (!each.contains(&None)).then_some(false) }
        };
        let Value::Either(options, _) = value else { return for_one(value) };
        options.iter().map(|option| for_one(*option)).reduce(|a, b| a.filter(|_| a == b))?
    }

    fn is_instance_of_one(&self, value: Value<'a, L>, class: Value<'a, L>) -> Option<bool> {
        match (value, builtin_type(value), class) {
            (_, _, Value::Builtin(name)) if name == "object" => Some(true),
            (_, _, Value::Class(own)) if own.has_unseen_members.get() => {
                matches!(value, Value::Instance(instance) if instance.class.lineage().any(|base| base.same(class)))
                    .then_some(true)
            }
            (Value::Native(_), ..) => L::is_instance(self, value, class),
            (Value::Instance(instance), ..) => {
                if instance.class.lineage().any(|ancestor| ancestor.same(class)) {
                    return Some(true);
                }
                let answer = match class {
                    Value::Native(_) => L::is_instance(self, value, class)?,
                    Value::Class(_) | Value::Builtin(_) => false,
                    _ => return None,
                };
                (answer || !instance.class.has_unknown_base()).then_some(answer)
            }
            (_, Some(own), Value::Builtin(name)) => {
                Some(name == own || matches!((own, name.as_str()), ("bool", "int") | ("str", "basestring" | "unicode")))
            }
            (_, Some(own), Value::External(path)) => {
                covered_types(path).map(|types| types.contains(&own)).or(path.starts_with("numpy.").then_some(false))
            }
            (_, Some(_), Value::Class(_) | Value::Native(_)) => Some(false),
            _ => None,
        }
    }

    pub(super) fn type_of(&self, value: Value<'a, L>) -> Option<Value<'a, L>> {
        match value {
            Value::Instance(instance) => Some(Value::Class(instance.class)),
            _ => builtin_type(value).filter(|name| *name != "function").map(|name| Value::Builtin(name.into())),
        }
    }

    pub(super) fn is_callable(&self, value: Value<'a, L>) -> Option<bool> {
        match value {
            Value::Instance(instance) => instance.class.defines("__call__").then_some(true),
            Value::Builtin(_) => Some(true),
            _ => builtin_type(value).map(|name| matches!(name, "function" | "type")),
        }
    }
}
