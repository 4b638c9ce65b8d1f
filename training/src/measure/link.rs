//! The measure of a project: one link of its objects, with unresolved symbols allowed.

use super::{Compiler, Setup, Size, on_own_cores};
use anyhow::{Context, Result, bail};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::sizes;
use std::borrow::Cow;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Calls to unresolved symbols get no thunks, and on RISC-V they are relaxed like any other.
const ELF_FLAGS: &[&str] =
    &["--entry=0", "--eh-frame-hdr", "-znorelro", "--unresolved-symbols=ignore-all"];
const WASM_FLAGS: &[&str] = &["--no-entry", "--no-gc-sections", "--allow-undefined"];

/// A complaint with one of these words comes of the absent libraries, and costs the link no bytes.
const HARMLESS: [&str; 2] = ["relocation", "undefined"];

#[derive(Clone, Copy)]
pub enum Linking<'a> {
    Plain,
    /// Full LTO with `--gc-sections --icf=safe`, keeping these symbols.
    Careful {
        roots: &'a [String],
    },
}

/// An object, in memory or on disk.
pub trait Linkable: Sync {
    fn contents(&self) -> Result<Cow<'_, [u8]>>;
    fn place_at(&self, path: &Path) -> std::io::Result<()>;
}

impl Linkable for Vec<u8> {
    fn contents(&self) -> Result<Cow<'_, [u8]>> {
        Ok(self.into())
    }

    fn place_at(&self, path: &Path) -> std::io::Result<()> {
        std::fs::write(path, self)
    }
}

fn strong_definitions(objects: &[impl Linkable]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for object in objects {
        names
            .extend(sizes::strong_definitions(&object.contents()?)?.into_iter().map(str::to_owned));
    }
    Ok(names)
}

pub fn duplicate_definition(objects: &[impl Linkable]) -> Result<Option<String>> {
    let mut seen = HashSet::new();
    Ok(strong_definitions(objects)?.into_iter().find(|name| !seen.insert(name.clone())))
}

/// What a careful link must keep: a program's `main`, or all that a library defines.
pub fn roots(objects: &[impl Linkable]) -> Result<Vec<String>> {
    let names = strong_definitions(objects)?;
    let is_program = names.iter().filter(|&name| name == "main").count() == 1;
    Ok(if is_program { vec!["main".to_owned()] } else { names })
}

pub fn link(
    compiler: &Compiler,
    objects: &[impl Linkable],
    setup: &Setup,
    linking: Linking,
) -> Result<Size> {
    on_own_cores(|| Size::of(&linked_program(compiler, objects, setup, linking)?))
}

pub fn linked_program(
    compiler: &Compiler,
    objects: &[impl Linkable],
    setup: &Setup,
    linking: Linking,
) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    // A response file, because a project's objects and symbols can outgrow a command line.
    let mut inputs = String::new();
    for (index, object) in objects.iter().enumerate() {
        object.place_at(&scratch.path().join(format!("{index}.o")))?;
        inputs += &format!("{index}.o\n");
    }
    let is_wasm =
        objects.first().map(Linkable::contents).transpose()?.is_some_and(|it| targets_wasm(&it));
    let mut command = Command::new(llvm_tool(if is_wasm { "wasm-ld" } else { "ld.lld" })?);
    command.current_dir(&scratch).args(["@inputs", "-o", "linked", "--threads=1"]);
    command.args(if is_wasm { WASM_FLAGS } else { ELF_FLAGS });
    // A build may hold several programs.
    command.args(["--allow-multiple-definition", "--error-limit=0"]);
    if let Linking::Careful { roots } = linking {
        let keep = if is_wasm { "--export" } else { "--undefined" };
        inputs.extend(roots.iter().map(|root| format!("{keep}={root:?}\n")));
        command.arg("--gc-sections").args(&setup.flags);
        // wasm-ld neither folds identical code nor loads plugins.
        if !is_wasm {
            command.arg("--icf=safe");
            if setup.loads_plugin {
                command.arg(OsString::from_iter([
                    "--load-pass-plugin=".as_ref(),
                    compiler.plugin.as_os_str(),
                ]));
            }
        }
        setup.configure(&mut command, scratch.path())?;
    }
    std::fs::write(scratch.path().join("inputs"), inputs)?;
    on_own_cores(|| run(&mut command, compiler.timeout * objects.len().max(1) as u32))?;
    Ok(std::fs::read(scratch.path().join("linked"))?)
}

/// Calls to absent libraries may be out of range. Any other error stands: past it, the linker
/// would leave out whatever it cannot use.
fn run(linker: &mut Command, limit: Duration) -> Result<()> {
    let (status, messages) = process::capture(linker, limit)?;
    if status.success() {
        return Ok(());
    }
    let mut errors = messages.lines().filter_map(|line| Some(line.split_once("error: ")?.1));
    if let Some(error) = errors.find(|error| !HARMLESS.iter().any(|word| error.contains(word))) {
        bail!("cannot link its objects: {error}");
    }
    process::run(linker.arg("--noinhibit-exec"), limit)
}

/// Bitcode for LTO spells out its triple, in the string table of its symbols.
fn targets_wasm(object: &[u8]) -> bool {
    const TRIPLE: &[u8] = b"wasm32-unknown-";
    let is_bitcode = object.starts_with(b"BC");
    sizes::is_wasm(object) || is_bitcode && object.windows(TRIPLE.len()).any(|it| it == TRIPLE)
}
