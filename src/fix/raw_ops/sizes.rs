//! Follows the value of a `tf.shape` call to the operations that use it, as they must move into a layer together.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall, ExprName, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Fault;
use super::reads::Reads;
use super::sites::Sites;
use crate::fix::script::{items, parts};
use crate::keras::facts::Seen;

const MEASURES: [&str; 3] = ["tf.shape", "K.shape", "tf.size"];
const CASTS: [&str; 2] = ["tf.cast", "K.cast"];
/// The functions that make sizes of sizes.
const ARITHMETIC: &str = "tf.concat tf.stack tf.unstack tf.reduce_prod tf.add tf.subtract tf.multiply tf.divide \
    tf.math.floordiv tf.math.mod tf.maximum tf.minimum tf.floor tf.math.ceil tf.round tf.convert_to_tensor \
    K.concatenate K.stack K.prod K.maximum K.minimum K.round";

/// Some `tf.shape` calls, and all that happens to their values.
#[derive(Default)]
pub struct SizeUses<'a> {
    /// The `tf.shape` calls.
    pub measures: FxHashSet<TextRange>,
    /// Every expression whose value is made of sizes.
    pub carriers: FxHashSet<TextRange>,
    /// The assignments of such values, in source order.
    pub assignments: Vec<&'a Stmt>,
    /// For each read of an assigned name, the assignment.
    pub reads: FxHashMap<TextRange, &'a Stmt>,
    /// For those reads, the expression that was assigned, unless it was unpacked.
    values: FxHashMap<TextRange, &'a Expr>,
    /// The operations that make a tensor with the help of the sizes, in source order.
    pub users: Vec<&'a Expr>,
    /// Whether a value goes where it cannot be followed, such as to a layer's constructor or out of the function.
    pub escapes: bool,
}

pub fn find<'a>(sites: &Sites<'a>, faults: &[Fault]) -> Vec<SizeUses<'a>> {
    let calls = || faults.iter().filter_map(|fault| sites.script.expression_at(fault.range));
    let calls_one_of =
        |call: &Expr, ids: &[&str]| sites.function(call).is_some_and(|function| ids.contains(&function.id()));
    let mut variables = Variables::default();
    let mut follow = |through_floats| {
        let flows = calls().filter(|call| calls_one_of(call, &MEASURES)).map(|measure| {
            let mut flow = Flow { sites, variables: &mut variables, through_floats, sizes: SizeUses::default() };
            flow.start(measure);
            flow.sizes
        });
        joined(flows)
    };
    // A size that is cast to a float is an ordinary tensor, unless it is cast back to serve as a size again.
    let (strict, loose) = (follow(false), follow(true));
    let held: FxHashSet<_> = strict.iter().flat_map(SizeUses::held).collect();
    let is_cast_back = |sizes: &SizeUses| {
        let only_here = sizes.carriers.difference(&held).filter_map(|&carrier| sites.script.expression_at(carrier));
        only_here.filter(|cast| calls_one_of(cast, &CASTS)).any(|cast| casts_to_integer(sites, cast))
    };
    let mut groups: Vec<_> = loose.into_iter().filter(is_cast_back).collect();
    let followed: FxHashSet<_> = groups.iter().flat_map(|sizes| &sizes.measures).copied().collect();
    groups.extend(strict.into_iter().filter(|sizes| sizes.measures.is_disjoint(&followed)));
    groups
}

/// Makes one of the flows that share a carrier, or where a later one holds a user of an earlier one.
fn joined<'a>(flows: impl Iterator<Item = SizeUses<'a>>) -> Vec<SizeUses<'a>> {
    let mut groups: Vec<Option<SizeUses>> = Vec::new();
    let (mut by_carrier, mut by_user) = (FxHashMap::default(), FxHashMap::default());
    for sizes in flows {
        let carrying = sizes.carriers.iter().filter_map(|carrier| by_carrier.get(carrier));
        let mut met: Vec<usize> = carrying.chain(sizes.held().filter_map(|it| by_user.get(&it))).copied().collect();
        met.sort_unstable();
        let whole = met.into_iter().filter_map(|index| groups[index].take()).fold(sizes, SizeUses::join).in_order();
        by_carrier.extend(whole.carriers.iter().map(|&carrier| (carrier, groups.len())));
        by_user.extend(whole.users.iter().map(|user| (user.range(), groups.len())));
        groups.push(Some(whole));
    }
    groups.into_iter().flatten().collect()
}

fn casts_to_integer<'a>(sites: &Sites<'a>, cast: &'a Expr) -> bool {
    let dtype = cast.as_call_expr().and_then(|call| call.arguments.find_argument_value("dtype", 1));
    let values = dtype.map(|dtype| sites.values(dtype)).unwrap_or_default();
    values.iter().any(|value| matches!(value, Seen::Str(name) | Seen::Library(name) if name.contains("int")))
}

impl<'a> SizeUses<'a> {
    /// The carriers and the users.
    pub fn held(&self) -> impl Iterator<Item = TextRange> {
        self.carriers.iter().copied().chain(self.users.iter().map(Ranged::range))
    }

    /// The assignments that some nodes need, directly or not, in source order.
    pub fn needed_by(&self, nodes: &[AnyNodeRef]) -> Vec<&'a Stmt> {
        let mut ranges: Vec<TextRange> = nodes.iter().map(Ranged::range).collect();
        let mut needed = Vec::new();
        for &assignment in self.assignments.iter().rev() {
            let is_read = |(read, source): (&TextRange, &&Stmt)| {
                source.range() == assignment.range() && ranges.iter().any(|range| range.contains_range(*read))
            };
            if self.reads.iter().any(is_read) {
                ranges.push(assignment.range());
                needed.insert(0, assignment);
            }
        }
        needed
    }

    /// What a name that holds sizes was given, or else the expression itself.
    pub fn resolve(&self, expression: &'a Expr) -> &'a Expr {
        std::iter::successors(Some(expression), |part| self.resolve_once(part)).last().unwrap_or(expression)
    }

    pub fn resolve_once(&self, name: &Expr) -> Option<&'a Expr> {
        self.values.get(&name.range()).copied()
    }

    /// The tensor whose whole shape an expression is.
    pub fn measured(&self, expression: &'a Expr) -> Option<&'a Expr> {
        let call = self.resolve(expression).as_call_expr().filter(|call| self.measures.contains(&call.range()))?;
        call.arguments.iter_source_order().next().map(|argument| argument.value()).filter(|_| call.arguments.len() == 1)
    }

    fn join(mut self, other: Self) -> Self {
        self.measures.extend(other.measures);
        self.carriers.extend(other.carriers);
        self.assignments.extend(other.assignments);
        self.reads.extend(other.reads);
        self.values.extend(other.values);
        self.users.extend(other.users);
        self.escapes |= other.escapes;
        self
    }

    fn in_order(mut self) -> Self {
        self.assignments.sort_by_key(|assignment| assignment.start());
        self.assignments.dedup_by_key(|assignment| assignment.range());
        self.users.retain(|user| !self.carriers.contains(&user.range()));
        self.users.sort_by_key(|user| (user.end(), user.range().len()));
        self.users.dedup_by_key(|user| user.range());
        self
    }
}

/// By their first bindings.
type Variables<'a> = FxHashMap<TextRange, Option<Reads<'a>>>;

struct Flow<'s, 'a> {
    sites: &'s Sites<'a>,
    variables: &'s mut Variables<'a>,
    through_floats: bool,
    sizes: SizeUses<'a>,
}

impl<'a> Flow<'_, 'a> {
    fn start(&mut self, measure: &'a Expr) {
        let script = self.sites.script;
        // The interpreter saw only the branch that was taken.
        let choice = script.ancestors(measure.into()).filter(|node| node.is_expr_if()).last();
        let nearby =
            choice.and_then(|choice| script.expression_at(choice.range())).map_or_else(|| vec![measure], parts);
        let callee = |call: &'a Expr| call.as_call_expr().map(|call| script.text(&*call.func));
        let mut pending: Vec<_> = nearby.into_iter().filter(|part| callee(part) == callee(measure)).collect();
        self.sizes.measures.extend(pending.iter().map(Ranged::range));
        while let Some(carrier) = pending.pop() {
            if self.sizes.carriers.insert(carrier.range()) {
                let next = self.step(carrier);
                self.sizes.escapes |= next.is_none();
                pending.extend(next.unwrap_or_default());
            }
        }
    }

    /// The expressions that get their values from this one.
    fn step(&mut self, carrier: &'a Expr) -> Option<Vec<&'a Expr>> {
        let script = self.sites.script;
        let parent = script.ancestors(carrier.into()).find(|node| !node.is_arguments() && !node.is_keyword())?;
        if parent.is_stmt_assign() {
            return self.assign(script.statement_at(parent.range())?, carrier);
        }
        let outer = script.expression_at(parent.range()).filter(|_| parent.is_expression())?;
        let is_user = match outer {
            Expr::Subscript(subscript) if subscript.ctx.is_load() => subscript.value.range() != carrier.range(),
            Expr::Call(call) => !self.keeps_sizes(outer, call)?,
            Expr::If(choice) if choice.test.range() != carrier.range() => false,
            Expr::BinOp(_) | Expr::UnaryOp(_) | Expr::Compare(_) | Expr::Slice(_) => false,
            Expr::List(_) | Expr::Tuple(_) | Expr::Starred(_) | Expr::ListComp(_) => false,
            _ => return None,
        };
        self.sizes.users.extend(is_user.then_some(outer));
        Some(if is_user { Vec::new() } else { vec![outer] })
    }

    /// None if the call is neither a raw operation nor `list` or `tuple`.
    fn keeps_sizes(&self, outer: &'a Expr, call: &'a ExprCall) -> Option<bool> {
        let Some(function) = self.sites.function(call) else {
            return matches!(self.sites.script.text(&*call.func), "list" | "tuple").then_some(true);
        };
        let is_kept_by_cast =
            CASTS.contains(&function.id()) && (self.through_floats || casts_to_integer(self.sites, outer));
        Some(is_kept_by_cast || ARITHMETIC.split_whitespace().any(|id| id == function.id()))
    }

    /// The reads of the names that an assignment binds.
    fn assign(&mut self, statement: &'a Stmt, value: &'a Expr) -> Option<Vec<&'a Expr>> {
        let script = self.sites.script;
        let assignment = statement.as_assign_stmt().filter(|assignment| assignment.value.range() == value.range())?;
        let [target] = assignment.targets.as_slice() else { return None };
        if script.parent(statement)?.is_stmt_class_def() {
            return None;
        }
        self.sizes.assignments.push(statement);
        let mut reached = Vec::new();
        for name in items(target).unwrap_or(std::slice::from_ref(target)) {
            for read in self.reads_of(name.as_name_expr()?, statement)? {
                self.sizes.reads.insert(read.range(), statement);
                self.sizes
                    .values
                    .extend(script.definition(read).and_then(|it| Some((read.range(), script.assigned(&it)?))));
                reached.push(script.expression_at(read.range())?);
            }
        }
        Some(reached)
    }

    /// None if a read may get either this value or another.
    fn reads_of(&mut self, target: &'a ExprName, statement: &'a Stmt) -> Option<Vec<&'a ExprName>> {
        let script = self.sites.script;
        let variable = script.lookup(&target.id, target.into()).first()?.range();
        let reads = self.variables.entry(variable).or_insert_with(|| Reads::of(script, target));
        reads.as_ref()?.of_target(script, target, statement)
    }
}
