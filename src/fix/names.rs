//! Where a file binds and reads each name, and what its imported names mean.

use std::cell::RefCell;

use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::{Alias, AnyNodeRef, Expr, ExprName, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use super::script::{Script, items};
use super::tree::starting_in;

/// The function, class, lambda or comprehension that owns a name. `None` is the module.
pub type Scope = Option<TextRange>;

const LIBRARIES: [&str; 3] = ["tensorflow", "keras", "tf_keras"];
const LONGEST_ALIAS_CHAIN: u8 = 4;

#[derive(Default)]
pub struct Names<'a> {
    bindings: FxHashMap<&'a str, Bindings<'a>>,
    reads: FxHashMap<&'a str, Vec<&'a ExprName>>,
    /// Every `import` and `from` statement, in source order.
    pub imports: Vec<TextRange>,
    meanings: RefCell<Meanings>,
}

/// Of the variables with many bindings: by the first one, and by the aliases that may still be followed.
type Meanings = FxHashMap<(TextRange, u8), Option<Vec<String>>>;

/// Those of one name.
#[derive(Default)]
struct Bindings<'a> {
    by_place: Vec<Binding<'a>>,
    /// Empty if that order is the same.
    by_scope: Vec<Binding<'a>>,
    is_shared: bool,
}

#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub node: AnyNodeRef<'a>,
    pub scope: Scope,
}

impl Ranged for Binding<'_> {
    fn range(&self) -> TextRange {
        self.node.range()
    }
}

impl<'a> Names<'a> {
    /// Takes in a node, given its ancestors from the module inwards.
    pub(super) fn note(&mut self, node: AnyNodeRef<'a>, ancestors: &[AnyNodeRef<'a>]) {
        let bound = match node {
            AnyNodeRef::ExprName(name) if name.ctx.is_load() => {
                return self.reads.entry(&name.id).or_default().push(name);
            }
            AnyNodeRef::StmtImport(_) | AnyNodeRef::StmtImportFrom(_) => return self.imports.push(node.range()),
            AnyNodeRef::ExprName(name) => name.id.as_str(),
            AnyNodeRef::Alias(alias) => bound_name(alias),
            AnyNodeRef::Parameter(parameter) => &parameter.name,
            AnyNodeRef::StmtFunctionDef(function) => &function.name,
            AnyNodeRef::StmtClassDef(class) => &class.name,
            AnyNodeRef::Identifier(name) if ancestors.last().is_some_and(binds_its_identifiers) => name,
            _ => return,
        };
        let scope = scopes(node, ancestors.iter().rev().copied()).next().flatten();
        let bindings = self.bindings.entry(bound).or_default();
        bindings.by_place.push(Binding { node, scope });
        bindings.is_shared |= node.is_identifier();
    }

    /// Once all the nodes are taken in.
    pub(super) fn put_in_order(&mut self) {
        self.reads.values_mut().for_each(|reads| reads.sort_by_key(|read| read.start()));
        for bindings in self.bindings.values_mut() {
            bindings.by_place.sort_by_key(|binding| binding.node.start());
            if !bindings.by_place.is_sorted_by_key(|binding| rank(binding.scope)) {
                bindings.by_scope = bindings.by_place.clone();
                bindings.by_scope.sort_by_key(|binding| rank(binding.scope));
            }
        }
    }

    fn by_scope(&self, name: &str) -> &[Binding<'a>] {
        self.bindings.get(name).map_or(&[], |it| if it.by_scope.is_empty() { &it.by_place } else { &it.by_scope })
    }

    /// The bindings of a name in each scope that has some.
    pub fn variables(&self, name: &str) -> impl Iterator<Item = &[Binding<'a>]> {
        self.by_scope(name).chunk_by(|one, other| one.scope == other.scope)
    }

    /// In any scope, in source order.
    pub fn bindings(&self, name: &str) -> &[Binding<'a>] {
        self.bindings.get(name).map_or(&[], |bindings| &bindings.by_place)
    }

    pub fn reads(&self, name: &str) -> &[&'a ExprName] {
        self.reads.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn all_read(&self) -> impl Iterator<Item = &'a str> {
        self.reads.keys().copied()
    }

    pub fn is_unused(&self, name: &str) -> bool {
        self.bindings(name).is_empty() && self.reads(name).is_empty()
    }

    /// Whether a `global` or `nonlocal` statement lets other scopes assign to it.
    pub fn is_shared(&self, name: &str) -> bool {
        self.bindings.get(name).is_some_and(|bindings| bindings.is_shared)
    }
}

fn rank(scope: Scope) -> impl Ord {
    scope.map(|range| (range.start(), range.end()))
}

pub fn bound_name(alias: &Alias) -> &str {
    alias.asname.as_ref().map_or_else(|| alias.name.split('.').next().unwrap_or_default(), |name| name.as_str())
}

fn binds_its_identifiers(node: &AnyNodeRef) -> bool {
    node.is_stmt_global() || node.is_stmt_nonlocal() || node.is_pattern() || node.is_except_handler()
}

/// The scopes whose names a node sees, innermost first.
fn scopes<'a>(node: AnyNodeRef<'a>, ancestors: impl Iterator<Item = AnyNodeRef<'a>>) -> impl Iterator<Item = Scope> {
    let is_in = move |body: &[Stmt]| body.first().is_some_and(|first| first.start() <= node.start());
    let owners = ancestors.filter(move |owner| match owner {
        AnyNodeRef::StmtFunctionDef(function) => node.is_parameter() || is_in(&function.body),
        AnyNodeRef::ExprLambda(lambda) => node.is_parameter() || lambda.body.start() <= node.start(),
        AnyNodeRef::StmtClassDef(class) => is_in(&class.body),
        AnyNodeRef::ExprListComp(_) | AnyNodeRef::ExprSetComp(_) => true,
        AnyNodeRef::ExprDictComp(_) | AnyNodeRef::ExprGenerator(_) => true,
        _ => false,
    });
    let seen = owners.enumerate().filter(|(depth, owner)| *depth == 0 || !owner.is_stmt_class_def());
    seen.map(|(_, owner)| Some(owner.range())).chain([None])
}

/// Whether a dotted path is, or is inside, another.
pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

pub fn is_library(path: &str) -> bool {
    LIBRARIES.iter().any(|library| is_within(path, library))
}

/// The name that ends `a.b.c`.
pub fn last_name(expression: &Expr) -> Option<&str> {
    match expression {
        Expr::Name(name) => Some(&name.id),
        Expr::Attribute(member) => Some(&member.attr),
        _ => None,
    }
}

/// The name that starts `a.b.c`.
pub fn root_name(expression: &Expr) -> Option<&ExprName> {
    std::iter::successors(Some(expression), |part| Some(&*part.as_attribute_expr()?.value)).last()?.as_name_expr()
}

impl<'a> Script<'a> {
    /// The bindings that a name can refer to at a place, in source order.
    pub fn lookup(&self, name: &str, place: AnyNodeRef<'a>) -> &[Binding<'a>] {
        let all = Some(self.names.by_scope(name)).filter(|all| !all.is_empty());
        let in_scope = |scope| {
            let rest = &all?[all?.partition_point(|binding| rank(binding.scope) < rank(scope))..];
            Some(&rest[..rest.partition_point(|binding| binding.scope == scope)]).filter(|own| !own.is_empty())
        };
        all.and_then(|_| self.scopes_at(place).find_map(in_scope)).unwrap_or_default()
    }

    /// That of those bindings. A name that nothing binds is the module's.
    pub fn scope_of(&self, name: &str, place: AnyNodeRef<'a>) -> Scope {
        self.lookup(name, place).first()?.scope
    }

    /// The reads of the variable that a name refers to.
    pub fn reads_of(&self, name: &'a ExprName) -> impl Iterator<Item = &'a ExprName> {
        let scope = |place: &'a ExprName| self.lookup(&name.id, place.into()).first().map(|binding| binding.scope);
        let (own, all) = (scope(name), self.names.reads(&name.id));
        own.flatten().map_or(all, |own| starting_in(all, own)).iter().copied().filter(move |read| scope(read) == own)
    }

    /// Innermost first.
    pub fn scopes_at(&self, place: AnyNodeRef<'a>) -> impl Iterator<Item = Scope> {
        scopes(place, self.ancestors(place))
    }

    /// The dotted paths that `a.b.c` can stand for, if `a` comes from imports alone. None, if nothing binds it.
    pub fn meanings(&self, expression: &'a Expr) -> Option<Vec<String>> {
        self.follow_aliases(expression, LONGEST_ALIAS_CHAIN)
    }

    /// As `meanings`, for a name that is not yet written at the place.
    pub fn meanings_at(&self, name: &str, place: AnyNodeRef<'a>) -> Option<Vec<String>> {
        self.meanings_of(name, self.lookup(name, place))
    }

    /// The same for the bindings of a name in one scope.
    pub fn meanings_of(&self, name: &str, bindings: &[Binding<'a>]) -> Option<Vec<String>> {
        self.follow_name(name, bindings, LONGEST_ALIAS_CHAIN)
    }

    fn follow_aliases(&self, expression: &'a Expr, steps: u8) -> Option<Vec<String>> {
        let dotted = UnqualifiedName::from_expr(expression)?;
        let (root, members) = dotted.segments().split_first()?;
        let paths = self.follow_name(root, self.lookup(root, expression.into()), steps)?;
        Some(paths.into_iter().map(|path| members.iter().fold(path, |path, member| path + "." + member)).collect())
    }

    /// A notebook may import a name again in each cell. A path is then given twice at most.
    fn follow_name(&self, name: &str, bindings: &[Binding<'a>], steps: u8) -> Option<Vec<String>> {
        const FEW: usize = 8;
        if bindings.len() <= FEW {
            return self.follow_bindings(name, bindings, steps);
        }
        let key = (bindings[0].range(), steps);
        let known = self.names.meanings.borrow().get(&key).cloned();
        known.unwrap_or_else(|| {
            let mut counts = FxHashMap::<String, usize>::default();
            let mut is_early = |path: &String| *counts.entry(path.clone()).and_modify(|it| *it += 1).or_insert(1) <= 2;
            let paths =
                self.follow_bindings(name, bindings, steps).map(|all| all.into_iter().filter(&mut is_early).collect());
            self.names.meanings.borrow_mut().insert(key, paths.clone());
            paths
        })
    }

    fn follow_bindings(&self, name: &str, bindings: &[Binding<'a>], steps: u8) -> Option<Vec<String>> {
        let mut paths = Vec::new();
        for binding in bindings {
            match (binding.node, self.statement_of(binding.node)?) {
                (AnyNodeRef::Alias(alias), Stmt::ImportFrom(from)) => {
                    let module = from.module.as_ref().map_or("", |module| module.as_str());
                    paths.push(format!("{}{module}.{}", ".".repeat(from.level as usize), alias.name));
                }
                (AnyNodeRef::Alias(alias), _) if alias.asname.is_some() => paths.push(alias.name.to_string()),
                (AnyNodeRef::Alias(_), _) => paths.push(name.to_owned()),
                _ => match self.assigned(binding)? {
                    // What an optional import falls back to.
                    Expr::NoneLiteral(_) => {}
                    alias => paths
                        .extend(self.follow_aliases(alias, steps.checked_sub(1)?).filter(|paths| !paths.is_empty())?),
                },
            }
        }
        (bindings.is_empty() || !paths.is_empty()).then_some(paths)
    }

    /// The expression that `a = 1` or `a, b = 1, 2` gives to a name.
    pub fn assigned(&self, binding: &Binding<'a>) -> Option<&'a Expr> {
        let assignment = self.statement_of(binding.node)?.as_assign_stmt()?;
        assignment.targets.iter().find_map(|target| {
            if target.range() == binding.node.range() {
                return Some(&*assignment.value);
            }
            let (targets, values) = (items(target)?, items(&assignment.value)?);
            let is_plain = !targets.iter().chain(values).any(Expr::is_starred_expr);
            values.get(targets.iter().position(|target| target.range() == binding.node.range()).filter(|_| is_plain)?)
        })
    }

    /// Whether something may assign to a name after a statement, and before a later node is evaluated.
    pub fn is_rebound(&self, name: &str, after: &'a Stmt, before: AnyNodeRef<'a>) -> bool {
        let Some(last) = self.statement_of(before) else { return true };
        let is_loop = |node: &AnyNodeRef| node.is_stmt_for() || node.is_stmt_while();
        let repeated = self.ancestors(before).filter(|node| is_loop(node) && after.end() <= node.start()).last();
        // An assignment binds its targets after its value is evaluated.
        let evaluated = last.as_assign_stmt().map(|assignment| assignment.value.range());
        let bindings = self.names.bindings(name);
        let later = &bindings[bindings.partition_point(|binding| binding.node.start() < after.end())..];
        let end = repeated.map_or(last.end(), |repeated| repeated.end());
        self.names.is_shared(name)
            || later.iter().map(|binding| binding.node.start()).take_while(|&at| at <= end).any(|at| {
                match (repeated, evaluated) {
                    (Some(repeated), _) => at < repeated.end(),
                    (None, Some(value)) => at < last.start() || value.contains(at),
                    (None, None) => at < before.end(),
                }
            })
    }

    /// The one binding that a read can get its value from.
    pub fn definition(&self, read: &'a ExprName) -> Option<Binding<'a>> {
        let is_done =
            |binding: &Binding<'a>| self.statement_of(binding.node).is_some_and(|it| it.end() <= read.start());
        let earlier = self.lookup(&read.id, read.into());
        let earlier = &earlier[..earlier.partition_point(|binding| binding.node.start() <= read.start())];
        let binding = earlier.iter().copied().rfind(is_done)?;
        let statement = self.statement_of(binding.node)?;
        let is_deferred = |node: AnyNodeRef| node.is_stmt_function_def() || node.is_expr_lambda();
        let is_certain = self.always_precedes(statement, read.range())
            && !self.is_rebound(&read.id, statement, read.into())
            && !self.ancestors(read.into()).any(|node| is_deferred(node) && statement.end() <= node.start());
        is_certain.then_some(binding)
    }
}

/// The first of `name`, `name2`, `name3` and so on that is acceptable.
pub fn numbered(name: &str, is_acceptable: impl Fn(&str) -> bool) -> String {
    let others = (2..).map(|number: u64| format!("{name}{number}"));
    std::iter::once(name.to_owned()).chain(others).find(|name| is_acceptable(name)).unwrap_or_default()
}
