//! How many steps of the graph Keras 2.15 makes of an operation.
//!
//! Keras orders `model.layers` by the distance from the outputs, and `.h5` files and `set_weights` go by that order. So
//! a rewrite must put each tensor as far from the outputs as it was.

use ruff_python_ast::{AnyNodeRef, Expr, ExprCall};
use ruff_text_size::{Ranged, TextRange};

use super::body::Body;
use super::mappings;
use super::sites::{Role, Sites};
use super::sizes::SizeUses;
use crate::fix::names::last_name;
use crate::fix::script::{items, operands};
use crate::keras::facts::Seen;
use crate::keras::shape::Size;

/// Functions that are several operations in a row. `tools/differential/depths.py` compares the counts with real Keras.
const CHAINS: &[(&str, usize)] = &[
    ("K.all", 2),
    ("K.any", 2),
    ("K.hard_sigmoid", 3),
    ("K.repeat", 2),
    ("K.sqrt", 2),
    ("tf.image.sobel_edges", 5),
    ("tf.image.total_variation", 5),
    ("tf.linalg.logdet", 6),
    ("tf.math.logical_xor", 3),
];
/// Pieces of the names of TensorFlow's functions that are a graph of operations, or may be.
const GRAPHS: &str = "moments batch_norm matvec _loss is_jpeg ssim suppression atrous separable nn.pool space_to_batch \
    mdct tridiagonal sufficient_statistics experimental.numpy";
/// The single operations of Keras's own that the table of mappings lacks.
const SINGLE: &str = "K.batch_flatten K.dropout K.shape K.spatial_2d_padding K.temporal_padding \
    activations.exponential activations.gelu activations.selu activations.sigmoid activations.silu activations.softplus \
    activations.softsign activations.tanh";

/// The steps from each tensor of a call to its result. `None` if that is not known, or is not the same for all.
pub fn of_call<'a>(sites: &Sites<'a>, call: &'a ExprCall) -> Option<usize> {
    let (id, arguments) = (sites.function(call)?.id(), sites.arguments(call)?);
    let at =
        |position| arguments.iter().find(|it| it.position == position).map_or(&[][..], |it| sites.values(it.value));
    let always =
        |position, test: &dyn Fn(&Seen) -> bool| !at(position).is_empty() && at(position).iter().all(|it| test(it));
    let has_shape = |position, test: &dyn Fn(&[Size]) -> bool| {
        always(position, &|value| matches!(value, Seen::Tensor(it) if it.shape.as_deref().is_some_and(test)))
    };
    let have_rank = |rank| (0..2).all(|position| has_shape(position, &|shape| shape.len() == rank));
    let is_single = match id {
        "K.dot" => have_rank(2),
        "K.batch_dot" => have_rank(3) && arguments.len() == 2,
        "K.elu" | "activations.elu" | "activations.relu" => arguments.len() == 1,
        // A ceiling is a second step, unless it is that of `relu6`.
        "K.relu" if arguments.iter().map(|argument| argument.position).eq([0, 2]) => {
            let is_six = |ceiling: &Seen| *ceiling == Seen::Int(6) || *ceiling == Seen::Float(6.0);
            let is_other = |ceiling: &Seen| matches!(ceiling, Seen::Int(_) | Seen::Float(_)) && !is_six(ceiling);
            return always(2, &is_six).then_some(1).or(always(2, &is_other).then_some(2));
        }
        "K.relu" => arguments.iter().all(|argument| argument.position < 2),
        "K.softmax" | "activations.softmax" => arguments.len() == 1 || always(1, &|axis| matches!(axis, Seen::Int(_))),
        "K.mean" | "K.std" | "K.var" => {
            !at(0).iter().any(|it| matches!(it, Seen::Tensor(it) if it.dtype == Some("bool")))
        }
        "K.repeat_elements" => {
            let is_fixed = |shape: &[Size]| shape.iter().skip(1).all(|size| matches!(size, Size::Known(_)));
            return (has_shape(0, &is_fixed) && always(2, &|axis| matches!(axis, Seen::Int(-1 | 1..)))).then_some(2);
        }
        _ if id.starts_with("tf.") => !GRAPHS.split_whitespace().any(|piece| id.contains(piece)),
        _ => !mappings::of(id).is_empty() || SINGLE.split_whitespace().any(|single| single == id),
    };
    CHAINS.iter().find(|(function, _)| *function == id).map(|(_, steps)| *steps).or(is_single.then_some(1))
}

/// A call's arguments as Keras 2.15 walks them, which breaks ties between layers: keywords come last, by the alphabet.
fn in_walking_order<'a>(sites: &Sites<'a>, call: &'a ExprCall) -> Option<Vec<&'a Expr>> {
    let mut arguments = sites.arguments(call)?;
    // Keras's own functions hand them on by position.
    if sites.function(call)?.id().starts_with("tf.") {
        arguments.sort_by_key(|argument| argument.keyword.map(|keyword| keyword.as_str()));
    } else {
        arguments.sort_by_key(|argument| argument.position);
    }
    Some(arguments.into_iter().map(|argument| argument.value).collect())
}

/// Whether Keras 2.15 met a call's tensors in the order of its parameters, as Keras 3 meets those of a `keras.ops` call.
pub fn is_walked_by_position<'a>(sites: &Sites<'a>, call: &'a ExprCall) -> bool {
    let (Some(walked), Some(arguments)) = (in_walking_order(sites, call), sites.arguments(call)) else { return false };
    let tensors = walked.into_iter().filter(|value| matches!(sites.role(value), Role::Input | Role::Inputs));
    tensors
        .filter_map(|value| arguments.iter().find(|it| it.value.range() == value.range()))
        .is_sorted_by_key(|it| it.position)
}

/// For each input of a layer, the steps that lay between it and the results. `None` if one layer cannot stand for them.
pub fn to_inputs<'a>(
    sites: &Sites<'a>,
    operations: &[AnyNodeRef<'a>],
    sizes: &SizeUses<'a>,
    body: &Body<'a>,
) -> Option<Vec<usize>> {
    let of_one = |operation: AnyNodeRef<'a>| {
        let mut walk = Walk { sites, sizes, body, steps: Vec::new(), budget: 4096 };
        match sites.script.expression_at(operation.range()) {
            Some(expression) => walk.inside(expression, 0)?,
            None => operands(operation).into_iter().try_for_each(|operand| walk.visit(operand, 1))?,
        }
        Some(walk.steps).filter(|steps| steps.len() == body.inputs.len())
    };
    let first = of_one(*operations.first()?)?;
    operations.iter().all(|&operation| of_one(operation).as_ref() == Some(&first)).then_some(first)
}

/// Goes from a result back to the inputs.
struct Walk<'w, 'a> {
    sites: &'w Sites<'a>,
    sizes: &'w SizeUses<'a>,
    body: &'w Body<'a>,
    /// For the inputs that were met so far.
    steps: Vec<usize>,
    /// Names that are read many times make the paths multiply.
    budget: usize,
}

impl<'a> Walk<'_, 'a> {
    fn visit(&mut self, expression: &'a Expr, steps: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(1)?;
        let is_here = |places: &[&Expr]| places.iter().any(|place| place.range() == expression.range());
        if let Some(index) = self.body.inputs.iter().position(|input| is_here(&input.places)) {
            // The layer's inputs must be met in their order.
            self.steps.extend((index == self.steps.len()).then_some(steps));
            return self.steps.get_mut(index).map(|known| *known = steps.max(*known));
        }
        if self.body.settings.iter().any(|setting| is_here(&setting.places)) {
            return Some(());
        }
        let Some(assignment) = self.sizes.reads.get(&expression.range()) else { return self.inside(expression, steps) };
        match self.sizes.resolve_once(expression) {
            Some(value) => self.visit(value, steps),
            None => self.items_of(&assignment.as_assign_stmt()?.value, steps),
        }
    }

    /// Iterating over a tensor slices it.
    fn items_of(&mut self, whole: &'a Expr, steps: usize) -> Option<()> {
        let is_tensor = self.is_size(whole.range()) && !self.is_list(whole);
        self.visit(whole, steps + usize::from(is_tensor))
    }

    fn inside(&mut self, expression: &'a Expr, steps: usize) -> Option<()> {
        let own = match expression {
            Expr::Call(call) if self.sites.function(call).is_some() => {
                let own = of_call(self.sites, call)?;
                let arguments = in_walking_order(self.sites, call)?;
                return arguments.into_iter().try_for_each(|argument| self.visit(argument, steps + own));
            }
            // A branch that did not run.
            Expr::Call(call) if self.sizes.measures.contains(&call.range()) => 1,
            Expr::Call(call) => return call.arguments.args.iter().try_for_each(|whole| self.items_of(whole, steps)),
            Expr::Starred(starred) => return self.items_of(&starred.value, steps),
            Expr::If(choice) => {
                let before = self.steps.clone();
                self.visit(&choice.orelse, steps)?;
                let otherwise = std::mem::replace(&mut self.steps, before);
                return self.visit(&choice.body, steps).filter(|()| self.steps == otherwise);
            }
            // Which of the list's items it takes is not followed.
            Expr::Subscript(part)
                if self.is_size(part.value.range()) && items(self.sizes.resolve(&part.value)).is_some() =>
            {
                return None;
            }
            Expr::Subscript(part) => usize::from(!self.is_list(&part.value)),
            Expr::BinOp(_) => usize::from(!self.is_list(expression)),
            Expr::UnaryOp(_) | Expr::Compare(_) => 1,
            _ => 0,
        };
        operands(expression).into_iter().try_for_each(|operand| self.visit(operand, steps + own))
    }

    fn is_size(&self, range: TextRange) -> bool {
        self.sizes.carriers.contains(&range)
    }

    /// Whether it is Python's own list of sizes, on which an operator is no step.
    fn is_list(&self, expression: &'a Expr) -> bool {
        match self.sizes.resolve(expression) {
            Expr::List(_) | Expr::Tuple(_) | Expr::ListComp(_) => self.is_size(expression.range()),
            Expr::Call(call) => {
                self.is_size(call.range()) && matches!(last_name(&call.func), Some("list" | "tuple" | "unstack"))
            }
            Expr::BinOp(both) => self.is_list(&both.left) || self.is_list(&both.right),
            Expr::Subscript(part) => part.slice.is_slice_expr() && self.is_list(&part.value),
            _ => false,
        }
    }
}
