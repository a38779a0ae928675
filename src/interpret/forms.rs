//! Facts about how the code is written, which values cannot show. No verdict reads the source text.

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_stmt};
use ruff_python_ast::{self as ast, Expr, Stmt};
use ruff_text_size::{Ranged, TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};

use super::code;
use super::library::Library;
use super::machine::Place;
use super::value::Function;
use crate::source::{Word, WordSet};

/// What the expression around an expression does with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Called,
    /// One of its attributes is read.
    Owner,
    Indexed,
}

#[derive(Clone, Copy)]
pub struct CallForm {
    /// The callee's variable or attribute.
    pub name: Option<Word>,
    /// Whether the callee is a variable.
    pub is_bare: bool,
    /// Whether it has a `*` or `**` argument.
    pub has_spread: bool,
}

/// Attributes that the file assigns to, whether or not the interpreter gets there.
#[derive(Default)]
struct Stores {
    /// On something that was imported.
    on_imports: WordSet,
    /// On the receiver of a method, by the start of its class's name.
    on_receivers: FxHashSet<(TextSize, Word)>,
    on_others: WordSet,
    /// The keys, where they are written out.
    items: WordSet,
    /// Whether it may put something into `sys.modules`.
    on_modules: bool,
}

#[derive(Default)]
pub struct Forms {
    /// The number of statements and expressions.
    pub size: usize,
    roles: FxHashMap<TextRange, Role>,
    calls: FxHashMap<TextRange, CallForm>,
    /// The name in `name=value`, by the start of the value.
    keywords: FxHashMap<TextSize, TextRange>,
    with_blocks: Vec<TextRange>,
    /// The keyword arguments that are `a / b`, or a variable that only ever holds that.
    quotients: FxHashSet<TextRange>,
    stores: Stores,
}

impl Forms {
    pub fn supplies_modules(&self) -> bool {
        self.stores.on_modules
    }

    pub fn of(tree: &ast::ModModule) -> Self {
        let mut finder = Finder::default();
        finder.visit_body(&tree.body);
        let Finder { mut forms, imported, stored, passed, not_quotients, .. } = finder;
        forms
            .quotients
            .extend(passed.iter().filter(|it| not_quotients.get(it.id.as_str()) == Some(&0)).map(|it| it.range));
        for (root, name) in stored {
            let stores = &mut forms.stores;
            if imported.contains(root) { &mut stores.on_imports } else { &mut stores.on_others }.insert(name);
        }
        forms
    }
}

impl Place<'_> {
    /// Known for calls, attributes and subscripts.
    pub fn role(self) -> Option<Role> {
        self.code.forms.roles.get(&self.range).copied()
    }

    /// `None` unless this is a call.
    pub fn call_form(self) -> Option<CallForm> {
        self.code.forms.calls.get(&self.range).copied()
    }

    /// The keyword that an argument of this call is passed by, or else the argument.
    pub fn keyword_of(self, argument: TextRange) -> Self {
        self.narrow(self.code.forms.keywords.get(&argument.start()).copied().unwrap_or(argument))
    }

    /// Whether this keyword argument is no integer on Python 3, whatever its value.
    pub fn is_quotient(self) -> bool {
        self.code.forms.quotients.contains(&self.range)
    }

    /// Whether the file assigns to an item with this key, of anything.
    pub fn file_sets_item(self, key: &str) -> bool {
        self.code.forms.stores.items.contains(&key.into())
    }

    pub fn is_in_with_block(self) -> bool {
        self.code.forms.with_blocks.iter().any(|block| block.contains_range(self.range))
    }

    /// Whether the file assigns to an attribute of this name on something that it imports.
    pub fn file_patches(self, name: Word) -> bool {
        self.code.forms.stores.on_imports.contains(&name)
    }

    /// Whether the file assigns to an attribute of this name on any object but a method's own.
    pub fn file_stores(self, name: Word) -> bool {
        self.file_patches(name) || self.code.forms.stores.on_others.contains(&name)
    }

    /// Whether a method of the class that is defined here assigns to this attribute of its own object.
    pub fn class_stores(self, name: Word) -> bool {
        self.code.forms.stores.on_receivers.contains(&(self.range.start(), name))
    }

    pub fn file_supplies_modules(self) -> bool {
        self.code.forms.supplies_modules()
    }
}

impl<L: Library> Function<'_, L> {
    pub fn is_lambda(&self) -> bool {
        self.def.name == "<lambda>"
    }

    /// The variable that it returns, if it does nothing else.
    pub fn returned_variable(&self) -> Option<Word> {
        let [code::Stmt::Return(Some(value))] = &*self.def.body else { return None };
        let code::ExprKind::Name(name) = value.kind else { return None };
        Some(self.place().code.scopes.get(self.def.scope as usize)?.variables.get(name as usize)?.name)
    }
}

#[derive(Default)]
struct Finder<'s> {
    forms: Forms,
    /// The variables that may hold a module, or something out of one.
    imported: FxHashSet<&'s str>,
    /// Each assigned attribute, after the variable that its owner starts from.
    stored: Vec<(&'s str, Word)>,
    /// The variables that are passed by keyword, and how often each variable is bound to anything but a quotient.
    passed: Vec<&'s ast::ExprName>,
    not_quotients: FxHashMap<&'s str, i32>,
    /// The class that is being walked, and the first parameter of its method.
    class: Option<(TextSize, Option<&'s str>)>,
}

/// The variable that a chain of attributes, subscripts and calls starts from.
fn root(mut expr: &Expr) -> &str {
    loop {
        expr = match expr {
            Expr::Name(name) => return &name.id,
            Expr::Attribute(attribute) => &attribute.value,
            Expr::Subscript(subscript) => &subscript.value,
            Expr::Call(call) => &call.func,
            _ => return "",
        };
    }
}

fn last_name(expr: &Expr) -> Option<&str> {
    expr.as_name_expr().map(|name| name.id.as_str()).or(expr.as_attribute_expr().map(|it| it.attr.as_str()))
}

fn is_quotient(expr: &Expr) -> bool {
    expr.as_bin_op_expr().is_some_and(|pair| pair.op == ast::Operator::Div)
}

fn is_module_table(expr: &Expr) -> bool {
    last_name(expr) == Some("modules") && root(expr) == "sys"
}

impl<'s> Finder<'s> {
    fn role(&mut self, expr: &Expr, role: Role) {
        if matches!(expr, Expr::Call(_) | Expr::Attribute(_) | Expr::Subscript(_)) {
            self.forms.roles.insert(expr.range(), role);
        }
    }

    fn store(&mut self, owner: &'s Expr, name: &str) {
        match (self.class, owner) {
            (Some((class, Some(receiver))), Expr::Name(owner)) if owner.id == receiver => {
                self.forms.stores.on_receivers.insert((class, name.into()));
            }
            _ => self.stored.push((root(owner), name.into())),
        }
    }

    fn call(&mut self, call: &'s ast::ExprCall) {
        let (name, ast::Arguments { args, keywords, .. }) = (last_name(&call.func), &call.arguments);
        let has_spread = args.iter().any(Expr::is_starred_expr) || keywords.iter().any(|it| it.arg.is_none());
        let form = CallForm { name: name.map(Word::from), is_bare: call.func.is_name_expr(), has_spread };
        self.forms.calls.insert(call.range(), form);
        self.role(&call.func, Role::Called);
        self.forms.keywords.extend(keywords.iter().filter_map(|it| Some((it.value.start(), it.arg.as_ref()?.range))));
        self.forms.quotients.extend(keywords.iter().filter(|it| is_quotient(&it.value)).map(|it| it.value.range()));
        self.passed.extend(keywords.iter().filter_map(|it| it.value.as_name_expr()));
        if let (Some("setattr"), [owner, Expr::StringLiteral(name), ..]) = (name, &**args) {
            self.store(owner, name.value.to_str());
        }
        let receiver = call.func.as_attribute_expr().filter(|_| matches!(name, Some("update" | "setdefault")));
        self.forms.stores.on_modules |=
            args.first().into_iter().chain(receiver.map(|method| &*method.value)).any(is_module_table);
    }

    fn gives_import(&self, value: &Expr) -> bool {
        match value {
            Expr::Call(call) => matches!(last_name(&call.func), Some("import_module" | "__import__")),
            _ => self.imported.contains(root(value)),
        }
    }
}

impl<'s> Visitor<'s> for Finder<'s> {
    fn visit_stmt(&mut self, statement: &'s Stmt) {
        let outer = self.class;
        match statement {
            // A docstring is no more code than a comment is.
            Stmt::Expr(statement) if statement.value.is_literal_expr() => return,
            Stmt::With(block) => self.forms.with_blocks.push(block.range),
            Stmt::ClassDef(class) => self.class = Some((class.name.start(), None)),
            Stmt::FunctionDef(function) => {
                function.parameters.iter().for_each(|it| *self.not_quotients.entry(it.name()).or_default() += 1);
                if let Some((class, None)) = outer {
                    self.class = Some((class, function.parameters.iter().next().map(|first| first.name().as_str())));
                }
            }
            Stmt::Import(ast::StmtImport { names, .. }) | Stmt::ImportFrom(ast::StmtImportFrom { names, .. }) => {
                let bound = names.iter().filter_map(|it| it.asname.as_ref().unwrap_or(&it.name).split('.').next());
                self.imported.extend(bound);
            }
            // Its target is counted below, as any other is.
            Stmt::Assign(assignment) if is_quotient(&assignment.value) => {
                let names = assignment.targets.iter().filter_map(Expr::as_name_expr);
                names.for_each(|name| *self.not_quotients.entry(&name.id).or_default() -= 1);
            }
            Stmt::Assign(assignment) if self.gives_import(&assignment.value) => {
                self.imported.extend(assignment.targets.iter().filter_map(|it| Some(it.as_name_expr()?.id.as_str())));
            }
            _ => {}
        }
        self.forms.size += 1;
        walk_stmt(self, statement);
        self.class = outer;
    }

    fn visit_expr(&mut self, expr: &'s Expr) {
        match expr {
            Expr::Call(call) => self.call(call),
            Expr::Name(name) if name.ctx.is_store() => *self.not_quotients.entry(&name.id).or_default() += 1,
            Expr::Attribute(attribute) => {
                self.role(&attribute.value, Role::Owner);
                if attribute.ctx.is_store() {
                    self.store(&attribute.value, &attribute.attr);
                }
            }
            Expr::Subscript(subscript) => {
                self.role(&subscript.value, Role::Indexed);
                let key = subscript.slice.as_string_literal_expr().filter(|_| subscript.ctx.is_store());
                self.forms.stores.items.extend(key.map(|key| Word::from(key.value.to_str())));
                self.forms.stores.on_modules |= subscript.ctx.is_store() && is_module_table(&subscript.value);
            }
            _ => {}
        }
        self.forms.size += 1;
        walk_expr(self, expr);
    }
}
