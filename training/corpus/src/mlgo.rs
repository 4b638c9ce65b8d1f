//! The flags of a corpus from MLGO's tools, made to work without the build that it came from.

use crate::driver::Clang;
use crate::{cc1, llvm_tool, process};
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::Command;
use std::sync::Once;

/// What `extract_ir` puts in `global_command_override` for the user to replace.
const UNSPECIFIED: &str = "<UNSPECIFIED>";

/// Where the command of each module comes from.
pub enum Commands {
    OwnFile,
    Shared(Vec<String>),
    Bitcode,
}

impl Commands {
    /// `global_override` is for clang's driver, or else starts with `-cc1`. Unless it names a
    /// target, that is the one of the module `first`.
    pub fn of(global_override: Option<&[String]>, first: &Path, folder: &Path) -> Result<Commands> {
        Ok(match global_override {
            None => Commands::OwnFile,
            Some([]) => Commands::Bitcode,
            Some([only]) if only == UNSPECIFIED => Commands::Bitcode,
            Some(flags) if flags[0] == "-cc1" => {
                let target = ["-triple".into(), triple_of(first)?];
                let lacking = if cc1::triple(flags).is_empty() { &target[..] } else { &[] };
                Commands::Shared([&flags[..1], lacking, &flags[1..]].concat())
            }
            Some(flags) => {
                let flags = [&[format!("--target={}", triple_of(first)?)], flags].concat();
                Commands::Shared(Clang::find()?.cc1_command_for_flags(&flags, folder)?)
            }
        })
    }
}

/// A command of the original build, as the flags that compile a module's bitcode.
pub fn back_end_flags(command: &[String], folder: &Path) -> Vec<String> {
    static OPTIMISED: Once = Once::new();
    static MISSING: Once = Once::new();
    let mut flags = cc1::back_end_flags(command, folder);
    if let Some(at) = flags.iter().position(|flag| flag == "-disable-llvm-passes") {
        flags.remove(at);
        OPTIMISED.call_once(|| {
            eprintln!(
                "warning: this corpus has bitcode that is already optimised, so its sizes are not \
                 the build's; build with `-Xclang -fembed-bitcode=all`, not `-fembed-bitcode=all`"
            )
        });
    }
    while let Some(at) = flags.iter().position(|flag| is_missing(cc1::input_file(flag))) {
        let flag = flags.remove(at);
        if flag.starts_with("-fprofile-instrument-use-path=") {
            flags.retain(|flag| !flag.starts_with("-fprofile-instrument-use="));
        }
        MISSING.call_once(|| {
            eprintln!("warning: options whose file is gone are left out, such as {flag}")
        });
    }
    flags
}

/// `cc1::back_end_flags` has made the path of each file that exists absolute.
fn is_missing(file: Option<&Path>) -> bool {
    file.is_some_and(|file| !(file.is_absolute() && file.exists()))
}

/// Clang would compile bitcode for any target that it is given, and only warn.
pub fn check_target(command: &[String], bitcode: &Path) -> Result<()> {
    let (own, given) = (triple_of(bitcode)?, cc1::triple(command));
    ensure!(
        cc1::architecture(&own) == cc1::architecture(given),
        "{} is for {own}, but global_command_override is for {given}",
        bitcode.display()
    );
    Ok(())
}

fn triple_of(bitcode: &Path) -> Result<String> {
    let read = || anyhow::Ok(triple_in(&outline(bitcode)?)?.to_owned());
    read().with_context(|| format!("cannot tell the target of {}", bitcode.display()))
}

fn triple_in(outline: &str) -> Result<&str> {
    let rest =
        outline.split_once("\ntarget triple = \"").and_then(|(_, rest)| rest.split_once('"'));
    Ok(rest.context("it names no target")?.0)
}

/// A module's text without the bodies of its functions.
fn outline(bitcode: &Path) -> Result<String> {
    let text = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    let mut command = Command::new(llvm_tool("llvm-dis")?);
    command.arg("--materialize-metadata").arg(bitcode).arg("-o").arg(text.path());
    process::run(&mut command, process::TIME_LIMIT)?;
    Ok(String::from_utf8_lossy(&std::fs::read(&text)?).into_owned())
}

/// What a link with LTO would do by default. The CPU and its features are in each function.
pub fn command_from_bitcode(bitcode: &Path) -> Result<Vec<String>> {
    outline(bitcode).and_then(|outline| command_from_outline(&outline)).with_context(|| {
        format!("cannot tell how to compile {}; fill in global_command_override", bitcode.display())
    })
}

fn command_from_outline(outline: &str) -> Result<Vec<String>> {
    let between = |start: &str, end: char| Some(outline.split_once(start)?.1.split_once(end)?.0);
    let has_attribute = |name: &str| {
        let mut groups = outline.lines().filter(|line| line.starts_with("attributes #"));
        groups.any(|group| group.split(' ').any(|word| word == name))
    };
    let triple = triple_in(outline)?;
    let level = if has_attribute("minsize") {
        "-Oz"
    } else if has_attribute("optsize") {
        "-Os"
    } else {
        "-O2"
    };
    let is_pic = between("!\"PIC Level\", i32 ", '}').is_some_and(|level| level != "0");
    let mut command = vec!["-cc1", "-triple", triple, level, "-vectorize-loops", "-vectorize-slp"];
    command.extend(["-ffunction-sections", "-fdata-sections"]);
    command.extend(["-mrelocation-model", if is_pic { "pic" } else { "static" }]);
    if let Some(abi) = between("!\"target-abi\", !\"", '"') {
        command.extend(["-target-abi", abi]);
    }
    Ok(command.into_iter().map(String::from).collect())
}
