//! The real API of each release, as tools/tables found it on the editions of `version`.

mod applications;
mod arguments;
mod forms;
mod layout;
mod paths;
mod releases;
mod spelling;
mod store;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::{fmt, iter};

use rustc_hash::FxHashMap;

use crate::source::Word;
use crate::version::{Backend, Behaviours, Edition, Flavor, Generation, Installed, of_keras};
use forms::Form;

pub use applications::{ApplicationRow, TABLE, row_of};
pub use arguments::Keyword;
pub use paths::{look_up, resolve};
pub use releases::{Absence, absence, history, plausible};
pub use spelling::nearest;

/// A module, class, function or constant of Keras or TensorFlow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Symbol {
    form: &'static Form,
    /// The one whose table it is from.
    edition: Edition,
    installed: Installed,
    /// Reached through `tf_keras`, which shares the table of Keras 2.15.
    in_tf_keras: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    Found(Symbol),
    /// The table covers this place, and the name is not there.
    Missing,
    /// The table does not cover this: say nothing.
    Unlisted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Module,
    Class,
    Function,
    /// Also a class's property.
    Constant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Package {
    TensorFlow,
    /// `keras`, and `tf.keras` where that is the same library.
    Keras,
    /// A separate `tf.keras`: that of TensorFlow 1, `tensorflow.python.keras` and `tf_keras`.
    TfKeras,
}

/// What a function does when it is given a symbolic tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OnSymbolic {
    /// It works, and returns no new tensor.
    Inspects,
    /// It returns a symbolic tensor.
    Works,
    Fails,
    Unprobed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: ParameterKind,
    /// As Python's `repr` gives it, or `...` where that is not stable.
    pub default: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ParameterKind {
    Positional,
    KeywordOnly,
    Rest,
    RestKeywords,
}

/// The package `tensorflow`, `keras` or `tf_keras`.
pub fn root(installed: impl Into<Installed>, name: &str) -> Option<Symbol> {
    if name == "tf_keras" {
        return root(Generation::V2_15, "keras").map(|keras| Symbol { in_tf_keras: true, ..keras });
    }
    from_header(installed.into(), layout::ROOTS, name, name == "tensorflow")
}

/// Where several symbols share the id, this is the one with the plainest import.
pub fn by_id(installed: impl Into<Installed>, id: &str) -> Option<Symbol> {
    from_header(installed.into(), layout::IDS, id, id == "tf" || id.starts_with("tf."))
}

#[cfg(test)]
pub fn all_symbols() -> impl Iterator<Item = Symbol> {
    let of = |edition| store::names(layout::IDS, edition).filter_map(move |id| by_id(edition, id));
    crate::version::Editions::ALL.iter().flat_map(of)
}

fn from_header(installed: Installed, field: u32, name: &str, is_tensorflow: bool) -> Option<Symbol> {
    let edition = if is_tensorflow { installed.tensorflow } else { installed.keras };
    let form = Form::at(store::form(store::find(field, name, edition)?, edition));
    Some(Symbol { form, edition, installed, in_tf_keras: false })
}

impl Behaviours for Symbol {
    fn flavor(&self) -> Flavor {
        match self.package() {
            // The legacy backend computes with TensorFlow, whichever Keras itself uses.
            Package::Keras if self.installed.backend != Backend::TensorFlow && self.id().starts_with("K.") => {
                Flavor::of_keras(self.edition, Backend::TensorFlow)
            }
            Package::Keras => Flavor::of_keras(self.edition, self.installed.backend),
            Package::TensorFlow if self.installed.keras.keras() >= (2, 6) => {
                Flavor::of_keras(self.installed.keras, Backend::TensorFlow)
            }
            _ => Flavor::of_tf_keras(self.edition),
        }
    }
}

impl Lookup {
    pub fn found(self) -> Option<Symbol> {
        match self {
            Self::Found(symbol) => Some(symbol),
            Self::Missing | Self::Unlisted => None,
        }
    }
}

impl Symbol {
    /// An attribute of a module, or of a class and its instances. Those that a class sets on `self` are unlisted.
    pub fn member(self, name: &str) -> Lookup {
        self.member_by_word(name.into())
    }

    /// The same for a name of the user's code, which need not be read to be compared.
    pub fn member_by_word(self, name: Word) -> Lookup {
        const KEPT: usize = 7 << 10;
        thread_local! {
            /// A search through all the base classes takes twenty times as long.
            static KNOWN: RefCell<FxHashMap<(Symbol, Word), Lookup>> = RefCell::default();
        }
        KNOWN.with_borrow(|known| known.get(&(self, name)).copied()).unwrap_or_else(|| {
            let lookup = self.search(&name);
            KNOWN.with_borrow_mut(|known| {
                if known.len() == KEPT {
                    known.clear();
                }
                known.insert((self, name), lookup);
            });
            lookup
        })
    }

    fn search(self, name: &str) -> Lookup {
        let attribute = self.lineage().find_map(|owner| owner.link(layout::MEMBERS, name));
        // Any import, anywhere in the process, makes a submodule an attribute.
        self.follow(attribute.or_else(|| self.link(layout::SUBMODULES, name)), name)
    }

    /// What `import this.name` finds.
    pub fn submodule(self, name: &str) -> Lookup {
        self.follow(self.link(layout::SUBMODULES, name), name)
    }

    /// What `from this import *` binds to the name.
    pub fn star_export(self, name: &str) -> Option<Symbol> {
        let target = self.link(layout::MEMBERS, name);
        self.follow(target.filter(|target| target & layout::HIDDEN == 0 && !name.starts_with('_')), name).found()
    }

    /// A name that a class overrides comes more than once.
    pub fn members(self) -> impl Iterator<Item = &'static str> {
        self.lineage().flat_map(|owner| store::names(owner.form.address + layout::MEMBERS, owner.edition))
    }

    pub fn kind(self) -> SymbolKind {
        match self.flags() & (layout::MODULE | layout::CLASS | layout::FUNCTION) {
            layout::MODULE => SymbolKind::Module,
            layout::CLASS => SymbolKind::Class,
            layout::FUNCTION => SymbolKind::Function,
            _ => SymbolKind::Constant,
        }
    }

    /// Whose behaviour it has: 2.15 for `tf_keras`.
    pub fn generation(self) -> Generation {
        if self.package() == Package::Keras { of_keras(self.edition.keras()) } else { self.installed.generation() }
    }

    /// What it is installed with.
    pub fn installed(self) -> Installed {
        self.installed
    }

    /// Whether it was reached through `tf_keras`.
    pub fn is_of_tf_keras_package(self) -> bool {
        self.in_tf_keras
    }

    pub fn edition(self) -> Edition {
        self.edition
    }

    pub fn package(self) -> Package {
        match self.flags() & (layout::KERAS | layout::TF_KERAS) {
            0 => Package::TensorFlow,
            layout::KERAS if !self.in_tf_keras => Package::Keras,
            _ => Package::TfKeras,
        }
    }

    /// One name for the object under every alias and on every generation: `layers.Conv2D`, `K.sum`, `tf.nn.relu`.
    pub fn id(self) -> &'static str {
        self.form.id
    }

    /// The last part of its id: `Conv2D`, `relu`.
    pub fn name(self) -> &'static str {
        self.form.name
    }

    /// Those of a function, a method or a class's constructor, without `self`.
    pub fn parameters(self) -> Option<impl Iterator<Item = Parameter>> {
        self.form.parameters().map(|all| all.iter().copied())
    }

    /// The parameters that can be given by position.
    pub fn positional_names(self) -> impl Iterator<Item = &'static str> {
        let parameters = self.parameters().into_iter().flatten();
        parameters.take_while(|parameter| parameter.kind == ParameterKind::Positional).map(|parameter| parameter.name)
    }

    /// Whether it, or a base class, has this id.
    #[inline]
    pub fn inherits(self, id: &str) -> bool {
        self.form.lineage.contains(&id)
    }

    /// The `repr` of a string, a number or `None`.
    pub fn constant(self) -> Option<&'static str> {
        (self.kind() == SymbolKind::Constant).then(|| self.form.detail())?
    }

    pub fn on_symbolic(self) -> OnSymbolic {
        match self.symbolic_flags() & (layout::INSPECTS | layout::WORKS | layout::FAILS) {
            layout::INSPECTS => OnSymbolic::Inspects,
            layout::WORKS => OnSymbolic::Works,
            layout::FAILS => OnSymbolic::Fails,
            _ => OnSymbolic::Unprobed,
        }
    }

    /// False if that is unknown, or if it returns a list or a tuple.
    pub fn returns_one_tensor(self) -> bool {
        self.symbolic_flags() & layout::ONE_TENSOR != 0
    }

    /// The symbol with the same id on another installation.
    pub fn on(self, other: impl Into<Installed>) -> Option<Symbol> {
        let other = other.into();
        if other == self.installed { Some(self) } else { by_id(other, self.id()) }
    }

    /// Those with the same id in an edition's `keras` and in its own `tf.keras`.
    pub fn counterparts(self, edition: Edition) -> impl Iterator<Item = Symbol> {
        self.on(edition).into_iter().chain(from_header(edition.into(), layout::SEPARATE_IDS, self.id(), true))
    }

    /// Itself, then its base classes in the order that Python searches them.
    fn lineage(self) -> impl Iterator<Item = Symbol> {
        let bases = store::span(self.form.address + layout::BASES).map(store::word);
        iter::once(self).chain(bases.map(move |base| self.beside(base)))
    }

    /// The symbol at an address, on the same edition.
    fn beside(self, address: u32) -> Self {
        Self { form: Form::at(store::form(address, self.edition)), ..self }
    }

    fn follow(self, target: Option<u32>, name: &str) -> Lookup {
        match target.map(|target| target & !layout::HIDDEN) {
            Some(layout::UNDESCRIBED) => Lookup::Unlisted,
            Some(address) => self.leading_to(self.beside(address), name),
            None if self.would_list(name) => Lookup::Missing,
            None => Lookup::Unlisted,
        }
    }

    /// Where TensorFlow passes on a name of Keras, that of the installed Keras is meant.
    fn leading_to(self, found: Self, name: &str) -> Lookup {
        let Installed { keras, tensorflow, .. } = self.installed;
        if keras == tensorflow
            || self.package() != Package::TensorFlow
            || found.package() != Package::Keras
            || self.edition == keras
        {
            return Lookup::Found(found);
        }
        let owner = from_header(self.installed, layout::IDS, self.id(), false);
        Lookup::Found(owner.and_then(|owner| owner.member(name).found()).unwrap_or(found))
    }

    fn link(self, field: u32, name: &str) -> Option<u32> {
        store::find(self.form.address + field, name, self.edition)
    }

    fn symbolic_flags(self) -> u32 {
        self.flags() >> (layout::SYMBOLIC_BITS * self.generation() as u32)
    }

    fn would_list(self, name: &str) -> bool {
        self.flags() & layout::OPEN == 0
            && match self.kind() {
                SymbolKind::Module if self.package() == Package::Keras => !name.starts_with("__"),
                SymbolKind::Module | SymbolKind::Class => !name.starts_with('_'),
                SymbolKind::Function | SymbolKind::Constant => false,
            }
    }

    fn flags(self) -> u32 {
        self.form.flags
    }
}

impl fmt::Debug for Symbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({:?} {:?})", self.id(), self.package(), self.edition.keras())
    }
}
