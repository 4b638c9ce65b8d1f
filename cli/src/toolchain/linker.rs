//! The link of a GCC build. It is always GNU ld's, with the arguments that GCC would give it.

use super::script::Scripts;
use super::wrapper::{Config, warn};
use super::{loaded, merge};
use crate::link::arguments::Arguments;
use anyhow::{Context, Result};
use auspex_corpus::command::{Invocation, Tool};
use auspex_corpus::process;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

/// Clang gives each Arm function an entry there, where GCC gives none. A script has no use for
/// those that it does not place, and GNU ld might put them where `.data` is expected.
const WITHOUT_UNWIND_INDEX: &str = "SECTIONS { /DISCARD/ : { *(.ARM.exidx*) } }\n";
/// Clang's objects say so, and GNU ld would warn of each of GCC's that says nothing.
const STACK_IS_DATA: [&str; 2] = ["-z", "noexecstack"];

/// What GCC would run.
pub struct GnuLink {
    pub program: PathBuf,
    pub arguments: Arguments,
}

pub fn is_linker(tool: &Tool) -> bool {
    tool.is_one_of(&["ld", "ld.bfd"])
}

pub fn link(config: &Config, invocation: &Invocation) -> Result<ExitStatus> {
    let as_given = |added: &[String]| {
        let mut command = invocation.command();
        let forwarder = (!is_linker(&invocation.tool)).then_some("-Xlinker");
        command.args(added.iter().flat_map(|word| forwarder.into_iter().chain([&**word])));
        process::announce(&command);
        command.status().context("cannot run the linker")
    };
    let Some(mut link) = GnuLink::of(invocation)?.filter(|it| it.arguments.makes_static_image())
    else {
        return as_given(&[]);
    };
    let inputs = loaded::Survey::of(&link.arguments);
    if !inputs.has_clangs {
        warn(
            "Auspex built no object of this link; it takes only files with -Os that GCC need not \
             keep, from a clean build",
        );
        return as_given(&[]);
    }
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let scripts = Scripts::of(&link.arguments);
    let added = additions(&link.arguments, &scripts, scratch.path())?;
    if inputs.has_bitcode {
        link.arguments.extend(added.clone());
        match merge::link(config, &link, &scripts, scratch.path())? {
            Ok(status) => return Ok(status),
            Err(reason) => warn(&format!("this link goes without LTO and Auspex: {reason}")),
        }
    }
    as_given(&added)
}

fn additions(arguments: &Arguments, scripts: &Scripts, scratch: &Path) -> Result<Vec<String>> {
    let mut words = Vec::from(STACK_IS_DATA.map(String::from));
    if scripts.lays_out_all() && !scripts.places(".ARM.exidx.text.any") {
        let script = scratch.join("unwind-index.ld");
        std::fs::write(&script, WITHOUT_UNWIND_INDEX)?;
        // Any `-T` takes the place of the script that `-dT` names.
        let default = arguments
            .values("dT default-script")
            .last()
            .filter(|_| arguments.scripts().count() == 1);
        let all = default.map(String::from).into_iter().chain([script.display().to_string()]);
        words.extend(all.flat_map(|script| ["-T".into(), script]));
    }
    Ok(words)
}

impl GnuLink {
    /// `None` if GCC would not link, or would use another linker.
    fn of(invocation: &Invocation) -> Result<Option<GnuLink>> {
        let (program, words) = if is_linker(&invocation.tool) {
            (invocation.tool.program.clone(), invocation.line.words())
        } else {
            let listing = process::ask(invocation.command().arg("-###"))?.messages;
            let job = listing.lines().rfind(|line| line.starts_with(' ')).and_then(shlex::split);
            let is_other = invocation.line.last("-fuse-ld=").is_some_and(|it| it != "bfd");
            let Some(job) = job.filter(|job| !job.is_empty() && !is_other) else { return Ok(None) };
            let linker = process::ask(invocation.command().arg("-print-prog-name=ld"))?.output;
            (linker.trim().into(), without_gccs_lto(&job[1..]))
        };
        Ok(Some(GnuLink { program, arguments: Arguments::of(words) }))
    }
}

/// Without GCC's plugin, and the options that only `collect2` reads.
fn without_gccs_lto(words: &[String]) -> Vec<String> {
    let mut words = words.to_vec();
    while let Some(at) = words.iter().position(|word| word == "-plugin") {
        words.drain(at..words.len().min(at + 2));
    }
    let starts = ["-plugin-opt=", "-flto", "-fno-lto", "-fuse-ld="];
    words.retain(|word| !starts.iter().any(|start| word.starts_with(start)));
    words
}
