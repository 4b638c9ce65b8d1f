//! Runs clang's front end on the arguments of a compiler driver.

use crate::layout::Compiled;
use crate::{bitcode, cc1, llvm_tool, process, without_side_outputs};
use anyhow::{Context, Result, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

/// The reasons for which a command that is skipped adds nothing to a program.
pub const PRECOMPILED_HEADER: &str = "a precompiled header";
pub const NO_CODE: &str = "the command generates no code";

pub struct Clang {
    path: PathBuf,
    pub time_limit: Duration,
    pub front_end_flags: &'static [&'static str],
}

impl Clang {
    pub fn find() -> Result<Clang> {
        Ok(Clang {
            path: llvm_tool("clang")?,
            time_limit: process::TIME_LIMIT,
            front_end_flags: &[],
        })
    }

    /// Does the first half of `clang ARGUMENTS` in `directory`, and writes nothing there.
    pub fn compile(&self, arguments: &[String], directory: &Path) -> Result<Compiled> {
        self.front_end(arguments, directory).map(|(compiled, _)| compiled)
    }

    /// The same for a tree that stays where it is, in which inline assembly may read files.
    pub fn compile_in_place(&self, arguments: &[String], directory: &Path) -> Result<Compiled> {
        let (mut compiled, command) = self.front_end(arguments, directory)?;
        if [".incbin", ".include"].iter().any(|it| bitcode::has_assembly(&compiled.bitcode, it)) {
            compiled.flags.splice(1..1, cc1::assembler_folders(&command, directory));
        }
        Ok(compiled)
    }

    /// With its `-cc1` command.
    fn front_end(&self, arguments: &[String], directory: &Path) -> Result<(Compiled, Vec<String>)> {
        let plan = self.plan(&["-c"], arguments, directory)?;
        let command = plan.only_compile()?;
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let bitcode = scratch.path().join("module.bc");
        let flags = cc1::front_end_flags(&command, directory, &bitcode);
        process::run(
            self.command(directory).args(flags).args(self.front_end_flags),
            self.time_limit,
        )?;
        let (bitcode, flags) = (fs::read(bitcode)?, cc1::back_end_flags(&command, directory));
        Ok((Compiled { bitcode, flags, dropped: plan.dropped }, command))
    }

    /// The `-cc1` command that the driver would run.
    pub fn cc1_command(&self, arguments: &[String], directory: &Path) -> Result<Vec<String>> {
        self.plan(&["-c"], arguments, directory)?.only_compile()
    }

    fn plan(&self, mode: &[&str], arguments: &[String], directory: &Path) -> Result<Plan> {
        ensure!(directory.is_dir(), "the folder {} does not exist", directory.display());
        // Even a dry run deletes the file of the last -MJ, which a configuration file may name.
        let decoy = tempfile::tempdir().context("cannot create a temporary folder")?;
        let decoy = format!("-MJ{}", decoy.path().join("entry.json").display());
        let (mut kept, mut dropped) = (arguments.to_vec(), Vec::new());
        loop {
            let (options, inputs) =
                kept.split_at(kept.iter().position(|it| it == "--").unwrap_or(kept.len()));
            let mut command = self.command(directory);
            command.args(["-###", "-w"]).args(mode).args(options).arg(&decoy).args(inputs);
            let (_, listing) = process::capture(&mut command, self.time_limit)?;
            let Some(error) = process::first_error(&listing) else {
                return Ok(Plan { kept, dropped, listing });
            };
            // A build configured for GCC has options that clang lacks.
            let unknown: Vec<_> = listing.lines().filter_map(unknown_option).collect();
            let before = dropped.len();
            dropped.extend(kept.extract_if(.., |argument| unknown.contains(&argument.as_str())));
            ensure!(dropped.len() > before, "{error}");
        }
    }

    /// The same for flags that name no input. They were written for clang, so it must know them all.
    pub fn cc1_command_for_flags(&self, flags: &[String], directory: &Path) -> Result<Vec<String>> {
        let flags = &without_side_outputs(flags, directory)?[..];
        let arguments = [flags, &["-x", "c", "/dev/null"].map(String::from)].concat();
        process::run(
            self.command(directory).args(["-###", "-c"]).args(&arguments),
            self.time_limit,
        )?;
        self.cc1_command(&arguments, directory)
    }

    fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.current_dir(directory);
        command
    }
}

/// What the driver would do.
struct Plan {
    kept: Vec<String>,
    /// The options that it lacks.
    dropped: Vec<String>,
    listing: String,
}

/// `arguments` without the options that clang lacks, and then those.
pub fn known_to_clang(arguments: &[String], directory: &Path) -> Result<[Vec<String>; 2]> {
    let Plan { kept, dropped, .. } = Clang::find()?.plan(&[], arguments, directory)?;
    Ok([kept, dropped])
}

impl Plan {
    /// The `-cc1` command, if it makes code of one source.
    fn only_compile(&self) -> Result<Vec<String>> {
        let (plan, arguments) = (&self.listing, &self.kept);
        let jobs: Vec<_> =
            plan.lines().filter(|line| line.starts_with(" \"")).filter_map(shlex::split).collect();
        let job = jobs.first().context("not a C or C++ source file")?;
        let command = job[1..].to_vec();
        let is_cc1 = command.first().is_some_and(|mode| mode == "-cc1");
        match cc1::language(&command) {
            Some(
                "c" | "c++" | "cpp-output" | "c++-cpp-output" | "objective-c" | "objective-c++",
            ) if is_cc1 => {}
            Some(language) if language.ends_with("-header") => bail!("{PRECOMPILED_HEADER}"),
            Some("assembler-with-cpp") => bail!("an assembly file"),
            _ if command.iter().any(|mode| mode == "-cc1as") => bail!("an assembly file"),
            _ => bail!("not a C or C++ source file"),
        }
        ensure!(jobs.len() == 1, "the command has several inputs or targets");
        // The one option for another processor that the driver ignores.
        let triple = cc1::triple(&command);
        let is_arm = cc1::architecture(triple).starts_with("arm");
        ensure!(
            is_arm || !arguments.iter().any(|it| it == "-mthumb"),
            "-mthumb is not for {triple}"
        );
        let makes_code = |flag: &String| {
            matches!(flag.as_str(), "-emit-obj" | "-S" | "-emit-llvm" | "-emit-llvm-bc")
        };
        ensure!(command.iter().any(makes_code), "{NO_CODE}");
        Ok(command)
    }
}

/// The option that a driver error complains of not knowing.
fn unknown_option(line: &str) -> Option<&str> {
    let (_, error) = line.split_once("error: ")?;
    let is_unknown =
        error.starts_with("unknown argument") || error.starts_with("unsupported option");
    // Without that one, the file would be compiled for this machine.
    error.split('\'').nth(1).filter(|&option| is_unknown && option != "-arch")
}
