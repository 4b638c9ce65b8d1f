//! `auspex toolchain`: a folder that stands in for a bare-metal GCC's `bin`.
//!
//! Its compilers and its linker are [wrappers](wrapper), and its other tools are GCC's own. Clang
//! compiles what is built for size. All else stays with GCC, and GNU ld makes every image, so
//! scripts, specs, start-up code and libraries mean what they always did.

mod compile;
mod linker;
mod loaded;
mod merge;
mod mergeable;
mod messages;
mod script;
pub mod wrapper;

use crate::flags::{Choices, freeze};
use anyhow::{Context, Result, ensure};
use auspex_corpus::command::{Invocation, Tool, Translator};
use auspex_policy::patterns::Files;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use wrapper::Config;

pub use compile::{Compiler, into_object, source_of};
pub use linker::is_linker;

/// For `CMAKE_<LANG>_COMPILER_LAUNCHER` and the like. It also marks the folder as ours.
const LAUNCHER: &str = "auspex-launch";
const CMAKE_CACHE: &str = "auspex.cmake";
const CMAKE_TEXT: &str = "\
# For `cmake -C`. It leaves the project's toolchain file in charge.
foreach(step C_COMPILER CXX_COMPILER C_LINKER CXX_LINKER)
  set(CMAKE_${step}_LAUNCHER \"${CMAKE_CURRENT_LIST_DIR}/auspex-launch\" CACHE STRING \"\" FORCE)
endforeach()
";

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The project's compiler, such as arm-none-eabi-gcc
    gcc: PathBuf,
    /// Optimise the whole program at the link, even if the project has no -flto
    #[arg(long)]
    lto: bool,
    /// Leave these sources to GCC, as in boot.c or vendor/; may be repeated
    #[arg(long, value_name = "FILES")]
    keep: Vec<String>,
    #[command(flatten)]
    choices: Choices,
}

pub fn run(options: &Options) -> Result<()> {
    let gcc = find(&options.gcc)?;
    let invocation =
        Invocation { tool: Tool::at(gcc.clone()), line: Default::default(), directory: ".".into() };
    ensure!(
        Translator::default().is_bare_metal_gcc(&invocation),
        "'{}' is no GCC for bare metal; for any other target, build with clang and `auspex flags`",
        gcc.display()
    );
    let keep = options.keep.join(",");
    Files::parse(&keep).context("--keep")?;
    let Choices { set, places } = &options.choices;
    let plugin = places.freeze(&freeze::values(set)?)?.plugin;
    let store = places.store()?;
    let command = store.keep_command(&plugin, &[wrapper::NAME])?.join(wrapper::NAME);
    let config = serde_json::to_string(&Config { plugin, lto: options.lto, keep })?;

    let script = |tool: Option<&Path>| -> Result<String> {
        let words = [text_of(&command)?, &config].into_iter().chain(tool.map(text_of).transpose()?);
        Ok(format!("#!/bin/sh\nexec {} \"$@\"\n", shlex::try_join(words)?))
    };
    let mut files = BTreeMap::from([(LAUNCHER.into(), script(None)?)]);
    files.insert(CMAKE_CACHE.into(), CMAKE_TEXT.into());
    let mut links = BTreeMap::new();
    for (name, path) in siblings(&gcc)? {
        let tool = Tool::at(path.clone());
        if tool.is_gcc() || is_linker(&tool) {
            files.insert(name, script(Some(&path))?);
        } else {
            links.insert(name, path);
        }
    }
    let folder = store.keep_tools(&files, &links)?;
    ensure!(
        !text_of(&folder)?.contains([':', ';', '\n']),
        "'{}' cannot be on PATH; choose another folder with --store",
        folder.display()
    );
    Ok(writeln!(std::io::stdout(), "{}", folder.display())?)
}

fn text_of(path: &Path) -> Result<&str> {
    path.to_str().with_context(|| format!("'{}' is not UTF-8", path.display()))
}

/// The real one, even where an earlier toolchain of ours comes first on `PATH`.
pub fn find(gcc: &Path) -> Result<PathBuf> {
    let is_real = |file: &PathBuf| file.is_file() && !file.with_file_name(LAUNCHER).exists();
    let found = if gcc.components().count() > 1 {
        Some(gcc.to_owned()).filter(is_real)
    } else {
        let path = std::env::var_os("PATH").unwrap_or_default();
        std::env::split_paths(&path).map(|folder| folder.join(gcc)).find(is_real)
    };
    let found = found.with_context(|| format!("found no compiler '{}'", gcc.display()))?;
    Ok(std::path::absolute(found)?)
}

/// The tools beside it whose names start with the same target, by name.
fn siblings(gcc: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let target = Tool::at(gcc.to_owned()).prefix();
    let folder = gcc.with_file_name("");
    let entries =
        folder.read_dir().with_context(|| format!("cannot read '{}'", folder.display()))?;
    let named = |path: PathBuf| Some((path.file_name()?.to_str()?.to_owned(), path));
    let tools = entries.flatten().filter_map(|entry| named(entry.path()));
    Ok(tools.filter(|(name, _)| name.starts_with(&target)).collect())
}
