//! Writes notebooks as Jupyter does.

use serde_json::json;

/// A Markdown cell, then these cells of code.
pub fn notebook(sources: &[impl AsRef<str>]) -> String {
    let mut cells = vec![json!({"cell_type": "markdown", "metadata": {}, "source": ["# Title"]})];
    for source in sources {
        let lines: Vec<_> = source.as_ref().split_inclusive('\n').collect();
        cells.push(
            json!({"cell_type": "code", "execution_count": null, "metadata": {}, "outputs": [], "source": lines}),
        );
    }
    let metadata = json!({"kernelspec": {"language": "python"}});
    serde_json::to_string_pretty(&json!({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}))
        .unwrap()
}
