//! What a call can read of the library's objects and state.

use std::mem::discriminant;

use super::Part;
use crate::interpret::{self, Description};
use crate::keras::values::{
    Array, Content, Foreign, Gain, Gradient, Head, Keras, Kind, Layer, Numbers, Object, Order, Shape, Source, Tensor,
    Trace, Value,
};

impl<'a> Description<'_, 'a, Keras> {
    fn meets_own(&mut self, part: Part<'a>) -> bool {
        self.meets(part.address(), interpret::Part::Native(part))
    }

    pub(super) fn circumstances(&mut self) {
        let (m, state) = (self.machine, &self.machine.library);
        let context = state.context;
        self.write((context.is_assumed, context.in_graph, context.in_py_func, context.training, context.has_open_mode));
        self.write((interpret::address(&*state.version), state.desk.memory_count(), state.shapes.depth));
        self.write((state.has_imported_keras, state.imports_theano, state.may_have_registered));
        self.write((state.wiring.has_guessed_package, state.wiring.has_listed_layers, state.raw_sites.is_empty()));
        self.write((state.object_attributes.len(), state.tensor_attributes.len(), state.shapes.loose_settings.len()));
        self.write((state.shapes.has_loose_freezing, m.is_in_test(), m.is_converted()));
        [context.trace, context.built_during].into_iter().for_each(|trace| self.trace(trace));
        for scope in std::iter::successors(context.scopes, |scope| scope.outer) {
            // A scope's name is never read, and may differ for each call.
            match scope.manager.made().map(|made| made.call.callee) {
                Some(class) if class.name() == "name_scope" => {}
                _ => self.value(scope.manager),
            }
        }
    }

    pub(super) fn object(&mut self, object: Object<'a>) {
        match object {
            Object::Tensor(tensor) => self.tensor_with_head(tensor),
            Object::Layer(layer) => self.layer(layer),
            Object::Arguments(args) => self.held_arguments(*args),
            Object::Array(array) => self.array(array),
            Object::Foreign(data @ Foreign::Data(numbers)) => {
                if self.meets_own(Part::Data(data)) {
                    self.numbers(numbers.get().copied());
                }
            }
            Object::SetShape(shape) => self.shape(*shape),
            Object::Made(made) => {
                if self.meets_own(Part::Made(made)) {
                    self.write((made.call.callee, made.call.at.key()));
                    self.held_arguments(made.call.args);
                    self.value(made.instance.map_or(Value::None, Value::Instance));
                }
            }
            Object::Method(of, name) => {
                self.write(name);
                self.value(Value::Native(*of));
            }
            Object::Shape(shape) => {
                self.write((shape.is_tuple, shape.made_at.key()));
                self.value(shape.items);
            }
            Object::NoSize(size) => {
                self.write((size.is_dimension, size.axis, size.read_at.key(), size.origin_at.key()));
            }
            _ => self.give_up(),
        }
    }

    /// How an id stands to those that others are held against.
    fn age(&mut self, id: u32) {
        let state = &self.machine.library;
        let ends = [state.entry_start, state.own_start, state.last_eager_run, state.wiring.renamed_until];
        let start = state.context.trace.map_or(0, |trace| trace.id);
        self.write(ends.iter().fold(u8::from(id < start), |bits, end| bits << 1 | u8::from(id <= *end)));
    }

    fn shape(&mut self, shape: Shape<'a>) {
        match shape {
            Shape::Unknown => self.write(usize::MAX),
            Shape::Lost(at) => self.place(Some(at)),
            Shape::Known(sizes) => self.write(sizes),
        }
    }

    fn trace(&mut self, trace: Option<&'a Trace<'a>>) {
        self.write(trace.is_some());
        if let Some(it) = trace.filter(|trace| self.meets_own(Part::Trace(trace))) {
            self.write((it.kind as u8, it.flavor, it.doubt, it.is_eager, it.autograph, it.in_function, it.is_repeat));
            if it.effects.handed.get().is_some() {
                self.give_up();
            }
        }
    }

    /// Of a tensor's past, a call reads only its root, what made it, and its head.
    fn tensor_with_head(&mut self, tensor: &'a Tensor<'a>) {
        self.tensor(tensor);
        let may_have_numbers = tensor.like.is_some() || matches!(tensor.source, Source::Layer(_));
        self.numbers(may_have_numbers.then(|| self.machine.numbers_of(tensor.value())).flatten());
    }

    fn array(&mut self, it: &'a Array<'a>) {
        if it.born.is_shared() {
            self.write(interpret::address(it));
        } else if self.meets_own(Part::Array(it)) {
            self.write((
                it.dtype,
                it.made_at.key(),
                it.is_py_func_argument,
                it.may_be_scalar,
                it.is_filler,
                it.largest,
            ));
            self.write((discriminant(&it.content), it.base.is_some()));
            if let Content::Picture(sides) = it.content {
                self.write(sides);
            }
            self.shape(it.shape);
            self.numbers(it.numbers.copied());
            it.base.inspect(|base| self.array(base));
        }
    }

    fn numbers(&mut self, numbers: Option<Numbers<'a>>) {
        self.write(numbers.is_some());
        let Some(it) = numbers else { return };
        self.write((discriminant(&it.meaning), discriminant(&it.gain), discriminant(&it.order), it.origin == 0));
        self.write((it.span.map(|span| [span.low, span.high].map(f64::to_bits)), it.is_even, it.at.key()));
        self.write(it.forks.wrapping_sub(self.machine.forks));
        self.meets_own(Part::Origin(it.origin));
        std::iter::successors(it.head(), |head| head.inner).for_each(|head| self.head(head));
        if let Gain::Times(factor) = it.gain {
            self.write(factor.to_bits());
        }
        match it.order {
            Order::Unknown | Order::AsMade => {}
            Order::Sorted(at) => self.place(Some(at)),
            Order::Shuffled(_) | Order::Passing(_) => self.give_up(),
        }
    }

    fn head(&mut self, it: &Head<'a>) {
        self.write((it.squash as u8, it.at.key(), it.units, it.rank, it.other_axis, it.is_along_units, it.is_last));
        self.place(it.dropout_at);
    }

    fn tensor(&mut self, it: &'a Tensor<'a>) {
        if it.shape.set.born().is_shared() {
            return self.write(interpret::address(it));
        }
        if !self.meets_own(Part::Tensor(it)) {
            return;
        }
        self.write((it.kind as u8, it.certainty as u8, it.flavor, it.dtype, it.making));
        self.write((discriminant(&it.source), discriminant(&it.gradient), it.root.is_some(), it.sizes_held.is_some()));
        self.age(it.id);
        self.shape(it.shape.made);
        self.slot(&it.shape.set);
        self.place(it.captured_at);
        self.trace(it.trace);
        it.sizes_held.inspect(|sizes| self.shape(*sizes));
        it.root.inspect(|root| self.tensor(root));
        match it.source {
            Source::Layer(node) => self.write((node.layer.class, node.layer.instance.is_some())),
            Source::Input if it.kind == Kind::Variable => self.give_up(),
            Source::Input => self.write(self.machine.library.wiring.input_makers.get(&it.id)),
            _ => {}
        }
        if let Gradient::Blocked(at) = it.gradient {
            self.place(Some(at));
        }
        self.place(Some(&it.made_at).filter(|_| it.kind == Kind::Variable));
    }

    fn layer(&mut self, it: &'a Layer<'a>) {
        if !self.meets_own(Part::Layer(it)) {
            return;
        }
        if it.is_opaque() {
            return self.give_up();
        }
        self.write((it.class, it.flavor, it.made_at.key()));
        self.age(it.id);
        self.value(it.default_format);
        self.value(it.instance.map_or(Value::None, Value::Instance));
        self.arguments(it.given);
        self.attributes(&it.attributes);
        for slot in [&it.args.0, &it.is_initialised, &it.is_built, &it.graph, &it.sequence, &it.compiled] {
            self.slot(slot);
        }
        // Only `.input` and its like take more than shapes from the earlier calls, and those are one-offs.
        self.slot_with(&it.calls, |this, leaf| match leaf.tensor() {
            Some(tensor) => this.tensor(tensor),
            None => this.value(leaf),
        });
    }
}
