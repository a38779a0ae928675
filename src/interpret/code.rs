//! The compact syntax tree that the interpreter runs: names are resolved to slots, and what never runs is dropped.

use std::sync::Arc;

pub use ruff_python_ast::{CmpOp as CompareOp, Operator as BinaryOp, UnaryOp};
use ruff_text_size::TextRange;

use crate::source::{SourceFile, Word, WordMap, WordSet};

pub struct Code {
    pub file: Arc<SourceFile>,
    /// The path, in a form that is quick to compare.
    pub(super) identity: Word,
    pub(super) body: Block,
    /// The module's own scope comes first.
    pub(super) scopes: Vec<Scope>,
    /// A slot for each name that is bound at the top level, or read anywhere without a binding.
    pub(super) globals: WordMap<Global>,
    pub(super) forms: super::forms::Forms,
}

#[derive(Clone, Copy)]
pub struct Global {
    pub slot: u32,
    /// Whether any statement of the module binds it.
    pub is_bound: bool,
}

impl Code {
    pub(super) fn unread_globals(&self) -> WordSet {
        self.scopes[0].variables.iter().filter(|variable| !variable.is_read).map(|variable| variable.name).collect()
    }

    /// In the order of their slots, which is the same in every run.
    pub(super) fn global_names(&self) -> Vec<Word> {
        let mut names: Vec<_> = self.globals.iter().collect();
        names.sort_unstable_by_key(|(_, global)| global.slot);
        names.into_iter().map(|(name, _)| *name).collect()
    }

    /// The globals that it reads, and that none of its statements binds.
    pub fn unbound_names(&self) -> impl Iterator<Item = Word> {
        unbound_among(&self.globals)
    }

    pub(super) fn binds_global(&self, name: Word) -> bool {
        self.globals.get(&name).is_some_and(|global| global.is_bound)
    }
}

pub(super) fn unbound_among(globals: &WordMap<Global>) -> impl Iterator<Item = Word> {
    globals.iter().filter(|(_, global)| !global.is_bound).map(|(name, _)| *name)
}

pub type Block = Box<[Stmt]>;

pub struct Scope {
    pub variables: Vec<Variable>,
    pub slots: u32,
    pub is_class: bool,
}

/// An index into the current scope's variables.
pub type Name = u32;

#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Word,
    pub home: Home,
    /// Whether this scope, or a function in it, ever reads the name.
    pub is_read: bool,
    /// Whether this scope assigns to the name, or changes what it holds.
    pub is_changed: bool,
    /// Whether it means one of Python's builtins for as long as it is unbound.
    pub is_builtin: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    Local(u32),
    Enclosing { hops: u16, slot: u32 },
    Global(u32),
}

pub enum Stmt {
    Expr(Expr),
    Assign(Box<[Expr]>, Box<Expr>),
    Augment(Box<Augment>),
    Return(Option<Box<Expr>>),
    /// With the last part of the exception's name, where the statement shows it.
    Raise(Option<Word>),
    Assert(Box<Expr>),
    Delete(Box<[Expr]>),
    Break,
    Continue,
    If(Box<If>),
    For(Box<For>),
    While(Box<If>),
    With(Box<With>),
    Try(Box<Try>),
    /// The rest of a chain of conditions that is too long to follow. At most one of the blocks runs.
    OneOf(Box<[Block]>),
    Function(Name, Box<FunctionDef>),
    Class(Name, Box<ClassDef>),
    Import(Box<Import>),
}

pub struct Augment {
    pub target: Expr,
    pub op: BinaryOp,
    pub value: Expr,
    pub range: TextRange,
}

pub struct If {
    pub test: Expr,
    pub body: Block,
    pub otherwise: Block,
}

pub struct For {
    pub target: Expr,
    pub source: Expr,
    pub body: Block,
    pub otherwise: Block,
}

pub struct With {
    pub items: Box<[(Expr, Option<Expr>)]>,
    pub body: Block,
}

pub struct Try {
    pub body: Block,
    pub handlers: Box<[Handler]>,
    pub otherwise: Block,
    pub finally: Block,
}

pub struct Handler {
    /// The last parts of the exceptions' names. Empty for a bare `except`.
    pub catches: Box<[Word]>,
    pub name: Option<Name>,
    pub body: Block,
}

pub struct FunctionDef {
    pub name: Word,
    /// The name, or the whole of a lambda.
    pub range: TextRange,
    pub scope: u32,
    /// In the order of the scope's first slots.
    pub parameters: Box<[Parameter]>,
    pub decorators: Box<[Expr]>,
    pub body: Block,
    pub is_generator: bool,
    pub has_while: bool,
}

impl FunctionDef {
    /// Whether every run of it reads every name in it, since nothing in it is conditional.
    pub fn is_straight(&self) -> bool {
        self.body.iter().all(|statement| {
            let value = match statement {
                Stmt::Expr(value) => value,
                Stmt::Assign(_, value) | Stmt::Return(Some(value)) => value,
                Stmt::Augment(augment) => &augment.value,
                _ => return matches!(statement, Stmt::Import(_)),
            };
            let mut is_straight = true;
            value.walk(&mut |part| {
                is_straight &= !matches!(part.kind, ExprKind::Choice(_) | ExprKind::And(_) | ExprKind::Or(_));
                true
            });
            is_straight
        })
    }
}

pub struct Parameter {
    pub name: Word,
    pub kind: ParameterKind,
    pub default: Option<Expr>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ParameterKind {
    Positional,
    KeywordOnly,
    Rest,
    RestKeywords,
}

#[derive(Default)]
pub struct ClassDef {
    pub name: Word,
    pub range: TextRange,
    pub scope: u32,
    pub bases: Box<[Expr]>,
    pub decorators: Box<[Expr]>,
    /// The annotated names, which a dataclass takes as arguments.
    pub fields: Box<[Field]>,
    pub metaclass: Option<Expr>,
    pub body: Block,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub name: Word,
    /// Whether it surely is a positional argument that becomes an attribute.
    pub is_regular: bool,
}

/// What a name such as `__size` stands for inside a class.
pub fn mangled(class: &str, name: &str) -> Word {
    let is_private = !class.is_empty() && name.starts_with("__") && !name.ends_with("__");
    if is_private { format!("_{}{name}", class.trim_start_matches('_')).as_str().into() } else { name.into() }
}

pub struct Import {
    /// The number of leading dots.
    pub level: u32,
    pub module: Box<[Word]>,
    pub module_range: TextRange,
    pub binds: ImportBinds,
    pub range: TextRange,
}

pub enum ImportBinds {
    /// `import a.b` binds `a`.
    Root(Name),
    /// `import a.b as c`.
    Leaf(Name),
    /// `from a import b`.
    Member(Word, Name),
    Star,
}

pub struct Expr {
    pub kind: ExprKind,
    pub range: TextRange,
}

pub enum ExprKind {
    Unknown,
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Box<str>),
    Format(Box<[Expr]>),
    /// A replacement field of an f-string, with its format if that is literal.
    Field(Box<Expr>, Option<Word>),
    Name(Name),
    Attribute(Box<Expr>, Word),
    Subscript(Box<[Expr; 2]>),
    Slice(Box<[Expr; 3]>),
    Call(Box<Call>),
    Binary(BinaryOp, Box<[Expr; 2]>),
    Unary(UnaryOp, Box<Expr>),
    Compare(Box<Compare>),
    And(Box<[Expr]>),
    Or(Box<[Expr]>),
    /// Test, then, else.
    Choice(Box<[Expr; 3]>),
    /// Target and value.
    Walrus(Box<[Expr; 2]>),
    Tuple(Box<[Expr]>),
    List(Box<[Expr]>),
    Set(Box<[Expr]>),
    /// An entry without a key is `**value`.
    Dict(Box<[(Option<Expr>, Expr)]>),
    Starred(Box<Expr>),
    Comprehension(Box<Comprehension>),
    Lambda(Box<FunctionDef>),
    Yield(Box<Expr>),
    /// Whether the subject of a `match` fits a pattern.
    Fits(Box<(Expr, Pattern)>),
}

pub enum Pattern {
    Compared(CompareOp, Expr),
    /// `_`, `name` or `pattern as name`.
    Capture(Option<Box<Pattern>>, Option<Name>),
    Or(Box<[Pattern]>),
    /// With the position of the starred part.
    Sequence(Box<[Pattern]>, Option<usize>),
    /// With the name after `**`.
    Mapping(Box<[(Expr, Pattern)]>, Option<Name>),
    /// A part without a name goes by its position.
    Class(Expr, Box<[(Option<Word>, Pattern)]>),
}

pub struct Call {
    pub callee: Expr,
    pub arguments: Box<[(Passing, Expr)]>,
}

#[derive(Clone, Copy)]
pub enum Passing {
    Position,
    Keyword(Word),
    Spread,
    SpreadKeywords,
}

pub struct Compare {
    pub first: Expr,
    pub rest: Box<[(CompareOp, Expr)]>,
}

pub struct Comprehension {
    pub builds: Builds,
    /// A dict's element is a pair.
    pub element: Expr,
    pub clauses: Box<[Clause]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Builds {
    List,
    Set,
    Dict,
    Generator,
}

pub enum Clause {
    For { target: Expr, source: Expr },
    If(Expr),
}
