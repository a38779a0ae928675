//! Equality, order, identity and membership.

use std::cmp::Ordering;

use super::code::CompareOp;
use super::library::Library;
use super::machine::{Machine, Place};
use super::value::{CollectionKind, Doubt, Value};

/// Nested sequences are compared only while they are this small, since they may contain themselves.
const DEEPEST_COMPARISON: u32 = 2;
const LONGEST_NESTED: usize = 32;

impl<'a, L: Library> Value<'a, L> {
    /// Whether this is surely an object of a known type, and so not `None`, a number or a string in disguise.
    fn is_definite(self) -> bool {
        !matches!(
            self,
            Self::Unbound | Self::Unknown(_) | Self::Either(..) | Self::External(_) | Self::BuiltinMethod(..)
        )
    }

    fn is_constant(self) -> bool {
        matches!(self, Self::None | Self::Ellipsis | Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Str(_))
    }

    fn is_compared_by_identity(self) -> bool {
        matches!(self, Self::Function(_) | Self::Class(_) | Self::Module(_) | Self::Builtin(_))
            || matches!(self, Self::Native(object) if L::is_named(object))
            || matches!(self, Self::Instance(instance) if instance.class.compares_by_identity())
    }

    /// Python's `==`, where it is known.
    #[inline]
    pub fn equals(self, other: Self) -> Option<bool> {
        match (self, other) {
            (Self::Str(a), Self::Str(b)) => Some(a == b),
            _ => self.equals_within(other, DEEPEST_COMPARISON),
        }
    }

    fn equals_within(self, other: Self, depth: u32) -> Option<bool> {
        let (a, b) = (self.plain(), other.plain());
        match (a, b) {
            (Self::Str(a), Self::Str(b)) => Some(a == b),
            (Self::Int(a), Self::Int(b)) => Some(a == b),
            (Self::Str(whole), Self::Text(ending)) | (Self::Text(ending), Self::Str(whole)) => {
                (!whole.ends_with(ending)).then_some(false)
            }
            (Self::External(a), Self::External(b)) => (a == b).then_some(true),
            _ if [a, b].iter().any(|side| matches!(side, Self::Instance(own) if own.class.defines("__eq__"))) => None,
            _ if !a.is_definite() || !b.is_definite() => None,
            (Self::None, other) | (other, Self::None) => Some(other.is_none()),
            _ if a.number().is_some() && b.number().is_some() => Some(a.order(b)? == Ordering::Equal),
            _ if a.is_constant() && b.is_constant() => Some(a.same(b)),
            _ if a.is_compared_by_identity() && b.is_compared_by_identity() => Some(a.same(b)),
            (Self::Instance(member), _) if member.class.is_enum() && a.same(b) => Some(true),
            _ if a.items().is_some() && b.items().is_some() => {
                let (left, right) = (a.sequence()?, b.sequence()?);
                if left.len() != right.len() {
                    return Some(false);
                }
                let is_ordered = a.collection_kind() != Some(CollectionKind::Set);
                if depth == 0 || left.len() > LONGEST_NESTED || !is_ordered {
                    return None;
                }
                let each: Vec<_> = left.iter().zip(right).map(|(a, b)| a.equals_within(*b, depth - 1)).collect();
                if each.contains(&Some(false)) {
                    return Some(false);
                }
                (!each.contains(&None) && a.collection_kind() == b.collection_kind()).then_some(true)
            }
            _ => {
                let is_plain_object = |v: Self| {
                    v.items().is_some() || v.entries().is_some() || matches!(v, Self::Function(_) | Self::Class(_))
                };
                (a.is_constant() && is_plain_object(b) || b.is_constant() && is_plain_object(a)).then_some(false)
            }
        }
    }

    pub(super) fn order(self, other: Self) -> Option<Ordering> {
        let flat = |a: Self, b: Self| match (a, b) {
            (Self::Int(a), Self::Int(b)) => Some(a.cmp(&b)),
            (Self::Str(a), Self::Str(b)) => Some(a.cmp(b)),
            _ => a.number()?.partial_cmp(&b.number()?),
        };
        let Some((left, right)) = self.sequence().zip(other.sequence()) else { return flat(self, other) };
        let first_difference = left.iter().zip(right).map(|(a, b)| flat(*a, *b)).find(|o| *o != Some(Ordering::Equal));
        first_difference.unwrap_or(Some(left.len().cmp(&right.len())))
    }

    fn is(self, other: Self) -> Option<bool> {
        let (a, b) = (self.plain(), other.plain());
        match (a, b) {
            // A package is there, but one of its members may hold anything.
            (Self::External(path), Self::None) => (!path.contains('.')).then_some(false),
            (Self::Either(options, _), Self::None) => {
                options.iter().all(|option| option.is_definite() && !option.is_none()).then_some(false)
            }
            _ if !a.is_definite() || !b.is_definite() => None,
            (Self::None | Self::Bool(_) | Self::Ellipsis, _) | (_, Self::None | Self::Bool(_) | Self::Ellipsis) => {
                Some(a.same(b))
            }
            _ if a.is_constant() && b.is_constant() => a.equals(b),
            (Self::Instance(_), Self::Instance(_)) => Some(a.same(b)),
            _ if a.is_compared_by_identity() && b.is_compared_by_identity() => Some(a.same(b)),
            _ => a.same(b).then_some(true),
        }
    }
}

impl<'a, L: Library> Machine<'a, L> {
    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        left: Value<'a, L>,
        right: Value<'a, L>,
        at: Place<'a>,
    ) -> Value<'a, L> {
        let is_elementwise = !matches!(op, CompareOp::Is | CompareOp::IsNot | CompareOp::In | CompareOp::NotIn);
        if is_elementwise
            && (matches!(left, Value::Native(_)) || matches!(right, Value::Native(_)))
            && let Some(result) = L::compare(self, op, [left, right], at)
        {
            return result;
        }
        let known = match op {
            CompareOp::Eq => left.equals(right),
            CompareOp::NotEq => left.equals(right).map(|equal| !equal),
            CompareOp::Is => left.is(right),
            CompareOp::IsNot => left.is(right).map(|same| !same),
            CompareOp::Lt => left.order(right).map(Ordering::is_lt),
            CompareOp::LtE => left.order(right).map(Ordering::is_le),
            CompareOp::Gt => left.order(right).map(Ordering::is_gt),
            CompareOp::GtE => left.order(right).map(Ordering::is_ge),
            CompareOp::In | CompareOp::NotIn => {
                return match self.contains(right, left) {
                    Value::Bool(found) => Value::Bool(found == (op == CompareOp::In)),
                    unknown => unknown,
                };
            }
        };
        known.map_or_else(|| Value::derived([left, right].into_iter().flat_map(with_items)), Value::Bool)
    }

    pub(super) fn contains(&mut self, container: Value<'a, L>, wanted: Value<'a, L>) -> Value<'a, L> {
        if matches!(container, Value::External("os.environ")) {
            return Value::derived([self.environment_variable(wanted, Value::Unbound)]);
        }
        let container = match container {
            Value::Collection(iterator) if iterator.is_iterator => {
                let items = self.drain(iterator);
                self.heap.contents(items)
            }
            _ => container,
        };
        let search = |items: &mut dyn ExactSizeIterator<Item = Value<'a, L>>, is_open: bool| {
            self.spend(items.len() / 8);
            let mut is_sure = !is_open;
            for item in items {
                match item.equals(wanted) {
                    Some(true) => return Some(true),
                    other => is_sure &= other.is_some(),
                }
            }
            is_sure.then_some(false)
        };
        let found = match (container, container.sequence(), container.entries()) {
            (Value::Str(text), ..) => wanted.str().map(|part| text.contains(part)),
            (_, Some(items), _) => search(&mut items.iter().copied(), false),
            (_, _, Some((pairs, is_open))) => search(&mut pairs.iter().map(|[key, _]| *key), is_open),
            _ => None,
        };
        let openness = Value::Unknown(if container.entries().is_some() { Doubt::Free } else { Doubt::None });
        found.map_or_else(|| Value::derived(with_items(container).chain([wanted, openness])), Value::Bool)
    }
}

/// The value and, for the sake of their doubt, its first items.
fn with_items<'a, L: Library>(value: Value<'a, L>) -> impl Iterator<Item = Value<'a, L>> {
    let inner = match value {
        Value::Many(item) => std::slice::from_ref(item),
        _ => value.sequence().unwrap_or_default(),
    };
    inner.iter().copied().take(LONGEST_NESTED).chain([value])
}
