//! Turns a recorded compiler command, perhaps GCC's, into arguments for our clang.

use super::database::Entry;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::Path;

const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache", "env"];
const RESPONSE_FILE_DEPTH: usize = 16;

/// Outputs are dropped here so that entries which differ only in them count as duplicates.
const DROPPED_WITH_NEXT: &[&str] = &["-o", "-MF", "-MT", "-MQ", "-MJ"];
/// These would split the compile into several jobs, or end it before code generation.
const DROPPED_BY_PREFIX: &[&str] =
    &["-save-temps", "--save-temps", "-fembed-bitcode", "-fno-integrated-as", "-no-integrated-as"];
const LTO_BY_PREFIX: &[&str] =
    &["-flto", "-ffat-lto-objects", "-fwhole-program-vtables", "-fvirtual-function-elimination"];

pub fn for_clang(entry: &Entry) -> Result<Vec<String>> {
    let words = match (&entry.arguments, &entry.command) {
        (Some(arguments), _) => arguments.clone(),
        (None, command) => {
            let command = command.as_ref().context("it has neither `command` nor `arguments`")?;
            shlex::split(command).context("its command has an unclosed quote")?
        }
    };
    let mut words = words.into_iter().skip_while(|word| is_launcher(word));
    let compiler = words.next().context("its command names no compiler")?;
    let mut arguments = implied_by_name(&compiler);

    let mut words = expand_response_files(words.collect(), &entry.directory, 0)?.into_iter();
    while let Some(word) = words.next() {
        let mut prefixes = DROPPED_BY_PREFIX.iter().chain(LTO_BY_PREFIX);
        if word == "-Xclang" || word == "-mllvm" {
            arguments.push(word);
            arguments.extend(words.next());
        } else if DROPPED_WITH_NEXT.contains(&word.as_str()) {
            words.next();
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

/// What a name such as `arm-none-eabi-g++-12` says: the language and the target.
fn implied_by_name(compiler: &str) -> Vec<String> {
    let name = program_name(compiler);
    let mut arguments = Vec::new();
    if name.contains("++") {
        arguments.push("--driver-mode=g++".into());
    }
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    if let Some((target, _)) = unversioned.rsplit_once('-')
        && target.contains('-')
    {
        arguments.push(format!("--target={target}"));
    }
    arguments
}

fn expand_response_files(
    words: Vec<String>,
    directory: &Path,
    depth: usize,
) -> Result<Vec<String>> {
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
        ensure!(
            depth < RESPONSE_FILE_DEPTH,
            "the response file {} includes itself",
            path.display()
        );
        let text = fs::read_to_string(&path)
            .with_context(|| format!("cannot read the response file {}", path.display()))?;
        let words = shlex::split(&text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
            .with_context(|| format!("{} has an unclosed quote", path.display()))?;
        expanded.extend(expand_response_files(words, directory, depth + 1)?);
    }
    Ok(expanded)
}
