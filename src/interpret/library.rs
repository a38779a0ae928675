//! What the interpreter asks of the library that it is run for.

use super::arguments::Args;
use super::code::{BinaryOp, CompareOp};
use super::entries::Entry;
use super::machine::{Machine, Place};
use super::value::{Instance, Items, Value};
use crate::source::Word;

/// What wants the items of an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Iteration {
    /// A `for` statement.
    Loop,
    /// An assignment to several names.
    Unpack,
    Other,
}

pub trait Library: Copy + 'static {
    type Object<'a>: Copy;
    /// What the library keeps while a file runs.
    type State<'a>;
    /// The part of that state which depends on who is calling.
    type Context<'a>: Default;

    /// The plain Python value that the object can be treated as.
    fn plain<'a>(object: Self::Object<'a>) -> Option<Value<'a, Self>>;
    fn same<'a>(a: Self::Object<'a>, b: Self::Object<'a>) -> bool;
    /// Whether the object is one of the library's modules, classes or functions, which equal only themselves.
    fn is_named(object: Self::Object<'_>) -> bool;
    /// The user's function inside an object that a decorator made.
    fn wrapped_function<'a>(object: Self::Object<'a>) -> Option<Value<'a, Self>>;
    /// Whether the library calls methods of this name on the user's classes.
    fn is_driven_method(name: &str) -> bool;
    /// Whether it was built for one case, so that a later test of that case may rule it out of a choice.
    fn is_built_for_a_case(object: Self::Object<'_>) -> bool;
    /// Whether `/` on integers may round down.
    fn may_be_python_2(m: &Machine<'_, Self>) -> bool;
    /// One object that stands for both.
    fn join<'a>(m: &mut Machine<'a, Self>, a: Self::Object<'a>, b: Self::Object<'a>) -> Option<Self::Object<'a>>;
    /// Whether another pass of a loop would do the same with either object.
    fn alike<'a>(a: Self::Object<'a>, b: Self::Object<'a>) -> bool;
    /// A count that grows when the code does something worth following in detail.
    fn progress(m: &Machine<'_, Self>) -> u64;
    /// Whether a function that is handed this may do something worth knowing of.
    fn is_worth_following(value: Value<'_, Self>) -> bool;
    /// Whether only the pure Python of a call decides what it does, so that its result may be reused.
    fn is_plain_context(m: &Machine<'_, Self>) -> bool;

    /// Whether the code has patched the library, or changed one of its global switches.
    fn is_altered(m: &Machine<'_, Self>) -> bool;
    /// The library's top-level package of this name.
    fn package<'a>(m: &mut Machine<'a, Self>, name: &str) -> Option<Value<'a, Self>>;
    /// The next part of a dotted import, or with `member` the name in `from ... import name`.
    fn import<'a>(
        m: &mut Machine<'a, Self>,
        from: Self::Object<'a>,
        name: Word,
        member: bool,
        at: Place<'a>,
    ) -> Value<'a, Self>;
    /// What `from module import *` binds to the name, for a library or external module.
    fn star_export<'a>(m: &Machine<'a, Self>, module: Value<'a, Self>, name: Word) -> Option<Value<'a, Self>>;
    /// The usual meaning of a name that a snippet never binds.
    fn conventional<'a>(m: &mut Machine<'a, Self>, name: Word, at: Place<'a>) -> Option<Value<'a, Self>>;

    fn attribute<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, name: Word, at: Place<'a>) -> Value<'a, Self>;
    fn has_attribute<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, name: Word) -> Option<bool>;
    /// Also told of attributes set on an instance that has a native part.
    fn set_attribute<'a>(
        m: &mut Machine<'a, Self>,
        of: Self::Object<'a>,
        name: Word,
        value: Value<'a, Self>,
        at: Place<'a>,
    );
    fn call<'a>(
        m: &mut Machine<'a, Self>,
        callee: Self::Object<'a>,
        args: Args<'a, Self>,
        at: Place<'a>,
    ) -> Value<'a, Self>;
    /// The first say on a call to another package.
    fn call_external<'a>(
        m: &mut Machine<'a, Self>,
        path: &'a str,
        args: Args<'a, Self>,
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    /// What a method of an unknown object gives, if its name and arguments alone tell.
    fn call_unknown_method<'a>(
        m: &mut Machine<'a, Self>,
        name: Word,
        args: Args<'a, Self>,
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    /// The same call, before its arguments are given up for lost.
    fn note_unknown_method<'a>(m: &mut Machine<'a, Self>, name: Word, args: Args<'a, Self>, at: Place<'a>);
    /// Whether a script is also followed past an assertion of another version, and into what its own settings skip.
    fn follows_skipped_code(m: &Machine<'_, Self>) -> bool;
    /// What an attribute of an unknown object may be, if its name alone tells.
    fn attribute_of_unknown<'a>(m: &mut Machine<'a, Self>, name: Word, at: Place<'a>) -> Option<Value<'a, Self>>;
    /// What an operator makes of an unknown value and a number, if the number alone tells something.
    fn compute_with_unknown<'a>(
        m: &mut Machine<'a, Self>,
        op: BinaryOp,
        number: f64,
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    /// The first say on a builtin, such as `len`, whose first argument is the object.
    fn call_builtin<'a>(
        m: &mut Machine<'a, Self>,
        name: &str,
        first: Self::Object<'a>,
        args: Args<'a, Self>,
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    /// A package is imported that is not the project's own.
    fn note_imported<'a>(m: &mut Machine<'a, Self>, package: &str, at: Place<'a>);
    /// A variable is assigned to.
    fn note_bound<'a>(m: &mut Machine<'a, Self>, variable: Place<'a>, value: Value<'a, Self>);
    /// The code assigns to an item of `os.environ`.
    fn note_exported<'a>(m: &mut Machine<'a, Self>, name: Value<'a, Self>, value: Value<'a, Self>, at: Place<'a>);
    /// A `break` leaves a loop.
    fn note_break(m: &mut Machine<'_, Self>);
    /// The object was read from a variable.
    fn note_read(object: Self::Object<'_>);
    /// The code let go of the object: as a bare statement, in a variable that nothing reads, or by overwriting it.
    fn note_dropped<'a>(m: &mut Machine<'a, Self>, object: Self::Object<'a>, overwritten_at: Option<Place<'a>>);
    /// The object was handed to code that the interpreter cannot follow.
    fn escape<'a>(m: &mut Machine<'a, Self>, object: Self::Object<'a>);

    /// At least one operand is the library's. `None` leaves it to Python's rules for plain values.
    fn binary<'a>(
        m: &mut Machine<'a, Self>,
        op: BinaryOp,
        operands: [Value<'a, Self>; 2],
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    fn compare<'a>(
        m: &mut Machine<'a, Self>,
        op: CompareOp,
        operands: [Value<'a, Self>; 2],
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    fn unary<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, at: Place<'a>) -> Option<Value<'a, Self>>;
    fn item<'a>(
        m: &mut Machine<'a, Self>,
        of: Self::Object<'a>,
        index: Value<'a, Self>,
        at: Place<'a>,
    ) -> Option<Value<'a, Self>>;
    /// The object was on the left of `+=` or its like.
    fn note_changed_in_place(object: Self::Object<'_>);
    fn set_item<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, at: Place<'a>);
    fn truth<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, at: Place<'a>) -> Option<bool>;
    fn iterate<'a>(m: &mut Machine<'a, Self>, of: Self::Object<'a>, how: Iteration, at: Place<'a>) -> Items<'a, Self>;
    /// A sequence was unpacked into the wrong number of names.
    fn miscounted<'a>(m: &mut Machine<'a, Self>, sequence: Value<'a, Self>, names: usize, at: Place<'a>);
    /// `isinstance`, where the value or the class is the library's or external.
    fn is_instance<'a>(m: &Machine<'a, Self>, value: Value<'a, Self>, class: Value<'a, Self>) -> Option<bool>;
    /// Starts a `with` block, and gives the value of its `as`. The context is restored when the block ends.
    fn enter<'a>(m: &mut Machine<'a, Self>, manager: Self::Object<'a>) -> Value<'a, Self>;
    fn context<'m, 'a>(m: &'m mut Machine<'a, Self>) -> &'m mut Self::Context<'a>;
    fn copy_context<'a>(m: &Machine<'a, Self>) -> Self::Context<'a>;

    /// Makes the native part of an instance whose class derives from `base`, before `__init__` runs.
    fn adopt<'a>(
        m: &mut Machine<'a, Self>,
        instance: &'a Instance<'a, Self>,
        base: Self::Object<'a>,
        args: Args<'a, Self>,
        at: Place<'a>,
    ) -> Option<Self::Object<'a>>;
    /// Uses an instance that nothing in the project uses, in the way that the library would.
    fn exercise<'a>(m: &mut Machine<'a, Self>, instance: &'a Instance<'a, Self>, method: Word, at: Place<'a>) -> bool;
    fn begin_entry(m: &mut Machine<'_, Self>, entry: Entry);
    fn end_entry(m: &mut Machine<'_, Self>);
}
