//! What a file plainly shows about the Keras that it was written for.

use std::cmp::Reverse;

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::name::UnqualifiedName;
use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{Expr, ExprCall, Stmt};
use ruff_text_size::{Ranged, TextLen, TextRange};
use rustc_hash::{FxHashMap, FxHashSet};

use super::idioms::{self, Idioms};
use super::version_words::names_version;
use crate::keras::api::{self, Lookup};
use crate::project::{Clue, Weight, records_of_notebook, running_on};
use crate::source::{SourceFile, Syntax};
use crate::version::{Backend, Editions};

#[derive(Clone, Default)]
pub struct Signs {
    /// The weightiest first.
    pub clues: Vec<Clue>,
    pub idioms: Idioms,
    /// A notebook's `%tensorflow_version`.
    pub asked: Option<Clue>,
    /// Where it sets `TF_USE_LEGACY_KERAS`.
    pub legacy_switch: Option<Clue>,
    /// What a notebook's `%env` chooses. A script's own choice is followed as it runs.
    pub backend: Option<Backend>,
    pub uses_library: bool,
    pub imports_keras: bool,
    pub imports_tf_keras: bool,
}

impl Signs {
    /// The editions that its code runs on.
    pub fn needs(&self) -> Editions {
        let needed = self.clues.iter().filter(|clue| clue.weight == Weight::Needed);
        needed.fold(Editions::ALL, |left, clue| left.narrowed(clue.editions))
    }

    /// Those that it may be for, were its neighbours of another age. Signs that conflict leave each one's.
    pub fn possible(&self) -> Editions {
        let own = || self.clues.iter().filter(|clue| clue.weight != Weight::Kernel).map(|clue| clue.editions);
        let shared = own().fold(Editions::ALL, |left, editions| left & editions);
        own().fold(shared, |all, editions| if shared.is_empty() { all | editions } else { all })
    }

    /// The same by all that it shows.
    pub fn editions(&self) -> Editions {
        self.clues.iter().fold(Editions::ALL, |left, clue| left.narrowed(clue.editions))
    }
}

fn having(path: &str) -> Editions {
    Editions::ALL.filter(|edition| api::look_up(edition, path) != Lookup::Missing)
}

/// The editions of the age of another package's name, which has since gone.
fn beside(dotted: &str) -> Option<Editions> {
    match dotted.split('.').collect::<Vec<_>>()[..] {
        ["tensorflow_addons", ..] => Some(Editions::with_tensorflow((2, 0)..(2, 16))),
        ["theano" | "keras_contrib", ..] => Some(Editions::with_keras(..(2, 4))),
        ["sklearn", "cross_validation" | "grid_search", ..] => Some(Editions::with_tensorflow(..(2, 0))),
        ["scipy", "misc", "imread" | "imresize" | "imsave" | "toimage"] => Some(Editions::with_tensorflow(..(2, 4))),
        _ => None,
    }
}

/// These are the values that TensorFlow takes for yes.
pub fn is_switched_on(value: &str) -> bool {
    matches!(value, "1" | "true" | "True")
}

const KERAS_1_KEYWORDS: &[&str] = &[
    "W_constraint",
    "W_regularizer",
    "b_regularizer",
    "border_mode",
    "dim_ordering",
    "dropout_U",
    "dropout_W",
    "filter_length",
    "inner_activation",
    "nb_filter",
    "pool_length",
    "subsample",
    "subsample_length",
];
const KERAS_2_KEYWORDS: &[&str] =
    &["data_format", "filters", "kernel_initializer", "kernel_regularizer", "kernel_size", "units", "use_bias"];
const KERAS_2_NAMES: &[&str] = &["Add", "Concatenate", "Conv2DTranspose", "Multiply", "add", "concatenate", "multiply"];
/// How a snippet without imports names a layer.
const LAYER_NAMES: &[&str] = &["Conv", "Deconv", "Pool", "Dense", "LSTM", "GRU", "Sampling", "Padding"];
const TENSORFLOW_1_NAMES: &[&str] = &[
    "ConfigProto",
    "InteractiveSession",
    "Session",
    "contrib",
    "get_default_graph",
    "get_variable",
    "global_variables_initializer",
    "initialize_all_variables",
    "placeholder",
    "py_func",
    "reset_default_graph",
    "set_random_seed",
    "variable_scope",
];
const TENSORFLOW_2_NAMES: &[&str] = &["GradientTape", "Module", "TensorSpec", "function"];

pub fn find(file: &SourceFile, syntax: &Syntax) -> Signs {
    let (bound, probes, endings, tried, old_keywords, signs) = Default::default();
    let mut finder =
        Finder { file, bound, probes, endings, tried, guards: 0, shows_keras_2: false, old_keywords, signs };
    finder.magics();
    finder.visit_body(&syntax.tree().body);
    // One old keyword is the fault that is looked for. Keras 2.0 to 2.3 take those of Keras 1 beside their own.
    if let [(first, range), _, ..] = &finder.old_keywords.clone()[..] {
        let editions = Editions::with_keras(if finder.shows_keras_2 { (2, 0)..(2, 4) } else { (0, 0)..(2, 0) });
        finder.note(editions, first, *range);
    }
    if syntax.is_python2 {
        finder.note(running_on((2, 7)), "Python 2 syntax", TextRange::default());
    }
    let mut signs = finder.signs;
    // Where its needs conflict, the newest is what it is moving to.
    signs.clues.sort_by_key(|clue| Reverse(clue.editions.oldest().filter(|oldest| oldest.keras().0 == 3).is_some()));
    signs.clues.extend(signs.asked.clone().into_iter().chain(records_of_notebook(file)));
    signs.clues.sort_by_key(|clue| clue.weight);
    signs
}

struct Finder<'a> {
    file: &'a SourceFile,
    /// What each name was imported as. Empty for the user's own definitions, and for names with two meanings.
    bound: FxHashMap<&'a str, String>,
    /// The variables that may hold the answer to a question about the version.
    probes: FxHashSet<&'a str>,
    /// How the text in each variable ends.
    endings: FxHashMap<&'a str, &'a str>,
    /// The names, each with a keyword or none, that have been looked up as idioms.
    tried: FxHashSet<(String, &'a str)>,
    /// How many `try` blocks and version checks enclose this code.
    guards: usize,
    shows_keras_2: bool,
    /// Each of Keras 1's keywords, where it first comes.
    old_keywords: Vec<(String, TextRange)>,
    signs: Signs,
}

impl<'a> Finder<'a> {
    fn note(&mut self, editions: Editions, what: &str, range: TextRange) {
        let is_new = self.signs.clues.iter().all(|clue| (clue.weight, clue.editions) != (Weight::Needed, editions));
        if self.guards == 0 && is_new && editions != Editions::ALL && !editions.is_empty() {
            self.signs.uses_library |= what.starts_with('`');
            self.signs.clues.push(Clue::new(editions, Weight::Needed, what, &self.file.path, range));
        }
    }

    fn note_idiom(&mut self, kind: &str, editions: Editions, what: &str, range: TextRange) {
        let what = || format!("`{what}` and other old idioms");
        if self.guards == 0 {
            self.signs.idioms.add(kind, || Clue::new(editions, Weight::Hinted, &what(), &self.file.path, range));
        }
    }

    fn note_old_keyword(&mut self, what: String, range: TextRange) {
        if self.guards == 0 && self.old_keywords.iter().all(|(known, _)| *known != what) {
            self.old_keywords.push((what, range));
        }
    }

    fn import(&mut self, dotted: &str, range: TextRange) {
        let package = dotted.split('.').next();
        if matches!(package, Some("keras" | "tensorflow" | "tf_keras")) {
            self.signs.uses_library = true;
            self.signs.imports_keras |= package == Some("keras");
            self.note_name(dotted, range);
        }
        // The tables have only some of TensorFlow's inner modules.
        let is_inner = dotted.starts_with("tensorflow.python.") && !dotted.starts_with("tensorflow.python.keras");
        if matches!(package, Some("keras" | "tensorflow")) && self.guards == 0 && !is_inner {
            let path = dotted.trim_end_matches(".*");
            self.note(having(path), &format!("`{path}`"), range);
        }
        if let Some(editions) = beside(dotted).filter(|_| self.guards == 0) {
            self.signs.clues.push(Clue::new(editions, Weight::Hinted, &format!("`{dotted}`"), &self.file.path, range));
        }
    }

    fn note_name(&mut self, dotted: &str, range: TextRange) {
        if let Some((kind, editions)) =
            self.tried.insert((dotted.to_owned(), "")).then(|| idioms::of_name(dotted)).flatten()
        {
            self.note_idiom(kind, editions, dotted, range);
        }
        let parts: Vec<_> = dotted.split('.').collect();
        self.signs.imports_tf_keras |= parts.starts_with(&["tensorflow", "keras"]);
        let (editions, what) = match parts[..] {
            ["keras", "ops", ..] | ["tensorflow", "keras", "ops", ..] => {
                (Editions::with_keras((3, 0)..), "`keras.ops`".to_owned())
            }
            ["tensorflow", name, ..] if TENSORFLOW_1_NAMES.contains(&name) => {
                (Editions::with_tensorflow(..(2, 0)), format!("`tf.{name}`"))
            }
            ["tensorflow", name @ "compat", "v1" | "v2", ..] => {
                (Editions::with_tensorflow((2, 0)..), format!("`tf.{name}`"))
            }
            ["tensorflow", name, ..] if TENSORFLOW_2_NAMES.contains(&name) => {
                (Editions::with_tensorflow((2, 0)..), format!("`tf.{name}`"))
            }
            ["tensorflow", "saved_model", "simple_save" | "builder" | "signature_def_utils", ..] => {
                (Editions::with_tensorflow(..(2, 0)), "TensorFlow 1's `saved_model`".to_owned())
            }
            ["keras", "backend", name @ ("get_session" | "set_session" | "tensorflow_backend"), ..] => {
                (Editions::with_tensorflow(..(2, 0)), format!("`K.{name}`"))
            }
            // A module that is reached as an attribute is as good as imported.
            ["tensorflow", "keras", "layers" | "mixed_precision", "experimental", ..]
            | ["keras", "layers", "experimental", ..] => (having(dotted), format!("`{dotted}`")),
            ["keras", "layers", .., name] => return self.shows_keras_2 |= KERAS_2_NAMES.contains(&name),
            _ => return,
        };
        self.note(editions, &what, range);
    }

    /// `%env`, and Colab's `%tensorflow_version`, which is often inside a `try`.
    fn magics(&mut self) {
        let mut start = 0.into();
        for line in self.file.text.split_inclusive('\n').take_while(|_| self.file.notebook().is_some()) {
            let range = TextRange::at(start, line.trim_end().text_len());
            start += line.text_len();
            let words: Vec<_> = line.split([' ', '=', '"', '\'', '\t', '\n']).filter(|word| !word.is_empty()).collect();
            match words[..] {
                ["%env" | "%set_env" | "env" | "set_env", "KERAS_BACKEND", name] => {
                    self.signs.backend = Some(Backend::named(name))
                }
                ["%env" | "%set_env", key, value] => self.variable(Some(key), Some(value), range),
                ["%tensorflow_version", version, ..] | ["tensorflow_version", version @ ("1.x" | "2.x")] => {
                    let editions = Editions::with_tensorflow(if version.starts_with('1') {
                        (1, 0)..(2, 0)
                    } else {
                        (2, 0)..(2, 16)
                    });
                    self.signs.asked =
                        Some(Clue::new(editions, Weight::Recorded, "`%tensorflow_version`", &self.file.path, range));
                }
                _ => {}
            }
        }
    }

    fn environment(&mut self, key: &Expr, value: &Expr) {
        let [name, text] = [key, value].map(|text| text.as_string_literal_expr().map(|text| text.value.to_str()));
        self.variable(name, text, key.range());
    }

    fn variable(&mut self, key: Option<&str>, value: Option<&str>, range: TextRange) {
        if key == Some("KERAS_BACKEND") && matches!(value, Some("jax" | "torch")) {
            self.note(Editions::with_keras((3, 0)..), "`KERAS_BACKEND`", range);
        }
        if key == Some("TF_USE_LEGACY_KERAS") && value.is_some_and(is_switched_on) {
            let clue = Clue::new(
                Editions::near_keras((2, 15)),
                Weight::Needed,
                "`TF_USE_LEGACY_KERAS`",
                &self.file.path,
                range,
            );
            (self.signs.legacy_switch, self.signs.uses_library) = (Some(clue), true);
        }
    }

    fn bind(&mut self, name: &'a str, meaning: String) {
        let is_ambiguous = self.guards > 0 || self.bound.get(name).is_some_and(|earlier| *earlier != meaning);
        self.bound.insert(name, if is_ambiguous { String::new() } else { meaning });
    }

    /// The dotted name behind an expression, if it may be Keras's or TensorFlow's.
    fn resolve(&self, expression: &Expr) -> Option<String> {
        let name = UnqualifiedName::from_expr(expression)?;
        let (&first, rest) = name.segments().split_first()?;
        let start = match self.bound.get(first) {
            Some(meaning) => meaning,
            None if first == "tf" => "tensorflow",
            None if first == "layers" => "keras.layers",
            None if rest.is_empty() && (first == "Model" || LAYER_NAMES.iter().any(|part| first.contains(part))) => {
                return Some(format!("keras.layers.{first}"));
            }
            None => first,
        };
        matches!(start.split('.').next(), Some("keras" | "tensorflow")).then(|| [&[start], rest].concat().join("."))
    }

    fn idioms_in(&mut self, call: &'a ExprCall, callee: Option<&str>) {
        let method = call.func.as_attribute_expr().map_or("", |method| method.attr.as_str());
        if let Some((kind, editions)) = idioms::of_method(method) {
            self.note_idiom(kind, editions, method, call.func.range());
        }
        let is_on = |name| call.arguments.find_keyword(name).and_then(|it| it.value.as_boolean_literal_expr());
        let only_weights = method == "save_weights" || is_on("save_weights_only").is_some_and(|flag| flag.value);
        if (method == "save_weights" || callee.is_some_and(|it| it.ends_with(".ModelCheckpoint")))
            && let Some(path) = call.arguments.find_argument_value("filepath", 0)
            && idioms::ending(path, &self.endings).is_some_and(|it| idioms::is_old_path(it, only_weights))
        {
            let writer = if callee.is_some() { "ModelCheckpoint" } else { method };
            self.note_idiom("path", idioms::before_keras_3(), writer, path.range());
        }
        for keyword in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
            let editions = match (callee, keyword.as_str()) {
                (None, "nb_epoch") if method.starts_with("fit") => Some(Editions::with_keras(..(2, 4))),
                (Some(callee), name) if self.tried.insert((callee.to_owned(), name)) => {
                    idioms::of_keyword(callee, name)
                }
                _ => None,
            };
            editions.inspect(|editions| self.note_idiom(keyword, *editions, &format!("{keyword}="), keyword.range));
        }
    }

    fn call(&mut self, call: &'a ExprCall) {
        match (call.func.as_attribute_expr().map(|method| method.attr.as_str()), &*call.arguments.args) {
            (Some("setdefault" | "putenv"), [key, value]) => self.environment(key, value),
            (Some("update"), [Expr::Dict(pairs)]) => {
                pairs
                    .iter()
                    .filter_map(|pair| Some((pair.key.as_ref()?, &pair.value)))
                    .for_each(|(key, value)| self.environment(key, value));
            }
            (Some("update"), []) => call.arguments.keywords.iter().for_each(|pair| {
                let value = pair.value.as_string_literal_expr().map(|text| text.value.to_str());
                self.variable(pair.arg.as_deref(), value, pair.range);
            }),
            _ => {}
        }
        let callee = self.resolve(&call.func);
        let of_keras = callee.as_deref().filter(|it| it.contains("keras.") && !it.contains(".backend."));
        self.idioms_in(call, of_keras);
        let Some(callee) = callee.filter(|callee| callee.starts_with("keras.")) else { return };
        let name = callee.rsplit('.').next().unwrap_or_default();

        for keyword in call.arguments.keywords.iter().filter_map(|keyword| keyword.arg.as_ref()) {
            let keyword_range = keyword.range;
            match (name, keyword.as_str()) {
                ("Model", "input" | "output") => self.note_old_keyword(format!("`Model({keyword}=)`"), keyword_range),
                ("merge" | "Merge", "mode") => self.note_old_keyword(format!("`{name}(mode=)`"), keyword_range),
                ("Model", "inputs" | "outputs") => self.shows_keras_2 = true,
                (_, "padding") if !name.contains("Padding") && !name.starts_with("pad") => self.shows_keras_2 = true,
                (_, keyword) if KERAS_1_KEYWORDS.contains(&keyword) => {
                    self.note_old_keyword(format!("`{keyword}=`"), keyword_range)
                }
                (_, keyword) => self.shows_keras_2 |= KERAS_2_KEYWORDS.contains(&keyword),
            }
        }
    }

    fn is_guard(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::Try(block) => !block.handlers.is_empty(),
            Stmt::If(choice) => {
                let tests = choice.elif_else_clauses.iter().filter_map(|clause| clause.test.as_ref());
                tests.chain([&*choice.test]).any(|test| self.asks_version(test))
            }
            _ => false,
        }
    }

    fn asks_version(&self, test: &Expr) -> bool {
        any_over_expr(test, |part| match part {
            Expr::Name(name) => {
                self.probes.contains(name.id.as_str()) || self.resolve(part).is_some() || names_version(&name.id)
            }
            Expr::Attribute(attribute) => names_version(&attribute.attr),
            // The name of a package or an environment variable.
            Expr::StringLiteral(key) => !key.value.to_str().contains(' ') && names_version(key.value.to_str()),
            _ => false,
        })
    }
}

impl<'a> Visitor<'a> for Finder<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        match statement {
            Stmt::Import(import) => {
                for alias in &import.names {
                    let top = alias.name.split('.').next().unwrap_or_default();
                    let (name, meaning) = alias.asname.as_ref().map_or((top, top), |name| (name, &alias.name));
                    self.bind(name, meaning.to_owned());
                    self.import(&alias.name, alias.range);
                }
            }
            Stmt::ImportFrom(import) => {
                for alias in &import.names {
                    let dotted = import
                        .module
                        .as_ref()
                        .map_or(alias.name.to_string(), |module| format!("{module}.{}", alias.name));
                    self.bind(
                        alias.asname.as_ref().unwrap_or(&alias.name),
                        if import.level == 0 { dotted.clone() } else { String::new() },
                    );
                    self.import(if import.level == 0 { &dotted } else { "" }, alias.range);
                }
            }
            Stmt::FunctionDef(function) => self.bind(&function.name, String::new()),
            Stmt::ClassDef(class) => self.bind(&class.name, String::new()),
            Stmt::Assign(assignment) => match assignment.targets.first() {
                Some(Expr::Subscript(item)) => self.environment(&item.slice, &assignment.value),
                Some(Expr::Name(name)) => {
                    let value = &*assignment.value;
                    let is_answer = value.is_compare_expr() && self.asks_version(value)
                        || value.is_boolean_literal_expr() && self.guards > 0;
                    self.probes.extend(is_answer.then_some(name.id.as_str()));
                    self.endings.insert(&name.id, idioms::ending(value, &self.endings).unwrap_or_default());
                    self.bind(&name.id, self.resolve(value).unwrap_or_default());
                }
                _ => {}
            },
            _ => {}
        }
        let guard = usize::from(self.is_guard(statement));
        self.guards += guard;
        walk_stmt(self, statement);
        self.guards -= guard;
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Call(call) => self.call(call),
            Expr::If(choice) if self.asks_version(&choice.test) => return,
            Expr::Attribute(_) => {
                if let Some(dotted) = self.resolve(expression) {
                    return self.note_name(&dotted, expression.range());
                }
            }
            Expr::StringLiteral(_) | Expr::FString(_) => {
                self.signs.idioms.knows_keras_3 |=
                    idioms::ending(expression, &self.endings).is_some_and(idioms::is_new_path);
            }
            _ => {}
        }
        walk_expr(self, expression);
    }
}
