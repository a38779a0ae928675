//! The frames of pandas, of which only the columns that the code selects are known.

use std::cell::Cell;

use crate::interpret::Place;
use crate::keras::catalog::Names;
use crate::keras::model::DATA_METHODS;
use crate::keras::shape::{Size, Sizes};
use crate::keras::values::{Args, Array, Content, Foreign, Machine, Meaning, Object, Span, Value, is_list};
use crate::source::Word;

const READERS: Names = Names::of("pandas.read_csv pandas.read_parquet pandas.read_table pandas.get_dummies");
/// Those that change what a reader returns.
const READER_OPTIONS: Names = Names::of("chunksize iterator squeeze");
const KEEP_COLUMNS: Names = Names::of("astype copy fillna head interpolate replace sample sort_values tail");
const CHANGE_COLUMNS: Names = Names::of("drop dropna");

impl<'a> Machine<'a> {
    fn frame(&self, columns: Size) -> Value<'a> {
        self.keep_foreign(Foreign::Table { columns: Some(Cell::new(columns)) })
    }

    fn table(&self, columns: Option<Size>) -> Value<'a> {
        self.keep_foreign(Foreign::Table { columns: columns.map(Cell::new) })
    }

    pub fn table_library(&mut self, path: &str, args: Args<'a>, at: Place<'a>) -> Option<Value<'a>> {
        let is_frame = matches!(args.first().foreign(), Some(Foreign::Table { columns: Some(_) }));
        if path == "pandas.get_dummies" && !is_frame && args.list.len() == 1 {
            return Some(self.data(self.new_numbers(Meaning::OneHot, Some(Span::UNIT), at)));
        }
        let is_plain = READER_OPTIONS.iter().all(|name| args.option(name).is_none());
        (READERS.has(path) && is_plain).then(|| self.frame(Size::Unknown))
    }

    /// Any other value stays as it is.
    pub fn table_as_array(&self, value: Value<'a>, at: Place<'a>) -> Value<'a> {
        let Some(Foreign::Table { columns }) = value.foreign() else { return value };
        let sizes: Sizes = [Size::Unknown].into_iter().chain(columns.as_ref().map(Cell::get)).collect();
        self.array(Array { content: Content::Cells, ..Array::new(self.kept_shape(Some(&sizes)), None, at) })
    }

    /// The array that the code itself takes from a table.
    fn cells_of(&self, table: Value<'a>, at: Place<'a>) -> Value<'a> {
        self.with_numbers(self.table_as_array(table, at), Some(self.new_numbers(Meaning::Unknown, None, at)))
    }

    /// Some of its rows, as a split gives.
    pub fn table_like(&self, value: Value<'a>) -> Option<Value<'a>> {
        let Foreign::Table { columns } = value.foreign()? else { return None };
        Some(self.table(columns.as_ref().map(Cell::get)))
    }

    pub fn join_foreign(&self, a: &Foreign<'a>, b: &Foreign<'a>) -> Option<Value<'a>> {
        match (a, b) {
            (Foreign::Table { columns: a }, Foreign::Table { columns: b }) if a.is_some() == b.is_some() => {
                Some(self.table(a.as_ref().map(|_| Size::Unknown)))
            }
            (Foreign::Data(_), Foreign::Data(_)) => Some(self.keep_foreign(Foreign::Data(Cell::new(None)))),
            _ => None,
        }
    }

    pub fn foreign_attribute(&mut self, of: &'a Foreign<'a>, name: Word, at: Place<'a>) -> Value<'a> {
        let (object, value) = (Object::Foreign(of), Value::Native(Object::Foreign(of)));
        match (of, name.as_str()) {
            (Foreign::Bunch { data, .. }, "data") => *data,
            (Foreign::Bunch { target, .. }, "target") => *target,
            (Foreign::Data(_), "values") => value,
            (Foreign::Data(_), _) if DATA_METHODS.has(&name) => object.method(&self.heap, name),
            (Foreign::GoneModule { now, then }, _) => self.member_of_gone(*now, *then, name).unwrap_or(Value::LOST),
            (Foreign::Table { .. }, "values") => self.cells_of(value, at),
            (Foreign::Table { .. }, "shape") => {
                let array = self.table_as_array(value, at);
                self.attribute(array, name, at)
            }
            (Foreign::Table { .. }, "columns" | "index" | "dtypes") => Value::LOST,
            (Foreign::Table { .. }, "iloc" | "to_numpy") => object.method(&self.heap, name),
            (Foreign::Table { .. }, _) if KEEP_COLUMNS.has(&name) || CHANGE_COLUMNS.has(&name) => {
                object.method(&self.heap, name)
            }
            (Foreign::Picture { .. }, "size" | "width" | "height" | "mode") => Value::LOST,
            (Foreign::Picture { .. }, "resize" | "convert" | "copy" | "crop" | "rotate" | "show" | "save") => {
                object.method(&self.heap, name)
            }
            (Foreign::OfTfKeras { .. }, "compile") => object.method(&self.heap, name),
            _ => {
                of.forget();
                Value::LOST
            }
        }
    }

    pub fn foreign_method(&mut self, of: &'a Foreign<'a>, name: &str, args: Args<'a>, at: Place<'a>) -> Value<'a> {
        let result = match of {
            Foreign::Data(_) => Some(self.data_method(Value::Native(Object::Foreign(of)), name, args, at)),
            Foreign::Picture { sides, channels, .. } => self.picture_method(sides.get(), *channels, name, args, at),
            Foreign::Table { .. } if args.option("inplace").is_some() => None,
            Foreign::Table { .. } if name == "to_numpy" => Some(self.cells_of(Value::Native(Object::Foreign(of)), at)),
            Foreign::Table { columns } if KEEP_COLUMNS.has(name) && args.option("axis").is_none() => {
                Some(self.table(columns.as_ref().map(Cell::get)))
            }
            Foreign::Table { columns } => Some(self.table(columns.as_ref().map(|_| Size::Unknown))),
            _ => return self.call_foreign(of, name, args, at),
        };
        result.unwrap_or_else(|| {
            of.forget();
            self.call_unknown(Value::LOST, args)
        })
    }

    /// `frame["a"]` and `frame[["a", "b"]]`.
    pub fn foreign_item(&mut self, of: &'a Foreign<'a>, index: Value<'a>) -> Option<Value<'a>> {
        match (of, index) {
            (Foreign::Bunch { data, .. }, Value::Str("data")) => Some(*data),
            (Foreign::Bunch { target, .. }, Value::Str("target")) => Some(*target),
            (Foreign::Table { columns }, Value::Slice(_)) => Some(self.table(columns.as_ref().map(Cell::get))),
            (Foreign::Table { columns: Some(_) }, Value::Str(_)) => Some(self.table(None)),
            (Foreign::Table { columns: Some(_) }, _) if is_list(index) => {
                let names = index.sequence().filter(|names| names.iter().all(|name| name.str().is_some()));
                Some(self.frame(Size::of(names.map(|names| names.len() as i64))))
            }
            _ => None,
        }
    }

    /// `frame.iloc[rows, columns]`. A slice may reach past the last column.
    pub fn cells_at(&mut self, of: &'a Foreign<'a>, index: Value<'a>) -> Option<Value<'a>> {
        let Foreign::Table { columns } = of else { return None };
        match index {
            Value::Slice(_) => Some(self.table(columns.as_ref().map(Cell::get))),
            Value::Tuple([Value::Slice(_), Value::Int(_)]) => Some(self.table(None)),
            Value::Tuple([Value::Slice(_), Value::Slice(_)]) => Some(self.frame(Size::Unknown)),
            Value::Tuple([Value::Slice(_), picked]) => {
                let places = picked.sequence().filter(|all| all.iter().all(|it| matches!(it, Value::Int(_))))?;
                Some(self.frame(Size::Known(places.len() as i64)))
            }
            _ => None,
        }
    }
}
