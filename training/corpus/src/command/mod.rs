//! A build's compiler commands: read from its database, taken apart, and turned into clang's.

pub mod database;
mod line;
mod target;
mod translation;

pub use line::{Argument, Language, Line, Mode};
pub use translation::{Changes, Translation, Translator};

use crate::without_side_outputs;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

const LAUNCHERS: &[&str] =
    &["ccache", "sccache", "distcc", "icecc", "buildcache", "env", "auspex-launch"];
/// Tells a wrapper of `auspex toolchain` that the tool behind it is meant.
pub const UNWRAPPED: &str = "AUSPEX_UNWRAPPED";

/// A compiler or a linker, as a command starts it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tool {
    /// Absolute, or a name on `PATH`.
    pub program: PathBuf,
    pub variables: Vec<(String, String)>,
}

#[derive(Clone, Debug)]
pub struct Invocation {
    pub tool: Tool,
    pub line: Line,
    pub directory: PathBuf,
}

impl Tool {
    pub fn at(program: PathBuf) -> Tool {
        Tool { program, variables: Vec::new() }
    }

    /// The tool behind any launchers and assignments, and its arguments.
    pub fn split<'a>(words: &'a [String], directory: &Path) -> Result<(Tool, &'a [String])> {
        let start = words.iter().position(|word| !is_launcher(word));
        let (launchers, command) = words.split_at(start.context("its command names no compiler")?);
        let name = &command[0];
        let program = if name.contains('/') { directory.join(name) } else { name.into() };
        let variables = launchers.iter().filter_map(|word| word.split_once('='));
        let variables = variables.map(|(name, value)| (name.into(), value.into())).collect();
        Ok((Tool { program, variables }, &command[1..]))
    }

    /// Without its folder, a version at its end, or `.exe`.
    pub fn name(&self) -> String {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        let is_version = |it: char| it.is_ascii_digit() || it == '.' || it == '-';
        name.trim_end_matches(".exe").trim_end_matches(is_version).to_owned()
    }

    /// The target that starts its name, with the dash that follows.
    pub fn prefix(&self) -> String {
        self.name().trim_end_matches(|letter| letter != '-').to_owned()
    }

    /// Whether it is one of `tools`, with or without a target before that.
    pub fn is_one_of(&self, tools: &[&str]) -> bool {
        tools.contains(&self.name().rsplit('-').next().unwrap_or_default())
    }

    pub fn is_gcc(&self) -> bool {
        self.is_one_of(&["gcc", "g++", "cc", "c++"])
    }

    pub fn is_compiler(&self) -> bool {
        self.is_gcc() || self.is_one_of(&["clang", "clang++"])
    }

    pub fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.program);
        command.envs(self.variables.iter().cloned()).env(UNWRAPPED, "1").current_dir(directory);
        command
    }
}

impl Invocation {
    pub fn parse(words: &[String], directory: &Path) -> Result<Invocation> {
        let (tool, arguments) = Tool::split(words, directory)?;
        Ok(Invocation {
            tool,
            line: Line::read(arguments, directory)?,
            directory: directory.into(),
        })
    }

    /// One that writes none of the build's files, once it is given an output.
    pub fn without_outputs(&self) -> Result<Invocation> {
        let words = without_side_outputs(&self.line.words(), &self.directory)?;
        Ok(Invocation { line: Line::of(words), ..self.clone() })
    }

    /// That of the first source. A C++ driver takes `.c` for C++ too.
    pub fn language(&self) -> Option<Language> {
        let input = self.line.inputs().find(|input| input.language().is_some())?;
        let is_promoted = input.forced_language.is_none() && self.tool.name().contains("++");
        input.language().map(|it| if it == Language::C && is_promoted { Language::Cpp } else { it })
    }

    pub fn is_c_or_cpp(&self) -> bool {
        matches!(self.language(), Some(Language::C | Language::Cpp))
    }

    pub fn command(&self) -> Command {
        let mut command = self.tool.command(&self.directory);
        command.args(self.line.words());
        command
    }
}

/// Whether a word before the compiler is a launcher or a variable assignment.
fn is_launcher(word: &str) -> bool {
    let is_assignment = word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    is_assignment || LAUNCHERS.contains(&word.rsplit('/').next().unwrap_or(word))
}
