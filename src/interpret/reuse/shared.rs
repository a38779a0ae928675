//! What the top levels of modules have made. Any call may read it, so it is described as a whole: by a digest of all the
//! changes to it that are in force.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::describing::address;
use crate::interpret::heap::Slot;
use crate::interpret::library::Library;
use crate::interpret::value::Value;

/// How many parts of a value are looked at.
const MOST_PARTS: u32 = 400;

pub struct SharedState {
    /// Whether a top level is running.
    pub is_being_made: bool,
    pub(super) digest: u64,
    /// How many of the writes lead to something that is not shared, whose changes the digest misses.
    leaks: i32,
}

impl SharedState {
    pub fn new() -> Self {
        Self { is_being_made: true, digest: 0, leaks: 0 }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.is_being_made && self.leaks == 0
    }

    /// The slot held `old` until now. A write that is undone leaves the state as it was.
    pub fn note_change<'a, L: Library>(&mut self, slot: &Slot<'a, L>, old: Value<'a, L>, is_undone: bool) {
        if self.is_being_made || old.same(slot.get()) {
            return;
        }
        let [old, new] = [old, slot.get()].map(|value| {
            let mut hasher = FxHasher::default();
            hasher.write_usize(address(slot));
            let is_covered = hash(value, &mut hasher, &mut { MOST_PARTS });
            // A plain sum of this hash would not see two slots swap their values.
            (hasher.finish().wrapping_mul(hasher.finish() | 1), i32::from(!is_covered))
        });
        self.digest = self.digest.wrapping_add(new.0).wrapping_sub(old.0);
        self.leaks += if is_undone { -old.1 } else { new.1 };
    }
}

/// Returns whether all that can change in the value is shared. The answer for a value never changes.
fn hash<L: Library>(value: Value<'_, L>, hasher: &mut FxHasher, left: &mut u32) -> bool {
    let mut all = |parts: &[Value<'_, L>], hasher: &mut FxHasher| {
        hasher.write_usize(parts.len());
        left.checked_sub(parts.len() as u32).map(|rest| *left = rest).is_some()
            && parts.iter().all(|part| hash(*part, hasher, left))
    };
    if value.hash_if_fixed(hasher) {
        return true;
    }
    match value {
        Value::Tuple(parts) => all(parts, hasher),
        Value::Many(item) => all(&[*item], hasher),
        Value::Entries(parts, is_open) => {
            is_open.hash(hasher);
            all(parts, hasher)
        }
        Value::Either(parts, doubt) => {
            doubt.hash(hasher);
            all(parts, hasher)
        }
        Value::Function(it) if it.defaults.is_empty() && it.captures().all(|capture| capture.is_global) => {
            address(it.def).hash(hasher);
            true
        }
        _ => false,
    }
}

impl<L: Library> Value<'_, L> {
    /// Hashes its kind. If it is a constant or shared, this hashes which one it is too, and returns true.
    #[inline]
    pub(super) fn hash_if_fixed(self, hasher: &mut FxHasher) -> bool {
        std::mem::discriminant(&self).hash(hasher);
        match self {
            Self::Unbound | Self::None | Self::Ellipsis => {}
            Self::Unknown(doubt) => doubt.hash(hasher),
            Self::Bool(flag) => flag.hash(hasher),
            Self::Int(int) => int.hash(hasher),
            Self::Float(float) => float.to_bits().hash(hasher),
            Self::Str(text) | Self::Text(text) | Self::External(text) => text.hash(hasher),
            Self::Builtin(name) => name.hash(hasher),
            Self::Native(object) => return L::hash_if_fixed(object, hasher),
            _ => return self.shared_address().map(|address| address.hash(hasher)).is_some(),
        }
        true
    }

    #[inline]
    pub(super) fn shared_address(self) -> Option<usize> {
        let (born, address) = match self {
            Self::Module(package) => return Some(address(package)),
            Self::Import(lazy) => return Some(address(lazy)),
            Self::Collection(it) => (it.contents.born(), address(it)),
            Self::Dict(slot) => (slot.born(), address(slot)),
            Self::Function(it) => (it.born, address(it)),
            Self::Class(it) => (it.attributes.born(), address(it)),
            Self::Instance(it) => (it.attributes.born(), address(it)),
            _ => return None,
        };
        born.is_shared().then_some(address)
    }
}
