//! Every arrow points one way: between the crates, and between the modules of the two largest.

mod imports;

use auspex_training::folders::files_ending;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// Each crate's folder, its root file, and the folders of our crates that it may depend on.
const CRATES: [(&str, &str, &[&str]); 6] = [
    ("cli", "main.rs", &["training", "training/corpus", "policy"]),
    ("training", "lib.rs", &["training/corpus", "policy"]),
    ("training/corpus", "lib.rs", &["policy"]),
    ("plugin", "lib.rs", &["plugin/llvm", "policy"]),
    ("plugin/llvm", "lib.rs", &[]),
    ("policy", "lib.rs", &[]),
];

/// A word in a dependency's name, and the only crates that may have such a dependency.
const RESERVED: [(&str, &[&str]); 2] = [("clap", &["cli"]), ("llvm", &["plugin", "plugin/llvm"])];

/// A module may import only from itself and from later rows.
type Layers = &'static [&'static [&'static str]];

const PLUGIN: Layers =
    &[&["entry"], &["effort"], &["size", "machine", "parallel"], &["session"], &["analysis"]];

const TRAINING: Layers = &[
    &["sweep", "llm", "evaluate", "export"],
    &["size"],
    &["make_model"],
    &["learn", "surveyed", "openmp", "device", "numa"],
    &["fusion", "perceptron"],
    &["fit", "models"],
    &["ir", "host", "curve"],
    &["measure"],
    &["cpu_time", "folders", "statistics", "table"],
];

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn read(file: impl AsRef<Path>) -> String {
    std::fs::read_to_string(workspace().join(file)).unwrap()
}

fn manifest(folder: &str) -> Table {
    read(Path::new(folder).join("Cargo.toml")).parse().unwrap()
}

/// Each file's path within the crate's `src`, and its text.
fn sources(folder: &str) -> Vec<(PathBuf, String)> {
    let src = workspace().join(folder).join("src");
    let files = files_ending(&src, ".rs").unwrap();
    files.iter().map(|file| (file.strip_prefix(&src).unwrap().into(), read(file))).collect()
}

/// The packages in every table of dependencies, those for tests, builds and targets too.
fn dependencies(table: &Table) -> Vec<&str> {
    let mut names = Vec::new();
    for (key, inner) in table.iter().filter_map(|(key, value)| Some((key, value.as_table()?))) {
        if !key.ends_with("dependencies") {
            names.extend(dependencies(inner));
            continue;
        }
        let renamed = inner.iter().map(|(name, it)| (name, it.get("package")));
        names.extend(renamed.map(|(name, real)| real.and_then(Value::as_str).unwrap_or(name)));
    }
    names
}

fn wrong_dependencies(folder: &str, own: &Table) -> Vec<String> {
    let (_, _, allowed) = CRATES.iter().find(|row| row.0 == folder).unwrap();
    let ours = CRATES.map(|(folder, ..)| (folder, manifest(folder)["package"]["name"].clone()));
    let is_wrong = |name: &&str| {
        ours.iter().any(|(other, it)| it.as_str() == Some(name) && !allowed.contains(other))
            || RESERVED.iter().any(|(word, users)| name.contains(word) && !users.contains(&folder))
    };
    dependencies(own).into_iter().filter(is_wrong).map(String::from).collect()
}

fn wrong_imports(layers: Layers, file: &Path, source: &str) -> Vec<String> {
    let parts = file.with_extension("");
    let parts = parts.iter().map(|part| part.display().to_string());
    let module = Vec::from_iter(parts.filter(|part| part != "mod"));
    let row_of = |name: &str| layers.iter().position(|row| row.contains(&name));
    let Some(own) = row_of(&module[0]) else {
        return vec![format!("{} is in no layer", file.display())];
    };
    let mut wrong = imports::of(source, &module);
    wrong.retain(|name| *name != module[0] && row_of(name).is_none_or(|row| row <= own));
    wrong.iter().map(|name| format!("{} imports {name}", file.display())).collect()
}

fn check_layers(folder: &str, layers: Layers) {
    let mut sources = sources(folder);
    sources.retain(|(file, _)| file != Path::new("lib.rs"));
    let wrong = sources.iter().flat_map(|(file, source)| wrong_imports(layers, file, source));
    let wrong = Vec::from_iter(wrong);
    assert!(wrong.is_empty(), "in {folder}/src, against {layers:?}:\n{}", wrong.join("\n"));
    for name in layers.concat() {
        let exists = sources.iter().any(|(file, _)| file.with_extension("").starts_with(name));
        assert!(exists, "{folder}/src has no module {name}");
    }
}

#[test]
fn every_crate_has_a_row() {
    let root = manifest(".");
    for member in root["workspace"]["members"].as_array().unwrap() {
        assert!(CRATES.iter().any(|row| Some(row.0) == member.as_str()), "{member:?} has none");
    }
}

#[test]
fn crates_depend_only_on_those_below_them() {
    for (folder, ..) in CRATES {
        let wrong = wrong_dependencies(folder, &manifest(folder));
        assert!(wrong.is_empty(), "{folder} must not depend on {wrong:?}");
    }
}

#[test]
fn only_the_crate_for_llvm_may_be_unsafe() {
    for (folder, root, _) in CRATES.into_iter().filter(|row| row.0 != "plugin/llvm") {
        let root = read(Path::new(folder).join("src").join(root));
        assert!(root.lines().any(|line| line == "#![forbid(unsafe_code)]"), "{folder} may be");
    }
}

#[test]
fn the_plugin_imports_only_downwards() {
    check_layers("plugin", PLUGIN);
}

#[test]
fn the_trainer_imports_only_downwards() {
    check_layers("training", TRAINING);
}

#[test]
fn the_trainer_leaves_standard_output_to_the_command() {
    for (file, source) in sources("training") {
        let source = source.replace("eprint", "");
        let prints = ["print!", "println!", "stdout()"].iter().any(|it| source.contains(it));
        assert!(!prints, "training/src/{} prints", file.display());
    }
}

#[test]
fn a_wrong_import_is_caught_however_it_is_written() {
    for (source, named) in [
        ("use crate::effort::Search;", "effort"),
        ("use crate::{session, machine::Frame};", "machine"),
        ("use crate::{analysis::{self, Loop}, {entry as start}};", "entry"),
        ("fn f() { g(|| crate::parallel::run::<u8>()) }", "parallel"),
        ("fn f() { assert!(crate::size::g(crate::effort::LIMIT)) }", "effort"),
        ("use super::super::super::machine;", "machine"),
        ("use super::{rule, super::{merge, super::entry::Hook}};", "entry"),
        ("mod tests { use super::super::super::super::effort; }", "effort"),
        ("macro_rules! m { () => { $crate::entry::f() } }", "entry"),
        ("use crate::*;", "*"),
        ("use crate::ExportedByTheRoot;", "ExportedByTheRoot"),
    ] {
        let wrong = wrong_imports(PLUGIN, "size/inline/site.rs".as_ref(), source);
        assert_eq!(wrong, [format!("size/inline/site.rs imports {named}")], "{source}");
    }
    assert_eq!(wrong_imports(PLUGIN, "size/mod.rs".as_ref(), "use super::effort;").len(), 1);
    assert_eq!(wrong_imports(PLUGIN, "stray.rs".as_ref(), ""), ["stray.rs is in no layer"]);
}

#[test]
fn what_only_looks_like_a_wrong_import_passes() {
    let source = r#"
        //! Called from [`crate::entry`].
        use crate::{analysis::effort, session::Session, size::tune};
        use super::super::machine;
        pub(crate) const NAME: &str = "crate::effort"; // crate::entry
        mod tests { use super::super::super::parallel; }
    "#;
    assert_eq!(wrong_imports(PLUGIN, "size/inline/site.rs".as_ref(), source), [""; 0]);
}

#[test]
fn a_wrong_dependency_is_caught_in_any_table() {
    for (folder, text, named) in [
        ("plugin/llvm", "[dependencies]\nauspex-policy.workspace = true", "auspex-policy"),
        ("policy", "[build-dependencies]\nllvm-sys = '221'", "llvm-sys"),
        ("training", "[dev-dependencies]\nwords = { package = 'clap' }", "clap"),
        ("plugin", "[target.'cfg(unix)'.dependencies]\nauspex-corpus = '0'", "auspex-corpus"),
    ] {
        assert_eq!(wrong_dependencies(folder, &text.parse().unwrap()), [named]);
    }
}
