//! The Keras that a folder's lock files and requirements ask for.

use std::path::Path;

use toml::Value;

use super::releases::Requirements;
use crate::version::KerasVersion;

type Reader = fn(&Path, &mut Requirements) -> Option<()>;

/// The most exact first. `requirements*.txt` stands for each such file.
const SOURCES: &[(&str, Reader)] = &[
    ("uv.lock", toml_lock),
    ("poetry.lock", toml_lock),
    ("pdm.lock", toml_lock),
    ("pylock.toml", toml_lock),
    ("Pipfile.lock", pipfile_lock),
    ("requirements.txt", requirements),
    ("requirements*.txt", requirements),
    ("pyproject.toml", pyproject),
    ("Pipfile", pyproject),
    ("environment.yml", conda),
    ("environment.yaml", conda),
];

pub fn read(folder: &Path) -> Option<KerasVersion> {
    let mut names: Vec<_> =
        folder.read_dir().ok()?.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    names.sort();
    SOURCES.iter().find_map(|(pattern, reader)| {
        let matches = |name: &&String| match pattern.split_once('*') {
            Some((start, end)) => name.starts_with(start) && name.ends_with(end),
            None => name == pattern,
        };
        names.iter().filter(matches).find_map(|name| {
            let mut found = Requirements::default();
            reader(&folder.join(name), &mut found)?;
            found.version(name)
        })
    })
}

/// PowerShell's `pip freeze >` writes UTF-16, which the byte order mark gives away.
fn text(path: &Path) -> Option<String> {
    let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
    Some(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn toml_lock(path: &Path, found: &mut Requirements) -> Option<()> {
    let lock: toml::Table = text(path)?.parse().ok()?;
    for package in lock.get("package").or(lock.get("packages"))?.as_array()? {
        if let [Some(name), Some(version)] = ["name", "version"].map(|key| package.get(key)?.as_str()) {
            found.add(name, version);
        }
    }
    Some(())
}

fn pipfile_lock(path: &Path, found: &mut Requirements) -> Option<()> {
    let lock: serde_json::Value = serde_json::from_str(&text(path)?).ok()?;
    for (name, package) in lock["default"].as_object()? {
        found.add(name, package["version"].as_str().unwrap_or_default());
    }
    Some(())
}

fn requirements(path: &Path, found: &mut Requirements) -> Option<()> {
    const MOST_FILES: usize = 20;
    let mut pending = vec![path.to_owned()];
    for _ in 0..MOST_FILES {
        let Some(file) = pending.pop() else { break };
        for line in text(&file).unwrap_or_default().split(['\n', '\r']) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["-r" | "-c" | "--requirement" | "--constraint", other, ..] => {
                    pending.push(file.with_file_name("").join(other))
                }
                _ => found.add_line(line),
            }
        }
    }
    Some(())
}

/// PEP 621's lists, and the tables of Poetry and Pipenv. Extras and groups count if the main list decides nothing.
fn pyproject(path: &Path, found: &mut Requirements) -> Option<()> {
    let document = Value::Table(text(path)?.parse().ok()?);
    let at = |keys: &str| keys.split('.').try_fold(&document, |value, key| value.get(key));
    let add_list = |list: &Value, found: &mut Requirements| {
        list.as_array().into_iter().flatten().filter_map(Value::as_str).for_each(|line| found.add_line(line));
    };
    let entries = |tables: [&str; 2]| tables.map(at).into_iter().flatten().filter_map(Value::as_table).flatten();
    at("project.dependencies").inspect(|list| add_list(list, found));
    for (name, value) in entries(["tool.poetry.dependencies", "packages"]) {
        for choice in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            found.add(name, choice.get("version").unwrap_or(choice).as_str().unwrap_or_default());
        }
    }
    if found.version("").is_none() {
        entries(["project.optional-dependencies", "dependency-groups"]).for_each(|(_, list)| add_list(list, found));
    }
    Some(())
}

/// Conda's and pip's packages alike are list items, as in `- conda-forge::keras=2.2.4`.
fn conda(path: &Path, found: &mut Requirements) -> Option<()> {
    for item in text(path)?.lines().filter_map(|line| line.trim().strip_prefix('-')) {
        found.add_line(item.rsplit("::").next()?.trim_matches([' ', '"', '\'']));
    }
    Some(())
}
