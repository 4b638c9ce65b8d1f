//! The target of a recorded compiler. Nothing is taken for this machine's compiler without cause.

use anyhow::{Result, bail};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

const SYSTEM_COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
const SYSTEM_FOLDERS: [&str; 4] = ["", "/bin", "/usr/bin", "/usr/local/bin"];
/// Those whose names have less than a triple, by the start of the name.
const SHORT_NAMES: [(&str, &str); 4] = [
    ("emcc", "wasm32-unknown-emscripten"),
    ("em++", "wasm32-unknown-emscripten"),
    ("avr-", "avr"),
    ("msp430-", "msp430"),
];
const ANSWER_LIMIT: Duration = Duration::from_secs(60);

/// A compiler as a command starts it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Recorded {
    /// Absolute, or a name on `PATH`.
    pub program: PathBuf,
    pub variables: Vec<(String, String)>,
}

/// What each compiler has answered, so that it is asked once.
#[derive(Default)]
pub struct Targets(HashMap<Recorded, Option<String>>);

impl Targets {
    /// `None` for this machine.
    pub fn of(&mut self, compiler: &Recorded) -> Result<Option<String>> {
        let name = compiler.program.file_name().unwrap_or_default().to_string_lossy();
        let name = name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.' || it == '-');
        if let Some((_, triple)) = SHORT_NAMES.iter().find(|(start, _)| name.starts_with(start)) {
            return Ok(Some((*triple).into()));
        }
        if let Some(triple) = self.0.entry(compiler.clone()).or_insert_with(|| compiler.ask()) {
            return Ok(Some(triple.clone()).filter(|triple| !is_this_machine(triple)));
        }
        if let Some((triple, _)) = name.rsplit_once('-').filter(|(start, _)| start.contains('-')) {
            return Ok(Some(triple.into()));
        }
        let folder = compiler.program.parent().unwrap_or(&compiler.program);
        let is_in_system = SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system));
        let has_own_path = compiler.variables.iter().any(|(name, _)| name == "PATH");
        if is_in_system && SYSTEM_COMPILERS.contains(&name) && !has_own_path {
            return Ok(None);
        }
        bail!(
            "the target of '{}' is unknown: its name has no triple, and it does not answer \
             -dumpmachine here; add --target=TRIPLE to its commands",
            compiler.program.display()
        )
    }
}

impl Recorded {
    /// In an empty folder, in case a wrapper writes in its own.
    fn ask(&self) -> Option<String> {
        let scratch = tempfile::tempdir().ok()?;
        let mut command = Command::new(&self.program);
        command.arg("-dumpmachine").envs(self.variables.iter().cloned()).current_dir(&scratch);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().ok()?;
        if child.wait_timeout(ANSWER_LIMIT).ok()?.is_none() {
            child.kill().ok()?;
        }
        let answer = child.wait_with_output().ok().filter(|answer| answer.status.success())?;
        let triple = String::from_utf8(answer.stdout).ok()?.trim().to_owned();
        let is_triple = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
        (!triple.is_empty() && triple.chars().all(is_triple)).then_some(triple)
    }
}

/// Whatever vendor the triple names.
fn is_this_machine(triple: &str) -> bool {
    let is_native = triple.split('-').next() == Some(std::env::consts::ARCH);
    is_native && (triple.ends_with("-linux") || triple.ends_with("-linux-gnu"))
}
