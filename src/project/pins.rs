//! The Keras that lock files, requirements and scripts themselves ask for.

use std::path::{Path, PathBuf};

use ruff_python_ast::visitor::{Visitor, walk_expr, walk_keyword, walk_stmt};
use ruff_python_ast::{Expr, Keyword, Stmt};
use toml::Value;
use yaml_rust2::parser::Parser;
use yaml_rust2::{Event, YamlLoader};

use super::requirements::{Pins, Requirements};
use super::specifiers::Dialect;
use crate::source::{SourceFile, is_notebook, parse, read_bounded};

type Reader = fn(&Path, &mut Requirements) -> Option<()>;

/// The most exact first. They are names in lower case, in which `*` stands for anything.
const SOURCES: &[(&str, Reader)] = &[
    ("uv.lock poetry.lock pdm.lock pylock.toml pylock.*.toml", toml_lock),
    ("pipfile.lock", pipfile_lock),
    ("requirements.txt", requirements),
    ("*requirement*.txt *requirement*.in *requirement*.pip requirements reqs*.txt constraints*.txt", requirements),
    ("pyproject.toml pipfile pixi.toml", pyproject),
    ("setup.cfg", setup_cfg),
    ("setup.py", setup_py),
    ("env*.y*ml *env.y*ml *environment*.y*ml conda*.y*ml", conda),
];
const MOST_INCLUDES: usize = 20;

pub fn matches(patterns: &str, name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    patterns.split(' ').any(|pattern| {
        let mut parts = pattern.split('*');
        let rest = name.strip_prefix(parts.next().unwrap_or_default());
        let Some(last) = parts.next_back() else { return rest == Some("") };
        let rest = rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
        rest.is_some_and(|rest| rest.ends_with(last))
    })
}

pub fn names_in(folder: &Path) -> Vec<String> {
    sorted_names(folder, |_| true)
}

fn sorted_names(folder: &Path, is_wanted: impl FnMut(&String) -> bool) -> Vec<String> {
    let entries = folder.read_dir().into_iter().flatten();
    let names = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(is_wanted).collect();
    names.sort();
    names
}

/// Those in a folder that hold one of some pieces. A folder may have thousands, and this is quicker than the patterns.
pub fn names_with(folder: &Path, pieces: &[&str]) -> Vec<String> {
    let mut lower = String::new();
    let has_piece = |name: &String| {
        lower.clone_from(name);
        lower.make_ascii_lowercase();
        pieces.iter().any(|piece| lower.contains(piece))
    };
    sorted_names(folder, has_piece)
}

pub fn read(folder: &Path) -> Pins {
    let (names, mut pins) = (
        names_with(folder, &["lock", "req", "constraints", "pyproject", "pipfile", "pixi", "setup", "env", "conda"]),
        Pins::default(),
    );
    for (patterns, reader) in SOURCES {
        let named = names.iter().filter(|name| matches(patterns, name)).flat_map(|name| files_at(folder, name));
        for name in named {
            let mut found = Requirements::default();
            reader(&folder.join(&name), &mut found);
            match found.pins(&name) {
                later if pins.version.is_some() => pins.others.extend(later.version),
                first => pins = pins.or(first),
            }
        }
    }
    pins
}

/// A file, or those in a folder such as `requirements/`.
fn files_at(folder: &Path, name: &str) -> Vec<String> {
    if !folder.join(name).is_dir() {
        return vec![name.to_owned()];
    }
    let inner = names_in(&folder.join(name)).into_iter().filter(|inner| matches("*.txt *.in", inner));
    inner.map(|inner| format!("{name}/{inner}")).collect()
}

/// What a notebook installs, or what a script declares as PEP 723 says.
pub fn of_script(file: &SourceFile) -> Pins {
    let mut found = Requirements::default();
    if is_notebook(&file.path) {
        let commands = file
            .text
            .lines()
            .map(str::trim_start)
            .filter(|line| line.starts_with(['!', '%']) || line.starts_with("pip "));
        commands.for_each(|command| found.add_command(command));
    } else if let Some(start) = memchr::memmem::find(file.text.as_bytes(), b"# /// script\n") {
        let lines = file.text[start..].lines().skip(1).take_while(|line| line.trim_end() != "# ///");
        let block: Vec<_> = lines.map_while(|line| line.strip_prefix('#')).collect();
        let table = block.join("\n").parse::<toml::Table>().unwrap_or_default();
        table.get("dependencies").inspect(|list| add_list(list, &mut found));
    }
    found.pins(&file.path.file_name().unwrap_or_default().to_string_lossy())
}

/// PowerShell's `pip freeze >` writes UTF-16, which the byte order mark gives away.
pub fn text(path: &Path) -> Option<String> {
    let file = path.is_file().then(|| std::fs::File::open(path).ok())??;
    let bytes = read_bounded(&file, 0, true).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

fn toml_lock(path: &Path, found: &mut Requirements) -> Option<()> {
    let lock: toml::Table = text(path)?.parse().ok()?;
    // A lock may hold a package once for each platform.
    found.is_conditional = true;
    for package in lock.get("package").or(lock.get("packages"))?.as_array()? {
        if let [Some(name), Some(version)] = ["name", "version"].map(|key| package.get(key)?.as_str()) {
            found.add(name, version, Dialect::Pip);
        }
    }
    Some(())
}

fn pipfile_lock(path: &Path, found: &mut Requirements) -> Option<()> {
    let lock: serde_json::Value = serde_json::from_str(&text(path)?).ok()?;
    for (name, package) in lock["default"].as_object()? {
        found.add(name, package["version"].as_str().unwrap_or_default(), Dialect::Pip);
    }
    Some(())
}

fn requirements(path: &Path, found: &mut Requirements) -> Option<()> {
    add_lines(&text(path)?, path, found);
    Some(())
}

/// Lines in pip's format, which stand in the given file, with the files that they include.
fn add_lines(lines: &str, file: &Path, found: &mut Requirements) {
    let mut pending: Vec<(String, PathBuf)> = vec![(lines.to_owned(), file.to_owned())];
    for _ in 0..MOST_INCLUDES {
        let Some((lines, file)) = pending.pop() else { break };
        for line in lines.replace("\\\n", "").lines().map(str::trim) {
            let included =
                ["--requirement", "--constraint", "-r", "-c"].iter().find_map(|flag| line.strip_prefix(flag));
            match included.and_then(|rest| rest.trim_start_matches('=').split_whitespace().next()) {
                Some(name) => {
                    let other = file.with_file_name("").join(name.trim_start_matches("file:"));
                    pending.extend(text(&other).map(|lines| (lines, other)));
                }
                // `conda list --export` is often saved under this name.
                None if line.matches('=').count() == 2 && !line.contains("==") && !line.contains(['<', '>']) => {
                    found.add_line(line, Dialect::Conda)
                }
                None => found.add_line(line, Dialect::Pip),
            }
        }
    }
}

fn add_list(list: &Value, found: &mut Requirements) {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).for_each(|line| found.add_line(line, Dialect::Pip));
}

/// Extras and groups count only if the main list decides nothing.
fn add_extras(found: &mut Requirements, add: impl FnOnce(&mut Requirements)) {
    if found.pins("").version.is_none() {
        (found.is_conditional, found.rests_on_extras) = (true, true);
        add(found);
    }
}

/// PEP 621's lists, uv's constraints, and the tables of Poetry, Pipenv and pixi.
fn pyproject(path: &Path, found: &mut Requirements) -> Option<()> {
    const TABLES: &[(&str, Dialect)] = &[
        ("tool.poetry.dependencies", Dialect::Poetry),
        ("packages", Dialect::Pip),
        ("dependencies", Dialect::Conda),
        ("tool.pixi.dependencies", Dialect::Conda),
        ("pypi-dependencies", Dialect::Pip),
        ("tool.pixi.pypi-dependencies", Dialect::Pip),
    ];
    let document = Value::Table(text(path)?.parse().ok()?);
    let at = |keys: &str| keys.split('.').try_fold(&document, |value, key| value.get(key));
    let entries = |keys: &str| at(keys).and_then(Value::as_table).into_iter().flatten();
    let lists = ["project.dependencies", "tool.uv.constraint-dependencies", "tool.uv.override-dependencies"];
    lists.into_iter().filter_map(at).for_each(|list| add_list(list, found));
    for (keys, dialect) in TABLES {
        for (name, value) in entries(keys) {
            found.is_conditional = value.is_array() || value.get("markers").or(value.get("platform")).is_some();
            for choice in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                found.add(name, choice.get("version").unwrap_or(choice).as_str().unwrap_or_default(), *dialect);
            }
        }
    }
    let extras = ["project.optional-dependencies", "dependency-groups"].into_iter().flat_map(entries);
    add_extras(found, |found| extras.for_each(|(_, list)| add_list(list, found)));
    Some(())
}

fn setup_cfg(path: &Path, found: &mut Requirements) -> Option<()> {
    let options = ini::ParseOption {
        enabled_quote: false,
        enabled_escape: false,
        enabled_indented_mutiline_value: true,
        ..Default::default()
    };
    let file = ini::Ini::load_from_str_opt(&text(path)?, options).ok()?;
    add_lines(file.get_from(Some("options"), "install_requires").unwrap_or_default(), path, found);
    let extras = file.section(Some("options.extras_require")).into_iter().flatten();
    add_extras(found, |found| extras.for_each(|(_, lines)| add_lines(lines, path, found)));
    Some(())
}

/// The strings of a `setup.py`, with whether each is under a condition or in a dict, as extras are.
#[derive(Default)]
struct Strings<'a> {
    found: Vec<(&'a str, bool)>,
    is_optional: bool,
}

impl<'a> Strings<'a> {
    fn within(&mut self, is_optional: bool, walk: impl FnOnce(&mut Self)) {
        let outer = self.is_optional;
        self.is_optional |= is_optional;
        walk(self);
        self.is_optional = outer;
    }
}

impl<'a> Visitor<'a> for Strings<'a> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        self.within(statement.is_if_stmt(), |this| walk_stmt(this, statement));
    }

    fn visit_keyword(&mut self, keyword: &'a Keyword) {
        if keyword.arg.as_ref().is_none_or(|name| name.contains("require")) {
            self.within(keyword.arg.as_ref().is_some_and(|name| name != "install_requires"), |this| {
                walk_keyword(this, keyword)
            });
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        self.found.extend(expression.as_string_literal_expr().map(|text| (text.value.to_str(), self.is_optional)));
        self.within(expression.is_dict_expr() || expression.is_if_expr(), |this| walk_expr(this, expression));
    }
}

/// It is never run, so each string that reads as a requirement counts.
fn setup_py(path: &Path, found: &mut Requirements) -> Option<()> {
    let file = SourceFile::new(path.to_owned(), text(path)?);
    let (syntax, mut strings) = (parse(&file).ok()?, Strings::default());
    strings.visit_body(&syntax.tree().body);
    let add = |found: &mut Requirements, optional: bool| {
        let lines =
            strings.found.iter().filter(|(_, is_optional)| *is_optional == optional).flat_map(|(text, _)| text.lines());
        // Prose such as "Keras 2 layers" has no operator.
        lines
            .filter(|line| line.contains(['<', '>', '=']) || !line.trim().contains(' '))
            .for_each(|line| found.add_line(line, Dialect::Pip));
    };
    add(found, false);
    add_extras(found, |found| add(found, true));
    Some(())
}

/// Aliases can make a small file expand without bound, and the loader recurses.
fn is_plain_yaml(text: &str) -> bool {
    const DEEPEST: u32 = 100;
    let (mut parser, mut depth) = (Parser::new_from_str(text), 0);
    loop {
        match parser.next_token().map(|(event, _)| event) {
            Ok(Event::StreamEnd) => return true,
            Ok(Event::SequenceStart(..) | Event::MappingStart(..)) if depth < DEEPEST => depth += 1,
            Ok(Event::SequenceStart(..) | Event::MappingStart(..) | Event::Alias(_)) | Err(_) => return false,
            Ok(Event::SequenceEnd | Event::MappingEnd) => depth -= 1,
            Ok(_) => {}
        }
    }
}

fn conda(path: &Path, found: &mut Requirements) -> Option<()> {
    let documents = YamlLoader::load_from_str(&text(path).filter(|text| is_plain_yaml(text))?).ok()?;
    for item in documents.first()?["dependencies"].as_vec()? {
        // A channel may come first, as in `conda-forge::keras=2.2.4`.
        item.as_str().and_then(|line| line.rsplit("::").next()).inspect(|line| found.add_line(line, Dialect::Conda));
        let of_pip = item["pip"].as_vec().into_iter().flatten().filter_map(|line| line.as_str());
        of_pip.for_each(|line| add_lines(line, path, found));
    }
    Some(())
}
