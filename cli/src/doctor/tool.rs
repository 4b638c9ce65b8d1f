//! A compiler or a linker, and the LLVM that it has.

use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::{LLVM_VERSION, command, process};
use auspex_policy::settings;
use std::fmt;
use std::path::Path;
use std::process::{Command, Stdio};

/// A program, and the arguments that it always gets, as in `CC="ccache clang"`.
pub struct Tool {
    program: String,
    arguments: Vec<String>,
}

impl Tool {
    pub fn new(program: &Path) -> Result<Tool> {
        // The probe runs in another folder.
        let is_path = program.components().count() > 1;
        let program = if is_path { std::path::absolute(program)? } else { program.to_owned() };
        let program = program.to_string_lossy().into_owned();
        Ok(Tool { program, arguments: Vec::new() })
    }

    /// From a variable such as `CC`, if it is set.
    pub fn from_variable(name: &str) -> Result<Option<Tool>> {
        let text = std::env::var(name).unwrap_or_default();
        let words = shlex::split(&text).with_context(|| format!("{name} has an open quote"))?;
        let Some((program, arguments)) = words.split_first() else { return Ok(None) };
        Ok(Some(Tool { arguments: arguments.to_vec(), ..Tool::new(program.as_ref())? }))
    }

    pub fn is_gcc(&self) -> bool {
        let last = self.arguments.iter().rfind(|it| !it.starts_with('-')).unwrap_or(&self.program);
        command::Tool::at(last.into()).is_one_of(&["gcc", "g++"])
    }

    /// Zig's clang says where it was built, whatever script runs it.
    pub fn has_own_llvm(&self) -> bool {
        let version = process::ask(self.command().arg("--version"));
        let words = [&self.program].into_iter().chain(&self.arguments);
        let is_named = words.into_iter().any(|it| Path::new(it).ends_with("zig"));
        version.is_ok_and(|it| it.succeeded && (is_named || it.output.contains("ziglang")))
    }

    /// With none of the user's settings.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        for variable in settings::variables() {
            command.env_remove(variable);
        }
        command
    }

    /// The LLVM version that follows `marker` in the answer to `question`. It must be ours.
    pub fn llvm_version(&self, question: &[&str], marker: &str) -> Result<String> {
        let answer = process::output(self.command().args(question).stdin(Stdio::null()));
        let answer = answer.with_context(|| format!("cannot run '{self}'"))?;
        let [text, errors] = [&answer.stdout, &answer.stderr].map(|it| String::from_utf8_lossy(it));
        let Some((_, rest)) = text.split_once(marker) else {
            let line = process::first_error(&errors).or(text.lines().next()).unwrap_or("nothing");
            bail!("expected '{}' from '{self}', which says: {line}", marker.trim());
        };
        let version = rest.split_whitespace().next().unwrap_or_default();
        ensure!(
            version.split('.').next() == Some(LLVM_VERSION),
            "'{self}' uses {marker}{version}, and the plugin needs LLVM {LLVM_VERSION}"
        );
        Ok(version.to_owned())
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.program)?;
        self.arguments.iter().try_for_each(|argument| write!(formatter, " {argument}"))
    }
}
