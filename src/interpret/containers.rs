//! Lists, sets and dicts: building them, and their methods.

use super::arguments::Args;
use super::heap::{LONGEST_SEQUENCE, Slot};
use super::library::{Iteration, Library};
use super::machine::{Machine, Place};
use super::namespaces::MOST_CANDIDATES;
use super::utilities::Utility;
use super::value::{CollectionKind, Doubt, Items, Value};
use crate::source::Word;

/// A dict while it is being changed.
pub struct Draft<'a, L: Library> {
    pub pairs: Vec<[Value<'a, L>; 2]>,
    pub is_open: bool,
}

impl<'a, L: Library> Machine<'a, L> {
    pub fn iterate(&mut self, source: Value<'a, L>, how: Iteration, at: Place<'a>) -> Items<'a, L> {
        match (source, source.items()) {
            (Value::Collection(iterator), _) if iterator.is_iterator => return self.drain(iterator),
            // The order of a set of numbers is fixed, and is not the one in which they were written.
            (Value::Collection(set), Some(Items::Known(all @ [Value::Int(_), _, ..])))
                if set.kind == CollectionKind::Set =>
            {
                return Items::Known(self.heap.collect(all.iter().map(|_| Value::LOST)));
            }
            (_, Some(items)) => return items,
            _ => {}
        }
        match source {
            Value::Class(class) if let Some(members) = class.enum_members() => {
                Items::Known(self.heap.collect(members.into_iter().map(Value::Instance)))
            }
            Value::Utility(&Utility::Members(namespace)) => {
                let dict = self.members_as_dict(namespace);
                self.view(dict, |_, [key, _]| key)
            }
            Value::Instance(instance) => {
                self.run_hooks_unseen(instance, |name| matches!(name, "__iter__" | "__next__"));
                Items::Many(Value::LOST)
            }
            Value::Native(object) => L::iterate(self, object, how, at),
            Value::Dict(_) => self.view(source, |_, [key, _]| key),
            Value::Str(text) if text.len() <= LONGEST_SEQUENCE => {
                self.spend(text.len());
                let letters = text.char_indices().map(|(start, letter)| &text[start..start + letter.len_utf8()]);
                Items::Known(self.heap.collect(letters.map(Value::Str)))
            }
            Value::Either(options, doubt) => {
                // An option that cannot be iterated is taken not to be the one meant.
                let each = options.iter().filter(|option| option.is_unknown() || option.items().is_some());
                let contents: Vec<_> =
                    each.map(|option| self.heap.contents(option.items().unwrap_or(Items::Many(*option)))).collect();
                self.join_all(&contents, doubt).items().unwrap_or(Items::Many(Value::LOST))
            }
            _ => {
                self.may_raise();
                Items::Many(Value::derived([source]))
            }
        }
    }

    /// A dict's keys, values or pairs.
    fn view(&mut self, dict: Value<'a, L>, pick: impl Fn(&Self, [Value<'a, L>; 2]) -> Value<'a, L>) -> Items<'a, L> {
        let (pairs, is_open) = dict.entries().unwrap_or((&[], true));
        self.spend(pairs.len());
        let known = Items::Known(self.heap.collect(pairs.iter().map(|pair| pick(self, *pair))));
        if is_open { self.concatenate(known, Items::Many(pick(self, [Value::LOST; 2]))) } else { known }
    }

    pub(super) fn concatenate(&mut self, first: Items<'a, L>, second: Items<'a, L>) -> Items<'a, L> {
        match (first, second) {
            (Items::Known([]), only) | (only, Items::Known([])) => only,
            (Items::Known(a), Items::Known(b)) if a.len() + b.len() <= LONGEST_SEQUENCE => {
                self.spend(a.len() + b.len());
                Items::Known(self.heap.collect(a.iter().chain(b).copied()))
            }
            _ => {
                let (a, b) = (self.common_item(first), self.common_item(second));
                Items::Many(self.join(a, b, Doubt::Lost))
            }
        }
    }

    pub(super) fn extend(&mut self, contents: &'a Slot<'a, L>, more: Items<'a, L>) {
        let all = self.concatenate(contents.get().items().unwrap_or(Items::Many(Value::LOST)), more);
        self.change_contents(contents, self.heap.contents(all));
    }

    pub(super) fn set_of(&mut self, items: Items<'a, L>, at: Place<'a>) -> Value<'a, L> {
        let mut draft = self.draft(Value::Entries(&[], false));
        if let Items::Known(known) = items {
            known.iter().for_each(|item| self.insert(&mut draft, *item, Value::None));
        }
        let items = match items {
            Items::Known(_) if !draft.is_open => {
                Items::Known(self.heap.collect(draft.pairs.iter().map(|[key, _]| *key)))
            }
            _ => Items::Many(self.common_item(items)),
        };
        self.heap.collection(CollectionKind::Set, items, at)
    }

    pub(super) fn draft(&mut self, dict: Value<'a, L>) -> Draft<'a, L> {
        let (pairs, is_open) = dict.entries().unwrap_or((&[], true));
        self.spend(2 * pairs.len());
        Draft { pairs: pairs.to_vec(), is_open }
    }

    pub(super) fn insert(&mut self, draft: &mut Draft<'a, L>, key: Value<'a, L>, value: Value<'a, L>) {
        if draft.pairs.len() >= LONGEST_SEQUENCE {
            *draft = Draft { pairs: Vec::new(), is_open: true };
        }
        self.spend(draft.pairs.len() / 16);
        // Keys that cannot be told apart are kept as they came, for the sake of their values.
        draft.is_open |= key.equals(key) != Some(true);
        if key.is_scalar() && key.equals(key).is_none() {
            for [_, old] in
                draft.pairs.iter_mut().filter(|[known, old]| known.equals(key).is_none() && old.is_setting())
            {
                *old = self.join(*old, value, Doubt::Lost);
            }
        }
        match draft.pairs.iter_mut().find(|[known, _]| known.equals(key) == Some(true) || known.same(key)) {
            Some([_, old]) if key.equals(key) == Some(true) => *old = value,
            Some([_, old]) => *old = self.join(*old, value, Doubt::Lost),
            None => draft.pairs.push([key, value]),
        }
    }

    /// `draft.update(other)`, for a dict or a sequence of pairs.
    pub(super) fn update(&mut self, draft: &mut Draft<'a, L>, other: Value<'a, L>) {
        let mut is_open = true;
        let other = match other {
            Value::Utility(&Utility::Members(namespace)) => self.members_as_dict(namespace),
            Value::Collection(iterator) if iterator.is_iterator => {
                let items = self.drain(iterator);
                self.heap.contents(items)
            }
            _ => other,
        };
        if let Some((pairs, other_is_open)) = other.entries() {
            is_open = other_is_open;
            if is_open {
                self.doubt_values(draft);
            }
            pairs.iter().for_each(|&[key, value]| self.insert(draft, key, value));
        } else if let Some(pairs) = other.sequence() {
            is_open = false;
            for pair in pairs {
                match pair.sequence() {
                    Some(&[key, value]) => self.insert(draft, key, value),
                    _ => is_open = true,
                }
            }
        } else {
            self.doubt_values(draft);
            if let Some(Items::Many(Value::Tuple(&[_, value]))) = other.items() {
                self.insert(draft, Value::LOST, value);
            }
        }
        draft.is_open |= is_open;
    }

    /// Unknown keys are about to be written, and may be any of those that are there.
    fn doubt_values(&mut self, draft: &mut Draft<'a, L>) {
        for [_, value] in &mut draft.pairs {
            *value = self.join(*value, Value::FREE, Doubt::Free);
        }
    }

    pub(super) fn store(&mut self, dict: &'a Slot<'a, L>, draft: &Draft<'a, L>) {
        self.change_contents(dict, self.heap.entries(&draft.pairs, draft.is_open));
    }

    pub(super) fn dict_of_pairs(&mut self, pairs: Items<'a, L>) -> Value<'a, L> {
        self.dict_from(self.positional(&[self.heap.contents(pairs)]))
    }

    /// `dict(...)`.
    pub(super) fn dict_from(&mut self, args: Args<'a, L>) -> Value<'a, L> {
        let mut draft = self.draft(Value::Entries(&[], false));
        self.update_from(&mut draft, args);
        self.heap.dict(&draft.pairs, draft.is_open)
    }

    fn update_from(&mut self, draft: &mut Draft<'a, L>, args: Args<'a, L>) {
        args.at(0).into_iter().chain(args.is_open().then_some(Value::LOST)).for_each(|other| self.update(draft, other));
        args.keywords().for_each(|(key, value)| self.insert(draft, Value::Str(key.as_str()), value));
    }

    pub fn call_builtin_method(
        &mut self,
        of: Value<'a, L>,
        name: Word,
        args: Args<'a, L>,
        at: Place<'a>,
    ) -> Value<'a, L> {
        let result = match of {
            Value::Str(_) | Value::Text(_) => self.string_method(of, &name, args, at),
            Value::Dict(slot) => self.dict_method(slot, &name, args, at),
            Value::Utility(utility) => self.utility_method(utility, &name, args, at),
            _ => self.sequence_method(of, &name, args, at),
        };
        result.unwrap_or_else(|| {
            self.forget_contents(of);
            self.may_raise();
            Value::derived(args.values())
        })
    }

    fn sequence_method(
        &mut self,
        of: Value<'a, L>,
        name: &str,
        args: Args<'a, L>,
        at: Place<'a>,
    ) -> Option<Value<'a, L>> {
        let items = of.items()?;
        if let "index" | "count" = name {
            let matches = of
                .sequence()
                .zip(args.at(0))
                .and_then(|(all, wanted)| all.iter().map(|item| item.equals(wanted)).collect::<Option<Vec<bool>>>());
            let answer = matches.and_then(|matches| match name {
                "index" => matches.iter().position(|found| *found).filter(|_| args.list.len() == 1),
                _ => Some(matches.iter().filter(|found| **found).count()),
            });
            self.unsure_steps += u32::from(answer.is_none());
            return Some(answer.map_or(Value::LOST, |number| Value::Int(number as i64)));
        }
        let Value::Collection(collection) = of else { return None };
        let contents = &collection.contents;
        match (name, items) {
            ("copy", _) => return Some(self.heap.collection(collection.kind, items, at)),
            ("append", _) => self.extend(contents, Items::Known(self.heap.slice(&[args.at(0)?]))),
            ("add" | "insert", Items::Many(_)) | ("add", _) => {
                self.extend(contents, Items::Many(args.values().last()?))
            }
            ("extend", _) => {
                let more = self.iterate(args.at(0)?, Iteration::Other, at);
                self.extend(contents, more);
            }
            ("clear", _) => self.change_contents(contents, Value::Tuple(&[])),
            ("pop", Items::Many(item)) => return Some(item).filter(|item| !matches!(item, Value::Unbound)),
            ("reverse" | "insert" | "pop", Items::Known(known)) => {
                self.spend(known.len());
                let (mut changed, mut result) = (known.to_vec(), Value::None);
                match name {
                    "reverse" => changed.reverse(),
                    "insert" => changed.insert(super::items::clamp_index(args.at(0)?.int()?, known.len()), args.at(1)?),
                    _ => {
                        result = changed
                            .remove(super::items::index_in(args.at(0).map_or(Some(-1), Value::int)?, known.len())?)
                    }
                }
                self.change_contents(contents, self.heap.tuple(&changed));
                return Some(result);
            }
            _ => return None,
        }
        Some(Value::None)
    }

    fn dict_method(
        &mut self,
        slot: &'a Slot<'a, L>,
        name: &str,
        args: Args<'a, L>,
        at: Place<'a>,
    ) -> Option<Value<'a, L>> {
        let dict = Value::Dict(slot);
        let items = match name {
            "keys" | "iterkeys" => self.view(dict, |_, [key, _]| key),
            "values" | "itervalues" => self.view(dict, |_, [_, value]| value),
            "items" | "iteritems" => self.view(dict, |this, pair| this.heap.tuple(&pair)),
            "copy" => return Some(Value::Dict(self.heap.alloc(self.heap.slot(slot.get())))),
            "has_key" => return Some(self.contains(dict, args.at(0)?)),
            "get" | "pop" | "setdefault" => {
                let key = args.at(0)?;
                let default = args.at(1).unwrap_or(if name == "pop" { Value::Unbound } else { Value::None });
                let value = self.look_up(dict, key, default);
                match name {
                    "pop" => self.remove_item(dict, key),
                    "setdefault" => self.set_item(dict, key, value, at),
                    _ => {}
                }
                return Some(value);
            }
            "update" => {
                let mut draft = self.draft(dict);
                self.update_from(&mut draft, args);
                self.store(slot, &draft);
                return Some(Value::None);
            }
            _ => {
                self.change_contents(slot, Value::Entries(&[], name != "clear"));
                return None;
            }
        };
        Some(self.view_of(slot, items, at))
    }

    /// A dict's value for a key, or the default if it surely has none.
    pub(super) fn look_up(&mut self, dict: Value<'a, L>, key: Value<'a, L>, default: Value<'a, L>) -> Value<'a, L> {
        let (pairs, is_open) = dict.entries().unwrap_or((&[], true));
        self.spend(pairs.len() / 16);
        if let Some([_, value]) = pairs.iter().find(|[known, _]| known.equals(key) == Some(true)) {
            if let Some(chosen) = value.definition() {
                self.spend(pairs.len());
                pairs
                    .iter()
                    .map(|[_, entry]| entry.definition())
                    .for_each(|spot| self.note_sides([spot, None], Ok(spot == Some(chosen))));
            }
            return key.str().map_or(*value, |key| self.unless_strayed(key, *value));
        }
        let mut possible: Vec<_> =
            pairs.iter().filter(|[known, _]| known.equals(key).is_none()).map(|p| p[1]).collect();
        let doubt = key.doubt().max(Doubt::Free);
        self.unsure_steps += u32::from(matches!(default, Value::Unbound));
        // A registry of builders: each of them may be the one that is called.
        if (2..=MOST_CANDIDATES).contains(&possible.len()) && possible.iter().all(|entry| entry.definition().is_some())
        {
            possible.extend((!matches!(default, Value::Unbound)).then_some(default));
            return Value::Either(self.heap.slice(&possible), doubt);
        }
        possible.extend(
            (is_open
                && (possible.is_empty() || default.is_setting() && possible.iter().all(|entry| entry.is_setting())))
            .then_some(Value::FREE),
        );
        possible.push(default);
        match self.join_all(&possible, doubt) {
            Value::Unbound => {
                self.may_raise();
                Value::LOST
            }
            value => value,
        }
    }
}
