//! Mistakes in a build that lose the gain without a word. Each gives one sentence.

use anyhow::{Context, Result};
use auspex_corpus::command::Invocation;
use auspex_policy::link::AWAITS_LINK;
use auspex_policy::patterns::Files;
use std::path::PathBuf;

const LINK_FIX: &str = "which loses most of the gain; add $(auspex flags --link) to the link.";

pub fn of_compiles(compiles: &[Invocation]) -> Option<String> {
    let lines =
        Vec::from_iter(compiles.iter().filter(|it| it.is_c_or_cpp()).map(|compile| &compile.line));
    let has_openmp = lines.iter().any(|line| line.last("-fopenmp").is_some());
    (!lines.is_empty() && !has_openmp && !lines.iter().any(|line| line.is_for_size()))
        .then(nothing_for_size)
}

pub fn nothing_for_size() -> String {
    "No file is compiled with -Oz or -Os, as the size policies need.".into()
}

/// `files` are all of the build's sources.
pub fn of_list(name: &str, list: &Files, files: &[PathBuf]) -> Result<Option<String>> {
    let matched: Result<Vec<bool>> = files.iter().map(|file| list.matches(file)).collect();
    let is_idle =
        !list.is_empty() && !files.is_empty() && !matched.context(name.to_owned())?.contains(&true);
    Ok(is_idle.then(|| format!("{name} matches no file of this build.")))
}

pub fn of_links(compiles: &[Invocation], links: &[Invocation]) -> Option<String> {
    let loads = |command: &Invocation, option: &str| {
        command.line.words().iter().any(|word| word.contains(option) && word.contains("auspex"))
    };
    compiles.iter().find(|it| it.line.has_lto() && loads(it, "-fpass-plugin="))?;
    let lacks =
        |link: &&Invocation| !link.line.words().iter().any(|it| it.contains("load-pass-plugin"));
    let mut lacking =
        links.iter().filter(|link| link.line.has_lto() || links.len() == 1).filter(lacks);
    let name = lacking.next()?.line.output().unwrap_or("a.out");
    Some(format!(
        "LTO objects are compiled with the plugin, but {name} is linked without it, {LINK_FIX}"
    ))
}

/// The plugin marks the bitcode that it compiles, and takes the mark off at the link.
pub fn of_program(name: &str, bytes: &[u8]) -> Option<String> {
    use object::{File, Object, ObjectSection};
    let comment = File::parse(bytes).ok().map(|it| it.section_by_name(".comment")?.data().ok());
    let text = comment.map_or(bytes, Option::unwrap_or_default);
    let is_marked = memchr::memmem::find(text, AWAITS_LINK.as_bytes()).is_some();
    is_marked.then(|| format!("'{name}' has LTO objects that were compiled with the plugin, and was linked without it, {LINK_FIX}"))
}
