//! Arithmetic on sizes and shapes, the same for layers, functions and arrays.

use smallvec::SmallVec;

use crate::interpret::{index_in, slice_span};
use crate::keras::Value;
use crate::keras::facts::ShapeProblem;
use crate::keras::seen::Size;

pub type Sizes = SmallVec<[Size; 6]>;

/// No tensor of TensorFlow's or array of NumPy's in real use has more axes.
const HIGHEST_RANK: usize = 32;

/// Why there is no shape to give.
pub enum Stop {
    Unknown,
    Fault(ShapeProblem),
}

pub type Inferred<T = Sizes> = Result<T, Stop>;

impl From<ShapeProblem> for Stop {
    fn from(problem: ShapeProblem) -> Self {
        Self::Fault(problem)
    }
}

pub trait OrUnknown<T> {
    fn known(self) -> Inferred<T>;
}

impl<T> OrUnknown<T> for Option<T> {
    fn known(self) -> Inferred<T> {
        self.ok_or(Stop::Unknown)
    }
}

impl Size {
    pub fn number(self) -> Option<i64> {
        if let Self::Known(size) = self { Some(size) } else { None }
    }

    pub(in crate::keras) fn of(number: Option<i64>) -> Self {
        number.filter(|size| *size >= 0).map_or(Self::Unknown, Self::Known)
    }

    /// `None` stays `None`, unless the change itself is unknown.
    pub(super) fn map(self, change: impl FnOnce(i64) -> Option<i64>) -> Self {
        self.number().map_or(self, |size| Self::of(change(size)))
    }

    pub(super) fn combine(self, other: Self, with: fn(i64, i64) -> Option<i64>) -> Self {
        match (self, other) {
            (Self::Known(a), Self::Known(b)) => Self::of(with(a, b)),
            (Self::Unknown, _) | (_, Self::Unknown) => Self::Unknown,
            _ => Self::Dynamic,
        }
    }

    pub(super) fn differs(self, other: Self) -> bool {
        matches!((self, other), (Self::Known(a), Self::Known(b)) if a != b)
    }

    /// For where the data may fix a size that the wiring left open.
    pub(in crate::keras) fn loosened(self) -> Self {
        Self::of(self.number())
    }
}

pub fn unknown_sizes(rank: usize) -> Sizes {
    SmallVec::from_elem(Size::Unknown, rank)
}

pub fn product(sizes: &[Size]) -> Size {
    sizes.iter().fold(Size::Known(1), |all, size| all.combine(*size, i64::checked_mul))
}

pub fn any_differ(a: &[Size], b: &[Size]) -> bool {
    a.iter().zip(b).any(|(a, b)| a.differs(*b))
}

pub fn axis_in(axis: i64, rank: usize) -> Inferred<usize> {
    index_in(axis, rank).ok_or(ShapeProblem::NoSuchAxis(axis).into())
}

/// A number or a sequence of them.
pub fn numbers(value: Value<'_>) -> Option<SmallVec<[i64; 6]>> {
    match value.sequence() {
        Some(items) => items.iter().map(|item| item.int()).collect(),
        None => value.int().map(|only| SmallVec::from_slice(&[only])),
    }
}

/// A shape as it is asked for, where `Known(-1)` stands for the rest.
pub fn requested(value: Value<'_>) -> Option<Sizes> {
    let size = |item: &Value<'_>| item.int().filter(|size| *size >= -1).map_or(Size::Unknown, Size::Known);
    match value.sequence() {
        Some(items) => (items.len() <= HIGHEST_RANK).then(|| items.iter().map(size).collect()),
        None => value.int().map(|_| SmallVec::from_slice(&[size(&value)])),
    }
}

/// How two sizes that must be equal come out when only one is a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mixed {
    TakesNumber,
    TakesNone,
    TakesFirst,
    Unsure,
}

impl Mixed {
    pub fn of(self, a: Size, b: Size) -> Size {
        match (self, a, b) {
            _ if a == b => a,
            (Self::TakesFirst, ..) => a,
            (Self::TakesNumber, Size::Known(size), _) | (Self::TakesNumber, _, Size::Known(size)) => Size::Known(size),
            (Self::TakesNone, Size::Dynamic, _) | (Self::TakesNone, _, Size::Dynamic) => Size::Dynamic,
            (Self::TakesNone, Size::Known(size), _) | (Self::TakesNone, _, Size::Known(size)) => Size::Known(size),
            _ => Size::Unknown,
        }
    }
}

pub fn broadcast_pair(a: &[Size], b: &[Size], mixed: Mixed) -> Option<Sizes> {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    let mut result = Sizes::from_slice(long);
    for (size, other) in result.iter_mut().rev().zip(short.iter().rev()) {
        *size = match (*size, *other) {
            (Size::Known(1), other) | (other, Size::Known(1)) => other,
            (size, other) if size.differs(other) => return None,
            (size, other) => mixed.of(size, other),
        };
    }
    Some(result)
}

/// The first two operands that clash.
fn clash(all: &[&[Size]], clashes: impl Fn(&[Size], &[Size]) -> bool) -> Option<[usize; 2]> {
    const MOST_COMPARED: usize = 64;
    let mut pairs = (1..all.len().min(MOST_COMPARED)).flat_map(|second| (0..second).map(move |first| [first, second]));
    pairs.find(|[first, second]| clashes(all[*first], all[*second]))
}

pub fn broadcast(all: &[&[Size]], mixed: Mixed) -> Inferred {
    all.iter().try_fold(Sizes::new(), |joined, next| broadcast_pair(&joined, next, mixed)).ok_or_else(|| {
        let pair = clash(all, |a, b| broadcast_pair(a, b, mixed).is_none());
        pair.map_or(Stop::Unknown, |pair| ShapeProblem::Broadcast(pair).into())
    })
}

/// The shapes end to end along an axis, or with no axis the shape that they all have.
pub fn join(all: &[&[Size]], axis: Option<i64>, mixed: Mixed) -> Inferred {
    let (first, rest) = all.split_first().known()?;
    let is_same_rank = rest.iter().all(|next| next.len() == first.len());
    let axis = axis.filter(|_| is_same_rank).map(|axis| axis_in(axis, first.len())).transpose()?;
    let clashes = |a: &[Size], b: &[Size]| {
        a.len() != b.len() || is_same_rank && (0..a.len()).any(|n| Some(n) != axis && a[n].differs(b[n]))
    };
    let mut result = Sizes::from_slice(first);
    for next in rest {
        if clashes(&result, next) {
            return Err(ShapeProblem::Join(clash(all, clashes).known()?).into());
        }
        for (n, (size, other)) in result.iter_mut().zip(*next).enumerate() {
            *size = if Some(n) == axis { size.combine(*other, i64::checked_add) } else { mixed.of(*size, *other) };
        }
    }
    Ok(result)
}

pub fn reshape(sizes: Option<&[Size]>, mut target: Sizes) -> Inferred {
    const REST: Size = Size::Known(-1);
    let count = sizes.map_or(Size::Unknown, product);
    let given: Sizes = target.iter().copied().filter(|size| *size != REST).collect();
    let (has_rest, given) = match target.len() - given.len() {
        rests @ (0 | 1) => (rests == 1, product(&given)),
        _ => return Err(Stop::Unknown),
    };
    if let (Size::Known(count @ 1..), Size::Known(given @ 1..)) = (count, given)
        && if has_rest { count % given != 0 } else { count != given }
    {
        return Err(ShapeProblem::Reshape { target: target.to_vec(), count }.into());
    }
    if let Some(rest) = target.iter_mut().find(|size| **size == REST) {
        *rest = count.combine(given, i64::checked_div);
    }
    Ok(target)
}

pub fn permute(sizes: &[Size], order: &[i64]) -> Inferred {
    if order.len() != sizes.len() {
        return Err(ShapeProblem::Rank { wanted: order.len(), or_more: false }.into());
    }
    order.iter().map(|axis| Ok(sizes[index_in(*axis, sizes.len()).known()?])).collect()
}

pub fn reduce(sizes: &[Size], axes: Option<&[i64]>, keeps_axes: bool) -> Inferred {
    let chosen: SmallVec<[usize; 6]> = match axes {
        Some(axes) => axes.iter().map(|axis| index_in(*axis, sizes.len())).collect::<Option<_>>().known()?,
        None => (0..sizes.len()).collect(),
    };
    let kept = |(axis, size): (usize, &Size)| {
        if chosen.contains(&axis) { keeps_axes.then_some(Size::Known(1)) } else { Some(*size) }
    };
    Ok(sizes.iter().enumerate().filter_map(kept).collect())
}

pub fn insert(sizes: &[Size], axis: i64, size: Size) -> Inferred {
    let mut result = Sizes::from_slice(sizes);
    result.insert(index_in(axis, sizes.len() + 1).filter(|_| sizes.len() < HIGHEST_RANK).known()?, size);
    Ok(result)
}

pub fn with_last(sizes: &[Size], last: Size) -> Sizes {
    sizes[..sizes.len().saturating_sub(1)].iter().copied().chain([last]).collect()
}

pub fn matrix_product(a: &[Size], b: &[Size], mixed: Mixed) -> Inferred {
    let ([a_batch @ .., rows, inner], [b_batch @ .., other_inner, columns]) = (a, b) else { return Err(Stop::Unknown) };
    if inner.differs(*other_inner) {
        return Err(ShapeProblem::Product([0, 1]).into());
    }
    let mut result = broadcast(&[a_batch, b_batch], mixed)?;
    result.extend([*rows, *columns]);
    Ok(result)
}

/// Indexing by numbers, slices, `None` and `...`.
pub fn subscript(sizes: &[Size], index: Value<'_>) -> Option<Sizes> {
    let parts = if let Value::Tuple(parts) = index { parts } else { std::slice::from_ref(&index) };
    let taken = parts.iter().filter(|part| !matches!(part, Value::None | Value::Ellipsis)).count();
    let mut skipped = Some(sizes.len().checked_sub(taken)?);
    let (mut result, mut rest) = (Sizes::new(), sizes.iter().copied());
    for part in parts {
        match part {
            Value::None => result.push(Size::Known(1)),
            Value::Ellipsis => result.extend(rest.by_ref().take(skipped.take()?)),
            Value::Int(_) => _ = rest.next(),
            Value::Slice(ends) if slice_span(ends, 1).is_some() => {
                result.push(rest.next()?.map(|size| Some(slice_span(ends, size)?.2)));
            }
            Value::Slice(_) => result.push(rest.next().and(Some(Size::Unknown))?),
            _ => return None,
        }
    }
    result.extend(rest);
    (result.len() <= HIGHEST_RANK).then_some(result)
}

/// The shape of a tensor, an array, a number or nested lists of these.
pub fn sizes_of(value: Value<'_>) -> Option<Sizes> {
    sizes_within(value, &mut 4096)
}

fn sizes_within(value: Value<'_>, work: &mut u32) -> Option<Sizes> {
    use crate::keras::Items;
    *work = work.checked_sub(1)?;
    if let Some(tensor) = value.tensor() {
        return tensor.sure_sizes().map(Sizes::from_slice);
    }
    if let Some(array) = value.array() {
        return array.sizes().map(Sizes::from_slice);
    }
    if value.number().is_some() {
        return Some(Sizes::new());
    }
    if value.collection_kind().is_some_and(|kind| kind != crate::interpret::CollectionKind::List) {
        return None;
    }
    // Each level of nesting costs more, so that a list that holds itself ends soon.
    *work = work.checked_sub(4)?;
    let (count, row) = match value.items()? {
        Items::Many(item) => (Size::Unknown, sizes_within(item, work)?),
        Items::Known(items) => {
            let first = sizes_within(*items.first()?, work)?;
            let is_regular = items[1..].iter().all(|item| sizes_within(*item, work).as_ref() == Some(&first));
            (Size::Known(items.len() as i64), is_regular.then_some(first)?)
        }
    };
    insert(&row, 0, count).ok()
}
