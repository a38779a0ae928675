//! Replaces raw operations by calls of a custom layer or a Lambda, and collects the edits of one such fix.

use heck::{ToSnakeCase, ToUpperCamelCase};
use ruff_python_ast::{AnyNodeRef, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};

use super::body::{self, Body, Form};
use super::claims::Claimed;
use super::limits::{returns_list, returns_tuple};
use super::sites::{Role, Sites};
use super::sizes::SizeUses;
use super::{layer, operation, sameness, steps};
use crate::fix::names::root_name;
use crate::fix::script::{Splice, edited, parts, replace};
use crate::keras::facts::{Operation, Seen};
use crate::version::{Behaviours, Generation};

pub struct Wrapper<'s, 'a> {
    pub sites: &'s Sites<'a>,
    pub keras: Generation,
    /// Whether the code is for the help, where it may rest on guesses and should be short.
    pub is_example: bool,
    /// The statement above which helpers are defined.
    top: &'a Stmt,
    claimed: &'s mut Claimed,
    /// Imports and helpers.
    preamble: Vec<Splice>,
    /// In source order.
    replacements: Vec<Splice>,
    /// What an assignment of sizes read, and the new variable that holds it until the layer is called.
    kept: Vec<(TextRange, &'a Expr, String)>,
    pub helpers: Vec<String>,
    /// The function whose layer is being written.
    function: Option<&'static str>,
    /// Why the fix failed, if the cause is the order of the weights.
    pub obstacle: Option<&'static str>,
}

impl<'s, 'a> Wrapper<'s, 'a> {
    pub fn new(
        sites: &'s Sites<'a>,
        keras: Generation,
        top: &'a Stmt,
        claimed: &'s mut Claimed,
        is_example: bool,
    ) -> Self {
        let (preamble, replacements, kept, helpers) = Default::default();
        Self {
            sites,
            keras,
            is_example,
            top,
            claimed,
            preamble,
            replacements,
            kept,
            helpers,
            function: None,
            obstacle: None,
        }
    }

    /// The edits that wrap some operations, innermost first, and take away the sizes that they alone used.
    pub fn fix(&mut self, operations: &[AnyNodeRef<'a>], sizes: &SizeUses<'a>) -> Option<Vec<Splice>> {
        let script = self.sites.script;
        let is_layer = self.keras.refuses_raw_ops();
        let mut rest = operations;
        while !rest.is_empty() {
            let together = if is_layer && !sizes.measures.is_empty() { self.neighbours(rest) } else { 1 };
            let (batch, later) = rest.split_at_checked(together)?;
            let call = if is_layer { self.as_layer(batch, sizes) } else { self.as_lambda(*batch.first()?, sizes) }?;
            let edit = self.replacement(batch, call)?;
            while self.replacements.pop_if(|inner| edit.range.contains_range(inner.range)).is_some() {}
            self.replacements.push(edit);
            rest = later;
        }

        let mut edits = Vec::new();
        for assignment in &sizes.assignments {
            edits.push(self.removal(assignment)?);
        }
        for replacement in &self.replacements {
            if !sizes.assignments.iter().any(|assignment| assignment.range().contains_range(replacement.range)) {
                let later = &operations[operations.partition_point(|it| it.end() <= replacement.range.start())..];
                let first = later.iter().find(|operation| replacement.range.contains_range(operation.range()))?;
                let mut replacement = vec![replacement.clone()];
                script.keep_comments(script.statement_of(*first)?.range(), &mut replacement);
                edits.extend(replacement);
            }
        }
        self.preamble.extend(edits);
        let mut seen = rustc_hash::FxHashSet::default();
        self.preamble.retain(|edit| seen.insert(edit.clone()));
        Some(std::mem::take(&mut self.preamble))
    }

    /// How many operations at the start are statements `a = x[...]` in a row, which one layer can compute.
    fn neighbours(&self, operations: &[AnyNodeRef<'a>]) -> usize {
        let script = self.sites.script;
        let Some(first) = operations.first().and_then(|&first| script.statement_of(first)) else { return 1 };
        let mut targets = Vec::new();
        let joins = |(operation, statement): &(&AnyNodeRef, &'a Stmt)| {
            let Some(assignment) = statement.as_assign_stmt() else { return false };
            let [Expr::Name(target)] = assignment.targets.as_slice() else { return false };
            let depends = |part: &&Expr| {
                part.is_call_expr() || part.as_name_expr().is_some_and(|name| targets.contains(&&name.id))
            };
            let is_independent = !parts(&assignment.value).iter().any(depends);
            targets.push(&target.id);
            is_independent && operation.is_expr_subscript() && assignment.value.range() == operation.range()
        };
        operations.iter().zip(script.rest_of_block(first)).take_while(joins).count().max(1)
    }

    fn replacement(&self, operations: &[AnyNodeRef<'a>], call: String) -> Option<Splice> {
        let script = self.sites.script;
        let statements: Vec<_> = operations.iter().filter_map(|&operation| script.statement_of(operation)).collect();
        let targets = statements.iter().filter_map(|statement| statement.as_assign_stmt()?.targets.first());
        Some(match operations {
            [AnyNodeRef::StmtAugAssign(update)] if !parts(&update.target).iter().any(|part| part.is_call_expr()) => {
                replace(update, format!("{} = {call}", script.text(&*update.target)))
            }
            [AnyNodeRef::StmtAugAssign(_)] => return None,
            [operation] => replace(operation, call),
            _ => {
                let targets: Vec<_> = targets.map(|target| script.text(target)).collect();
                replace(
                    statements.first()?.range().cover(statements.last()?.range()),
                    format!("{} = {call}", targets.join(", ")),
                )
            }
        })
    }

    /// Takes away an assignment of sizes, leaving its comments and the values that it read.
    fn removal(&self, assignment: &'a Stmt) -> Option<Splice> {
        let script = self.sites.script;
        let lines = script.own_lines(assignment.range())?;
        let kept = self.kept.iter().filter(|(statement, ..)| *statement == assignment.range());
        let kept = kept.map(|(_, value, name)| format!("{name} = {}", self.current_text(value.range())));
        let indentation = script.indentation(assignment.start());
        let left = script.comments(lines).map(str::to_owned).chain(kept);
        Some(replace(lines, left.map(|line| format!("{indentation}{line}\n")).collect::<String>()))
    }

    /// The call of a custom layer that computes some operations.
    pub fn as_layer(&mut self, operations: &[AnyNodeRef<'a>], sizes: &SizeUses<'a>) -> Option<String> {
        let first = *operations.first()?;
        let mut body = body::lift(self, operations, sizes, Form::Layer)?;
        if !self.is_example {
            (!self.mixes_dtypes(&body)).then_some(())?;
            self.keep_steps(operations, sizes, &mut body)?;
        }
        self.function = self.function_name(first);
        let output_shape = layer::slice_shape(self, first, sizes, &body).filter(|_| self.keras.traces_for_shapes());
        let summary = match (self.function_name(first), sizes.measures.is_empty()) {
            (Some(function), true) if function.starts_with("activations.") => format!("`keras.{function}` as a layer."),
            (Some(function), true) => format!("`{function}` as a layer, which can take symbolic tensors."),
            (Some(function), false) => format!("`{function}` with sizes that are known only when the model runs."),
            (None, true) => "An operator as a layer, which `model.layers` counts and a `.h5` file can hold.".to_owned(),
            (None, _) => "Indexing with sizes that are known only when the model runs.".to_owned(),
        };
        self.import_globals(&body)?;
        let class = layer::class(self, &body, &summary, output_shape);
        let name = self.define(&self.helper_name(operations, sizes), first, class)?;
        Some(layer::invocation(&name, &body, self.keras))
    }

    /// TensorFlow casts a NumPy float to the dtype of an integer tensor. It is saved as Python's, which is not cast.
    fn mixes_dtypes(&self, body: &Body<'a>) -> bool {
        let has = |lifted: &[body::Lifted<'a>], role, test: fn(&Seen) -> bool| {
            let places = lifted.iter().filter(|it| it.role == role).flat_map(|it| &it.places);
            places.flat_map(|place| self.sites.values(place)).any(|value| test(value))
        };
        let is_integer =
            |value: &Seen| matches!(value, Seen::Tensor(it) if it.dtype.is_some_and(|it| it.contains("int")));
        has(&body.inputs, Role::Input, is_integer)
            && has(&body.settings, Role::Constant, |it| matches!(it, Seen::Float(_)))
    }

    /// Puts each input as far from the result as it was on Keras 2.15, where the order of the weights may depend on it.
    fn keep_steps(&mut self, operations: &[AnyNodeRef<'a>], sizes: &SizeUses<'a>, body: &mut Body<'a>) -> Option<()> {
        let script = self.sites.script;
        let steps = steps::to_inputs(self.sites, operations, sizes, body);
        let calls = operations.iter().filter(|it| it.is_expr_call()).map(Ranged::range);
        let measures = sizes.measures.iter().copied().filter(|measure| self.sites.fault(measure).is_some());
        let is_one_step = steps.as_ref().is_some_and(|steps| steps.iter().all(|&steps| steps == 1));
        let faults: Vec<_> = calls.chain(measures).collect();
        if is_one_step || !faults.is_empty() && sameness::may_change_steps(script, faults) {
            return Some(());
        }
        self.obstacle = Some("Keras 2 made several layers of it, on which the order of layers and weights may depend");
        let steps = steps.filter(|_| script.habits().position_reader().is_none())?;
        for (input, steps) in body.inputs.iter_mut().zip(steps).filter(|(_, steps)| *steps > 1) {
            (input.role == Role::Input).then_some(())?;
            input.source = format!("{}({}, {})", self.define_spacer(*operations.first()?)?, input.source, steps - 1);
        }
        self.obstacle = None;
        Some(())
    }

    /// Returns the name of a function that adds idle steps to a graph.
    fn define_spacer(&mut self, user: AnyNodeRef<'a>) -> Option<String> {
        let input = body::Lifted { name: "x".to_owned(), source: String::new(), role: Role::Input, places: Vec::new() };
        let body = Body { results: vec![input.name.clone()], inputs: vec![input], ..Body::default() };
        let class = layer::class(self, &body, "Hands on its input as it is.", None);
        let class = self.define("Spacer", user, class)?;
        let summary = "Stands for steps that Keras 2 made here. Their number decides the order of the model's weights.";
        self.define("keep_depth", user, |name| {
            format!("def {name}(x, steps):\n\t\"\"\"{summary}\"\"\"\n\tfor _ in range(steps):\n\t\tx = {class}()(x)\n\treturn x\n")
        })
    }

    /// Whether some call in the file gives the function at hand an `axis` that may not be one number.
    pub fn has_other_axes(&self) -> bool {
        let has_them = |function| self.sites.has_other_axes(function);
        self.keras.makes_bare_operations() && !self.is_example && self.function.is_some_and(has_them)
    }

    /// The call of a Lambda that computes an operation.
    pub fn as_lambda(&mut self, operation: AnyNodeRef<'a>, sizes: &SizeUses<'a>) -> Option<String> {
        let script = self.sites.script;
        let needs_statements = !sizes.needed_by(&[operation]).is_empty();
        let mut body =
            body::lift(self, &[operation], sizes, if needs_statements { Form::Function } else { Form::LambdaOfList })?;
        if !needs_statements && body.inputs.len() == 1 {
            body = body::lift(self, &[operation], sizes, Form::Lambda)?;
        }
        if !self.is_example && !self.suits_lambda(operation, &body) {
            return None;
        }
        let function = if needs_statements {
            self.import_globals(&body)?;
            let is_packed = body.inputs.len() > 1;
            let parameter = if is_packed { &body.parameter } else { &body.inputs.first()?.name };
            let settings = layer::listed(&body.settings, |setting| format!(", {}", setting.name), "");
            let statements = layer::statements(&body, is_packed.then_some(parameter));
            let name = self.helper_name(&[operation], sizes).to_snake_case();
            let name =
                self.define(&name, operation, |name| format!("def {name}({parameter}{settings}):\n{statements}\n"))?;
            let arguments =
                layer::listed(&body.settings, |it| format!("{0}{1}{0}: {2}", script.quote, it.name, it.source), ", ");
            if arguments.is_empty() { name } else { format!("{name}, arguments={{{arguments}}}") }
        } else {
            // Defaults are evaluated now. A closure would see a loop variable's last value when the model is reused.
            let defaults =
                layer::listed(&body.settings, |setting| format!(", {}={}", setting.name, setting.source), "");
            let result = body.results.concat().replace('\n', &format!("\n{}", script.indentation(operation.start())));
            format!("lambda {}{defaults}: {result}", body.parameter)
        };
        Some(format!("{}({function})({})", self.spell_keras("layers.Lambda", operation), layer::one_argument(&body)))
    }

    /// Standalone Keras takes one tensor or a flat list of several, and gives the same back.
    fn suits_lambda(&self, operation: AnyNodeRef<'a>, body: &Body<'a>) -> bool {
        let function = self.sites.function(operation).map_or("", |function| function.id());
        let is_several = |value: &&Seen| !matches!(value, Seen::List(items) | Seen::Tuple(items) if items.len() < 2);
        let mut lists = body.inputs.iter().filter(|input| input.role == Role::Inputs).flat_map(|input| &input.places);
        lists.all(|list| body.inputs.len() == 1 && self.sites.values(list).iter().all(is_several))
            && !returns_tuple(function)
            && (self.keras.lambda_returns_lists() || !returns_list(function))
    }

    fn function_name(&self, operation: AnyNodeRef<'a>) -> Option<&'static str> {
        match self.sites.fault(operation)?.op.operation {
            Operation::Function(name) | Operation::Indirect(name) => Some(name),
            _ => None,
        }
    }

    /// The names avoid those of Keras's own layers.
    ///
    /// Saved models name these classes, numbers and all. So those that the project's habits ask for end in `Op`, and
    /// leave the numbers of the others alone.
    fn helper_name(&self, operations: &[AnyNodeRef<'a>], sizes: &SizeUses) -> String {
        let first = operations.first().copied();
        let is_plain = self.keras.makes_bare_operations() && sizes.measures.is_empty();
        let operator = first.and_then(sameness::operator_name).filter(|_| is_plain);
        let function = first.and_then(|first| self.function_name(first)).or(operator).unwrap_or(match operations {
            [AnyNodeRef::ExprSubscript(_)] => "subscript",
            [_] => "operation",
            _ => "subscripts",
        });
        let has_mapping = || first.and_then(|it| operation::rewrite(self.sites, it.expr_call()?)).is_some();
        let is_optional = is_plain && (operator.is_some() || function.starts_with("activations.") || has_mapping());
        let function = function.replace("random.", "random_");
        let name = function.rsplit('.').next().unwrap_or_default().to_upper_camel_case();
        match sizes.measures.is_empty() {
            true if is_optional && !self.is_example => format!("{name}Op"),
            true => format!("{name}Layer"),
            false => format!("Dynamic{name}"),
        }
    }

    fn import_globals(&mut self, body: &Body<'a>) -> Option<()> {
        let script = self.sites.script;
        let mut imported = body.globals.iter().map(|global| script.import_at_top(global, self.top, &mut self.preamble));
        (self.is_example || (imported.all(|import| import.is_some()) && !script.has_optional_library())).then_some(())
    }

    /// Defines a helper at the top level, unless the file or another fix has the very same. Returns its name.
    fn define(&mut self, name: &str, user: AnyNodeRef<'a>, write: impl Fn(&str) -> String) -> Option<String> {
        let script = self.sites.script;
        let write = |name: &str| with_indent(&write(name), if self.is_example { "    " } else { script.indent });
        let is_defined = |name: &str| {
            let [binding] = script.names.bindings(name) else { return false };
            binding.scope.is_none()
                && binding.node.end() <= user.start()
                && script.text(binding.node) == write(name).trim_end()
        };
        let is_free = |name: &str, claimed: Option<&String>| {
            script.names.is_unused(name)
                && claimed.is_none_or(|other| *other == write(name))
                && !script.habits().is_reserved(name, &[])
        };
        // The module behind a later star import may get a helper of the same name.
        let is_exposed =
            !self.is_example && script.last_foreign_star_import().is_some_and(|star| self.top.start() <= star.start());
        let own = if is_exposed {
            format!("{name}In{}", script.module_name().to_upper_camel_case())
        } else {
            name.to_owned()
        };
        let suits = |name: &str, claimed: Option<&String>| is_defined(name) || is_free(name, claimed);
        let name =
            if self.is_example { own } else { self.claimed.first_suitable(script, &own, Some(&write(&own)), suits) };
        let definition = write(&name);
        if !is_defined(&name) {
            script.define(&definition, self.top, &mut self.preamble);
        }
        self.claimed.claim(&name, definition.clone());
        self.helpers.push(definition);
        Some(name)
    }

    /// The name of a new variable that an assignment of sizes leaves one of its values in.
    pub fn keep_for_later(&mut self, value: &'a Expr, assignment: &'a Stmt) -> String {
        let script = self.sites.script;
        let is_same = |(statement, other, _): &&(TextRange, &Expr, String)| {
            *statement == assignment.range() && script.text(other) == script.text(value)
        };
        if self.is_example {
            return script.text(value).to_owned();
        } else if let Some((.., name)) = self.kept.iter().find(is_same) {
            return name.clone();
        }
        let own = value.as_attribute_expr().map(|attribute| attribute.attr.trim_start_matches('_'));
        let own = own.or(root_name(value).map(|name| name.id.as_str())).unwrap_or("value");
        let name = self.claimed.claim_variable(script, &format!("original_{own}"));
        self.kept.push((assignment.range(), value, name.clone()));
        name
    }

    /// The source of an expression, with the operations in it that this fix has replaced so far.
    pub fn current_text(&self, range: TextRange) -> String {
        let later = self.replacements.partition_point(|edit| edit.range.end() < range.start());
        edited(&self.sites.script.file.text, range, &self.replacements[later..])
    }

    pub fn spell_keras_at_top(&mut self, member: &str) -> String {
        self.spell_keras(member, self.top.into())
    }

    pub fn spell_tensorflow(&mut self, member: &str) -> String {
        self.sites.script.spell(&[format!("tensorflow.{member}")], self.top.into(), &mut self.preamble)
    }

    fn spell_keras(&mut self, member: &str, place: AnyNodeRef<'a>) -> String {
        let mut imports = Vec::new();
        let spelling = self.sites.script.spell_keras(member, self.keras, place, &mut imports);
        let lacks_import = self.is_example && !imports.is_empty();
        self.preamble.extend(imports);
        if lacks_import { format!("keras.{member}") } else { spelling }
    }
}

/// Turns the tabs that start lines into the given indentation.
fn with_indent(code: &str, indent: &str) -> String {
    let line = |line: &str| {
        let text = line.trim_start_matches('\t');
        indent.repeat(line.len() - text.len()) + text
    };
    code.split_inclusive('\n').map(line).collect()
}
