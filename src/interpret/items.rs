//! Subscripts and slices.

use super::library::Library;
use super::machine::{Machine, Place};
use super::utilities::Utility;
use super::value::{Items, Value};

/// The position that a Python index means, if it is inside.
pub fn index_in(index: i64, length: usize) -> Option<usize> {
    let position = if index < 0 { index.checked_add(length as i64)? } else { index };
    usize::try_from(position).ok().filter(|position| *position < length)
}

pub fn clamp_index(index: i64, length: usize) -> usize {
    (if index < 0 { index.saturating_add(length as i64) } else { index }).clamp(0, length as i64) as usize
}

/// The first position, the step and the count that a slice picks from a sequence of the given length.
pub fn slice_span<L: Library>(ends: &[Value<'_, L>; 3], length: i64) -> Option<(i64, i64, i64)> {
    let [start, stop, step] = ends.map(|end| if end.is_none() { Some(None) } else { end.int().map(Some) });
    let step = step?.unwrap_or(1);
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place = |end: i64| (if end < 0 { end.saturating_add(length) } else { end }).max(low).min(high);
    let (first, last) = if step > 0 { (low, high) } else { (high, low) };
    let (start, stop) = (start?.map_or(first, place), stop?.map_or(last, place));
    let distance = if step > 0 { stop - start } else { start - stop };
    let stride = step.checked_abs().filter(|stride| *stride > 0)?;
    Some((start, step, if distance > 0 { (distance - 1) / stride + 1 } else { 0 }))
}

fn sliced<L: Library, T: Copy>(items: &[T], ends: &[Value<'_, L>; 3]) -> Option<Vec<T>> {
    let (start, step, count) = slice_span(ends, items.len() as i64)?;
    (0..count).map(|n| items.get((start + n * step) as usize).copied()).collect()
}

impl<'a, L: Library> Machine<'a, L> {
    pub fn item(&mut self, owner: Value<'a, L>, index: Value<'a, L>, at: Place<'a>) -> Value<'a, L> {
        let found = match owner {
            Value::Native(object) => L::item(self, object, index, at).or_else(|| self.sequence_item(owner, index, at)),
            Value::Dict(_) => Some(self.look_up(owner, index, Value::Unbound)),
            Value::Str(text) => self.string_item(text, index),
            Value::Instance(instance) if instance.class.defines("__getitem__") => {
                Some(self.call_method(owner, "__getitem__", self.positional(&[index]), at))
            }
            Value::External("os.environ") => Some(self.environment_variable(index, Value::Unbound)),
            Value::External("sys.modules") => Some(self.loaded_module(index, at)),
            Value::Utility(&Utility::Members(namespace)) => Some(self.member_by_name(namespace, index, at)),
            Value::Class(class) if class.is_enum() => index.str().and_then(|name| class.member(name)),
            // As in `Generic[T]`.
            Value::Class(_) | Value::External("typing.Generic") => Some(owner),
            Value::Either(options, doubt) => {
                let present: Vec<_> = options.iter().copied().filter(|option| !option.is_none()).collect();
                let applying = self.applying;
                Some(self.any_of(&present, doubt, |this, option| {
                    this.applying = applying;
                    this.item(option, index, at)
                }))
            }
            _ => self.sequence_item(owner, index, at),
        };
        found.filter(|value| !matches!(value, Value::Unbound)).unwrap_or_else(|| {
            self.may_raise();
            Value::derived([owner, index])
        })
    }

    pub fn sequence_item(&mut self, owner: Value<'a, L>, index: Value<'a, L>, at: Place<'a>) -> Option<Value<'a, L>> {
        let items = owner.items()?;
        let Value::Slice(ends) = index else {
            return match (items, index.int()) {
                (Items::Known(known), Some(index)) => index_in(index, known.len()).map(|position| known[position]),
                _ => Some(self.common_item(items)),
            };
        };
        let part = match owner.sequence().and_then(|known| sliced(known, ends)) {
            Some(part) => {
                self.spend(part.len());
                Items::Known(self.heap.slice(&part))
            }
            None => Items::Many(self.common_item(items)),
        };
        Some(match owner.collection_kind() {
            Some(kind) => self.heap.collection(kind, part, at),
            None => self.heap.contents(part),
        })
    }

    fn string_item(&mut self, text: &'a str, index: Value<'a, L>) -> Option<Value<'a, L>> {
        let letters: Vec<char> = text.chars().collect();
        let part: String = match index {
            Value::Slice(ends) => sliced(&letters, ends)?.into_iter().collect(),
            _ => letters[index_in(index.int()?, letters.len())?].into(),
        };
        Some(self.string(&part))
    }

    pub(super) fn set_item(&mut self, owner: Value<'a, L>, index: Value<'a, L>, value: Value<'a, L>, at: Place<'a>) {
        match owner {
            Value::Dict(slot) => {
                let mut draft = self.draft(owner);
                self.insert(&mut draft, index, value);
                self.store(slot, &draft);
            }
            Value::Collection(list) => {
                let known = owner.sequence().unwrap_or_default();
                if let Some(position) = index.int().and_then(|index| index_in(index, known.len())) {
                    self.spend(known.len());
                    let changed = known.iter().enumerate().map(|(n, old)| if n == position { value } else { *old });
                    self.change_contents(&list.contents, Value::Tuple(self.heap.collect(changed)));
                } else {
                    self.extend(
                        &list.contents,
                        Items::Many(if matches!(index, Value::Slice(_)) { Value::LOST } else { value }),
                    );
                }
            }
            Value::Native(object) => L::set_item(self, object, at),
            Value::External("os.environ") => {
                L::note_exported(self, index, value, at);
                self.set_item(Value::Dict(self.environment), index, value, at);
            }
            Value::Utility(&Utility::Members(namespace)) => self.set_member_by_name(namespace, index, value),
            Value::Either(options, _) => options.iter().for_each(|option| self.escape(*option)),
            _ if self.call_special(owner, "__setitem__", &[index, value], at).is_some() => {}
            Value::Instance(instance) => {
                self.escape(value);
                self.call_unknown_method(instance);
            }
            _ => {
                self.escape(value);
                self.note_stray_item(owner, index, value);
            }
        }
    }

    pub(super) fn remove_item(&mut self, owner: Value<'a, L>, index: Value<'a, L>) {
        if let Value::Native(object) = owner {
            return L::escape(self, object);
        }
        let Value::Dict(slot) = owner else { return self.forget_contents(owner) };
        let mut draft = self.draft(owner);
        draft.is_open |= draft.pairs.iter().any(|[key, _]| key.equals(index).is_none());
        draft.pairs.retain(|[key, _]| key.equals(index) == Some(false));
        self.store(slot, &draft);
    }
}
