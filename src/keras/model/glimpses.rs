//! Notes the values in the files that an editor has open.

use std::path::PathBuf;

use ruff_text_size::TextRange;
use rustc_hash::FxHashMap;

use crate::interpret::{Entry, Place};
use crate::keras::facts::{Glimpse, Glimpsed, Sight};
use crate::keras::values::{Certainty, Kind, Machine, Value};

#[derive(Default)]
pub struct Glimpses {
    pub watched: Vec<PathBuf>,
    /// What all the runs of a place share, for each entry point.
    pub taken: FxHashMap<(Entry, (usize, TextRange)), Glimpse>,
}

fn sight_of(value: Value<'_>) -> Sight {
    if let Some(tensor) = value.tensor().filter(|tensor| tensor.certainty == Certainty::Tensor) {
        let kind = match tensor.kind {
            Kind::Symbolic => Some("symbolic tensor"),
            Kind::Traced => Some("traced tensor"),
            Kind::Variable => Some("variable"),
            Kind::Constant => Some("tensor with values"),
            Kind::Unknown => None,
        };
        let origin = Some(tensor.root().made_at.location());
        Sight::Numbers(Glimpsed { kind, shape: tensor.sure_sizes().map(<[_]>::to_vec), dtype: tensor.dtype, origin })
    } else if let Some(array) = value.array().filter(|array| array.is_surely_array()) {
        let (shape, origin) = (array.sizes().map(<[_]>::to_vec), Some(array.made_at.location()));
        Sight::Numbers(Glimpsed { kind: Some("NumPy array"), shape, dtype: array.dtype, origin })
    } else {
        value.layer().filter(|layer| layer.is_model()).map_or(Sight::Unknown, |it| Sight::Model(it.made_at.location()))
    }
}

impl<'a> Machine<'a> {
    /// A variable is assigned to, or a layer of a `Sequential` has given its result.
    pub fn glimpse(&mut self, at: Place<'a>, value: Value<'a>, is_of_layer: bool) {
        let (record, path) = (&mut self.library.record, at.code.file.path.as_os_str());
        if self.muted == 0 && record.glimpses.watched.iter().any(|watched| watched.as_os_str() == path) {
            let sight = sight_of(value);
            (record.glimpses.taken.entry((record.entry, at.key())))
                .and_modify(|known| known.sight = known.sight.shared_with(&sight))
                .or_insert_with(|| Glimpse { at: at.location(), is_of_layer, sight });
        }
    }
}
