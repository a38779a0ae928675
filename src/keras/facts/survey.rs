//! What a fix must know of the code that is no fault: the rest of each model, and how many outputs it has.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use ruff_text_size::TextRange;

use rustc_hash::{FxHashMap, FxHashSet};

use super::RawOp;

/// By the path's text, which hashes several times faster than its components.
type ByPlace<T> = FxHashMap<OsString, FxHashMap<TextRange, T>>;

#[derive(Clone, Default)]
pub struct Survey {
    /// The operators, slices and functions that Keras 3 takes between layers, without making a layer of them.
    pub bare: ByPlace<RawOp>,
    pub placements: ByPlace<Placement>,
    /// For each call of `compile`, the number of the model's outputs, if it is always the same.
    pub output_counts: ByPlace<Option<usize>>,
    /// The names that were given to layers of the models that hold raw operations, however they were computed.
    pub given_names: FxHashSet<String>,
    /// In a migration, the imported packages that are built on Keras.
    pub packages: FxHashSet<String>,
}

impl Survey {
    pub fn absorb(&mut self, other: Self) {
        merge_all(&mut self.bare, other.bare, RawOp::absorb);
        merge_all(&mut self.placements, other.placements, Placement::absorb);
        merge_all(&mut self.output_counts, other.output_counts, keep_if_equal);
        self.given_names.extend(other.given_names);
        self.packages.extend(other.packages);
    }

    /// Whether a layer was given this automatic name, with or without a number.
    pub fn is_name_taken(&self, automatic_name: &str) -> bool {
        self.given_names.contains(automatic_name)
    }

    pub fn bare_operations(&self, file: &Path) -> impl Iterator<Item = (TextRange, &RawOp)> {
        self.bare.get(file.as_os_str()).into_iter().flatten().map(|(range, op)| (*range, op))
    }

    /// `None` if it was not seen to get into a model.
    pub fn placement(&self, file: &Path, operation: TextRange) -> Option<&Placement> {
        self.placements.get(file.as_os_str())?.get(&operation)
    }

    pub fn output_count(&self, file: &Path, compile: TextRange) -> Option<usize> {
        *self.output_counts.get(file.as_os_str())?.get(&compile)?
    }
}

/// Where a raw operation stands in the models that hold it.
#[derive(Clone, Default)]
pub struct Placement {
    /// Whether the order of some weights may depend on how many steps of the graph it takes.
    pub affects_order: bool,
    /// The other files that add bare operations to those models.
    pub partners: FxHashSet<PathBuf>,
}

impl Placement {
    pub fn absorb(&mut self, other: Self) {
        self.affects_order |= other.affects_order;
        self.partners.extend(other.partners);
    }
}

pub fn merge<T>(known: &mut ByPlace<T>, path: &Path, range: TextRange, new: T, join: impl Fn(&mut T, T)) {
    let in_file = known.entry(path.into()).or_default();
    match in_file.get_mut(&range) {
        Some(known) => join(known, new),
        None => drop(in_file.insert(range, new)),
    }
}

fn merge_all<T>(known: &mut ByPlace<T>, more: ByPlace<T>, join: impl Fn(&mut T, T)) {
    for (path, in_file) in more {
        in_file.into_iter().for_each(|(range, new)| merge(known, path.as_ref(), range, new, &join));
    }
}

pub fn keep_if_equal(known: &mut Option<usize>, new: Option<usize>) {
    *known = known.filter(|_| *known == new);
}
