//! Replaces raw operations by calls of a custom layer or a Lambda, and collects the edits of one such fix.

use heck::{ToSnakeCase, ToUpperCamelCase};
use ruff_python_ast::{AnyNodeRef, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashMap;

use super::body::{self, Body, Form};
use super::layer;
use super::limits::{returns_list, returns_tuple};
use super::sites::{Role, Sites};
use super::sizes::Sizes;
use crate::diagnostic::Edit;
use crate::fix::names::{numbered, root_name};
use crate::fix::script::{edited, parts, replace};
use crate::keras::facts::Operation;
use crate::keras::seen::Seen;
use crate::version::Generation;

/// The names that the fixes of one file introduce, each with its definition.
pub type Claimed = FxHashMap<String, String>;

pub struct Wrapper<'s, 'a> {
    pub sites: &'s Sites<'a>,
    pub keras: Generation,
    /// Whether the code is for the help, where it may rest on guesses and should be short.
    pub is_example: bool,
    /// The statement above which helpers are defined.
    top: &'a Stmt,
    claimed: &'s mut Claimed,
    /// Imports and helpers.
    preamble: Vec<Edit>,
    replacements: Vec<Edit>,
    /// What an assignment of sizes read, and the new variable that holds it until the layer is called.
    kept: Vec<(TextRange, &'a Expr, String)>,
    pub helpers: Vec<String>,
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
        Self { sites, keras, is_example, top, claimed, preamble, replacements, kept, helpers }
    }

    /// The edits that wrap some operations, innermost first, and take away the sizes that they alone used.
    pub fn fix(mut self, operations: &[AnyNodeRef<'a>], sizes: &Sizes<'a>) -> Option<Vec<Edit>> {
        let script = self.sites.script;
        let is_layer = self.keras == Generation::V3;
        let mut rest = operations;
        while !rest.is_empty() {
            let together = if is_layer { self.neighbours(rest) } else { 1 };
            let (batch, later) = rest.split_at_checked(together)?;
            let call = if is_layer { self.as_layer(batch, sizes) } else { self.as_lambda(*batch.first()?, sizes) }?;
            let edit = self.replacement(batch, call)?;
            self.replacements.retain(|inner| !edit.range.contains_range(inner.range));
            self.replacements.push(edit);
            rest = later;
        }

        let mut edits = Vec::new();
        for assignment in &sizes.assignments {
            edits.push(self.removal(assignment)?);
        }
        for replacement in &self.replacements {
            if !sizes.assignments.iter().any(|assignment| assignment.range().contains_range(replacement.range)) {
                let mut replacement = vec![replacement.clone()];
                let first = operations
                    .iter()
                    .find(|operation| replacement.iter().any(|it| it.range.contains_range(operation.range())))?;
                script.keep_comments(script.statement_of(*first)?.range(), &mut replacement);
                edits.extend(replacement);
            }
        }
        self.preamble.extend(edits);
        let mut seen = rustc_hash::FxHashSet::default();
        self.preamble.retain(|edit| seen.insert(edit.clone()));
        Some(self.preamble)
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

    fn replacement(&self, operations: &[AnyNodeRef<'a>], call: String) -> Option<Edit> {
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
    fn removal(&self, assignment: &'a Stmt) -> Option<Edit> {
        let script = self.sites.script;
        let lines = script.own_lines(assignment.range())?;
        let kept = self.kept.iter().filter(|(statement, ..)| *statement == assignment.range());
        let kept = kept.map(|(_, value, name)| format!("{name} = {}", self.current_text(value.range())));
        let indentation = script.indentation(assignment.start());
        let left = script.comments(lines).map(str::to_owned).chain(kept);
        Some(replace(lines, left.map(|line| format!("{indentation}{line}\n")).collect::<String>()))
    }

    /// The call of a custom layer that computes some operations.
    pub fn as_layer(&mut self, operations: &[AnyNodeRef<'a>], sizes: &Sizes<'a>) -> Option<String> {
        let first = *operations.first()?;
        let body = body::lift(self, operations, sizes, Form::Layer)?;
        let output_shape = layer::slice_shape(self, first, sizes, &body).filter(|_| self.keras == Generation::V3);
        let summary = match (self.function_name(first), sizes.measures.is_empty()) {
            (Some(function), true) => format!("`{function}` as a layer, which can take symbolic tensors."),
            (Some(function), false) => format!("`{function}` with sizes that are known only when the model runs."),
            (None, _) => "Indexing with sizes that are known only when the model runs.".to_owned(),
        };
        self.import_globals(&body)?;
        let class = layer::class(self, &body, &summary, output_shape);
        let name = self.define(&self.helper_name(operations, sizes), first, class)?;
        Some(layer::invocation(&name, &body, self.keras))
    }

    /// The call of a Lambda that computes an operation.
    pub fn as_lambda(&mut self, operation: AnyNodeRef<'a>, sizes: &Sizes<'a>) -> Option<String> {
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
            && !(returns_list(function) && self.keras == Generation::V1)
    }

    fn function_name(&self, operation: AnyNodeRef<'a>) -> Option<&'static str> {
        match self.sites.fault(operation)?.op.operation {
            Operation::Function(name) | Operation::Indirect(name) => Some(name),
            _ => None,
        }
    }

    /// The names avoid those of Keras's own layers.
    fn helper_name(&self, operations: &[AnyNodeRef<'a>], sizes: &Sizes) -> String {
        let function = operations.first().and_then(|&first| self.function_name(first)).unwrap_or(match operations {
            [AnyNodeRef::ExprSubscript(_)] => "subscript",
            [_] => "operation",
            _ => "subscripts",
        });
        let function = function.replace("random.", "random_");
        let name = function.rsplit('.').next().unwrap_or_default().to_upper_camel_case();
        if sizes.measures.is_empty() { format!("{name}Layer") } else { format!("Dynamic{name}") }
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
        let is_free = |name: &str| {
            script.names.is_unused(name) && self.claimed.get(name).is_none_or(|other| *other == write(name))
        };
        let name = numbered(name, |name| self.is_example || is_defined(name) || is_free(name));
        let definition = write(&name);
        if !is_defined(&name) {
            script.define(&definition, self.top, &mut self.preamble);
        }
        self.claimed.insert(name.clone(), definition.clone());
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
        let name = numbered(&format!("original_{own}"), |name| {
            script.names.is_unused(name) && !self.claimed.contains_key(name)
        });
        self.claimed.insert(name.clone(), String::new());
        self.kept.push((assignment.range(), value, name.clone()));
        name
    }

    /// The source of an expression, with the operations in it that this fix has replaced so far.
    pub fn current_text(&self, range: TextRange) -> String {
        edited(&self.sites.script.file.text, range, &self.replacements)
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
