//! A built-in layer's settings, whichever generation's names and positions they were given by.

use smallvec::SmallVec;

use super::{Layer, Trait, Value, numbers};
use crate::keras::shape::{Inferred, OrUnknown, Size};
use crate::version::{Behaviours, Flavor};

/// The names of the sides of a kernel, where it is given by one number for each.
const KERNEL_SIDES: &[&str] = &["nb_row", "nb_col", "kernel_dim1", "kernel_dim2", "kernel_dim3"];
/// What the user may set on a layer without changing its shapes.
pub const HARMLESS_ATTRIBUTES: &[&str] = &["trainable", "name", "_name", "supports_masking", "added loss"];
const SHAPING_METHODS: &[&str] =
    &["call", "__call__", "build", "compute_output_shape", "get_output_shape_for", "_merge_function", "convolution_op"];

pub type PerAxis = SmallVec<[i64; 6]>;

pub struct Settings<'a> {
    pub layer: &'a Layer<'a>,

    pub given: SmallVec<[(&'static str, Value<'a>); 8]>,
    /// Whether one of its settings was changed on a layer that may be this one.
    pub may_be_changed: bool,
}

impl Behaviours for Settings<'_> {
    fn flavor(&self) -> Flavor {
        self.layer.flavor
    }
}

impl<'a> Settings<'a> {
    /// Keras 2.2 reads `Conv2D(8, 3, 3)` as Keras 1 did.
    pub fn read_kernel_by_sides(&mut self) {
        let is_legacy = self.adapts_keras_1_calls();
        let sides = self.spatial_rank().filter(|rank| is_legacy && *rank > 1 && self.layer.is(Trait::KernelBySides));
        let positional = self.layer.args.get().positional();
        let Some(sides) = sides.filter(|sides| positional.len() == sides + 1) else {
            return;
        };
        if positional[1..].iter().all(|arg| arg.value.items().is_none()) {
            let are_numbers = positional[1..].iter().all(|arg| arg.value.int().is_some());
            for (setting, name) in self.given.iter_mut().skip(1).take(sides).zip(KERNEL_SIDES) {
                *setting = if are_numbers { (name, setting.1) } else { (setting.0, Value::LOST) };
            }
        }
    }

    /// Whether the user's code may have changed what the layer does with its settings.
    pub fn is_altered(&self) -> bool {
        let is_set = |attributes: Vec<(crate::source::Word, Value<'a>)>| {
            let is_own = |name: &str| self.layer.class.parameters().is_none_or(|mut all| all.any(|p| p.name == name));
            attributes.iter().any(|(name, _)| !HARMLESS_ATTRIBUTES.contains(&name.as_str()) && is_own(name))
        };
        self.may_be_changed
            || is_set(self.layer.attributes.all())
            || self.layer.instance.is_some_and(|instance| {
                self.layer.has_unknown_base()
                    || is_set(instance.attributes.all())
                    || instance.class.own_lineage().any(|class| is_set(class.attributes.all()))
                    || self.layer.overrides_any(SHAPING_METHODS)
            })
    }

    fn written(&self, name: &str) -> Option<Value<'a>> {
        self.given.iter().find(|(given, _)| *given == name).map(|(_, value)| *value)
    }

    /// Whether it is surely given, and may be switched on.
    pub fn is_written(&self, name: &str) -> bool {
        self.written(name).is_some_and(|value| !matches!(value, Value::None | Value::Bool(false)))
    }

    /// `None` means the default.
    pub fn raw(&self, name: &str) -> Option<Value<'a>> {
        self.written(name).or(self.layer.args.get().is_open().then_some(Value::LOST))
    }

    /// Like `raw`, where passing `None` asks for the default.
    pub fn get(&self, name: &str) -> Option<Value<'a>> {
        self.raw(name).filter(|value| !value.is_none())
    }

    pub fn flag(&self, name: &str, default: bool) -> Option<bool> {
        self.raw(name).map_or(Some(default), Value::flag)
    }

    pub fn number(&self, name: &str, default: i64) -> Option<i64> {
        self.get(name).map_or(Some(default), Value::int)
    }

    pub fn size(&self, name: &str) -> Size {
        Size::of(self.get(name).and_then(Value::int).filter(|size| *size > 0))
    }

    pub fn units(&self) -> Size {
        self.size(if self.written("output_dim").is_some() { "output_dim" } else { "units" })
    }

    /// The 2 of `Conv2D`.
    pub fn spatial_rank(&self) -> Option<usize> {
        let kind = self.layer.kind();
        let digit = kind.strip_suffix("Transpose").unwrap_or(kind).strip_suffix('D')?.bytes().last()?;
        matches!(digit, b'1'..=b'3').then(|| usize::from(digit - b'0'))
    }

    /// A positive number for each spatial axis. The default 0 means that the setting must be given.
    pub fn per_axis(&self, name: &str, default: i64) -> Option<PerAxis> {
        let rank = self.spatial_rank()?;
        let all = match self.get(name) {
            Some(value) if value.items().is_some() => numbers(value)?,
            value => SmallVec::from_elem(value.map_or(Some(default), Value::int)?, rank),
        };
        (all.len() == rank && all.iter().all(|number| (1..1 << 24).contains(number))).then_some(all)
    }

    pub fn kernel(&self) -> Option<PerAxis> {
        let sides: Option<PerAxis> =
            KERNEL_SIDES.iter().filter_map(|name| self.written(name)).map(Value::int).collect();
        let is_whole = |sides: &PerAxis| {
            Some(sides.len()) == self.spatial_rank() && sides.iter().all(|side| (1..1 << 24).contains(side))
        };
        match sides? {
            sides if sides.is_empty() => self.per_axis("kernel_size", 0),
            sides => Some(sides).filter(is_whole),
        }
    }

    pub fn is_channels_first(&self) -> Inferred<bool> {
        let given = self.get("data_format").filter(|format| format.str() != Some("default"));
        let follows_global = || {
            let own = self.layer.class.parameters().and_then(|mut all| all.find(|p| p.name == "data_format"));
            self.spatial_rank() != Some(1) || own.is_some_and(|own| own.default == Some("None"))
        };
        match given.unwrap_or(self.layer.default_format).str() {
            Some("channels_last" | "tf") => Ok(false),
            _ if given.is_none() && !follows_global() => Ok(false),
            format => format.filter(|format| matches!(*format, "channels_first" | "th")).map(|_| true).known(),
        }
    }
}
