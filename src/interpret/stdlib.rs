//! The parts of Python's standard library that model scripts lean on.

use super::arguments::Args;
use super::builtins::whole;
use super::code::BinaryOp;
use super::library::{Iteration, Library};
use super::machine::{Machine, Place};
use super::value::{CollectionKind, Descriptor, Doubt, Items, Value};

/// Packages whose answers describe the installation.
const INSPECTORS: &[&str] = &["distutils", "importlib", "inspect", "packaging", "pkg_resources", "platform", "sys"];
/// Packages that read what they are given and never change it.
const READERS: &[&str] = &["cv2", "json", "logging", "math", "matplotlib", "numpy", "os", "pprint", "warnings"];
/// Packages whose answers come from the user or from data, and so can be anything.
const INPUTS: &[&str] = &["argparse", "json", "pandas", "random", "yaml"];

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn call_standard_library(&mut self, path: &'a str, args: Args<'a, L>, at: Place<'a>) -> Value<'a, L> {
        if let Some(result) = self.known_function(path, args, at) {
            return result;
        }
        let package = path.split('.').next().unwrap_or(path);
        if !READERS.contains(&package) || path.ends_with("shuffle") {
            args.values().for_each(|value| self.escape(value));
        }
        self.may_raise();
        if INSPECTORS.contains(&package) || path.to_lowercase().contains("version") {
            return Value::Unknown(Doubt::Environment);
        }
        let own = if INPUTS.contains(&package) { Value::FREE } else { Value::LOST };
        Value::derived(args.values().filter(|value| value.is_unknown()).chain([own]))
    }

    fn known_function(&mut self, path: &'a str, args: Args<'a, L>, at: Place<'a>) -> Option<Value<'a, L>> {
        let first = args.at(0);
        let number = || first?.number();
        Some(match path {
            "functools.partial" => Value::Partial(self.heap.alloc((first?, args.without_first()))),
            "functools.wraps" => Value::Partial(self.heap.alloc((Value::External("functools.wraps()"), args))),
            "functools.wraps()" => rename(args.at(1)?, first?),
            "functools.update_wrapper" => rename(first?, args.at(1)?),
            "functools.reduce" | "six.moves.reduce" => self.over_items("reduce", args, at)?,
            "functools.cached_property" => Value::Descriptor(Descriptor::Property, self.heap.alloc(first?)),
            // What it makes is no generator, though its function is one.
            "contextlib.contextmanager" => Value::External("contextlib.contextmanager()"),
            "dataclasses.dataclass" => match first {
                Some(Value::Class(class)) => {
                    class.is_dataclass.set(true);
                    first?
                }
                _ => Value::External(path),
            },
            "collections.OrderedDict" => self.dict_from(args),
            "copy.copy" | "copy.deepcopy" => self.copy(first?, if path == "copy.copy" { 1 } else { 3 }, at)?,
            "six.moves.range" | "six.moves.xrange" | "builtins.range" => self.call_builtin("range".into(), args, at),
            "six.moves.zip" => self.call_builtin("zip".into(), args, at),
            "tqdm.tqdm" | "tqdm.auto.tqdm" => self.over_items("list", args, at)?,
            "itertools.chain" => {
                let mut all = Items::Known(&[]);
                for source in args.values() {
                    let items = self.iterate(source, Iteration::Other, at);
                    all = self.concatenate(all, items);
                }
                self.heap.collection(CollectionKind::View, all, at)
            }
            "operator.add" => self.binary(BinaryOp::Add, first?, args.at(1)?, at),
            "operator.mul" => self.binary(BinaryOp::Mult, first?, args.at(1)?, at),
            "math.ceil" => whole(number()?.ceil())?,
            "math.floor" => whole(number()?.floor())?,
            "numpy.ceil" => Value::Float(number()?.ceil()),
            "numpy.floor" => Value::Float(number()?.floor()),
            "math.sqrt" | "numpy.sqrt" => Value::Float(number().filter(|n| *n >= 0.0)?.sqrt()),
            "math.log2" | "numpy.log2" => Value::Float(number().filter(|n| *n > 0.0)?.log2()),
            "math.prod" | "numpy.prod" if args.list.len() == 1 => {
                Value::Int(first?.sequence()?.iter().try_fold(1i64, |all, item| all.checked_mul(item.int()?))?)
            }
            "os.path.join" => {
                let parts: Vec<_> = args.values().flat_map(|part| [Value::Str("/"), part]).skip(1).collect();
                if args.is_open() { Value::Text("") } else { self.join_text(&parts) }
            }
            "os.getenv" | "os.environ.get" => {
                self.environment_variable(first?, args.get(1, "default").unwrap_or(Value::Unbound))
            }
            "sys.exit" => self.exit(),
            _ => return None,
        })
    }

    /// What the program itself has set, or else the default that it names, as when it is run plainly.
    pub(super) fn environment_variable(&mut self, name: Value<'a, L>, default: Value<'a, L>) -> Value<'a, L> {
        self.note_outer_read();
        let set = name.str().and_then(|name| Value::Dict(self.environment).entry(name));
        set.or(default.str().map(Value::Str)).unwrap_or(Value::Unknown(Doubt::Environment))
    }

    fn copy(&mut self, value: Value<'a, L>, depth: u32, at: Place<'a>) -> Option<Value<'a, L>> {
        let mut inner = |item: Value<'a, L>| match depth {
            1 => item,
            _ if self.fuel <= 0 => Value::LOST,
            _ => self.copy(item, depth - 1, at).unwrap_or(Value::LOST),
        };
        let copied = match (value, value.sequence(), value.entries()) {
            (Value::Collection(collection), Some(items), _) => {
                let items: Vec<_> = items.iter().map(|item| inner(*item)).collect();
                self.spend(items.len());
                self.heap.collection(collection.kind, Items::Known(self.heap.slice(&items)), at)
            }
            (_, _, Some((pairs, is_open))) => {
                let pairs: Vec<_> = pairs.iter().map(|&[key, item]| [key, inner(item)]).collect();
                self.spend(pairs.len());
                self.heap.dict(&pairs, is_open)
            }
            (Value::Instance(_) | Value::Native(_) | Value::Collection(_) | Value::Either(..), ..) => return None,
            _ => value,
        };
        Some(copied)
    }
}

fn rename<'a, L: Library>(wrapper: Value<'a, L>, wrapped: Value<'a, L>) -> Value<'a, L> {
    if let (Value::Function(wrapper), Value::Function(wrapped)) = (wrapper, wrapped) {
        wrapper.name.set(wrapped.name.get());
    }
    wrapper
}
