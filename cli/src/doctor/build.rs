//! The mistakes in a user's build folder, program or flags that lose the gain.

use crate::mistakes;
use crate::recipe::Recipe;
use anyhow::{Context, Result};
use auspex_corpus::command::{Invocation, database};
use auspex_policy::settings::Settings;
use std::path::Path;

pub fn in_path(path: &Path) -> Result<Vec<String>> {
    if path.is_file() && path.extension().is_none_or(|it| it != "json") {
        let bytes =
            std::fs::read(path).with_context(|| format!("cannot read '{}'", path.display()))?;
        auspex_policy::sizes::Size::of(&bytes)
            .with_context(|| format!("'{}' is no build folder or program", path.display()))?;
        return Ok(Vec::from_iter(mistakes::of_program(&path.display().to_string(), &bytes)));
    }
    let file = database::locate(path);
    let compiles =
        Vec::from_iter(database::read(&file)?.iter().flat_map(|entry| entry.invocation()));
    let links = Recipe::of_build(&std::path::absolute(file)?.with_file_name("")).links;
    let files = Vec::from_iter(compiles.iter().map(crate::toolchain::source_of));
    // The check of the settings reports any that is bad.
    let excluded = Settings::from_environment().unwrap_or_default().excluded_files;
    let idle = mistakes::of_list("AUSPEX_EXCLUDE_FILES", &excluded, &files)?;
    Ok([mistakes::of_compiles(&compiles), mistakes::of_links(&compiles, &links), idle]
        .into_iter()
        .flatten()
        .collect())
}

/// By `CFLAGS` and `LDFLAGS`, once they load the plugin.
pub fn in_environment() -> Vec<String> {
    let words = |name| shlex::split(&std::env::var(name).unwrap_or_default()).unwrap_or_default();
    let command = |names: &[&'static str], last: &str| {
        let words = ["cc".to_owned()].into_iter().chain(names.iter().flat_map(|&name| words(name)));
        Vec::from_iter(Invocation::parse(&Vec::from_iter(words.chain([last.into()])), ".".as_ref()))
    };
    let (compiles, links) =
        (command(&["CFLAGS"], "a.c"), command(&["CFLAGS", "LDFLAGS"], "-othe program"));
    // Without a level, the build's own files choose one.
    let has_level =
        |it: &&Invocation| it.line.last("-O").and(it.line.last("-fpass-plugin=")).is_some();
    let idle = compiles.first().filter(has_level).and_then(|_| mistakes::of_compiles(&compiles));
    idle.into_iter().chain(mistakes::of_links(&compiles, &links)).collect()
}
