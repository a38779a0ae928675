//! Endings, kept so that those which may be the same file are found without a look at the others.

use std::collections::BTreeMap;
use std::ops::Bound;

use super::Ending;

/// Each comes with a `T`.
pub struct Shelf<T> {
    items: Vec<(Ending, T)>,
    by_start: BTreeMap<String, Vec<usize>>,
}

/// Of two names that may be the same, one's start is also the start of the other's.
fn start(ending: &Ending) -> &str {
    ending.name.split('*').next().unwrap_or_default()
}

impl<T> FromIterator<(Ending, T)> for Shelf<T> {
    fn from_iter<Items: IntoIterator<Item = (Ending, T)>>(items: Items) -> Self {
        let (items, mut by_start) = (Vec::from_iter(items), BTreeMap::<_, Vec<_>>::new());
        for (index, (ending, _)) in items.iter().enumerate() {
            by_start.entry(start(ending).to_owned()).or_default().push(index);
        }
        Self { items, by_start }
    }
}

impl<T> Shelf<T> {
    /// Those that may be one of these, in the order in which they came.
    pub fn alike(&self, written: &[Ending]) -> Vec<&(Ending, T)> {
        let mut found: Vec<usize> = Vec::new();
        for own in written {
            let start = start(own);
            let shorter = start.char_indices().filter_map(|(end, _)| self.by_start.get(&start[..end]));
            let later = self.by_start.range::<str, _>((Bound::Included(start), Bound::Unbounded));
            let longer = later.take_while(|(other, _)| other.starts_with(start)).map(|(_, indices)| indices);
            found.extend(shorter.chain(longer).flatten().filter(|&&index| own.may_be(&self.items[index].0)));
        }
        found.sort_unstable();
        found.dedup();
        found.into_iter().map(|index| &self.items[index]).collect()
    }
}
