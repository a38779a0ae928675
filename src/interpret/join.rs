//! One value, and one heap, for several paths.

use super::heap::{Numbering, Path};
use super::library::Library;
use super::machine::Machine;
use super::value::{Doubt, Items, Value};

const MOST_ALTERNATIVES: usize = 4;

/// Bounds the work on one pair of values, which may share parts or contain themselves.
struct Effort {
    doubt: Doubt,
    left: u32,
}

impl<'a, L: Library> Machine<'a, L> {
    /// `doubt` is that of the condition which chooses between the two.
    #[inline]
    pub fn join(&mut self, a: Value<'a, L>, b: Value<'a, L>, doubt: Doubt) -> Value<'a, L> {
        if matches!(a, Value::Unbound) {
            self.spend(1);
            return b;
        }
        self.join_within(a, b, &mut Effort { doubt: doubt.max(Doubt::Free), left: 200 })
    }

    /// What the items have in common. `Unbound` if there are none.
    pub fn common_item(&mut self, items: Items<'a, L>) -> Value<'a, L> {
        match items {
            Items::Known(items) => items.iter().fold(Value::Unbound, |all, item| self.join(all, *item, Doubt::Lost)),
            Items::Many(item) => item,
        }
    }

    fn join_within(&mut self, a: Value<'a, L>, b: Value<'a, L>, effort: &mut Effort) -> Value<'a, L> {
        self.spend(1);
        if a.same(b) || matches!(b, Value::Unbound) {
            return a;
        }
        if matches!(a, Value::Unbound) {
            return b;
        }
        let unknown = Value::Unknown(effort.doubt.max(Doubt::Lost).max(a.doubt()).max(b.doubt()));
        if effort.left == 0 {
            return unknown;
        }
        effort.left -= 1;
        let (a, b) = (self.force(a), self.force(b));
        if a.same(b) {
            return a;
        }
        self.join_alike(a, b, effort).or_else(|| self.alternatives(a, b, effort)).unwrap_or(unknown)
    }

    /// Joins two values of one kind into a value of that kind.
    fn join_alike(&mut self, a: Value<'a, L>, b: Value<'a, L>, effort: &mut Effort) -> Option<Value<'a, L>> {
        Some(match (a, b) {
            (Value::Native(a), Value::Native(b)) => Value::Native(L::join(self, a, b)?),
            (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => {
                let joined: Vec<_> = a.iter().zip(b).map(|(a, b)| self.join_within(*a, *b, effort)).collect();
                self.heap.tuple(&joined)
            }
            (Value::Tuple(_) | Value::Many(_), Value::Tuple(_) | Value::Many(_)) => {
                let mut common = Value::Unbound;
                for side in [a, b] {
                    match side.items()? {
                        Items::Known(items) => items.iter().for_each(|i| common = self.join_within(common, *i, effort)),
                        Items::Many(item) => common = self.join_within(common, item, effort),
                    }
                }
                self.heap.many(common)
            }
            (Value::Collection(a), Value::Collection(b)) if a.kind == b.kind => {
                let contents = self.join_within(a.contents.get(), b.contents.get(), effort);
                let joined = self.heap.collection(a.kind, contents.items()?, a.made_at);
                if let Value::Collection(joined) = joined {
                    self.joined_from.insert(&joined.contents, [&a.contents, &b.contents]);
                }
                joined
            }
            (Value::Dict(_), Value::Dict(_)) | (Value::Entries(..), Value::Entries(..)) => {
                let ((left, left_open), (right, right_open)) = (a.entries()?, b.entries()?);
                let mut shared = Vec::new();
                self.spend(left.len() * right.len() / 16);
                for [key, value] in left {
                    if let Some([_, other]) = right.iter().find(|[other, _]| key.same(*other)) {
                        shared.push([*key, self.join_within(*value, *other, effort)]);
                    }
                }
                let open = left_open || right_open || shared.len() < left.len().max(right.len());
                let entries = self.heap.entries(&shared, open);
                let (Value::Dict(a), Value::Dict(b)) = (a, b) else { return Some(entries) };
                let joined = self.heap.alloc(self.heap.slot(entries));
                self.joined_from.insert(joined, [a, b]);
                Value::Dict(joined)
            }
            (Value::Str(_) | Value::Text(_), Value::Str(_) | Value::Text(_)) if effort.doubt < Doubt::Environment => {
                Value::Text("")
            }
            _ => return None,
        })
    }

    /// Keeps both as alternatives, if either is worth following.
    fn alternatives(&mut self, a: Value<'a, L>, b: Value<'a, L>, effort: &mut Effort) -> Option<Value<'a, L>> {
        if !is_worth_keeping(a) && !is_worth_keeping(b) {
            return None;
        }
        let mut options: Vec<Value<'a, L>> = Vec::new();
        let mut doubt = effort.doubt;
        for side in [a, b] {
            let parts = match &side {
                Value::Either(parts, own) => {
                    doubt = doubt.max(*own);
                    *parts
                }
                single => std::slice::from_ref(single),
            };
            for &part in parts {
                let part = if is_worth_keeping(part) || part.is_none() { part } else { Value::derived([part]) };
                let merged = options.iter_mut().any(|option| {
                    let both = match (*option, part) {
                        (Value::Unknown(a), Value::Unknown(b)) => Some(Value::Unknown(a.max(b))),
                        (known, _) if known.same(part) => Some(part),
                        (known, _) => self.join_alike(known, part, effort),
                    };
                    both.map(|both| *option = both).is_some()
                });
                if !merged {
                    options.push(part);
                }
            }
        }
        (options.len() <= MOST_ALTERNATIVES).then(|| Value::Either(self.heap.slice(&options), doubt))
    }

    /// Writes the join of the paths over the state that they all started from. Returns whether anything got vaguer.
    pub(super) fn merge(&mut self, paths: &[Path<'a, L>], doubt: Doubt) -> bool {
        let writes: usize = paths.iter().map(|path| path.writes.len()).sum();
        if writes == 0 {
            return false;
        }
        let (mut rows, mut values) = (Numbering(Vec::with_capacity(writes)), Vec::with_capacity(2 * writes));
        self.spend(writes);
        for (column, path) in paths.iter().enumerate() {
            for &(slot, value) in &path.writes {
                let row = rows.find(slot).unwrap_or_else(|| {
                    let start =
                        |path: &Path<'a, L>| if slot.is_older_than(path.end) { slot.get() } else { Value::Unbound };
                    values.extend(paths.iter().map(start));
                    rows.add(slot)
                });
                values[row * paths.len() + column] = value;
            }
        }
        let mut changed = false;
        for (slot, row) in rows.0.into_iter().zip(values.chunks(paths.len().max(1))) {
            let joined = row.iter().fold(Value::Unbound, |all, v| self.join(all, *v, doubt));
            changed = changed || !matches!(slot.get(), Value::Unbound) && !alike(slot.get(), joined, 2);
            self.heap.write(slot, joined);
        }
        changed
    }
}

/// Constants are not: the conditions that go with each would be lost, and a wrong pairing would be a false error.
fn is_worth_keeping<L: Library>(value: Value<'_, L>) -> bool {
    match value {
        Value::Native(object) => L::plain(object).is_none(),
        Value::Function(_) | Value::Method(_) | Value::Partial(_) | Value::Class(_) | Value::Instance(_) => true,
        Value::Module(_) | Value::Either(..) | Value::Utility(_) => true,
        Value::Tuple(_) | Value::Collection(_) | Value::Dict(_) | Value::Many(_) => {
            let mut found = false;
            value.leaves(&mut |leaf| found |= matches!(leaf, Value::Native(_)) && is_worth_keeping(leaf));
            found
        }
        _ => false,
    }
}

fn alike<'a, L: Library>(a: Value<'a, L>, b: Value<'a, L>, depth: u32) -> bool {
    let all = |a: &[Value<'a, L>], b: &[Value<'a, L>]| {
        depth > 0 && a.len() == b.len() && a.iter().zip(b).all(|(a, b)| alike(*a, *b, depth - 1))
    };
    match (a, b) {
        (Value::Unknown(_), Value::Unknown(_)) => true,
        (Value::Native(a), Value::Native(b)) => L::alike(a, b),
        (Value::Tuple(a), Value::Tuple(b)) | (Value::Either(a, _), Value::Either(b, _)) => all(a, b),
        (Value::Entries(a, a_open), Value::Entries(b, b_open)) => a_open == b_open && all(a, b),
        (Value::Many(a), Value::Many(b)) => all(&[*a], &[*b]),
        (Value::Collection(a), Value::Collection(b)) => all(&[a.contents.get()], &[b.contents.get()]),
        (Value::Dict(a), Value::Dict(b)) => all(&[a.get()], &[b.get()]),
        _ => a.same(b),
    }
}
