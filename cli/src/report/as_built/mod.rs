//! Builds one program of a tree by the tree's own commands, in a temporary folder: as it is, with
//! stock clang, and with Auspex. So its script, start-up code and libraries all count.

mod builder;
mod map;
mod parts;

use super::comparison::Comparison;
use super::contents::Report;
use super::decisions::Journal;
use super::image::{AUSPEX, Measured};
use super::program::Program;
use super::rebuilt::{self, STOCK_CLANG};
use super::{adoption, idle, origins, rival};
use crate::flags::freeze::Values;
use crate::mistakes;
use crate::recipe::Recipe;
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::command::{Invocation, Translator, database};
use auspex_corpus::{process, progress};
use auspex_policy::patterns::Files;
use auspex_policy::{frozen, numa};
use builder::{Builder, Linked};
use parts::Parts;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// Those that mean nothing for programs.
pub const OWN_OPTIONS: [&str; 5] = ["link", "map", "program", "by_policy", "keep"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The link's command, or a file that holds it, such as what `make -nB` prints [default for a bare-metal GCC: CMake's or Ninja's]
    #[arg(long, value_name = "COMMAND|FILE", conflicts_with = "map")]
    link: Option<String>,
    /// Learn the link from this map of GNU ld
    #[arg(long, value_name = "FILE")]
    map: Option<PathBuf>,
    /// The program to link, by its file's name [default: the one with the most objects]
    #[arg(long, value_name = "NAME", conflicts_with = "map")]
    program: Option<String>,
    /// Also build it with one more policy each time, for the bytes of each
    #[arg(long)]
    by_policy: bool,
    /// Leave these sources to GCC, as `auspex toolchain --keep` does; may be repeated
    #[arg(long, value_name = "FILES")]
    keep: Vec<String>,
}

impl Options {
    fn names_a_link(&self) -> bool {
        self.link.is_some() || self.map.is_some() || self.program.is_some()
    }
}

/// Says whether it has compared. If not, the build is left to [`rebuilt`].
pub fn compare(
    build: &Path,
    options: &super::Options,
    values: &Values,
    report: &mut Report,
) -> Result<bool> {
    let own = &options.as_built;
    let file = database::locate(build);
    if build.join("corpus_description.json").exists()
        || !file.is_file()
        || build.is_file() && build.extension().is_none_or(|it| it != "json")
    {
        ensure!(!own.names_a_link(), "a link is of use only with a build's compile_commands.json");
        return Ok(false);
    }
    let compiles =
        Vec::from_iter(database::read(&file)?.iter().flat_map(|entry| entry.invocation()));
    let folder = std::path::absolute(&file)?.with_file_name("");
    let recipe = match (&own.link, &own.map) {
        (Some(link), _) => Recipe::given(link, &folder, &compiles)?,
        (_, Some(map)) => map::recipe(map, &folder, &compiles)
            .with_context(|| format!("cannot learn the link from '{}'", map.display()))?,
        _ => Recipe::of_build(&folder),
    };
    mistakes::of_links(&compiles, &recipe.links).into_iter().for_each(|it| report.warn(it));

    let translator = Translator::default();
    let is_firmware = |compile: &Invocation| translator.is_bare_metal_gcc(compile);
    let mut programs =
        Vec::from_iter(recipe.links.iter().map(|link| Parts::of(link, &recipe, &compiles)));
    programs.retain(|it| {
        it.first_source().is_some_and(|first| own.names_a_link() || is_firmware(first))
    });
    if !own.names_a_link() && (programs.is_empty() || options.selection.is_narrowed()) {
        return Ok(false);
    }
    let parts = choose(programs, own.program.as_deref(), report)?;
    let is_firmware = parts.first_source().is_some_and(is_firmware);
    match process::unless_disk_is_full(measure(
        build,
        &parts,
        is_firmware,
        options,
        values,
        report,
    ))? {
        Err(error) if !own.names_a_link() => {
            report.doubts.push(format!("the build's own link cannot be repeated: {error:#}"));
            report.warn(format!("The build's own link cannot be repeated: {error:#}. Build the tree once, or give --link."));
            Ok(false)
        }
        outcome => outcome.map(|()| true),
    }
}

fn choose(mut programs: Vec<Parts>, name: Option<&str>, report: &mut Report) -> Result<Parts> {
    ensure!(
        !programs.is_empty(),
        "found no link that takes an object of compile_commands.json; for Make, give --link <(make -nB)"
    );
    let all = Vec::from_iter(programs.iter().map(Parts::name)).join(", ");
    programs.retain(|parts| name.is_none_or(|name| parts.output.ends_with(name)));
    programs.sort_by_key(|parts| std::cmp::Reverse(parts.objects.len()));
    if programs.is_empty() {
        bail!("the build has no program '{}'; it has {all}", name.unwrap_or_default());
    }
    if programs.len() > 1 {
        report
            .doubts
            .push(format!("the build has several programs; choose one with --program: {all}"));
        report
            .notes
            .push(format!("This is the largest program of {all}. --program chooses another."));
    }
    Ok(programs.swap_remove(0))
}

fn measure(
    build: &Path,
    parts: &Parts,
    is_firmware: bool,
    options: &super::Options,
    values: &Values,
    report: &mut Report,
) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (settings, logs) = (frozen::parse(values)?, scratch.path().join("logs"));
    let first = parts.first_source().expect("it was chosen for having one");
    let has_lto = parts.sources().any(|compile| compile.line.has_lto());
    let adds_lto = options.rebuilt.lto && !has_lto;
    let has_openmp = parts.sources().any(|compile| compile.line.has("-fopenmp"));
    let (mut policies, mut lists) = rebuilt::steps(&settings, has_openmp);
    if !options.as_built.by_policy {
        (policies, lists) = (vec!["all policies".into()], lists.split_off(lists.len() - 1));
    }
    lists.insert(0, "none".into());

    let mut builders = Vec::new();
    if let Some(name) = rival::name_of(&first.tool)? {
        builders.push(Builder::own(name.clone(), false));
        builders.extend(adds_lto.then(|| Builder::own(format!("{name} -flto"), true)));
    }
    let own_builds = builders.len();
    let (plugin, keep) = (options.compiler.open()?.plugin, options.as_built.keep.join(","));
    for (step, list) in lists.iter().enumerate() {
        let mut values = values.clone();
        values.insert("policies".into(), list.clone());
        let is_last = step + 1 == lists.len();
        values.extend(is_last.then(|| ("log".into(), logs.display().to_string())));
        let config = builder::freeze(&plugin, &values, scratch.path(), adds_lto, &keep)?;
        builders.push(Builder::clang(
            if is_last { AUSPEX } else { STOCK_CLANG },
            config,
            is_firmware,
            is_last,
        )?);
    }
    let bar = progress::bar(builders.len() * (parts.objects.len() + 1), "files");
    let build_one = |(number, builder): (usize, &Builder)| {
        let linked = builder.build(parts, &scratch.path().join(number.to_string()), &bar);
        let read = |linked: Linked| {
            let mut program = Program::read(&linked.bytes)?;
            origins::from_definitions(&mut program, &linked.objects);
            let mut measured = Measured::of(&builder.name, program, &linked.bytes)?;
            measured.image.fits = linked.fits;
            Ok((measured, linked))
        };
        linked.and_then(read).with_context(|| format!("with {}", builder.name))
    };
    let mut built: Vec<Result<_>> = builders.par_iter().enumerate().map(build_one).collect();
    bar.finish_and_clear();
    // Many projects do not survive GCC's LTO, and never claimed to.
    if let [Ok((plain, _)), with_lto] = &built[..own_builds] {
        let fault = match with_lto {
            Err(error) => Some(format!("This program cannot be built {error:#}")),
            Ok((it, _)) => rival::lost_start(plain, it),
        };
        if let Some(sentence) = fault {
            report.notes.push(sentence);
            _ = built.remove(1);
        }
    }
    let (mut own, mut linked): (Vec<_>, Vec<_>) = built.into_iter().collect::<Result<_>>()?;
    let (series, last) =
        (own.split_off(own.len() - lists.len()), linked.pop().expect("there is an Auspex build"));

    let mut journal = Journal::read(&logs)?;
    journal.sort();
    let compiles = Vec::from_iter(parts.sources().cloned());
    mistakes::of_compiles(&compiles).into_iter().for_each(|it| report.warn(it));
    let files = Vec::from_iter(compiles.iter().map(crate::toolchain::source_of));
    let symbols = last.objects.iter().flat_map(|(_, object)| &object.symbols).map(|it| &*it.name);
    let has_profile =
        compiles.iter().any(|it| it.line.words().iter().any(|it| idle::is_profile(it)));
    let warnings = [
        idle::exclusions(&settings, &files, symbols)?,
        idle::profiles(&settings, has_profile && !is_firmware, &logs)?,
    ];
    warnings.concat().into_iter().for_each(|it| report.warn(it));
    mistakes::of_list("--keep", &Files::parse(&keep)?, &files)?
        .into_iter()
        .for_each(|it| report.warn(it));
    report.doubts.extend((!last.fits).then(|| "the Auspex build does not fit its memory".into()));
    report.notes.extend(last.warnings);
    report.flags.add(last.changes);
    report.add_builds(&own, &series);
    let programs = Vec::from_iter(series.iter().map(|it| &it.program));
    report.add_project(Comparison::of(&programs, policies), journal);

    let files = numa::counted(compiles.len() as u32, "file");
    let lto = if has_lto || adds_lto { ", with LTO" } else { "" };
    report.subject = format!("{}: {files}, linked as the build links it{lto}", parts.name());
    if lto.is_empty() {
        report.notes.push("Most programs gain more with LTO: try --lto.".into());
    }
    report.adopt = adoption::lines(build, first, adds_lto, &options.as_built.keep, values)?;
    Ok(())
}
