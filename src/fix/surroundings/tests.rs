//! The shortcuts through the text must miss nothing that the syntax shows.

use std::path::Path;
use std::sync::Arc;

use super::imported::Imported;
use super::traces::Trace;
use super::usage::Usage;
use crate::fix::paths::Flows;
use crate::fix::script::Script;
use crate::source::{SourceFile, parse};

const AWKWARD: &[&str] = &[
    "'''\nimport no\n'''\n# import neither\nimport a.b as c, d; from . import (e,  # f\n g as h,\n)\n",
    "from ..a . b \\\n  import *\nif x: import c\ndef f():\n    yield from g\n    import d\n    raise e from f",
    "x = 'it\\'s', \"\", r'\\\\', '''a'b''c'''\nfrom.a import b\nimportant = f'{x}'\nfrom tensorflow import keras\n",
    "x = f\"{y[\"#\"]}\" + '''\nimport no\n'''\nimport a\n",
    "n = len(model.  # all\n    layers)\n(model\n    .save)('a.h5')\n(ok) = 'a.keras'\nf(x.shape[1:] != [2])\n",
    "p.add_argument('--model-out_dir', default='m.h5')\nd = {'a b': 'c', 'val_add_1': f'{x}tf.math.abs'}\n",
    "getattr(model, '_x'), getattr(model, 'layers')[0]\nclass A:\n    def \\\n  f(self): return 'x'\n",
];

fn traces_of(script: &Script) -> Vec<Trace> {
    let (usage, flows) = (Usage::of(script), Flows::of(script));
    let plain = [
        (Trace::ComputedImport, usage.computed_imports.is_some()),
        (Trace::Position, usage.reads_positions),
        (Trace::ShapeComparison, usage.compares_shape_with_list),
        (Trace::OldLayerName, !usage.old_layer_names.is_empty()),
        (Trace::AskedName, !usage.asked_names.is_empty()),
        (Trace::Save, !usage.files.saved.is_empty()),
        (Trace::Load, usage.files.loads_from_others().next().is_some()),
        (Trace::Hdf5Name, usage.files.names_hdf5),
        (Trace::KerasFileName, usage.files.names_keras_file),
        (Trace::Sink, !flows.sinks.is_empty()),
        (Trace::Mention, !flows.mentions.is_empty()),
    ];
    let stems = usage.name_stems.into_iter().filter(|stem| !stem.is_empty() && stem.is_ascii()).map(Trace::NameStem);
    let named =
        stems.chain(usage.members.into_iter().map(Trace::Member)).chain(flows.edges.keys().map(Trace::of_giver));
    plain.into_iter().filter_map(|(trace, is_shown)| is_shown.then_some(trace)).chain(named).collect()
}

#[test]
fn the_text_has_a_trace_of_all_that_the_syntax_shows() {
    let fixtures = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).flatten();
    let scripts = fixtures.filter(|entry| entry.path().extension().is_some_and(|it| it == "py"));
    let scripts =
        scripts.filter_map(|it| SourceFile::from_bytes(it.path().into(), std::fs::read(it.path()).ok()?).ok());
    let mut missed = Vec::new();
    for file in AWKWARD.iter().map(|&text| SourceFile::new(text.into(), text.into())).chain(scripts).map(Arc::new) {
        // What the parser makes of a broken line is a guess.
        let Some(syntax) = parse(&file).ok().filter(|syntax| syntax.errors.is_empty()) else { continue };
        let script = Script::new(&file, &syntax, None);
        let unseen = traces_of(&script).into_iter().filter(|trace| !trace.is_in(&file.text));
        missed.extend(unseen.map(|trace| format!("{:?}: {trace:?}", file.path)));
        let skimmed = Imported::skimmed(&file).filter(|it| *it != Imported::parsed(&script));
        missed.extend(skimmed.map(|skimmed| format!("{:?}: {skimmed:?}", file.path)));
    }
    assert!(missed.is_empty(), "{}", missed.join("\n"));
}

#[test]
fn a_plain_script_need_not_be_parsed() {
    let text = "from keras import layers\nx = keras.layers.Dense(8)(x)\nif x.shape[-1] == 8:\n    y = tf.abs(x)\n";
    let asked = [Trace::ComputedImport, Trace::Position, Trace::ShapeComparison, Trace::OldLayerName, Trace::Save];
    assert!(!asked.iter().any(|trace| trace.is_in(text)));
    assert!(Imported::skimmed(&SourceFile::new("a.py".into(), text.into())).is_some_and(|it| it.has_library));
}
