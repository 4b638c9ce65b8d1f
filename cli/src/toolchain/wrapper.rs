//! What a toolchain's scripts run: this command under another name, with a [`Config`], the real
//! tool, and the build's arguments.

use super::compile::{self, Compiler, Made};
use super::linker::{self, is_linker};
use anyhow::{Context, Result};
use auspex_corpus::command::{Argument, Invocation, Line, Mode, Tool, UNWRAPPED};
use auspex_corpus::process;
use auspex_policy::diagnostics;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus, Output};

pub const NAME: &str = "auspex-wrapper";
pub const WARNING: &str = "auspex: warning: ";

#[derive(Clone, Serialize, Deserialize)]
pub struct Config {
    /// A frozen one.
    pub plugin: PathBuf,
    pub lto: bool,
    /// The patterns of the sources that stay with GCC.
    pub keep: String,
}

impl Config {
    /// Runs `invocation` as a toolchain would.
    pub fn command(&self, invocation: &Invocation) -> Result<Command> {
        let Invocation { tool, line, directory } = invocation;
        let own = Tool { program: std::env::current_exe()?, variables: tool.variables.clone() };
        let mut command = own.command(directory);
        command.env_remove(UNWRAPPED);
        command.arg0(NAME).arg(serde_json::to_string(self)?).arg(&tool.program).args(line.words());
        Ok(command)
    }
}

pub fn warn(text: &str) {
    eprintln!("{WARNING}{text}");
}

/// For a tool whose messages are passed on, a plugin's diagnostics among them.
pub(super) fn output_of(command: &mut Command) -> Result<Output> {
    process::announce(command);
    command.output().with_context(|| format!("cannot run '{}'", command.get_program().display()))
}

/// `None` where this process is the ordinary command.
pub fn run_if_named() -> Option<Result<ExitCode>> {
    let mut arguments = std::env::args_os();
    PathBuf::from(arguments.next()?).ends_with(NAME).then(|| run(&Vec::from_iter(arguments)))
}

fn run(arguments: &[OsString]) -> Result<ExitCode> {
    diagnostics::start()?;
    let ([config, tool], given) = arguments.split_first_chunk().context("no tool is named")?;
    let config: Config = serde_json::from_slice(config.as_encoded_bytes())?;
    let become_the_tool = || {
        let mut command = Command::new(tool);
        process::announce(command.args(given));
        Err(command.exec()).with_context(|| format!("cannot run '{}'", tool.display()))
    };
    if std::env::var_os(UNWRAPPED).is_some() {
        return become_the_tool();
    }
    let words = arguments[1..].iter().map(|word| word.to_str().map(String::from));
    let Some(words) = words.collect::<Option<Vec<_>>>() else {
        warn("GCC keeps a command that is not UTF-8");
        return become_the_tool();
    };
    let invocation = Invocation::parse(&words, &std::env::current_dir()?)?;
    let line = &invocation.line;
    let status = match line.mode() {
        _ if is_question(line) => return become_the_tool(),
        _ if is_linker(&invocation.tool) => linker::link(&config, &invocation)?,
        _ if !invocation.tool.is_gcc() => return become_the_tool(),
        Mode::Link => compile_and_link(&config, invocation)?,
        mode => {
            // With several sources, an output is a mistake, which is GCC's to report.
            let is_mistake = line.output().is_some() && line.inputs().count() > 1;
            let compiler = Compiler::new(&config)?;
            if is_mistake || mode != Mode::Object && !compiler.is_for_clang(&invocation)? {
                return become_the_tool();
            }
            let each =
                line.inputs().map(|source| show(compiler.compile(&alone(&invocation, source))?));
            let statuses = each.collect::<Result<Vec<_>>>()?;
            statuses.into_iter().find(|status| !status.success()).unwrap_or_default()
        }
    };
    Ok(ExitCode::from(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1)))
}

/// Also a command that reads standard input, which could not be read again after a failure.
fn is_question(line: &Line) -> bool {
    let asks = |argument: &Argument| {
        let name = argument.first().trim_start_matches('-');
        let is_listing =
            name.starts_with("print-") && !name.contains("memory") && !name.contains("gc-");
        !argument.is_input() && (is_listing && name != "print-map" || name.starts_with("help"))
    };
    let is_named =
        ["-", "-###", "--version", "-dumpversion", "-dumpmachine"].iter().any(|it| line.has(it));
    is_named || line.inputs().next().is_none() || line.0.iter().any(asks)
}

/// The same command for one of its inputs.
pub fn alone(invocation: &Invocation, input: &Argument) -> Invocation {
    let line = invocation.line.clone().without(|other| other.is_input() && other != input);
    Invocation { line, ..invocation.clone() }
}

fn show(Made { output, kept, .. }: Made) -> Result<ExitStatus> {
    std::io::stdout().write_all(&output.stdout)?;
    std::io::stderr().write_all(&output.stderr)?;
    kept.inspect(|sentence| warn(sentence));
    Ok(output.status)
}

fn compile_and_link(config: &Config, mut invocation: Invocation) -> Result<ExitStatus> {
    if invocation.language().is_none() {
        return linker::link(config, &invocation);
    }
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (compiler, whole) = (Compiler::new(config)?, invocation.clone());
    let sources = invocation.line.0.iter_mut().filter(|it| it.language().is_some());
    for (number, source) in sources.enumerate() {
        let object = scratch.path().join(format!("{number}.o")).display().to_string();
        let status =
            show(compiler.compile(&compile::into_object(&alone(&whole, source), &object))?)?;
        if !status.success() {
            return Ok(status);
        }
        *source = Argument::of(object);
    }
    invocation.line = invocation.line.without(|argument| argument.value_of("-x").is_some());
    linker::link(config, &invocation)
}
