//! Builds a configured tree or a corpus without Auspex, and then with one more policy each time.

use super::comparison::Comparison;
use super::contents::Report;
use super::decisions::Journal;
use super::exclusions::Exclusions;
use super::image::{AUSPEX, Measured};
use super::program::Program;
use super::{adoption, idle, origins, remarks, rival};
use crate::flags::freeze::{self, Values};
use crate::mistakes;
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::command::database::Entry;
use auspex_corpus::{Corpus, Module, Project, process};
use auspex_policy::files::{create_folder, digest};
use auspex_policy::settings::{self, Settings};
use auspex_policy::{POLICIES, Policy, Trainer, numa};
use auspex_training::ir::defined_symbols;
use auspex_training::measure::{
    Builds, Lab, Linking, Setup, Size, duplicate_definition, linked_program, roots,
};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

pub const STOCK_CLANG: &str = "Stock clang";
/// Those that mean nothing for programs.
pub const OWN_OPTIONS: [&str; 9] =
    ["effort", "lto", "split", "project", "group", "cache", "plugin", "clang", "timeout"];
/// The settings that are not taken from the environment.
const OWN_SETTINGS: [&str; 6] = ["policies", "models", "log", "advice", "survey", "replay"];

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The effort of the plugin [default: AUSPEX_EFFORT, or predict]
    #[arg(long, value_parser = crate::arguments::EFFORTS)]
    effort: Option<String>,
    /// Build with LTO; without the build's own link, also with --gc-sections and --icf=safe
    #[arg(long)]
    pub lto: bool,
}

/// The settings that the user's own build would have.
pub fn values(models: Option<&Path>, options: &Options) -> Result<Values> {
    let mut values =
        freeze::values(&Vec::from_iter(options.effort.clone().map(|it| ("effort".into(), it))))?;
    values.retain(|name, _| name == "policies" || !OWN_SETTINGS.contains(&&**name));
    values.extend(models.map(|folder| ("models".into(), folder.display().to_string())));
    Ok(values)
}

/// The policies that change code, and the value of `AUSPEX_POLICIES` as each is added.
pub fn steps(settings: &Settings, has_openmp: bool) -> (Vec<String>, Vec<String>) {
    let is_openmp = |policy: &Policy| policy.trainer == Trainer::Schedules;
    let applies = |it: &&Policy| settings.enables(it.name) && (has_openmp || !is_openmp(it));
    let (mut changers, advisers): (Vec<&Policy>, Vec<&Policy>) =
        POLICIES.iter().filter(applies).partition(|it| it.is_for_size() || is_openmp(it));
    changers.sort_by_key(|policy| (!policy.is_for_size(), policy.place));
    let list = |policies: &[&Policy]| match policies {
        [] => "none".to_owned(),
        _ => Vec::from_iter(policies.iter().map(|policy| policy.name)).join(","),
    };
    let mut lists = Vec::from_iter((1..changers.len()).map(|count| list(&changers[..count])));
    lists.push(list(&[&changers[..], &advisers].concat()));
    (list(&changers).split(',').map(String::from).collect(), lists)
}

struct Series {
    policies: Vec<String>,
    /// Stock's, then one for each policy.
    setups: Vec<Setup>,
    lto: bool,
    /// By module, for a build folder.
    entries: BTreeMap<String, Entry>,
}

pub fn compare(
    input: &Path,
    models: Option<&Path>,
    options: &super::Options,
    values: &Values,
    report: &mut Report,
) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (settings, compiler) = (Settings::from_environment()?, options.compiler.open()?);
    let plugin = plugin_setup(models, &options.rebuilt)?;
    let (corpus, entries) = open(input, &scratch.path().join("corpus"), report)?;
    let projects = options.selection.projects(&corpus)?;
    let modules: Vec<&Module> = projects.iter().flat_map(|project| &project.modules).collect();
    let has_flag = |flag: &str| modules.iter().any(|it| it.flags.iter().any(|it| it == flag));
    let exclusions = Exclusions::of(&settings, &entries)?;
    let files = Vec::from_iter(entries.values().map(|entry| entry.file.clone()));
    let symbols =
        if settings.given.contains_key("exclude") { symbols_of(&modules)? } else { Vec::new() };
    idle::exclusions(&settings, &files, symbols.iter().map(String::as_str))?
        .into_iter()
        .for_each(|it| report.warn(it));
    if let Some(entry) = modules.first().and_then(|module| entries.get(&module.name)) {
        report.adopt =
            adoption::lines(input, &entry.invocation()?, options.rebuilt.lto, &[], values)?;
    }
    let series =
        Series::new(&plugin, &settings, has_flag("-fopenmp"), options.rebuilt.lto, entries);

    let compiles = modules.len() * (series.setups.len() + usize::from(series.lto));
    let cache = options.selection.cache.clone().unwrap_or_else(|| scratch.path().join("cache"));
    let lab = Lab::new(compiler, &cache, compiles)?;
    let mut remarks = Vec::new();
    for (number, project) in projects.iter().enumerate() {
        let folder = scratch.path().join(number.to_string());
        let built = series.build(&lab, project, &exclusions, &folder, report);
        remarks.extend(built.with_context(|| format!("project '{}'", project.name))?);
    }
    lab.progress.finish_and_clear();
    let has_profile = modules.iter().flat_map(|it| &it.flags).any(|flag| idle::is_profile(flag));
    idle::profiles(&settings, has_profile, scratch.path())?
        .into_iter()
        .for_each(|it| report.warn(it));
    // Its figures would be for only some of the projects.
    let own = report.own_compiler.as_ref().map(|it| it.name.clone());
    report.images.retain(|it| {
        [STOCK_CLANG, AUSPEX].contains(&&*it.build) || Some(&it.build) == own.as_ref()
    });
    report.add_advice(&remarks);
    if let (None, Some((module, reason))) = (&report.comparison, lab.failures().first_key_value()) {
        bail!("no module compiles; the first is {module}: {reason}");
    }
    for (file, reason) in corpus.left_out.clone().into_iter().chain(lab.failures()) {
        report.doubts.push(format!("{file} is left out: {reason}"));
        report.skipped.insert(file, reason);
    }

    let names: Vec<&str> = projects.iter().map(|project| project.name.as_str()).collect();
    if modules.iter().any(|module| module.platform() != modules[0].platform()) {
        let doubt = "the sizes of several targets are added up; choose one with --project";
        report.doubts.push(format!("{doubt}: {}", names.join(", ")));
        report
            .notes
            .push("The sizes of several targets are added up. --project chooses one.".into());
    }
    let files = numa::counted((modules.len() - lab.failures().len()) as u32, "file");
    let linking = if series.lto { "with LTO" } else { "without libraries" };
    report.subject = format!("{}: {files}, linked {linking}", names.join(", "));
    if !has_flag("-Oz") && !has_flag("-Os") {
        match has_flag("-fopenmp") {
            true => report.notes.push(mistakes::nothing_for_size()),
            false => report.warn(mistakes::nothing_for_size()),
        }
    } else if !report.decisions.is_empty() && report.decisions.iter().all(|it| it.at.is_none()) {
        report.notes.push("This corpus has no source lines. Give its build folder instead.".into());
    }
    if !series.entries.is_empty() {
        report
            .notes
            .push("For the image that the build links, give --program, --link or --map.".into());
    }
    Ok(())
}

fn symbols_of(modules: &[&Module]) -> Result<Vec<String>> {
    const FILES_AT_ONCE: usize = 200;
    let of = |modules: &[&Module]| defined_symbols(modules.iter().map(|module| &*module.bitcode));
    Ok(modules
        .chunks(FILES_AT_ONCE)
        .map(of)
        .collect::<Result<Vec<_>>>()?
        .into_iter()
        .flatten()
        .collect())
}

/// With the entry of each module, which only a build folder tells.
fn open(
    input: &Path,
    extracted: &Path,
    report: &mut Report,
) -> Result<(Corpus, BTreeMap<String, Entry>)> {
    if input.join("corpus_description.json").exists() {
        return Ok((Corpus::open(input)?, BTreeMap::new()));
    }
    ensure!(
        !input.is_file() || input.extension().is_some_and(|extension| extension == "json"),
        "'{}' is no build folder, corpus or program",
        input.display()
    );
    let extraction = auspex_corpus::extract_with_lines(input, extracted)?;
    report.skipped.extend(extraction.skipped);
    report.flags.add(extraction.changes);
    Ok((Corpus::open(extracted)?, extraction.entries))
}

/// The plugin as the user's own build would have it.
fn plugin_setup(models: Option<&Path>, options: &Options) -> Result<Setup> {
    let mut setup = Setup::plugin();
    let own = OWN_SETTINGS.map(settings::variable);
    for variable in settings::variables().filter(|variable| !own.contains(variable)) {
        if let Ok(value) = std::env::var(&variable) {
            setup = setup.setting(&variable, value);
        }
    }
    if let Some(effort) = &options.effort {
        setup = setup.setting("AUSPEX_EFFORT", effort);
    }
    let Some(folder) = models else { return Ok(setup) };
    let setup = setup.with_models_in(folder, POLICIES)?;
    ensure!(!setup.models.is_empty(), "'{}' holds no POLICY.onnx", folder.display());
    Ok(setup)
}

impl Series {
    fn new(
        plugin: &Setup,
        settings: &Settings,
        has_openmp: bool,
        lto: bool,
        entries: BTreeMap<String, Entry>,
    ) -> Series {
        let (policies, lists) = steps(settings, has_openmp);
        let with = |list: &String| plugin.clone().setting("AUSPEX_POLICIES", list);
        let setups = [Setup::default()].into_iter().chain(lists.iter().map(with)).collect();
        Series { policies, setups, lto, entries }
    }

    /// Adds the project to `report`, and hands back its remarks.
    fn build(
        &self,
        lab: &Lab,
        project: &Project,
        exclusions: &Exclusions,
        scratch: &Path,
        report: &mut Report,
    ) -> Result<Vec<remarks::Remark>> {
        let logs = scratch.join("logs");
        create_folder(&logs)?;
        let mut setups = self.setups.clone();
        // The folder is new each time, so this compile never comes from the cache without its logs.
        let last = setups.pop().expect("there is an Auspex build");
        setups.push(last.setting("AUSPEX_LOG", logs.display()));
        let record = |module: &Module| scratch.join(digest(&[module.name.as_bytes()]));
        let passes = format!("auspex-({})", Vec::from_iter(remarks::policies()).join("|"));
        let adapt = |module: &Module, setup: &Setup| {
            let file = record(module).display().to_string();
            let recording = ["-opt-record-file", &file, "-opt-record-passes", &passes];
            let is_logged = setup.settings.iter().any(|(name, _)| name == "AUSPEX_LOG");
            exclusions.adapt(module, setup.clone().flags(if is_logged { &recording } else { &[] }))
        };
        let Some(builds) = Builds::of(lab, project, &setups, self.lto, adapt)? else {
            return Ok(Vec::new());
        };

        if let Some(natives) = builds.objects.get(setups.len())
            && let Some(symbol) = duplicate_definition(natives)?
        {
            let doubt = format!("several files define '{symbol}', and --lto keeps only the first");
            report.notes.push(format!("The build holds several programs: {doubt}."));
            report.doubts.push(doubt);
        }

        let mut journal = Journal::read(&logs)?;
        let name = |module: &Module| (module.bitcode.display().to_string(), module.name.clone());
        let names: HashMap<String, String> = project.modules.iter().map(name).collect();
        for decision in &mut journal.decisions {
            if let Some(name) = names.get(&decision.module) {
                decision.module.clone_from(name);
            }
        }
        let failures = lab.failures();
        journal.decisions.retain(|decision| !failures.contains_key(&decision.module));
        let mut remarks = Vec::new();
        for module in &builds.modules {
            remarks.extend(remarks::read(&record(module), &module.name)?);
        }
        journal.add_tables(&remarks);
        journal.sort();

        let read = |stage| self.measure(&builds, stage);
        let series: Vec<_> = (0..setups.len()).into_par_iter().map(read).collect::<Result<_>>()?;
        let own = process::unless_disk_is_full(self.by_own_compiler(lab, &builds))?.unwrap_or_else(
            |reason| {
                report.notes.push(format!("The build's own compiler is not compared: {reason:#}"));
                None
            },
        );
        let is_complete = report.comparison.is_none()
            || report.own_compiler.as_ref().map(|it| &it.name)
                == own.as_ref().map(|it| &it.image.build);
        report.add_builds(own.filter(|_| is_complete).as_slice(), &series);
        let programs = Vec::from_iter(series.iter().map(|it| &it.program));
        report.add_project(Comparison::of(&programs, self.policies.clone()), journal);
        Ok(remarks)
    }

    fn measure(&self, builds: &Builds, stage: usize) -> Result<Measured> {
        let native = &builds.objects[if self.lto { self.setups.len() } else { stage }];
        let objects: Vec<_> =
            native.iter().map(|object| object.read()).collect::<Result<_, _>>()?;
        measured(
            if stage == 0 { STOCK_CLANG } else { AUSPEX },
            &builds.programs[stage],
            builds,
            &objects,
        )
    }

    /// The same modules under the same link. `None` for a corpus, and where that is stock clang.
    fn by_own_compiler(&self, lab: &Lab, builds: &Builds) -> Result<Option<Measured>> {
        let entries = builds.modules.iter().filter_map(|module| self.entries.get(&module.name));
        let commands: Vec<_> = entries.map(Entry::invocation).collect::<Result<_>>()?;
        let Some(first) = commands.first() else { return Ok(None) };
        let Some(name) = rival::name_of(&first.tool)? else { return Ok(None) };
        let compile = |command| {
            let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
            let object = scratch.path().join("own.o");
            rival::compile(command, &["-fno-lto", "-w"], &object.to_string_lossy())?;
            Ok(std::fs::read(object)?)
        };
        let objects: Vec<Vec<u8>> = commands
            .par_iter()
            .map(compile)
            .collect::<Vec<Result<_>>>()
            .into_iter()
            .collect::<Result<_>>()?;
        let roots = self.lto.then(|| roots(&objects)).transpose()?;
        let linking = roots.as_deref().map_or(Linking::Plain, |roots| Linking::Careful { roots });
        let linked = linked_program(&lab.compiler, &objects, &Setup::default(), linking)?;
        let name = if self.lto { format!("{name} without LTO") } else { name };
        measured(&name, &linked, builds, &objects).map(Some)
    }
}

/// `objects` are the native ones of the modules.
fn measured(build: &str, linked: &[u8], builds: &Builds, objects: &[Vec<u8>]) -> Result<Measured> {
    let mut program = Program::read(linked)?;
    program.settle_at(Size::of(linked)?);
    let named = builds
        .modules
        .iter()
        .zip(objects)
        .map(|(module, object)| Ok((module.name.as_str(), Program::read(object)?)));
    origins::from_objects(&mut program, &named.collect::<Result<Vec<_>>>()?);
    Measured::of(build, program, linked)
}
