//! LTO for GNU ld, which cannot load Auspex.
//!
//!     ld a.o b.o boot.o -lhal -T app.ld   =>   lld a.o b.o hal(c.o) + boot.o ... -> merged.o
//!                                              ld merged.o boot.o -lhal' -T app.ld
//!
//! Objects carry both code and bitcode, so GNU ld first says which ones the link needs. lld resolves
//! the symbols of just those, runs LTO and stops. It never reads a script, since it would refuse
//! some, and lay out others differently without a word.

use super::linker::GnuLink;
use super::loaded::{self, Loaded};
use super::mergeable::{Judge, Outline};
use super::script::Scripts;
use super::wrapper::{Config, output_of};
use crate::archives;
use crate::link::lld::{Finisher, Flavour, Lld, quoted, response};
use crate::link::{self, scripts};
use anyhow::{Context, Result, bail};
use auspex_corpus::{llvm_tool, process};
use auspex_policy::frozen;
use object::{Architecture, File, Object, ObjectSymbol};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

struct Input<'a> {
    loaded: &'a Loaded,
    object: File<'a>,
    /// What lld reads.
    path: PathBuf,
    /// Only if it is merged.
    outline: Option<Outline>,
}

/// The inner error says why the objects' own code must be linked instead.
pub fn link(
    config: &Config,
    gnu: &GnuLink,
    scripts: &Scripts,
    scratch: &Path,
) -> Result<Result<ExitStatus, String>> {
    if let Some(fault) = &scripts.fault {
        return Ok(Err(fault.clone()));
    }
    let (loaded, merged) = (loaded::by(gnu, scratch)?, scratch.join(Finisher::OBJECT_FILE));
    let (inputs, objections) = choose(&loaded, scripts, &merged, scratch)?;
    if inputs.iter().all(|input| input.outline.is_none()) {
        return Ok(Err(objections.into_iter().next().unwrap_or("it loads no bitcode".into())));
    }
    let arguments = gnu.arguments.replacing(&replacements(&inputs, scratch)?, Finisher::OBJECT);
    let mut lld =
        Lld::new(Flavour::Elf, config.plugin.clone(), for_lld(&inputs, scripts, scratch)?)?;
    lld.section_patterns = scripts::section_patterns(&gnu.arguments);
    lld.finisher = Some(Finisher { program: gnu.program.clone(), arguments });
    let finisher = lld.finisher.as_ref().expect("it was just given one");

    let settings = frozen::settings_of(&config.plugin)?;
    let plan = link::choose_plan(&lld, &settings, &gnu.arguments.output())?;
    let compiled = output_of(Finisher::stop_at(&merged, &mut lld.real_command(plan.as_ref())?))?;
    let messages = String::from_utf8_lossy(&compiled.stderr);
    if !compiled.status.success() {
        let error = process::first_error(&messages).unwrap_or("lld fails");
        if error.contains("error: auspex") {
            bail!("{error}");
        }
        return Ok(Err(error.into()));
    }
    let linked = output_of(&mut finisher.command(&merged, finisher.arguments.words()))?;
    let complaints = String::from_utf8_lossy(&linked.stderr);
    let is_ours =
        |line: &&str| line.contains("undefined reference") || line.contains("multiple definition");
    if let Some(line) = complaints.lines().find(is_ours).filter(|_| !linked.status.success()) {
        return Ok(Err(line.into()));
    }
    std::io::stdout().write_all(&linked.stdout)?;
    eprint!("{messages}{complaints}");
    Ok(Ok(linked.status))
}

/// Writes what lld reads of each. With a sentence for each that has bitcode, and stays whole.
fn choose<'a>(
    all: &'a [Loaded],
    scripts: &Scripts,
    merged: &Path,
    scratch: &Path,
) -> Result<(Vec<Input<'a>>, Vec<String>)> {
    let disassembler = llvm_tool("llvm-dis")?;
    let read = |(number, loaded): (usize, &'a Loaded)| {
        let path = scratch.join(format!("{number}.o"));
        let outline = |bitcode| {
            std::fs::write(&path, bitcode)?;
            let listing = process::ask(Command::new(&disassembler).arg(&path).arg("-o=-"))?;
            anyhow::Ok(listing.succeeded.then(|| Outline::of(&listing.output)))
        };
        let outline = loaded.bitcode().map(outline).transpose()?.flatten();
        let object = File::parse(&*loaded.bytes)
            .with_context(|| format!("cannot read '{}'", loaded.file))?;
        Ok(Input { loaded, object, path, outline })
    };
    let mut inputs: Vec<Input> = all.par_iter().enumerate().map(read).collect::<Result<_>>()?;
    let symbols = inputs.iter().flat_map(|input| input.object.symbols());
    let globals =
        symbols.filter(|it| it.is_global() && it.is_definition()).flat_map(|it| it.name());
    let judge = Judge { scripts, globals: globals.collect(), merged: &merged.to_string_lossy() };
    let mut objections = Vec::new();
    for Input { loaded, object, path, outline } in &mut inputs {
        if let Some(reason) = outline.as_ref().and_then(|it| judge.objection(loaded, object, it)) {
            let name = loaded.member.as_ref().unwrap_or(&loaded.file);
            log::info!("{name} stays out of LTO, because {reason}");
            objections.push(format!("no object can be merged; {name} cannot, because {reason}"));
            *outline = None;
        }
        if outline.is_none() {
            std::fs::write(path, &loaded.bytes)?;
        }
    }
    Ok((inputs, objections))
}

fn for_lld(inputs: &[Input], scripts: &Scripts, scratch: &Path) -> Result<Vec<OsString>> {
    let unseen = inputs
        .iter()
        .flat_map(|it| it.outline.iter().flat_map(|outline| outline.unseen_references(&it.object)));
    let roots = BTreeSet::from_iter(unseen.chain(scripts.named.iter().map(String::as_str)));
    let mut words = Vec::from_iter(inputs.iter().map(|input| input.path.display().to_string()));
    words.extend(roots.iter().map(|root| format!("--undefined={root}")));
    words.push("--allow-multiple-definition".into());
    let is_arm = inputs.iter().any(|input| input.object.architecture() == Architecture::Arm);
    words.extend(is_arm.then(|| "-mllvm=-meabi=gnu".into()));
    let file = scratch.join("arguments");
    std::fs::write(&file, quoted(words.iter().map(String::as_str))?)?;
    Ok(vec![response(&file)])
}

/// For each file that has given objects to LTO: an archive of what is left, if anything is.
fn replacements(inputs: &[Input], scratch: &Path) -> Result<BTreeMap<PathBuf, Option<PathBuf>>> {
    let mut taken = BTreeMap::<PathBuf, BTreeSet<&str>>::new();
    for Input { loaded, .. } in inputs.iter().filter(|input| input.outline.is_some()) {
        taken
            .entry(Path::new(&loaded.file).canonicalize()?)
            .or_default()
            .extend(loaded.member.as_deref());
    }
    let replace = |(number, (file, members)): (usize, (PathBuf, BTreeSet<&str>))| {
        if members.is_empty() {
            return Ok((file, None));
        }
        // Under the whole of its path, which a script's pattern may match.
        let copy = scratch.join(number.to_string()).join(file.strip_prefix("/")?);
        std::fs::create_dir_all(copy.with_file_name(""))?;
        let (bytes, mut archiver) = (std::fs::read(&file)?, Command::new(llvm_tool("llvm-ar")?));
        if let Some(all) = archives::thin_members(&file, &bytes) {
            let left = all.iter().filter(|it| !members.contains(&*it.to_string_lossy()));
            archiver.arg("qcsT").arg(&copy).args(left);
        } else {
            std::fs::write(&copy, bytes)?;
            archiver.arg("ds").arg(&copy).args(members);
        }
        process::run(&mut archiver, process::TIME_LIMIT)?;
        Ok((file, Some(copy)))
    };
    taken.into_iter().enumerate().map(replace).collect()
}
