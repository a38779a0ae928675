//! Writes facts down, once each, with how far they are proven.

use ruff_text_size::TextRange;
use rustc_hash::FxHashMap;

use crate::interpret::{CollectionKind, Doubt, Entry, Place};
use crate::keras::facts::{Fact, FactKind, KindKey, Origin, Seen, SeenCall, SeenTensor, Survey, Trail, Written};
use crate::keras::values::{Items, Kind, Machine, Object, Source, Tensor, Value};
use crate::source::Location;

/// How many of the calls that lead to a fault are kept: the outermost and the innermost.
const KEPT_CALLS: usize = 3;

/// A fact, with the entry points that led to it and whether each proved it.
#[derive(Clone)]
pub struct Finding {
    pub fact: Fact,
    pub entries: Vec<(Entry, bool)>,
    /// Whether it holds only if nothing switches tracing off.
    is_assumed: bool,
}

#[derive(Default)]
pub struct Record {
    pub findings: Vec<Finding>,
    /// What TensorFlow's functions were given in the runs that are no fault.
    pub other_uses: Vec<(Location, SeenCall)>,
    pub survey: Survey,
    pub written: Vec<Written>,
    /// What each assignment in the file gave, each time that it ran. `None` unless that is wanted.
    pub values: Option<Vec<(Location, Seen)>>,
    pub glimpses: super::Glimpses,
    pub entry: Entry,
    /// Whether the current entry point has asked for a model to run eagerly.
    pub saw_eager_run: bool,
    index_of: FxHashMap<((usize, TextRange), KindKey), usize>,
}

impl Record {
    pub fn end_entry(&mut self) {
        if std::mem::take(&mut self.saw_eager_run) {
            for finding in self.findings.iter_mut().filter(|finding| finding.is_assumed) {
                finding.entries.retain(|(entry, is_proven)| *is_proven || *entry != self.entry);
            }
        }
    }
}

/// What a fact rests on, which decides how much doubt it can bear.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Basis {
    /// What kind of thing something is. Any path that gets here fails, so only a possible guard makes it unproven.
    Kinds,
    /// Numbers, names or wiring, which a condition that kerlint lost track of may rule out. Then nothing is said.
    Values,
    /// It is likely, and never proven.
    Likelihood,
}

impl<'a> Machine<'a> {
    /// Records that the code raises here, unless it catches the exception. An empty name is one of any type.
    pub fn fault(&mut self, at: Place<'a>, exception: &str, basis: Basis, kind: FactKind) {
        if self.is_raising() {
            return;
        }
        if basis == Basis::Likelihood {
            self.may_raise();
        } else if self.is_caught(exception) {
            return;
        }
        self.note(at, basis, kind);
    }

    /// Records something that raises nothing here, such as a model that is silently wrong.
    pub fn note(&mut self, at: Place<'a>, basis: Basis, kind: FactKind) {
        self.note_outer_read();
        let is_assumed = self.library.context.is_assumed;
        let is_doubted = (basis == Basis::Values || is_assumed) && self.doubt >= Doubt::Lost;
        // A project that is moved has worked, so what differs between the generations is worth a warning on any path.
        let is_moved = self.library.version.is_migration && kind.is_of_generation();
        if self.muted > 0 || self.is_raising() || is_doubted && !is_moved {
            return;
        }
        let is_proven = basis != Basis::Likelihood && self.doubt < Doubt::Environment && !is_assumed && !is_doubted;
        let next = self.library.record.findings.len();
        let index = *self.library.record.index_of.entry((at.key(), kind.key())).or_insert(next);
        let entry = self.library.record.entry;
        let known = self.library.record.findings.get(index).map(|known| known.fact.rank());
        if known.is_some_and(|known| known >= (kind.fails(), is_proven)) {
            let finding = &mut self.library.record.findings[index];
            if let (FactKind::RawOp(known), FactKind::RawOp(new)) = (&mut finding.fact.kind, &kind) {
                known.op.absorb(new.op.clone());
            }
            if finding.fact.kind.fails() == kind.fails() && finding.entries.last() != Some(&(entry, is_proven)) {
                finding.entries.push((entry, is_proven));
            }
            return;
        }
        let version = &self.library.version;
        let keras = kind.flavor().map_or_else(|| version.clone(), |flavor| version.judging(flavor));
        let fact = Fact { at: at.location(), keras, calls: self.calls(), is_proven, kind };
        let finding = Finding { fact, entries: vec![(entry, is_proven)], is_assumed };
        match self.library.record.findings.get_mut(index) {
            Some(weaker) => *weaker = finding,
            None => self.library.record.findings.push(finding),
        }
    }

    pub fn calls(&self) -> Vec<Location> {
        // An entry point is not called from anywhere.
        let called = self.frames.iter().filter(|frame| frame.call_site.key() != frame.function.place().key());
        let sites: Vec<_> = called.map(|frame| frame.call_site).filter(|site| site.call_form().is_some()).collect();
        let inner = sites.iter().skip(sites.len().saturating_sub(KEPT_CALLS - 1).max(1));
        sites.first().into_iter().chain(inner).map(|site| site.location()).collect()
    }

    /// Where a tensor comes from. `at` is the expression that holds it.
    pub fn trail(&self, tensor: &'a Tensor<'a>, at: Place<'a>) -> Trail {
        let root = tensor.root();
        let origin = match (root.kind, root.trace, root.source) {
            (Kind::Traced, Some(trace), _) => Origin::Traced(trace.kind),
            (Kind::Variable, ..) => Origin::Variable,
            (_, _, Source::Input) => Origin::Input,
            _ => Origin::Model,
        };
        let traced_at =
            root.trace.filter(|trace| trace.at.key() != root.made_at.key()).map(|trace| trace.at.location());
        Trail { flavor: tensor.flavor, origin, origin_at: root.made_at.location(), traced_at, held_at: at.location() }
    }

    /// A fault on a tensor that an uncalled function took from the top level is not sure to happen. Nor is one
    /// that a patch of the tensor's class may prevent, or one in a branch of traced code that may be for eager runs.
    pub fn basis_for(&self, tensor: &'a Tensor<'a>) -> Basis {
        let has_open_mode = self.library.context.has_open_mode;
        let is_guarded = tensor.kind == Kind::Traced
            && (has_open_mode && self.doubt >= Doubt::Lost
                || tensor.root().trace.is_some_and(|trace| trace.doubt < self.doubt));
        self.library.depends_on_mode.set(self.library.depends_on_mode.get() || is_guarded && has_open_mode);
        let is_replaced = tensor.kind == Kind::Traced
            && self.library.context.trace.is_none()
            && tensor.root().id <= self.library.last_eager_run;
        if is_guarded
            || is_replaced
            || tensor.root().id <= self.library.entry_start
            || self.library.patches.alter_tensors()
        {
            Basis::Likelihood
        } else {
            Basis::Kinds
        }
    }
}

pub fn seen(value: Value<'_>) -> Seen {
    seen_within(value, 3)
}

fn seen_within(value: Value<'_>, depth: u32) -> Seen {
    const LONGEST: usize = 32;
    match value.plain() {
        Value::None => Seen::None,
        Value::Bool(flag) => Seen::Bool(flag),
        Value::Int(int) => Seen::Int(int),
        Value::Float(float) => Seen::Float(float),
        Value::Str(text) => Seen::Str(text.to_owned()),
        Value::Native(Object::Api(symbol)) => Seen::Library(symbol.id().to_owned()),
        Value::External(path) => Seen::Library(path.to_owned()),
        Value::Native(Object::Array(_)) => Seen::Array,
        _ if value.is_of_unknown_kind() => Seen::Unknown,
        Value::Native(Object::Tensor(tensor)) => Seen::Tensor(SeenTensor {
            symbolic: matches!(tensor.kind, Kind::Symbolic | Kind::Unknown),
            variable: tensor.kind == Kind::Variable,
            shape: tensor.shape.get().sizes().map(<[_]>::to_vec),
            dtype: tensor.dtype,
            holds_sizes: tensor.sizes_held.is_some(),
        }),
        Value::Either(options, _) => {
            options.iter().find(|option| option.tensor().is_some()).map_or(Seen::Unknown, |t| seen_within(*t, 0))
        }
        Value::Native(_) | Value::Function(_) | Value::Method(_) | Value::Partial(_) | Value::Instance(_) => {
            Seen::Object
        }
        Value::Class(_) | Value::Module(_) => Seen::Object,
        plain => match plain.items().filter(|_| depth > 0) {
            Some(Items::Known(items)) if items.len() <= LONGEST => {
                let items = items.iter().map(|item| seen_within(*item, depth - 1)).collect();
                if plain.collection_kind() == Some(CollectionKind::List) {
                    Seen::List(items)
                } else {
                    Seen::Tuple(items)
                }
            }
            Some(Items::Known(items)) => {
                let tensor = items.iter().find(|item| item.tensor().is_some());
                Seen::Many(Box::new(tensor.map_or(Seen::Unknown, |item| seen_within(*item, 0))))
            }
            Some(Items::Many(item)) => Seen::Many(Box::new(seen_within(item, depth - 1))),
            None => Seen::Unknown,
        },
    }
}
