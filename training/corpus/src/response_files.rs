//! Replaces each `@FILE` of a command with the words in that file.

use anyhow::{Context, Result, ensure};
use auspex_policy::format::without_byte_order_mark;
use std::fs;
use std::path::Path;

const MAX_DEPTH: usize = 16;

pub fn expand(words: &[String], directory: &Path) -> Result<Vec<String>> {
    expand_below(words.to_vec(), directory, 0)
}

fn expand_below(words: Vec<String>, directory: &Path, depth: usize) -> Result<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(name) = word.strip_prefix('@') else {
            expanded.push(word);
            continue;
        };
        let path = directory.join(name);
        // CMake names a map of C++ modules for every file, but writes it only when building.
        if name.ends_with(".modmap") && !path.exists() {
            continue;
        }
        ensure!(depth < MAX_DEPTH, "the response file {} includes itself", path.display());
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read the response file {}", path.display()))?;
        let words = shlex::split(&without_byte_order_mark(&text).replace("\r\n", "\n"))
            .with_context(|| format!("{} has an unclosed quote", path.display()))?;
        expanded.extend(expand_below(words, directory, depth + 1)?);
    }
    Ok(expanded)
}
