//! A call of the library, whose arguments are read by the names of its parameters.

use super::{Args, Keras, Value};
use crate::interpret::{Arg, Place};
use crate::keras::api::{self, Keyword, Symbol};
use crate::version::Behaviours;

/// Says which argument of a call goes to a parameter.
pub trait Signature: Copy {
    fn bind<'a>(self, name: &str, args: Args<'a>) -> Option<&'a Arg<'a, Keras>>;
}

/// The signature that the tables give for this version.
impl Signature for Symbol {
    fn bind<'a>(self, name: &str, args: Args<'a>) -> Option<&'a Arg<'a, Keras>> {
        let placed = || self.positional_names().zip(args.positional()).find(|(own, _)| *own == name);
        args.named(name).or_else(|| Some(placed()?.1))
    }
}

/// One that the catalog writes out, where the tables have none or several: `x shape|newshape`.
impl Signature for &'static str {
    fn bind<'a>(self, name: &str, args: Args<'a>) -> Option<&'a Arg<'a, Keras>> {
        // On texts this short, a search for a byte is several times as quick as one for a character.
        let spellings = |parameter: &'static [u8]| parameter.split(|byte| *byte == b'|');
        let is_it = |parameter: &[u8]| {
            parameter.strip_prefix(name.as_bytes()).is_some_and(|rest| matches!(rest.first(), None | Some(b'|')))
        };
        let mut parameters = self.as_bytes().split(|byte| *byte == b' ').enumerate();
        let Some((position, parameter)) = parameters.find(|(_, parameter)| is_it(parameter)) else {
            return args.named(name);
        };
        let named = |spelling| args.list.iter().find(|arg| arg.keyword.is_some_and(|it| it.as_bytes() == spelling));
        args.positional().get(position).or_else(|| spellings(parameter).find_map(named))
    }
}

#[derive(Clone, Copy)]
pub struct BoundCall<'a, S = Symbol> {
    pub callee: S,
    pub args: Args<'a>,
    pub at: Place<'a>,
}

impl<'a, S: Signature> BoundCall<'a, S> {
    pub fn new(callee: S, args: Args<'a>, at: Place<'a>) -> Self {
        Self { callee, args, at }
    }

    /// The same call, read by a written signature.
    pub fn read_as(self, signature: &'static str) -> BoundCall<'a, &'static str> {
        BoundCall::new(signature, self.args, self.at)
    }

    /// The argument, if it is surely given.
    pub fn written(self, name: &str) -> Option<&'a Arg<'a, Keras>> {
        self.callee.bind(name, self.args)
    }

    /// `None` means the default. It is unknown if it may hide in a `*` or `**`.
    pub fn raw(self, name: &str) -> Option<Value<'a>> {
        self.written(name).map(|arg| arg.value).or(self.args.is_open().then_some(Value::LOST))
    }

    /// Like `raw`, where passing `None` asks for the default.
    pub fn get(self, name: &str) -> Option<Value<'a>> {
        self.raw(name).filter(|value| !value.is_none())
    }

    /// Whether a flag is surely on or off.
    pub fn flag(self, name: &str, default: bool) -> Option<bool> {
        self.get(name).map_or(Some(default), Value::flag)
    }

    /// The expression that is passed for a parameter, or else the whole call.
    pub fn place(self, name: &str) -> Place<'a> {
        self.written(name).map_or(self.at, |arg| self.at.narrow(arg.range))
    }

    /// The expression that gave a value, or else the whole call.
    pub fn place_of(self, value: Value<'a>) -> Place<'a> {
        self.args.list.iter().find(|arg| arg.value.same(value)).map_or(self.at, |arg| self.at.narrow(arg.range))
    }
}

impl<'a> BoundCall<'a> {
    /// `None` if the class has no such method on this version.
    pub fn of_method(class: Symbol, name: &str, args: Args<'a>, at: Place<'a>) -> Option<Self> {
        Some(Self::new(class.member(name).found()?, args, at))
    }

    /// Each argument that surely goes to a parameter with a name.
    pub fn bound(self) -> impl Iterator<Item = (&'static str, &'a Arg<'a, Keras>)> {
        let named = self.args.list.iter().filter_map(|arg| Some((arg.keyword?.as_str(), arg)));
        self.callee.positional_names().zip(self.args.positional()).chain(named)
    }

    /// What the callee does with a keyword.
    pub fn fate(self, name: &str) -> Keyword {
        let Self { callee, args, .. } = self;
        // Decorators that the signatures do not show take these for DTensor.
        if callee.takes_dtensor_keywords() && (name == "mesh" || name.ends_with("_layout")) {
            return Keyword::Taken;
        }
        // Without both of its ends, a Model of Keras 3 is made as a plain layer, which is stricter.
        let lacks_an_end =
            || !args.is_open() && ["inputs", "outputs"].iter().any(|end| "inputs outputs".bind(end, args).is_none());
        let is_plain = callee.id() == "Model"
            && callee.model_without_ends_is_layer()
            && lacks_an_end()
            && !matches!(name, "inputs" | "outputs");
        is_plain.then(|| api::by_id(callee.installed(), "layers.Layer")).flatten().unwrap_or(callee).keyword(name)
    }

    /// What a run is fed: `x`, or the generator in its place.
    pub fn samples(self) -> Value<'a> {
        self.read_as("x").raw("x").unwrap_or(Value::LOST)
    }
}
