//! When an object that a loop has made is no more than another of a kind that its body has seen.

use super::{Args, BoundCall, Layer, Object, Value};
use crate::interpret::Likeness;

impl<'a> Object<'a> {
    pub fn covers(self, new: Self, likeness: &mut Likeness) -> bool {
        match (self, new) {
            (Self::Tensor(old), Self::Tensor(new)) => {
                old.kind == new.kind && old.shape.get().sizes() == new.shape.get().sizes()
            }
            (Self::Array(old), Self::Array(new)) => old.shape.sizes() == new.shape.sizes(),
            (Self::Dataset(_), Self::Dataset(_))
            | (Self::Foreign(_), Self::Foreign(_))
            | (Self::Report(_), Self::Report(_)) => true,
            (Self::Layer(old), Self::Layer(new)) => likeness.within(old, new, |it| covers_layer(it, old, new)),
            (Self::Made(old), Self::Made(new)) => {
                let own = [old, new].map(|made| made.instance.map_or(Value::None, Value::Instance));
                covers_call(likeness, old.call, new.call) && likeness.covers(own[0], own[1])
            }
            (Self::Arguments(old), Self::Arguments(new)) => covers_args(likeness, *old, *new),
            (Self::Shape(old), Self::Shape(new)) => likeness.covers(old.items, new.items),
            (Self::Method(old, old_name), Self::Method(new, name)) => old_name == name && old.covers(*new, likeness),
            _ => self.same(new),
        }
    }
}

fn covers_layer<'a>(likeness: &mut Likeness, old: &'a Layer<'a>, new: &'a Layer<'a>) -> bool {
    let parts = |layer: &'a Layer<'a>| {
        let own = layer.instance.map_or(Value::None, Value::Instance);
        [layer.graph.get(), layer.sequence.get(), layer.compiled.get(), own]
    };
    covers_call(likeness, old.constructor(), new.constructor())
        && likeness.covers_attributes(&old.attributes, &new.attributes)
        && parts(old).into_iter().zip(parts(new)).all(|(old, new)| likeness.covers(old, new))
}

fn covers_call<'a>(likeness: &mut Likeness, old: BoundCall<'a>, new: BoundCall<'a>) -> bool {
    (old.callee, old.at.key()) == (new.callee, new.at.key()) && covers_args(likeness, old.args, new.args)
}

fn covers_args<'a>(likeness: &mut Likeness, old: Args<'a>, new: Args<'a>) -> bool {
    let form = |args: Args<'a>| (args.list.len(), args.more_positional, args.more_keywords);
    let mut pairs = old.list.iter().zip(new.list);
    form(old) == form(new)
        && pairs.all(|(old, new)| old.keyword == new.keyword && likeness.covers(old.value, new.value))
}
