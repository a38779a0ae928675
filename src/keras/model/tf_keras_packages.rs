//! The layers and models of other packages that are built on `tf_keras`, even where Keras 3 is installed.

use crate::interpret::Place;
use crate::keras::facts::ForeignCalled;
use crate::keras::values::{Args, Foreign, Machine, Value};
use crate::version::Behaviours;

/// The package of a layer's class or a model's, by its dotted name.
fn package_of(path: &str) -> Option<&'static str> {
    (path.starts_with("tensorflow_") || path.starts_with("transformers")).then_some(())?;
    let is_class = |name: &str| name.starts_with(char::is_uppercase);
    match path.split('.').collect::<Vec<_>>()[..] {
        ["tensorflow_hub", "KerasLayer"] => Some("TensorFlow Hub"),
        ["tensorflow_probability", "layers", name] | ["tensorflow_probability", "python", "layers", name] => {
            is_class(name).then_some("TensorFlow Probability")
        }
        ["transformers", name] if name.starts_with("TF") && !name.contains("Train") => Some("transformers"),
        ["transformers", name, "from_pretrained" | "from_config"] if name.starts_with("TF") => Some("transformers"),
        _ => None,
    }
}

impl<'a> Machine<'a> {
    pub fn tf_keras_package(&mut self, path: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let package = package_of(path).filter(|_| self.library.installed().has_ops())?;
        self.call_unknown(Value::LOST, args);
        Some(self.keep_foreign(Foreign::OfTfKeras { package, made_at: at }))
    }

    /// `name` is `__call__`, or a method's.
    pub fn call_foreign(&mut self, of: &'a Foreign<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        self.tell(ForeignCalled { of, name, args, at });
        self.call_unknown(Value::LOST, args)
    }
}
