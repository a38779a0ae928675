//! Checks each use of the library against what the version in force has.

use super::Basis;
use crate::interpret::{Arg, Place, Role};
use crate::keras::api::{self, Absence, Keyword, Lookup, Symbol, SymbolKind};
use crate::keras::facts::{Access, Called, FactKind, MissingApi};
use crate::keras::values::{Args, BoundCall, Foreign, Instance, Keras, Machine, Making, Value};
use crate::source::Word;
use crate::version::{Behaviours, Edition, Editions};

/// Whether a method that the project never calls may be written for another version, whose library called it.
pub fn is_stale_override(instance: &Instance<'_>, method: Word) -> bool {
    let object = instance.native.get().map(Value::Native);
    let Some(base) =
        object.and_then(|it| it.layer().map(|layer| layer.class).or(it.made().map(|made| made.call.callee)))
    else {
        return false;
    };
    let has_it = |other| base.counterparts(other).any(|there| there.member_by_word(method).found().is_some());
    // An optimizer has many hooks that the tables do not list, and each generation changed them.
    let is_optimizer = base.id().starts_with("optimizers.");
    match base.member_by_word(method) {
        Lookup::Found(_) => false,
        Lookup::Missing => is_optimizer || base.edition().others().any(has_it),
        Lookup::Unlisted => is_optimizer && !method.starts_with("__"),
    }
}

/// Whether some version's class has a member that this one's lacks.
pub fn is_retired(class: Symbol, name: Word) -> bool {
    let kin = [class.id(), if class.id() == "Model" { "Sequential" } else { class.id() }];
    // A later release's property may be a plain attribute here, which the tables can miss.
    let is_telling = |member: Symbol| member.kind() == SymbolKind::Function || member.edition() < class.edition();
    let has = |edition: Edition, id| {
        api::by_id(edition, id).and_then(|it| it.member_by_word(name).found()).is_some_and(is_telling)
    };
    Editions::ALL.iter().any(|edition| kin.iter().any(|id| has(edition, id)))
}

impl<'a> Machine<'a> {
    /// A name that a module or class lacks. Gives what the author meant by it.
    pub fn missing_name(&mut self, owner: Symbol, name: Word, access: Access, at: Place<'a>) -> Value<'a> {
        let path = self.module_path(owner).map(|path| path.to_string());
        let mut fact = MissingApi {
            owner,
            path,
            name: name.to_string(),
            access,
            elsewhere: None,
            units: self.library.units_in_question.take(),
        };
        let elsewhere = owner.edition().others().find_map(|other| fact.lookup_on(other).found());
        fact.elsewhere = elsewhere;
        let has = |other| fact.lookup_on(other) != Lookup::Missing;
        let absence = match self.absence(owner, has) {
            _ if self.may_be_patched(owner, name, access, at) => Absence::Unknown,
            Absence::Likely if !Editions::ALL.iter().any(has) && owner.nearest_member(&name).is_none() => {
                Absence::Unknown
            }
            absence => absence,
        };
        let exception =
            if matches!(access, Access::Module | Access::Import) { "ImportError" } else { "AttributeError" };
        let basis = match access {
            // A condition around an import is all but surely a guard.
            Access::Module | Access::Import => Basis::Values,
            // A handler that takes any failure would hide that the code no longer does its work.
            Access::Member { .. } if self.library.version.is_migration && self.would_catch("Exception") => {
                Basis::Likelihood
            }
            // The object may be one of several, chosen by a condition that was not followed.
            Access::Member { .. } if !owner.inherits("Model") && !self.library.version.is_migration => Basis::Values,
            _ => Basis::Kinds,
        };
        self.report_absence(absence, at, exception, basis, FactKind::MissingApi(fact));
        let is_of_layers = |module: &Symbol| module.kind() == SymbolKind::Module && owner.id() == "layers";
        if let Some(module) = elsewhere.filter(|it| is_of_layers(it) && absence != Absence::Unknown) {
            return self.keep_foreign(Foreign::GoneModule { now: owner, then: module });
        }
        let is_kept = |symbol: &Symbol| symbol.kind() != SymbolKind::Module && !matches!(access, Access::Member { .. });
        let meant = elsewhere.filter(is_kept).and_then(|symbol| symbol.on(owner.installed())).filter(is_kept);
        meant
            .filter(|meant| absence == Absence::Sure && !super::are_foreign(owner, *meant))
            .map_or(Value::Unknown(absence.doubt()), |symbol| self.symbol_value(symbol))
    }

    /// What a module of layers had, if this Keras still has it.
    pub fn member_of_gone(&self, now: Symbol, then: Symbol, name: Word) -> Option<Value<'a>> {
        let (old, new) = (then.member_by_word(name).found()?, now.member_by_word(name).found()?);
        (old.id() == new.id()).then(|| self.symbol_value(new))
    }

    /// An attribute that the class of an object lacks. The instance is there if the class is a base of the user's.
    pub fn missing_member(
        &mut self,
        class: Symbol,
        own: Option<&'a Instance<'a>>,
        name: Word,
        at: Place<'a>,
    ) -> Value<'a> {
        // Anything may have set an attribute on an object, so only a known name or a misspelt call is telling.
        let is_called = at.role() == Some(Role::Called);
        let is_misspelt = || own.is_none() && is_called && class.nearest_member(&name).is_some();
        let is_known = own.is_none_or(|own| {
            !own.is_open.get()
                && !own.class.has_unknown_base()
                && !own.class.own_lineage().any(|class| class.place.class_stores(name))
        });
        // The optimizers that have `get_updates` answer for their hyperparameters as they are asked.
        let is_hyperparameter =
            !is_called && class.id().starts_with("optimizers.") && class.member("get_updates").found().is_some();
        if is_known && !is_hyperparameter && (is_retired(class, name) || is_misspelt()) {
            self.missing_name(class, name, Access::Member { is_subclassed: own.is_some() }, at);
        }
        Value::LOST
    }

    /// Whether the first argument of a call is a weight, or an optimizer's rate.
    pub fn is_keras_variable(&self, call: BoundCall<'a>) -> bool {
        let is_rate = |arg: &&Arg<'a, Keras>| self.library.rate_reads.contains(&call.at.narrow(arg.range).key());
        let is_weight = call.args.first().tensor().is_some_and(|it| it.making == Making::Weight);
        is_weight || call.args.list.first().filter(is_rate).is_some()
    }

    /// Whether a layer or a model whose class is not known may have an attribute.
    pub fn any_layer_has(&self, like: Symbol, name: &str) -> bool {
        let layers = like.keras().and_then(|keras| keras.member("layers").found());
        let classes = layers
            .into_iter()
            .flat_map(|layers| layers.members().filter_map(move |class| layers.member(class).found()));
        let mut classes =
            classes.chain(api::by_id(like.installed(), "Sequential")).filter(|it| it.kind() == SymbolKind::Class);
        classes.any(|class| class.inherits("layers.Layer") && class.member(name) != Lookup::Missing)
    }

    /// A call of a function, class or module of the library, or of a base class's `__init__`.
    pub fn check_call(&mut self, call: BoundCall<'a>) {
        let BoundCall { callee, at, .. } = call;
        if callee.kind() == SymbolKind::Module || callee.id() == "optimizers.LegacyOptimizerWarning" {
            let is_callable = |symbol: &Symbol| symbol.kind() != SymbolKind::Module;
            let elsewhere = callee.edition().others().filter_map(|other| callee.on(other)).find(is_callable);
            let absence = self
                .absence(callee, |other| !is_callable(&callee) && callee.on(other).is_some_and(|it| is_callable(&it)));
            let exception = if is_callable(&callee) { "ImportError" } else { "TypeError" };
            let fact = MissingApi {
                units: None,
                owner: callee,
                path: self.module_path(callee).map(|path| path.to_string()),
                name: String::new(),
                access: Access::Call,
                elsewhere,
            };
            return self.report_absence(absence, at, exception, Basis::Kinds, FactKind::MissingApi(fact));
        }
        // A decorator gives these a signature other than their own.
        if !self.library.patches.alter_constructor(callee) && !callee.id().starts_with("tf.experimental.numpy") {
            self.tell(Called { call });
        }
    }

    pub fn check_method_call(&mut self, class: Symbol, name: &str, args: Args<'a>, at: Place<'a>) {
        let Some(method) = class.member(name).found().filter(|method| method.kind() == SymbolKind::Function) else {
            return;
        };
        // The layer may be of a subclass, and these methods are the ones that subclasses leave alone.
        let is_settled = !class.inherits("layers.Layer")
            || class.inherits("Model")
            || matches!(name, "add_weight" | "add_variable" | "add_loss" | "add_metric");
        // Without eager execution, Keras 2.15 swaps in the base classes of TensorFlow 1.
        let is_swapped = class.swaps_in_graph_classes() && self.library.eager_disabled.get().flag() != Some(false);
        if is_settled && !is_swapped && !matches!(name, "call" | "__call__" | "build" | "reset_states" | "compute_mask")
        {
            self.tell(Called { call: BoundCall::new(method, args, at) });
        }
    }

    /// Whether the user's code may have supplied the name in a way that was not followed.
    fn may_be_patched(&self, owner: Symbol, name: Word, access: Access, at: Place<'a>) -> bool {
        let is_written = match access {
            Access::Member { .. } => at.file_stores(name) || self.library.object_attributes.contains(&name),
            Access::Module | Access::Import => at.file_patches(name) || at.file_supplies_modules(),
            Access::Attribute | Access::Call => at.file_patches(name),
        };
        is_written || self.library.patches.may_supply(owner, name)
    }

    pub fn report_absence(&mut self, absence: Absence, at: Place<'a>, exception: &str, basis: Basis, fact: FactKind) {
        match absence {
            Absence::Sure => self.fault(at, exception, basis, fact),
            Absence::Likely if !self.would_catch(exception) => self.fault(at, exception, Basis::Likelihood, fact),
            Absence::Likely | Absence::Unknown => self.may_raise(),
        }
    }

    /// `has` tells whether an edition has what `subject` lacks.
    pub fn absence(&self, subject: Symbol, has: impl Fn(Edition) -> bool) -> Absence {
        api::absence(&self.library.version, subject, has)
    }

    pub fn absence_of_keyword(&self, callee: Symbol, name: &str) -> Absence {
        let possible = api::plausible(&self.library.version, callee).editions;
        // Where the tables do not describe the callee, it may take anything.
        let may_take =
            |other| callee.counterparts(other).map(|it| it.keyword(name) == Keyword::Taken).max().unwrap_or(true);
        self.absence(callee, |other| callee.has_keyword_on(other, name) || possible.has(other) && may_take(other))
    }

    /// Whether the table for this symbol was probed on the user's very release.
    pub fn is_probed_release(&self, subject: Symbol) -> bool {
        api::plausible(&self.library.version, subject).is_exact
    }
}
