//! The attributes and methods of tensors.

use crate::interpret::{Doubt, Place};
use crate::keras::api::{self, Symbol};
use crate::keras::catalog::Names;
use crate::keras::facts::MemberRead;
use crate::keras::values::{
    Args, BoundCall, Certainty, Kind, Machine, Making, Object, Shape, Source, Tensor, Trait, Value,
};
use crate::source::Word;
use crate::version::{Behaviours, Grounds};

/// What NumPy's arrays and Theano's tensors have, and TensorFlow's lack.
const ARRAY_MEMBERS: Names =
    Names::of("argmax astype flatten item max mean min ravel reshape squeeze sum tolist transpose");

/// What a weight had while it was a `tf.Variable`.
const OF_TF_VARIABLES: Names =
    Names::of("device get_shape initializer op read_value ref scatter_add scatter_nd_update scatter_update");

impl<'a> Machine<'a> {
    pub fn tensor_has(&self, tensor: &'a Tensor<'a>, name: &str) -> Option<bool> {
        let is_set = self.library.tensor_attributes.iter().any(|own| own == name)
            || self.library.patches.tensor_member(name).is_some();
        if tensor.is_jax_array() && tensor.is_one() && !is_set {
            // A layer for text or categories may give NumPy's or TensorFlow's arrays.
            let is_sure = !matches!(tensor.source, Source::Layer(node) if node.layer.is(Trait::OwnDtype));
            return (is_sure && matches!(name, "numpy" | "get_shape" | "set_shape")).then_some(false);
        }
        if tensor.making == Making::Weight
            && tensor.flavor.has_own_variable_class()
            && OF_TF_VARIABLES.has(name)
            && !is_set
        {
            return Some(false);
        }
        if !tensor.is_placeholder() || is_set {
            return None;
        }
        let is_keras_3 = tensor.kind == Kind::Symbolic && tensor.flavor.has_own_tensor_class();
        match name {
            "shape" => Some(true).filter(|_| self.library.installed().tensors_have_shape_and_len()),
            "dtype" | "name" => Some(true),
            "get_shape" | "set_shape" => Some(!is_keras_3),
            // TensorFlow 1 gave its tensors a `__len__` late.
            "__len__"
                if tensor.flavor.is_graph_mode()
                    && !self.library.version.plausible_tensorflow.is_exact
                    && self.library.version.grounds != Grounds::Given =>
            {
                None
            }
            "__len__" => Some(!is_keras_3 && self.library.installed().tensors_have_shape_and_len()),
            "numpy" => (tensor.kind == Kind::Traced || tensor.flavor.is_graph_mode()).then_some(false),
            "_keras_shape" if !tensor.flavor.marks_keras_shape() => Some(false),
            "_keras_shape" | "_keras_history" => (tensor.kind == Kind::Symbolic
                && matches!(tensor.source, Source::Input | Source::Layer(_)))
            .then_some(true),
            "op" | "graph" if is_keras_3 => Some(false),
            "reshape" | "squeeze" if is_keras_3 => Some(true),
            _ if self.may_be_theanos(tensor) => None,
            _ if ARRAY_MEMBERS.has(name) && self.library.tensors_act_as_arrays.get().flag() == Some(false) => {
                Some(false)
            }
            _ => None,
        }
    }

    pub fn may_be_theanos(&self, tensor: &Tensor<'a>) -> bool {
        tensor.flavor.may_run_on_theano() && (self.library.imports_theano || self.library.version.may_use_theano())
    }

    pub fn set_tensor_attribute(&mut self, tensor: &'a Tensor<'a>, name: Word) {
        tensor.is_used.set(true);
        if !self.library.tensor_attributes.contains(&name) {
            self.library.tensor_attributes.push(name);
        }
    }

    pub fn tensor_attribute(&mut self, tensor: &'a Tensor<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        if self.may_be_tensor_patch(name, at) && self.tensor_has(tensor, &name) != Some(true) {
            // The patch may be on the class of another kind of tensor.
            let patch = self.library.patches.tensor_member(&name).filter(|_| tensor.is_keras_tensor());
            return self.bind_patch(patch.unwrap_or(Value::LOST), tensor.value());
        }
        self.tell(MemberRead { object: Object::Tensor(tensor), name: name.as_str(), at });
        match name.as_str() {
            "shape" => self.static_shape(tensor, at),
            "_keras_shape" => self.shape_as_tuple(tensor, at),
            "ndim" => tensor.shape.get().sizes().map_or(Value::LOST, |sizes| Value::Int(sizes.len() as i64)),
            "name" => Value::Text(""),
            "get_shape" | "set_shape" | "numpy" | "eval" => Object::Tensor(tensor).method(&self.heap, name),
            // A named tuple of tensors, as from `top_k`.
            "values" | "indices" if tensor.certainty == Certainty::Structure && tensor.kind == Kind::Symbolic => {
                let part = Tensor {
                    certainty: Certainty::Structure,
                    dtype: None,
                    ..self.derive_from(tensor, Shape::Unknown, at)
                };
                self.keep(part)
            }
            // A condition on it is a test of type.
            "dtype" => Value::Unknown(Doubt::Environment),
            "__class__" => self.tensor_class(tensor),
            _ => {
                tensor.is_used.set(true);
                Value::LOST
            }
        }
    }

    pub fn tensor_method(&mut self, tensor: &'a Tensor<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        match name {
            "get_shape" => self.tensor_shape(tensor, at),
            "set_shape" => {
                let given = self.shape_of_value(args.first(), None);
                // What is given only adds to what was known, so its `None` says nothing.
                self.set_shape(
                    &tensor.shape,
                    if let Shape::Lost(_) = tensor.shape.get() {
                        given
                    } else {
                        self.join_shapes(given, tensor.shape.get())
                    },
                );
                Value::None
            }
            "numpy" => self.evaluate(".numpy()", tensor.value(), at, at),
            _ if BoundCall::new("feed_dict", args, at).raw("feed_dict").is_some() => Value::LOST,
            _ => self.evaluate(".eval()", tensor.value(), at, at),
        }
    }

    pub fn tensor_class(&self, tensor: &'a Tensor<'a>) -> Value<'a> {
        let id = if tensor.is_keras_tensor() { "KerasTensor" } else { "tf.Tensor" };
        let class =
            api::by_id(self.library.installed(), id).filter(|_| tensor.is_placeholder() && !tensor.is_jax_array());
        class.map_or(Value::Unknown(Doubt::Environment), |class| Value::Native(Object::Api(class)))
    }

    pub fn tensor_is_instance(&self, tensor: &'a Tensor<'a>, class: Symbol) -> Option<bool> {
        if class.inherits("layers.Layer") {
            return Some(false);
        }
        let is_keras_tensor = tensor.is_keras_tensor();
        match class.id() {
            _ if !tensor.is_placeholder() || tensor.is_jax_array() => None,
            "KerasTensor" => Some(is_keras_tensor),
            "tf.Tensor" => Some(!is_keras_tensor),
            "tf.Variable" => Some(false),
            "tf.RaggedTensor" | "tf.SparseTensor" if is_keras_tensor => Some(false),
            _ => None,
        }
    }
}
