//! What a GCC makes of a set of options.

use super::abi::Macros;
use super::{Question, flags};
use crate::command::{Argument, Language, Line};
use crate::process;
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct Answers {
    pub macros: Macros,
    /// The options of its compiler proper, which show its defaults and the work of its specs.
    inner: Line,
    headers: Vec<PathBuf>,
}

impl Question {
    /// Has a compiler print its predefined macros, and then its folders of headers as a message.
    pub(super) fn put_to(&self, compiler: &mut Command) -> Result<process::Reply> {
        let language = if self.language == Language::Cpp { "c++" } else { "c" };
        process::ask(compiler.args(["-E", "-dM", "-v", "-x", language, "/dev/null"]))
    }
}

/// As GCC and clang list them under `-v`.
pub fn header_folders(messages: &str) -> impl Iterator<Item = PathBuf> {
    let lines = messages.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    lines.map_while(|line| line.strip_prefix(' ')).map(PathBuf::from)
}

/// Empty if GCC does not say.
pub fn optimiser_options(question: &Question) -> HashSet<String> {
    let ask = || {
        let scratch = tempfile::tempdir()?;
        process::ask(question.tool.command(scratch.path()).arg("--help=optimizers"))
    };
    let help = ask().map(|reply| reply.output).unwrap_or_default();
    let names = help.lines().filter_map(|line| line.trim_start().split([' ', '=', '<']).next());
    names.filter(|name| name.starts_with("-f")).map(String::from).collect()
}

impl Answers {
    pub fn ask(question: &Question) -> Result<Answers> {
        // In an empty folder, in case a wrapper writes in its own, unless an option may name a path.
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let names_paths = question.options.iter().any(flags::is_for_the_driver);
        let mut gcc =
            question.tool.command(if names_paths { &question.directory } else { scratch.path() });
        let options = question.options.iter().filter(|it| flags::sways_answers(it));
        let name = question.tool.program.display();
        let cannot = || format!("cannot ask '{name}' for its headers and its ABI");
        let reply = question.put_to(gcc.args(options.flat_map(|it| &it.words)));
        let reply = reply.with_context(cannot)?;
        if !reply.succeeded {
            bail!("{}: {}", cannot(), process::first_error(&reply.messages).unwrap_or("it failed"));
        }
        let inner = reply.messages.lines().find(|it| it.starts_with(' ') && it.contains(" -E "));
        Ok(Answers {
            macros: Macros::parse(&reply.output),
            inner: Line::of(inner.unwrap_or_default().split(' ').map(String::from)),
            headers: header_folders(&reply.messages)
                .map(|it| question.directory.join(it))
                .collect(),
        })
    }

    /// The options that GCC adds to the user's own.
    pub fn added_to(&self, own: &Line) -> Vec<Argument> {
        let is_added = |argument: &&Argument| match argument.first() {
            option if own.has(option) || option.starts_with("-mlibarch=") => false,
            // It follows from these, in a spelling that clang may not know.
            option if option.starts_with("-march=") => {
                own.last("-march=").or(own.last("-mcpu=")).is_none()
            }
            option if option.starts_with("-misa-spec=") => false,
            option => ["-m", "-f", "-D"].iter().any(|it| option.starts_with(it)) && option != "-D",
        };
        self.inner.0.iter().filter(is_added).cloned().collect()
    }

    /// GCC's folders in GCC's order, with clang's `own` for the compiler's. Only `stdint.h` stays
    /// GCC's, because clang's has other types for `int_fast8_t` and its like.
    pub fn headers_for_clang(&self, own: &Path) -> Vec<String> {
        let mut flags = vec!["-nostdinc".to_owned()];
        let compilers = self.headers.iter().find(|folder| folder.join("iso646.h").exists());
        for folder in self.headers.iter().filter(|it| !it.ends_with("include-fixed")) {
            let folder = if Some(folder) == compilers { own } else { folder };
            flags.extend(["-isystem".into(), folder.display().to_string()]);
        }
        let is_hosted = self.macros.number("__STDC_HOSTED__") == Some(1);
        let names = ["stdint-gcc.h", "stdint.h"].into_iter().skip(is_hosted.into());
        if let Some(gccs) = names.flat_map(|it| Some(compilers?.join(it))).find(|it| it.exists()) {
            let pair = format!("-Xclang={};{}", own.join("stdint.h").display(), gccs.display());
            flags.extend(["-Xclang=-remap-file".into(), pair]);
        }
        flags
    }
}
