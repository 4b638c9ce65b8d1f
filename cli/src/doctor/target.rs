//! `auspex doctor --target`: compiles, links and sizes a program that this machine need not run.

use super::probe::{FREESTANDING, Probe};
use super::tool::Tool;
use super::{Checks, LLVM};
use crate::toolchain::wrapper::{Config, WARNING};
use anyhow::bail;
use auspex_corpus::command::{self, Invocation, Line, Translator};
use auspex_corpus::process::{self, TIME_LIMIT};
use std::path::Path;

/// Only what the program itself holds is sized.
const ALONE: [&str; 4] =
    ["-ffreestanding", "-nostdlib", "-ffunction-sections", "-Wl,--gc-sections"];

pub struct Target<'a> {
    pub triple: &'a str,
    pub flags: &'a [String],
}

impl Target<'_> {
    /// For any clang's compile or link.
    pub fn clang_flags(&self) -> Vec<String> {
        let own =
            [format!("--target={}", self.triple)].into_iter().chain(self.flags.iter().cloned());
        own.chain(ALONE.map(String::from)).chain(["-Qunused-arguments".into()]).collect()
    }

    pub fn check(&self, checks: &mut Checks, probe: &Probe, clang: &Tool) {
        let size = |plugin: &[String], lto: &[&str]| {
            let mut command = clang.command();
            command.args(self.clang_flags()).args(["-Oz", "-fuse-ld=lld", FREESTANDING]).args(lto);
            probe.sized(command.args(plugin))
        };
        let fix = format!(
            "this fails without Auspex too; name a target of `clang -print-targets`, and on Debian, apt-get install lld-{LLVM}"
        );
        let stock = size(&[], &[]).and_then(|plain| Ok([plain, size(&[], &["-flto"])?]));
        let Some(stock) = checks.require("target", stock, &fix) else { return };
        let flags = [probe.flags.compile(), probe.link_flags()];
        for ((lto, flags), (stock, _)) in [&[][..], &["-flto"]].into_iter().zip(flags).zip(stock) {
            let with = if lto.is_empty() { "" } else { " with LTO" };
            let outcome = size(&flags, lto).and_then(|(bytes, decisions)| match decisions {
                0 => bail!("Auspex leaves code for {} as stock makes it", self.triple),
                _ => Ok(format!(
                    "{}{with}: {stock} bytes by stock clang, {bytes} by Auspex",
                    self.triple
                )),
            });
            let fix = "name a processor that Auspex supports, as in --target arm-none-eabi -- -mcpu=cortex-m4";
            let Some(sentence) = checks.require("target", outcome, fix) else { return };
            checks.pass("target", &sentence);
        }
    }

    /// If this target's GCC is installed: the same by it, and through `auspex toolchain`.
    pub fn check_gcc(&self, checks: &mut Checks, probe: &Probe, plugin: &Path) {
        let name = format!("{}-gcc", self.triple);
        let Ok(gcc) = crate::toolchain::find(name.as_ref()) else { return };
        let line = Line::of(self.flags.iter().cloned()).with(&ALONE).with(&["-Os", FREESTANDING]);
        let invocation =
            Invocation { tool: command::Tool::at(gcc), line, directory: probe.folder().into() };
        if !Translator::default().is_bare_metal_gcc(&invocation) {
            return;
        }
        let fix = format!("this fails without Auspex too; give {name}'s options after --");
        let Some((own, _)) = checks.require("gcc", probe.sized(&mut invocation.command()), &fix)
        else {
            return;
        };
        let wrapped = |lto| {
            let mut command =
                Config { plugin: plugin.into(), lto, keep: String::new() }.command(&invocation)?;
            let (_, messages) = process::capture(&mut command, TIME_LIMIT)?;
            match messages.lines().find_map(|line| line.strip_prefix(WARNING)) {
                Some(warning) => bail!("{warning}"),
                None => Ok(probe.sized(&mut command)?.0),
            }
        };
        let sizes = wrapped(false).and_then(|plain| Ok((plain, wrapped(true)?)));
        let fix =
            format!("use options that both compilers have; --lto needs lld-{LLVM} and llvm-{LLVM}");
        if let Some((plain, lto)) = checks.require("gcc", sizes, &fix) {
            checks.pass(
                "gcc",
                &format!("{own} bytes by {name}, {plain} by `auspex toolchain`, {lto} with --lto"),
            );
        }
    }
}
