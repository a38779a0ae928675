//! The library's part in reusing calls.
//!
//! Whatever the model or a check reads beyond a description, or writes beside the heap, must call `note_one_off`. Events
//! and a check's memory do so by themselves.

mod copying;
mod describing;

use std::cell::Cell;
use std::hash::Hash;

use rustc_hash::FxHasher;

use crate::interpret::{Birth, Copier, Description, Reusable, address};
use crate::keras::values::{Array, Effects, Foreign, Keras, Layer, Machine, Made, Node, Object, Tensor, Trace};

#[derive(Clone, Copy)]
pub enum Part<'a> {
    Tensor(&'a Tensor<'a>),
    Layer(&'a Layer<'a>),
    Made(&'a Made<'a>),
    Trace(&'a Trace<'a>),
    Node(&'a Node<'a>),
    Effects(&'a Effects<'a>),
    Array(&'a Array<'a>),
    Data(&'a Foreign<'a>),
    /// That of some numbers.
    Origin(u32),
}

impl Part<'_> {
    fn address(self) -> usize {
        match self {
            Self::Tensor(it) => address(it),
            Self::Layer(it) => address(it),
            Self::Made(it) => address(it),
            Self::Trace(it) => address(it),
            Self::Node(it) => address(it),
            Self::Effects(it) => address(it),
            Self::Array(it) => address(it),
            Self::Data(it) => address(it),
            // No object has an odd address.
            Self::Origin(origin) => 2 * origin as usize + 1,
        }
    }

    #[inline]
    fn with_flags<T: Default>(self, then: impl FnOnce(&[&Cell<bool>]) -> T) -> T {
        match self {
            Self::Tensor(it) => then(&[&it.is_read, &it.is_used, &it.shape.has_escaped]),
            Self::Layer(it) => then(&[&it.has_escaped, &it.is_patched, &it.has_run]),
            Self::Trace(it) => then(&[&it.effects.made_weights, &it.effects.has_side_effect]),
            Self::Array(it) => then(&[&it.is_written, &it.is_changed, &it.is_resized]),
            Self::Data(Foreign::Data(numbers)) => {
                let is_changed = Cell::new(numbers.get().is_none());
                let result = then(&[&is_changed]);
                numbers.set(numbers.get().filter(|_| !is_changed.get()));
                result
            }
            _ => T::default(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Tally {
    last_id: u32,
    last_origin: u32,
    forks: u32,
    layers_made: u64,
}

/// When an object was made, and its address, if it has an identity.
fn birth(object: Object<'_>) -> Option<(Birth, usize)> {
    Some(match object {
        Object::Tensor(it) => (it.shape.set.born(), address(it)),
        Object::Layer(it) => (it.is_built.born(), address(it)),
        Object::Made(it) => (it.born, address(it)),
        Object::Array(it) => (it.born, address(it)),
        _ => return None,
    })
}

impl Reusable for Keras {
    type Part<'a> = Part<'a>;
    type Tally = Tally;

    #[inline]
    fn hash_if_fixed(object: Object<'_>, hasher: &mut FxHasher) -> bool {
        std::mem::discriminant(&object).hash(hasher);
        match (object, birth(object)) {
            (Object::Api(symbol), _) => symbol.hash(hasher),
            (_, Some((born, address))) if born.is_shared() => address.hash(hasher),
            _ => return false,
        }
        true
    }

    fn describe<'a>(description: &mut Description<'_, 'a, Self>, object: Object<'a>) {
        description.object(object);
    }

    fn describe_circumstances(description: &mut Description<'_, '_, Self>) {
        description.circumstances();
    }

    fn copy<'a>(copier: &mut Copier<'_, 'a, Self>, object: Object<'a>) -> Option<Object<'a>> {
        copier.object(object)
    }

    fn fill<'a>(copier: &mut Copier<'_, 'a, Self>, copy: Part<'a>, original: Part<'a>) -> Option<()> {
        copier.fill(copy, original)
    }

    fn reads_spellings(callee: Object<'_>) -> bool {
        !matches!(callee, Object::Api(symbol) if symbol.name() == "name_scope")
    }

    fn flags(part: Part<'_>) -> u8 {
        part.with_flags(|all| all.iter().rev().fold(0, |flags, flag| flags << 1 | u8::from(flag.get())))
    }

    fn set_flags(part: Part<'_>, flags: u8) {
        part.with_flags(|all| all.iter().enumerate().for_each(|(bit, flag)| flag.set(flags >> bit & 1 != 0)));
    }

    fn tally(m: &Machine<'_>) -> Tally {
        let (state, forks) = (&m.library, m.forks);
        Tally {
            last_id: state.last_id(),
            last_origin: state.numbers.last_origin.get(),
            forks,
            layers_made: state.layers_made,
        }
    }

    fn count_again(m: &mut Machine<'_>, [before, after]: [Tally; 2]) {
        m.library.skip_ids(after.last_id - before.last_id);
        m.library.numbers.last_origin.update(|last| last.saturating_add(after.last_origin - before.last_origin));
        m.library.layers_made += after.layers_made - before.layers_made;
    }
}
