//! The target of a recorded compiler. Nothing is taken for this machine's compiler without cause.

use super::Tool;
use crate::memo::Memo;
use crate::process;
use anyhow::{Result, bail};
use std::path::Path;

const SYSTEM_COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];
const SYSTEM_FOLDERS: [&str; 4] = ["", "/bin", "/usr/bin", "/usr/local/bin"];
/// Those whose names have less than a triple, by the start of the name.
const SHORT_NAMES: [(&str, &str); 4] = [
    ("emcc", "wasm32-unknown-emscripten"),
    ("em++", "wasm32-unknown-emscripten"),
    ("avr-", "avr"),
    ("msp430-", "msp430"),
];

/// What each compiler has answered, so that it is asked once.
#[derive(Default)]
pub struct Targets(Memo<Tool, Option<String>>);

impl Targets {
    /// `None` for this machine.
    pub fn of(&self, compiler: &Tool) -> Result<Option<String>> {
        let name = &*compiler.name();
        if let Some((_, triple)) = SHORT_NAMES.iter().find(|(start, _)| name.starts_with(start)) {
            return Ok(Some((*triple).into()));
        }
        if let Some(triple) = self.0.get(compiler.clone(), || ask(compiler)) {
            return Ok(Some(triple).filter(|triple| !is_this_machine(triple)));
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

/// In an empty folder, in case a wrapper writes in its own.
fn ask(compiler: &Tool) -> Option<String> {
    let scratch = tempfile::tempdir().ok()?;
    let reply = process::ask(compiler.command(scratch.path()).arg("-dumpmachine")).ok()?;
    let triple = reply.output.trim();
    let is_triple = |it: char| it.is_ascii_alphanumeric() || "-_.".contains(it);
    (reply.succeeded && !triple.is_empty() && triple.chars().all(is_triple)).then(|| triple.into())
}

/// Whatever vendor the triple names.
fn is_this_machine(triple: &str) -> bool {
    let is_native = triple.split('-').next() == Some(std::env::consts::ARCH);
    is_native && (triple.ends_with("-linux") || triple.ends_with("-linux-gnu"))
}
