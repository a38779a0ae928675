//! The body of a `py_func` does not fit the way in which TensorFlow runs it.

use super::prelude::*;
use crate::keras::catalog::Names;

pub static RULE: Rule = rule!("py-func-misuse").watches(CHECKS).explains(&[
    "IteratorGetNext * pyfunc",
    "'bytes' object has no attribute 'numpy'",
    "'numpy.ndarray' object has no attribute 'numpy'",
    "EagerTensor' object has no attribute 'decode'",
    "expected str, bytes or os.PathLike object, not EagerTensor",
    "value returned by pyfunc_",
    "Detected unsupported operations when trying to compile graph",
]);

const CHECKS: &[On] =
    &[On::MemberRead(read), On::ExternalCalled(passed), On::PyFuncReturned(returned), On::RunTraced(compiled)];

/// What bytes and strings have, and no tensor.
const TEXT_METHODS: Names =
    Names::of("decode encode endswith lower lstrip replace rsplit rstrip split splitlines startswith strip upper");

/// The functions whose first argument must be a string, bytes or a path.
const TAKE_PATHS: Names = Names::of(
    "open cv2.imread json.loads numpy.load os.path.basename os.path.dirname os.path.join os.path.split \
    os.path.splitext pathlib.Path",
);

/// In a graph, a result is not converted to the dtype that was promised for it.
fn returned<'a>(m: &Machine<'a>, PyFuncReturned { returned, promised, at }: PyFuncReturned<'a>) {
    let (single_result, single_promise) = ([returned], [promised]);
    let promises = promised.sequence().unwrap_or(&single_promise);
    let results = if promises.len() == 1 { &single_result } else { returned.sequence().unwrap_or_default() };
    for (result, promise) in results.iter().zip(promises) {
        let returned = match result {
            Value::Float(_) => Some("float64"),
            _ => result.array().and_then(|array| array.dtype),
        };
        if let Some((returned, promised)) = returned.zip(dtype_of(*promise)).filter(|(a, b)| a != b && *b != "string") {
            let said = RULE.says(move |fact| {
                let function = callee(&fact.at, "py_func");
                RULE.report(fact, format!("`{function}` promises {promised}, and its function returns {returned}"))
                    .raises("value returned by pyfunc")
                    .help(format!("convert the result in the function: `np.asarray(result, \"{promised}\")`"))
            });
            m.refuse(at, "", Basis::Values, said);
        }
    }
}

fn compiled<'a>(m: &Machine<'a>, RunTraced { session, .. }: RunTraced<'a>) {
    if let (Some(compiled), Some(py_func), Run::Traced) =
        (session.model.compiled(), session.effects.py_func.get(), session.run)
        && matches!(compiled.call.get("jit_compile"), Some(Value::Bool(true)))
        && session.model.may_use_xla()
        && !session.model.flavor.is_graph_mode()
    {
        let compiled_at = compiled.call.at.location();
        let said = RULE.says(move |fact| {
            RULE.report(fact, format!("XLA cannot compile `{}`", callee(&fact.at, "py_func")))
                .related(&compiled_at, "asks for XLA")
                .raises("Detected unsupported operations when trying to compile graph")
                .help("compile with `jit_compile=False`, or write the function with TensorFlow's operations")
        });
        m.refuse(py_func, "", Basis::Values, said);
    }
}

fn read<'a>(m: &Machine<'a>, MemberRead { object, name, at }: MemberRead<'a>) {
    match object {
        Object::Tensor(tensor)
            if tensor.making == Making::PyFunctionArgument
                && TEXT_METHODS.has(name)
                && m.library.tensors_act_as_arrays.get().flag() == Some(false) =>
        {
            m.refuse(at, "AttributeError", Basis::Values, as_text(tensor));
        }
        Object::Array(array) if name == "numpy" && array.is_py_func_argument => {
            let py_func_at = array.made_at.location();
            let said = RULE.says(move |fact| {
                RULE.report(fact, "this argument is a NumPy value already, and has no `numpy`")
                    .related(&py_func_at, "passes arrays and bytes, unlike `tf.py_function`")
                    .raises("object has no attribute 'numpy'")
                    .help("drop the `.numpy()`")
            });
            m.refuse(at, "AttributeError", Basis::Kinds, said);
        }
        _ => {}
    }
}

fn passed<'a>(m: &Machine<'a>, ExternalCalled { path, args, at }: ExternalCalled<'_, 'a>) {
    let tensor = args.at(0).and_then(Value::tensor).filter(|tensor| tensor.making == Making::PyFunctionArgument);
    if let Some(tensor) = tensor.filter(|_| TAKE_PATHS.has(path)) {
        m.refuse(at, "TypeError", Basis::Values, as_text(tensor));
    }
}

fn as_text(tensor: &Tensor) -> FactKind {
    let py_func_at = tensor.made_at.location();
    RULE.says(move |fact| {
        RULE.report(fact, "this argument is a tensor, and is used as bytes or a string")
            .related(&py_func_at, "passes tensors, unlike `tf.numpy_function`")
            .consequence("raises when the function runs")
            .help("read its value first: `.numpy()` gives bytes, and `.numpy().decode()` a string")
    })
}
