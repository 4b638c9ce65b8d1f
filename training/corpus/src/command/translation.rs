//! Turns a recorded compiler command, perhaps GCC's, into arguments for our clang.

use super::target::Targets;
use super::{Argument, Invocation};
use crate::gcc::Dialects;
use anyhow::Result;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// These would split the compile into several jobs, or end it before code generation.
const DROPPED_BY_PREFIX: &[&str] = &["-fembed-bitcode", "-fno-integrated-as", "-no-integrated-as"];
const LTO_BY_PREFIX: &[&str] = &[
    "-flto",
    "-ffat-lto-objects",
    "-fno-fat-lto-objects",
    "-fwhole-program-vtables",
    "-fvirtual-function-elimination",
];

/// It is for a build without LTO.
#[derive(Clone, Debug, Default)]
pub struct Translation {
    pub arguments: Vec<String>,
    pub changes: Changes,
}

/// What became of the options of one command, or of a whole build.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Changes {
    pub dropped: BTreeSet<String>,
    /// By the option that they stand for.
    pub replaced: BTreeMap<String, String>,
    /// Why clang's object might not do what GCC's does.
    pub objections: BTreeSet<String>,
}

impl Changes {
    pub fn add(&mut self, other: Changes) {
        self.dropped.extend(other.dropped);
        self.replaced.extend(other.replaced);
        self.objections.extend(other.objections);
    }
}

/// Asks each compiler about each set of options once.
#[derive(Default)]
pub struct Translator {
    targets: Targets,
    dialects: Dialects,
}

impl Translator {
    pub fn for_clang(&self, invocation: &Invocation) -> Result<Translation> {
        let is_dropped = |argument: &Argument| {
            DROPPED_BY_PREFIX.iter().chain(LTO_BY_PREFIX).any(|it| argument.first().starts_with(it))
        };
        let line = invocation.line.clone().without(is_dropped);
        let invocation = Invocation { line, ..invocation.clone() };
        let Some(triple) = self.target_of(&invocation)?.filter(|_| invocation.tool.is_gcc()) else {
            return Ok(Translation {
                arguments: self.as_it_is(&invocation)?,
                ..Translation::default()
            });
        };
        let mut translation = self.dialects.translate(&invocation, &triple)?;
        translation.arguments.splice(0..0, driver_mode(&invocation));
        Ok(translation)
    }

    /// With only what the tool's name says, as a link needs it.
    pub fn as_it_is(&self, invocation: &Invocation) -> Result<Vec<String>> {
        let target = self.target_of(invocation)?.map(|triple| format!("--target={triple}"));
        Ok(driver_mode(invocation)
            .into_iter()
            .chain(target)
            .chain(invocation.line.words())
            .collect())
    }

    /// Whether the tool is a GCC for a target without an operating system.
    pub fn is_bare_metal_gcc(&self, invocation: &Invocation) -> bool {
        let is_bare = |triple: String| {
            let has_system = ["linux", "bsd", "android"].iter().any(|it| triple.contains(it));
            !has_system && ["-elf", "-eabi", "-none"].iter().any(|it| triple.contains(it))
        };
        invocation.tool.is_gcc() && self.target_of(invocation).ok().flatten().is_some_and(is_bare)
    }

    /// `None` where the command names its own, or is for this machine.
    fn target_of(&self, Invocation { tool, line, .. }: &Invocation) -> Result<Option<String>> {
        match line.has("-target") || line.last("--target=").is_some() {
            true => Ok(None),
            false => self.targets.of(tool),
        }
    }
}

fn driver_mode(invocation: &Invocation) -> Option<String> {
    invocation.tool.name().contains("++").then(|| "--driver-mode=g++".into())
}
