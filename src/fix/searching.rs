//! Finds a file's nodes by their place, their name or their text, in a time that does not grow with the file.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprStringLiteral, FString, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::last_name;
use super::script::Script;
use super::tree::starting_in;

/// Positions among the file's expressions, sorted when they are first searched.
#[derive(Default)]
pub struct Orders {
    by_name: OnceCell<Vec<usize>>,
    by_text: OnceCell<Vec<usize>>,
}

/// For each name that was asked about, what `members_read` gives.
pub type MembersRead = RefCell<FxHashMap<String, Option<Rc<[String]>>>>;

fn text_of(expression: &Expr) -> Option<&str> {
    Some(expression.as_string_literal_expr()?.value.to_str())
}

impl<'a> Script<'a> {
    pub fn expressions_in(&self, range: TextRange) -> impl Iterator<Item = &'a Expr> {
        starting_in(&self.tree.expressions, range).iter().copied().filter(move |it| it.end() <= range.end())
    }

    pub fn statements_in(&self, range: TextRange) -> impl Iterator<Item = &'a Stmt> {
        starting_in(&self.tree.statements, range).iter().copied().filter(move |it| it.end() <= range.end())
    }

    /// The statements that hold a place, from the innermost outwards.
    pub fn statements_around(&self, range: TextRange) -> impl Iterator<Item = &'a Stmt> {
        let nearest = starting_in(&self.tree.statements, TextRange::up_to(range.start())).last().copied();
        let outwards = std::iter::successors(nearest, |&inner| self.statement_of(self.parent(inner)?));
        outwards.filter(move |statement| statement.range().contains_range(range))
    }

    pub fn import_at(&self, range: TextRange) -> Option<&'a Stmt> {
        self.statements_around(range).find(|it| it.is_import_stmt() || it.is_import_from_stmt())
    }

    /// Those that have a place between their quotation marks.
    pub fn f_strings_around(&self, range: TextRange) -> impl Iterator<Item = &'a FString> {
        let all = &self.tree.f_strings;
        let nearest = all[..all.partition_point(|string| string.start() < range.start())].last().copied();
        let outwards = std::iter::successors(nearest, |&it| self.ancestors(it.into()).find_map(AnyNodeRef::f_string));
        outwards.filter(move |string| string.start() < range.start() && range.end() < string.end())
    }

    /// The names and the attributes that end in a name, in source order.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &'a Expr> {
        self.named_from(name, TextRange::default())
    }

    /// The same, from the start of a place onwards.
    pub fn named_from(&self, name: &str, place: TextRange) -> impl Iterator<Item = &'a Expr> {
        let all = &self.tree.expressions;
        let order = self.orders.by_name.get_or_init(|| self.sorted_by(last_name));
        let first = order.partition_point(|&it| (last_name(all[it]), all[it].start()) < (Some(name), place.start()));
        order[first..].iter().map(|&it| all[it]).take_while(move |it| last_name(it) == Some(name))
    }

    /// The calls of what ends in a name, in source order.
    pub fn calls_of(&self, name: &str) -> impl Iterator<Item = &'a ExprCall> {
        self.named(name).filter_map(|function| self.call_of(function))
    }

    /// In the order of their texts, so that those which are no more than the start come first.
    pub fn strings_starting(&self, start: &str) -> impl Iterator<Item = &'a ExprStringLiteral> {
        let all = &self.tree.expressions;
        let order = self.orders.by_text.get_or_init(|| self.sorted_by(text_of));
        let rest = &order[order.partition_point(|&it| text_of(all[it]) < Some(start))..];
        rest.iter()
            .map_while(move |&it| all[it].as_string_literal_expr().filter(|it| it.value.to_str().starts_with(start)))
    }

    /// The attributes that are read from a name, each once. `None` unless it is bound once, and has no other use.
    pub fn members_read(&self, name: &str) -> Option<Rc<[String]>> {
        let find = || {
            (self.names.bindings(name).len() == 1).then_some(())?;
            let members =
                self.names.reads(name).iter().map(|read| Some(self.parent(*read)?.expr_attribute()?.attr.as_str()));
            let mut seen = FxHashSet::default();
            members.filter(|member| seen.insert(*member)).map(|member| member.map(str::to_owned)).collect()
        };
        self.members_read.borrow_mut().entry(name.to_owned()).or_insert_with(find).clone()
    }

    fn sorted_by(&self, key: fn(&Expr) -> Option<&str>) -> Vec<usize> {
        let mut keyed: Vec<_> = self.expressions().enumerate().filter_map(|(n, it)| Some((key(it)?, n))).collect();
        keyed.sort_unstable();
        keyed.into_iter().map(|(_, position)| position).collect()
    }
}
