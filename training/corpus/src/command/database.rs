//! Reads `compile_commands.json`.

use super::Invocation;
use anyhow::{Context, Result};
use auspex_policy::format::without_byte_order_mark;
use serde::Deserialize;
use std::fs;
use std::path::{Path, PathBuf};

/// One compile. [`read`] makes both paths absolute.
#[derive(Clone, Debug, Deserialize)]
pub struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

impl Entry {
    pub fn invocation(&self) -> Result<Invocation> {
        let words = match (&self.arguments, &self.command) {
            (Some(arguments), _) => arguments.clone(),
            (None, command) => {
                let command =
                    command.as_ref().context("it has neither `command` nor `arguments`")?;
                shlex::split(command).context("its command has an unclosed quote")?
            }
        };
        Invocation::parse(&words, &self.directory)
    }
}

/// The database of a build folder; the file itself is accepted too.
pub fn locate(build: &Path) -> PathBuf {
    if build.is_file() { build.to_owned() } else { build.join("compile_commands.json") }
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let text = fs::read_to_string(path).with_context(|| {
        format!(
            "cannot read {} (CMake writes it with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, \
             and `bear -- make` for other builds)",
            path.display()
        )
    })?;
    let mut entries: Vec<Entry> = serde_json::from_str(without_byte_order_mark(&text))
        .with_context(|| format!("{} is not a compilation database", path.display()))?;
    let build = std::path::absolute(path)?.with_file_name("");
    for entry in &mut entries {
        entry.directory = resolve(&build, &entry.directory);
        entry.file = resolve(&entry.directory, &entry.file);
    }
    Ok(entries)
}

/// One name for a file, which need not exist yet.
pub fn resolve(base: &Path, path: &Path) -> PathBuf {
    let joined = base.join(path);
    let in_folder = || Some(resolve(base, joined.parent()?).join(joined.file_name()?));
    joined.canonicalize().ok().or_else(|| joined.is_absolute().then(in_folder)?).unwrap_or(joined)
}
