//! Answers the interpreter's questions, by handing each to the part that knows.

use super::{Context, Scope, State, is_stale_override, seen};
use crate::interpret::{BinaryOp, CompareOp, Entry, Iteration, Library, Place};
use crate::keras::api::SymbolKind;
use crate::keras::facts::{Derived, Exported, Imported, MemberSet, Miscounted, ReportMisused, TensorCalled};
use crate::keras::values::{
    Args, Array, BoundCall, Certainty, Foreign, Instance, Items, Keras, Kind, Machine, Made, Object, Report, TraceKind,
    Value,
};
use crate::source::Word;
use crate::version::Behaviours;

impl Library for Keras {
    type Object<'a> = Object<'a>;
    type State<'a> = State<'a>;
    type Context<'a> = Context<'a>;

    fn plain<'a>(object: Self::Object<'a>) -> Option<Value<'a>> {
        match object {
            Object::Shape(shape) => Some(shape.items),
            Object::NoSize(size) if !size.is_dimension => Some(Value::None),
            Object::Report(Report::Unlogged { .. } | Report::NoValidationData) => Some(Value::None),
            _ => None,
        }
    }

    fn same<'a>(a: Self::Object<'a>, b: Self::Object<'a>) -> bool {
        a.same(b)
    }

    fn is_named(object: Object<'_>) -> bool {
        matches!(object, Object::Api(symbol) if symbol.kind() != SymbolKind::Constant)
    }

    fn wrapped_function<'a>(object: Self::Object<'a>) -> Option<Value<'a>> {
        if let Object::Decorated(decorated) = object { decorated.function } else { None }
    }

    fn is_driven_method(name: &str) -> bool {
        name == "call"
    }

    fn is_built_for_a_case(object: Object<'_>) -> bool {
        matches!(object, Object::Layer(layer) | Object::Method(&Object::Layer(layer), _) if layer.is_model())
    }

    fn may_be_python_2(m: &Machine<'_>) -> bool {
        m.library.installed().may_run_on_python_2()
    }

    fn join<'a>(m: &mut Machine<'a>, a: Object<'a>, b: Object<'a>) -> Option<Object<'a>> {
        match (a, b) {
            (Object::Tensor(a), Object::Tensor(b)) => {
                a.is_used.set(true);
                b.is_used.set(true);
                let joined = m.join_tensors(a, b);
                m.keep(joined).object()
            }
            (Object::Array(left), Object::Array(right)) => {
                let joined = m.join_arrays(left, right);
                m.with_numbers(joined, m.join_numbers(Value::Native(a), Value::Native(b))).object()
            }
            (Object::Dataset(a), Object::Dataset(b)) => m.join_datasets(a, b)?.object(),
            (Object::Foreign(left), Object::Foreign(right)) => {
                let joined = m.join_foreign(left, right)?;
                m.join_numbers(Value::Native(a), Value::Native(b)).map_or(joined, |numbers| m.data(numbers)).object()
            }
            (Object::Arguments(a), Object::Arguments(b)) => {
                let joined = m.join_args(*a, *b);
                Some(Object::Arguments(m.heap.alloc(joined)))
            }
            (Object::SetShape(a), Object::SetShape(b)) => Some(Object::SetShape(m.heap.alloc(m.join_shapes(*a, *b)))),
            _ => None,
        }
    }

    fn alike<'a>(a: Self::Object<'a>, b: Self::Object<'a>) -> bool {
        match (a, b) {
            (Object::Tensor(a), Object::Tensor(b)) => {
                a.kind == b.kind && a.shape.get().sizes() == b.shape.get().sizes()
            }
            (Object::Array(a), Object::Array(b)) => a.shape.sizes() == b.shape.sizes(),
            (Object::Dataset(_), Object::Dataset(_))
            | (Object::Foreign(_), Object::Foreign(_))
            | (Object::Report(_), Object::Report(_)) => true,
            _ => a.same(b),
        }
    }

    fn progress(m: &Machine<'_>) -> u64 {
        m.library.layers_made
    }

    fn is_worth_following(value: Value<'_>) -> bool {
        value.layer().is_some() || value.tensor().is_some_and(|tensor| tensor.kind >= Kind::Unknown)
    }

    fn is_plain_context(m: &Machine<'_>) -> bool {
        m.library.context.trace.is_none() && m.library.reuses_results
    }

    fn is_altered(m: &Machine<'_>) -> bool {
        m.library.is_altered()
    }

    fn package<'a>(m: &mut Machine<'a>, name: &str) -> Option<Value<'a>> {
        m.library_package(name)
    }

    fn import<'a>(m: &mut Machine<'a>, from: Object<'a>, name: Word, member: bool, at: Place<'a>) -> Value<'a> {
        match from {
            Object::Api(module) => m.import_symbol(module, name, member, at),
            Object::Foreign(&Foreign::GoneModule { now, then }) => {
                m.member_of_gone(now, then, name).unwrap_or(Value::LOST)
            }
            _ => Value::LOST,
        }
    }

    fn star_export<'a>(m: &Machine<'a>, module: Value<'a>, name: Word) -> Option<Value<'a>> {
        m.star_export(module, name)
    }

    fn conventional<'a>(m: &mut Machine<'a>, name: Word, at: Place<'a>) -> Option<Value<'a>> {
        m.conventional(name, at)
    }

    fn attribute<'a>(m: &mut Machine<'a>, of: Object<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        match of {
            Object::Api(symbol) => m.symbol_attribute(symbol, name, at),
            Object::Tensor(tensor) => m.tensor_attribute(tensor, name, at),
            Object::Layer(layer) => m.layer_attribute(layer, name, at),
            Object::Array(array) => m.array_attribute(array, name, at),
            Object::Shape(shape) => m.shape_attribute(shape, name, at),
            Object::NoSize(size) if name == "value" && size.is_dimension => m.plain_no_size(size),
            Object::Made(made) => m.made_attribute(made, name, at),
            Object::Dataset(dataset) => m.dataset_attribute(dataset, name, at),
            Object::Foreign(foreign) => m.foreign_attribute(foreign, name, at),
            Object::Report(report) => m.report_attribute(report, name),
            Object::Decorated(_) => of.method(&m.heap, name),
            Object::Method(Object::Layer(_), own) if own == "compiled_metrics" && name == "update_state" => {
                Value::Native(of)
            }
            _ => Value::LOST,
        }
    }

    fn has_attribute<'a>(m: &mut Machine<'a>, of: Object<'a>, name: Word) -> Option<bool> {
        match of {
            Object::Api(symbol) => m.symbol_has(symbol, name),
            Object::Tensor(tensor) => m.tensor_has(tensor, &name),
            Object::Layer(layer) => m.layer_has(layer, name),
            Object::Shape(shape) => shape.has(&name),
            Object::Made(made) => m.symbol_has(made.call.callee, name).filter(|found| *found),
            _ => None,
        }
    }

    fn set_attribute<'a>(m: &mut Machine<'a>, of: Object<'a>, name: Word, value: Value<'a>, at: Place<'a>) {
        m.tell(MemberSet { of, name: name.as_str(), value, at });
        match of {
            Object::Layer(layer) => m.set_layer_attribute(layer, name, value, at),
            Object::Api(symbol) => m.patch_symbol(symbol, name, value),
            Object::Tensor(tensor) => m.set_tensor_attribute(tensor, name),
            Object::Array(array) => array.is_resized.set(true),
            Object::Made(made) if made.instance.is_none() => {
                m.library.object_attributes.insert(name);
            }
            Object::Dataset(_) => _ = m.library.object_attributes.insert(name),
            Object::Foreign(foreign) => {
                foreign.forget();
                Value::Native(of).note_changed();
            }
            _ => {}
        }
    }

    fn note_break(m: &mut Machine<'_>) {
        m.note_fold_left();
    }

    fn call<'a>(m: &mut Machine<'a>, callee: Object<'a>, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match callee {
            Object::Api(symbol) => m.call_symbol(BoundCall::new(symbol, args, at)),
            Object::Layer(layer) => m.nested(at, |m| m.call_layer_object(layer, args, at)),
            Object::Decorated(decorated) => m.nested(at, |m| m.call_decorated(decorated, args, at)),
            Object::Made(made) => m.call_made(made, "__call__", args, at),
            Object::Foreign(foreign) => m.call_foreign(foreign, "__call__", args, at),
            Object::Tensor(tensor) => {
                m.tell(TensorCalled { tensor, at });
                m.call_unknown(Value::LOST, args)
            }
            Object::Method(of, name) => m.nested(at, |m| match *of {
                Object::Api(class) => m.call_through_class(class, name, args, at),
                Object::Tensor(tensor) => m.tensor_method(tensor, &name, args, at),
                Object::Layer(layer) => {
                    let result = m.layer_method(layer, &name, args, at);
                    m.note_driven(args);
                    result
                }
                Object::Array(_) => m.data_method(Value::Native(*of), &name, args, at),
                Object::Shape(shape) => m.shape_method(shape, name, args, at),
                Object::Dataset(dataset) => m.dataset_method(dataset, &name, args, at),
                Object::Foreign(foreign) => m.foreign_method(foreign, &name, args, at),
                Object::Report(report) => m.logged_or_default(report, args, at),
                Object::Made(made) => m.call_made(made, &name, args, at),
                Object::Decorated(decorated) => m.decorated_method(decorated, &name, args),
                _ => m.call_unknown(Value::LOST, args),
            }),
            _ => m.call_unknown(Value::LOST, args),
        }
    }

    fn call_external<'a>(m: &mut Machine<'a>, path: &'a str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        m.call_unbound_model(path, args, at).or_else(|| m.call_numeric_library(path, args, at))
    }

    fn call_unknown_method<'a>(m: &mut Machine<'a>, name: Word, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        (name == "reshape").then(|| m.reshaped_data(args, at))?
    }

    fn note_unknown_method<'a>(m: &mut Machine<'a>, name: Word, args: Args<'a>, at: Place<'a>) {
        m.guess_call(name, args, at);
    }

    fn follows_skipped_code(m: &Machine<'_>) -> bool {
        m.library.version.is_migration
    }

    fn attribute_of_unknown<'a>(m: &mut Machine<'a>, name: Word, at: Place<'a>) -> Option<Value<'a>> {
        m.guess_attribute(name, at)
    }

    fn compute_with_unknown<'a>(m: &mut Machine<'a>, op: BinaryOp, number: f64, at: Place<'a>) -> Option<Value<'a>> {
        m.scale_unknown(op, number, at)
    }

    fn call_builtin<'a>(
        m: &mut Machine<'a>,
        name: &str,
        first: Object<'a>,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Option<Value<'a>> {
        match first {
            Object::Tensor(tensor) if name == "type" => Some(m.tensor_class(tensor)),
            Object::Tensor(tensor) => m.builtin_on_tensor(name, tensor, args, at),
            Object::Array(array) => m.builtin_on_array(name, array, at),
            Object::NoSize(size) if matches!(name, "int" | "float" | "range") => Some(m.compute_with_no_size(size, at)),
            Object::Dataset(dataset) if name == "next" && !dataset.is_pipeline => Some(m.dataset_element(dataset, at)),
            Object::Layer(layer) if name == "type" => Some(Value::Native(Object::Api(layer.class))),
            Object::Layer(_) if name == "callable" => Some(Value::Bool(true)),
            Object::Api(symbol) => m.builtin_on_symbol(name, symbol, args),
            _ => None,
        }
    }

    fn note_imported<'a>(m: &mut Machine<'a>, package: &str, at: Place<'a>) {
        m.note_package(package);
        m.tell(Imported { package, at });
    }

    fn note_bound<'a>(m: &mut Machine<'a>, variable: Place<'a>, value: Value<'a>) {
        m.note_fold(value);
        m.glimpse(variable, value, false);
        if let Some(values) = &mut m.library.record.values
            && m.muted == 0
            && std::ptr::eq(variable.code, m.main.code)
        {
            values.push((variable.location(), seen(value)));
        }
    }

    fn note_exported<'a>(m: &mut Machine<'a>, name: Value<'a>, value: Value<'a>, at: Place<'a>) {
        name.str().map(|name| m.tell(Exported { name, value, at }));
    }

    fn note_read(object: Object<'_>) {
        if let Object::Tensor(tensor) = object {
            tensor.is_read.set(true);
        }
    }

    fn note_dropped<'a>(m: &mut Machine<'a>, object: Object<'a>, overwritten_at: Option<Place<'a>>) {
        if let Object::Tensor(tensor) = object {
            m.note_dropped_tensor(tensor, overwritten_at);
        }
    }

    fn escape<'a>(m: &mut Machine<'a>, object: Object<'a>) {
        match object {
            Object::Tensor(tensor) => {
                tensor.escape();
                m.note_side_effect();
                m.library.training.may_add_losses |=
                    m.library.context.trace.is_some_and(|it| it.kind == TraceKind::Call);
            }
            Object::Layer(layer) => {
                layer.has_escaped.set(true);
                m.forget_loaded_optimizer(layer);
                if layer.is_initialised.get().flag() == Some(false) {
                    m.heap.write(&layer.is_initialised, Value::LOST);
                }
                if layer.is_opaque() && layer.compiled.get().is_none() {
                    m.heap.write(&layer.compiled, Value::LOST);
                }
            }
            Object::Array(array) => array.note_written(),
            Object::Made(made) => {
                m.note_loose_manager(made);
                m.note_prepared(made);
            }
            Object::Foreign(foreign) => foreign.forget(),
            Object::Report(Report::Logs { logs, is_history: false }) => logs.is_open.set(true),
            _ => {}
        }
    }

    fn binary<'a>(m: &mut Machine<'a>, op: BinaryOp, operands: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        let numbers = m.binary_numbers(op, operands, at);
        let result = m.compute_with_report(operands, at).or_else(|| m.native_binary(op, operands, at));
        m.or_data(result, numbers, &operands)
    }

    fn compare<'a>(m: &mut Machine<'a>, op: CompareOp, operands: [Value<'a>; 2], at: Place<'a>) -> Option<Value<'a>> {
        let is_of_order = !matches!(op, CompareOp::Eq | CompareOp::NotEq);
        let of_report = is_of_order.then(|| m.compute_with_report(operands, at)).flatten();
        let of_table = || operands.iter().any(|side| side.foreign().is_some()).then_some(Value::LOST);
        let result = of_report.or_else(of_table).or_else(|| m.native_comparison(op, operands, at));
        let numbers = m.compared_numbers(operands, is_of_order, at);
        m.or_data(result, numbers, &operands)
    }

    fn unary<'a>(m: &mut Machine<'a>, of: Object<'a>, at: Place<'a>) -> Option<Value<'a>> {
        match of {
            Object::Tensor(tensor) => Some(m.tensor_unary(tensor, at)),
            Object::Array(array) => Some(m.array(Array { numbers: None, base: Some(array.owner()), ..array.clone() })),
            _ => None,
        }
    }

    fn item<'a>(m: &mut Machine<'a>, of: Object<'a>, index: Value<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let result = match of {
            Object::Tensor(tensor) => Some(m.tensor_item(tensor, index, at)),
            Object::Array(array) => Some(m.array_item(array, index, at)),
            Object::Shape(shape) => m.shape_item(shape, index, at),
            Object::Foreign(foreign) => m.foreign_item(foreign, index),
            Object::Method(Object::Foreign(table), name) if name == "iloc" => m.cells_at(table, index),
            Object::Report(report) => Some(m.report_item(report, index, at)),
            _ => None,
        };
        m.or_data(result, m.item_numbers(Value::Native(of), index), &[])
    }

    fn note_changed_in_place(object: Object<'_>) {
        Value::Native(object).note_changed();
    }

    fn set_item<'a>(m: &mut Machine<'a>, of: Object<'a>, at: Place<'a>) {
        Value::Native(of).note_changed();
        match of {
            Object::Tensor(tensor) => m.assign_tensor_item(tensor, at),
            Object::Foreign(foreign) => foreign.forget(),
            Object::Report(Report::Logs { logs, .. }) => logs.is_open.set(true),
            Object::Array(array) => array.note_written(),
            _ => {}
        }
    }

    fn truth<'a>(m: &mut Machine<'a>, of: Object<'a>, at: Place<'a>) -> Option<bool> {
        match of {
            Object::Tensor(tensor) => m.tensor_truth(tensor, at),
            Object::Layer(_) | Object::Decorated(_) | Object::Report(Report::History(_) | Report::Logs { .. }) => {
                Some(true)
            }
            Object::Report(Report::Unlogged { .. } | Report::NoValidationData) => Some(false),
            _ => Self::is_named(of).then_some(true),
        }
    }

    fn iterate<'a>(m: &mut Machine<'a>, of: Object<'a>, how: Iteration, at: Place<'a>) -> Items<'a> {
        match of {
            Object::Tensor(tensor) => m.iterate_tensor(tensor, how, at),
            Object::Array(_) | Object::Foreign(Foreign::Data(_)) if how != Iteration::Unpack => {
                let row = Value::Native(of).array().map_or(Value::LOST, |array| m.array_item(array, Value::Int(0), at));
                Items::Many(m.with_numbers(row, m.row_numbers(Value::Native(of))))
            }
            Object::Array(array) => m.iterate_array(array, at),
            Object::Dataset(dataset) => Items::Many(m.dataset_element(dataset, at)),
            Object::Report(report @ (Report::Loss { .. } | Report::History(_) | Report::NoValidationData)) => {
                m.tell(ReportMisused { report, by: "unpacked", at });
                Items::Many(Value::LOST)
            }
            _ => Items::Many(Value::LOST),
        }
    }

    fn miscounted<'a>(m: &mut Machine<'a>, sequence: Value<'a>, names: usize, at: Place<'a>) {
        m.tell(Miscounted { sequence, names, at });
    }

    fn is_instance<'a>(m: &Machine<'a>, value: Value<'a>, class: Value<'a>) -> Option<bool> {
        let is_container = |name: &str| matches!(name, "list" | "tuple" | "dict");
        match (value.object()?, class) {
            (Object::Tensor(tensor), _) if tensor.certainty != Certainty::Tensor => None,
            (Object::Foreign(_) | Object::Report(_), _) => None,
            (Object::Shape(shape), Value::Builtin(name)) => Some(name == "tuple").filter(|is| !is || shape.is_tuple),
            (Object::Api(_) | Object::Method(..), Value::Builtin(name)) => {
                (is_container(&name) || name == "str").then_some(false)
            }
            (_, Value::Builtin(_)) => Some(false),
            (Object::Api(symbol), Value::Native(_) | Value::Class(_)) if symbol.kind() != SymbolKind::Constant => {
                Some(false)
            }
            (Object::Array(_), Value::External("numpy.ndarray")) => None,
            (Object::Tensor(_) | Object::Layer(_), Value::External("numpy.ndarray")) => Some(false),
            (Object::Tensor(_) | Object::Layer(_) | Object::Array(_), Value::Class(_)) => Some(false),
            (Object::Tensor(tensor), _) => m.tensor_is_instance(tensor, class.symbol()?),
            (Object::Layer(layer), _) => layer.is_instance(class.symbol()?),
            (Object::Made(made), _) if made.call.callee.kind() == SymbolKind::Class => {
                made.call.callee.inherits(class.symbol()?.id()).then_some(true)
            }
            _ => None,
        }
    }

    fn enter<'a>(m: &mut Machine<'a>, manager: Object<'a>) -> Value<'a> {
        let manager = Value::Native(manager);
        m.library.context.scopes = Some(m.heap.alloc(Scope { manager, outer: m.library.context.scopes }));
        match manager.made().map(|made| made.call.callee.id()) {
            Some("tf.init_scope") => m.library.context.trace = None,
            Some("tf.Graph" | "tf.Session") => m.library.context.in_graph = true,
            _ => {}
        }
        manager
    }

    fn context<'m, 'a>(m: &'m mut Machine<'a>) -> &'m mut Context<'a> {
        &mut m.library.context
    }

    fn copy_context<'a>(m: &Machine<'a>) -> Context<'a> {
        m.library.context
    }

    fn adopt<'a>(
        m: &mut Machine<'a>,
        instance: &'a Instance<'a>,
        base: Object<'a>,
        args: Args<'a>,
        at: Place<'a>,
    ) -> Option<Object<'a>> {
        let Object::Api(class) = base else { return None };
        let is_layer = |base| matches!(base, Object::Api(class) if class.inherits("layers.Layer"));
        if !is_layer(base) && instance.class.native_bases().any(is_layer) {
            return None;
        }
        m.tell(Derived { instance, base: class });
        Some(if class.inherits("layers.Layer") {
            Object::Layer(m.new_layer(class, Some(instance), args, at))
        } else {
            Object::Made(m.heap.alloc(Made { call: BoundCall::new(class, args, at), instance: Some(instance) }))
        })
    }

    fn exercise<'a>(m: &mut Machine<'a>, instance: &'a Instance<'a>, method: Word, at: Place<'a>) -> bool {
        m.library.context.is_assumed |= is_stale_override(instance, method);
        let layer = Value::Instance(instance).layer().filter(|_| method == "call");
        layer.map(|layer| m.exercise_layer(layer, at)).is_some()
    }

    fn begin_entry(m: &mut Machine<'_>, entry: Entry) {
        let is_first_function = entry.is_some() && m.library.record.entry.is_none();
        if is_first_function {
            m.library.entry_start = m.library.last_id();
        }
        m.library.own_start = m.library.last_id();
        m.library.record.entry = entry;
    }

    fn end_entry(m: &mut Machine<'_>) {
        m.review_models();
        m.library.record.end_entry();
    }
}
