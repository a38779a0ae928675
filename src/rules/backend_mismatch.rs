//! A function of one backend on a tensor that it cannot take: another backend's, or a symbolic one.

use super::prelude::*;
use crate::interpret::Arg;
use crate::keras::api::{OnSymbolic, Package};
use crate::keras::catalog::Names;
use crate::version::LATEST;

pub static RULE: Rule =
    rule!("backend-mismatch").watches(&[On::Applied(tensorflow), On::ExternalCalled(native)]).explains(&[
        "KerasTensor.reshape() got an unexpected keyword argument",
        "The numpy.ndarray conversion method __array__() was called on traced array",
        "Can't call numpy() on Tensor that requires grad",
        "A KerasTensor cannot be used as input to a JAX function",
        "must be Tensor, not KerasTensor",
    ]);

/// The modules of JAX and PyTorch whose functions compute on tensors, and those of them that only look.
const COMPUTING: Names = Names::of(
    "jax.image jax.lax jax.nn jax.numpy jax.numpy.fft jax.numpy.linalg torch torch.fft torch.linalg torch.nn.functional",
);
const ONLY_LOOK: Names = Names::of("is_storage is_tensor iterable ndim shape typename");

/// The tensor among the arguments that decides the kind of the result, if it surely is one.
fn leader<'a>(m: &Machine<'a>, args: Args<'a>) -> Option<(&'a Tensor<'a>, Option<&'a Arg<'a, Keras>>)> {
    let operands = m.operands(args.values());
    let tensor = operands.leader().filter(|tensor| tensor.certainty < Certainty::Perhaps && !operands.is_doubtful)?;
    Some((tensor, args.list.iter().find(|arg| arg.value.same(tensor.value()))))
}

fn tensorflow<'a>(m: &Machine<'a>, Applied { call }: Applied<'a>) {
    let (function, backend) = (call.callee, m.library.installed());
    // What refuses a symbolic tensor converts its arguments.
    let converts = || {
        (function.package() == Package::TensorFlow || function.id().starts_with("K."))
            && function.on(LATEST).is_some_and(|it| it.on_symbolic() == OnSymbolic::Fails)
    };
    if (backend.computes_with_jax() || backend.computes_with_torch())
        && converts()
        && let Some((tensor, holder)) = leader(m, call.args)
        && let Some(trace) =
            tensor.trace.filter(|_| tensor.kind == Kind::Traced && !tensor.flavor.computes_with_tensorflow())
        && !matches!(trace.kind, TraceKind::Map | TraceKind::Function)
    {
        // PyTorch hands over a tensor's value, unless training needs its gradient.
        let is_sure =
            backend.computes_with_jax() || trace.kind == TraceKind::Loss && matches!(tensor.gradient, Gradient::Flows);
        let trail = m.trail(tensor, holder.map_or(call.at, |arg| call.at.narrow(arg.range)));
        let said = RULE.says(move |fact| {
            let (name, backend) = (callee(&fact.at, function.id()), fact.keras.installed.backend.title());
            RULE.report(fact, format!("`{name}` is TensorFlow's, and this tensor is {backend}'s"))
                .trail(&trail)
                .consequence(if is_sure {
                    "raises, since TensorFlow cannot convert it"
                } else {
                    "raises, or passes no gradient on"
                })
                .help("use the function from `keras.ops`, which works on every backend")
        });
        m.refuse(call.at, "", if is_sure { m.basis_for(tensor) } else { Basis::Likelihood }, said);
    }
}

fn native<'a>(m: &Machine<'a>, ExternalCalled { path, args, at }: ExternalCalled<'_, 'a>) {
    if let Some((module, name)) =
        path.rsplit_once('.').filter(|_| path.starts_with("jax.") || path.starts_with("torch."))
        && COMPUTING.has(module)
        && !ONLY_LOOK.has(name)
        && name.starts_with(char::is_lowercase)
        && let Some((tensor, holder)) =
            leader(m, args).filter(|(tensor, _)| tensor.kind == Kind::Symbolic && tensor.flavor.has_ops())
    {
        let (path, trail) = (path.to_owned(), m.trail(tensor, holder.map_or(at, |arg| at.narrow(arg.range))));
        let said = RULE.says(move |fact| {
            RULE.report(fact, format!("`{}` cannot take a symbolic Keras tensor", callee(&fact.at, &path)))
                .trail(&trail)
                .consequence("raises, since the tensor has no value")
                .help("use the function from `keras.ops`, or move the call into a layer's `call`")
        });
        m.refuse(at, "", m.basis_for(tensor), said);
    }
}
