//! Turns a recorded compiler command, perhaps GCC's, into arguments for our clang.

use super::database::Entry;
use super::target::{Recorded, Targets};
use crate::without_side_outputs;
use anyhow::{Context, Result};

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];

/// These would split the compile into several jobs, or end it before code generation.
const DROPPED_BY_PREFIX: &[&str] = &["-fembed-bitcode", "-fno-integrated-as", "-no-integrated-as"];
const LTO_BY_PREFIX: &[&str] =
    &["-flto", "-ffat-lto-objects", "-fwhole-program-vtables", "-fvirtual-function-elimination"];

/// Without outputs, so that entries which differ only in them count as duplicates.
pub fn for_clang(entry: &Entry, targets: &mut Targets) -> Result<Vec<String>> {
    let words = match (&entry.arguments, &entry.command) {
        (Some(arguments), _) => arguments.clone(),
        (None, command) => {
            let command = command.as_ref().context("it has neither `command` nor `arguments`")?;
            shlex::split(command).context("its command has an unclosed quote")?
        }
    };
    let start = words.iter().position(|word| !is_launcher(word));
    let (launchers, command) = words.split_at(start.context("its command names no compiler")?);
    let flags = without_side_outputs(&command[1..], &entry.directory)?;

    let mut arguments = Vec::new();
    if program_name(&command[0]).contains("++") {
        arguments.push("--driver-mode=g++".into());
    }
    if !flags.iter().any(|flag| flag == "-target" || flag.starts_with("--target=")) {
        let target = targets.of(&recorded(&command[0], launchers, entry))?;
        arguments.extend(target.map(|triple| format!("--target={triple}")));
    }
    let mut words = flags.into_iter();
    while let Some(word) = words.next() {
        let mut prefixes = DROPPED_BY_PREFIX.iter().chain(LTO_BY_PREFIX);
        if word == "-Xclang" || word == "-mllvm" {
            arguments.push(word);
            arguments.extend(words.next());
        } else if !prefixes.any(|prefix| word.starts_with(prefix)) {
            arguments.push(word);
        }
    }
    Ok(arguments)
}

fn program_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// Whether a word before the compiler is a launcher or a variable assignment.
fn is_launcher(word: &str) -> bool {
    let is_assignment = word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    is_assignment || LAUNCHERS.contains(&program_name(word))
}

fn recorded(compiler: &str, launchers: &[String], entry: &Entry) -> Recorded {
    let variables = launchers.iter().filter_map(|word| word.split_once('='));
    Recorded {
        program: if compiler.contains('/') {
            entry.directory.join(compiler)
        } else {
            compiler.into()
        },
        variables: variables.map(|(name, value)| (name.into(), value.into())).collect(),
    }
}
