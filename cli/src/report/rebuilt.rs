//! Builds a configured tree or a corpus without Auspex, and then with one more policy each time.

use super::comparison::Comparison;
use super::contents::Report;
use super::decisions::Journal;
use super::exclusions::Exclusions;
use super::program::Program;
use super::{origins, remarks};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::{Corpus, Module, Project};
use auspex_policy::files::{create_folder, digest};
use auspex_policy::settings::{self, Settings};
use auspex_policy::{POLICIES, Policy, Trainer, numa};
use auspex_training::measure::Builds;
use auspex_training::measure::{Lab, Setup, Size, duplicate_definition};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// Those that mean nothing for two programs.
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
    /// Build both sides with -flto -Wl,--gc-sections,--icf=safe
    #[arg(long)]
    lto: bool,
}

struct Series {
    policies: Vec<String>,
    /// Stock's, then one for each policy.
    setups: Vec<Setup>,
    lto: bool,
}

pub fn compare(
    input: &Path,
    models: Option<&Path>,
    options: &super::Options,
    report: &mut Report,
) -> Result<()> {
    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let (settings, compiler) = (Settings::from_environment()?, options.compiler.open()?);
    let plugin = plugin_setup(models, &options.rebuilt)?;
    let (corpus, sources) = open(input, &scratch.path().join("corpus"), report)?;
    let projects = options.selection.projects(&corpus)?;
    let modules: Vec<&Module> = projects.iter().flat_map(|project| &project.modules).collect();
    let has_flag = |flag: &str| modules.iter().any(|it| it.flags.iter().any(|it| it == flag));
    let exclusions = Exclusions::of(&settings, &sources)?;
    for sentence in exclusions.idle(&settings, &modules)? {
        eprintln!("warning: {sentence}");
        report.notes.push(sentence);
    }
    let series = Series::new(&plugin, &settings, has_flag("-fopenmp"), options.rebuilt.lto);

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
        report.notes.push("No file is compiled with -Oz or -Os, as the size policies need.".into());
    } else if !report.decisions.is_empty() && report.decisions.iter().all(|it| it.at.is_none()) {
        report.notes.push("This corpus has no source lines. Give its build folder instead.".into());
    }
    Ok(())
}

/// With the source of each module, which only a build folder tells.
fn open(
    input: &Path,
    extracted: &Path,
    report: &mut Report,
) -> Result<(Corpus, BTreeMap<String, PathBuf>)> {
    if input.join("corpus_description.json").exists() {
        return Ok((Corpus::open(input)?, BTreeMap::new()));
    }
    ensure!(
        !input.is_file() || input.extension().is_some_and(|extension| extension == "json"),
        "'{}' is no build folder or corpus; to compare programs, name both",
        input.display()
    );
    let extraction = auspex_corpus::extract_with_lines(input, extracted)?;
    report.skipped.extend(extraction.skipped);
    Ok((Corpus::open(extracted)?, extraction.entries.into_iter().map(|(name, it)| (name, it.file)).collect()))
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
    fn new(plugin: &Setup, settings: &Settings, has_openmp: bool, lto: bool) -> Series {
        let is_openmp = |policy: &Policy| policy.trainer == Trainer::Schedules;
        let applies = |it: &&Policy| settings.enables(it.name) && (has_openmp || !is_openmp(it));
        let (mut changers, advisers): (Vec<&Policy>, Vec<&Policy>) =
            POLICIES.iter().filter(applies).partition(|it| it.is_for_size() || is_openmp(it));
        changers.sort_by_key(|policy| (!policy.is_for_size(), policy.place));
        let mut steps: Vec<&str> = changers.iter().map(|policy| policy.name).collect();
        let with = |policies: &[&str]| {
            let list = if policies.is_empty() { "none".into() } else { policies.join(",") };
            plugin.clone().setting("AUSPEX_POLICIES", list)
        };
        let mut setups = vec![Setup::default()];
        setups.extend((1..steps.len()).map(|count| with(&steps[..count])));
        let advisers = advisers.iter().map(|policy| policy.name).collect();
        setups.push(with(&[steps.clone(), advisers].concat()));
        if steps.is_empty() {
            steps.push("none");
        }
        Series { policies: steps.into_iter().map(String::from).collect(), setups, lto }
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

        let read = |stage| self.program(&builds, stage);
        let programs: Vec<_> =
            (0..setups.len()).into_par_iter().map(read).collect::<Result<_>>()?;
        report.add_project(Comparison::of(&programs, self.policies.clone()), journal);
        Ok(remarks)
    }

    fn program(&self, builds: &Builds, stage: usize) -> Result<Program> {
        let linked = &builds.programs[stage];
        let mut program = Program::read(linked)?;
        program.settle_at(Size::of(linked)?);
        let native = &builds.objects[if self.lto { self.setups.len() } else { stage }];
        let mut objects = Vec::new();
        for (module, object) in builds.modules.iter().zip(native) {
            objects.push((module.name.as_str(), Program::read(&object.read()?)?));
        }
        origins::from_objects(&mut program, &objects);
        Ok(program)
    }
}
