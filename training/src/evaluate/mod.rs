//! `auspex evaluate`: linked sizes with and without the plugin.

mod builds;
mod report;

pub use builds::Builds;

use crate::measure::{Compiler, CompilerOptions, Lab, Setup, Size};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::{Corpus, Module, Project, Split};
use auspex_policy::model::Model;
use auspex_policy::schema::{SIZE_POLICIES, Schema};
use auspex_policy::settings::{self, Settings};
use rayon::prelude::*;
use report::{ModuleRow, ProjectRow, Report};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
#[group(id = "size", args = ["corpus"])]
pub struct Options {
    /// The policy to evaluate [default: all the size policies]
    policy: Option<crate::Policy>,
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// A folder of models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// The effort of the plugin [default: AUSPEX_EFFORT, or predict]
    #[arg(long, value_parser = ["predict", "verify", "search"])]
    effort: Option<String>,
    /// Also measure the plugin under these settings, such as 'policies=tune;decider=stock'; may be repeated
    #[arg(long, value_name = "SETTINGS")]
    also: Vec<String>,
    /// Build both sides with -flto -Wl,--gc-sections,--icf=safe
    #[arg(long)]
    lto: bool,
    /// Also measure stock clang with these values of -inline-threshold
    #[arg(long, value_name = "N,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = crate::listed::number::<i32>)]
    thresholds: Vec<i32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
}

#[derive(clap::Args)]
pub struct Selection {
    /// train, validation or test [default: test, if the corpus has such projects]
    #[arg(long, conflicts_with = "project")]
    split: Option<Split>,
    /// Only this project; may be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Keep compiled objects here, for later runs
    #[arg(long, value_name = "DIR")]
    pub cache: Option<PathBuf>,
    /// Only this group of projects, such as 'C thumbv7em'; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "project")]
    group: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let corpus = Corpus::open(&options.corpus)?;
    let projects = options.selection.projects(&corpus)?;
    let mut setups = vec![Setup::default(), auspex_setup(options)?];
    let fixed =
        |threshold| Setup::default().flags(&["-mllvm", &format!("-inline-threshold={threshold}")]);
    setups.extend(options.thresholds.iter().map(fixed));
    for parameters in &options.also {
        setups.push(with_settings(models_in(options.models.as_deref())?, parameters)?);
    }

    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let compiles = modules * (setups.len() + usize::from(options.lto));
    let lab = Lab::new(
        Compiler::new(&options.compiler)?,
        options.selection.cache.as_deref().unwrap_or(scratch.path()),
        compiles,
    )?;
    let measure = |project: &&Project| {
        measure_project(&lab, project, &setups, options.lto)
            .with_context(|| format!("project '{}'", project.name))
    };
    let rows: Vec<Option<ProjectRow>> = projects.par_iter().map(measure).collect::<Result<_>>()?;
    lab.progress.finish_and_clear();

    let (rows, skipped): (Vec<_>, _) = (rows.into_iter().flatten().collect(), lab.failures());
    if let (true, Some((module, reason))) = (rows.is_empty(), skipped.first_key_value()) {
        bail!("no module compiles; the first is {module}: {reason}");
    }
    let report = Report::new(rows, &options.thresholds, &options.also, skipped);
    let text =
        if options.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_text() };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// The model in `folder`, once it is seen to load, or else the embedded one.
pub fn model_in(folder: Option<&Path>, schema: &Schema) -> Result<Arc<[u8]>> {
    let Some(folder) = folder else { return Ok(schema.embedded_model.into()) };
    let file = folder.join(schema.model_file_name());
    Model::from_file(&file, schema)?;
    Ok(std::fs::read(file)?.into())
}

/// The plugin, with whichever size policies' models `folder` holds.
pub fn models_in(folder: Option<&Path>) -> Result<Setup> {
    let mut setup = Setup::plugin();
    let Some(folder) = folder else { return Ok(setup) };
    for schema in SIZE_POLICIES {
        if folder.join(schema.model_file_name()).symlink_metadata().is_ok() {
            setup = setup.model(schema, model_in(Some(folder), schema)?);
        }
    }
    ensure!(
        !setup.models.is_empty(),
        "'{}' holds no inline.onnx, tune.onnx or merge.onnx",
        folder.display()
    );
    Ok(setup)
}

/// `setup` with settings written as the parameters of a pass are, once they are seen to be valid.
fn with_settings(mut setup: Setup, parameters: &str) -> Result<Setup> {
    Settings::default().with_parameters(parameters)?;
    for (name, value) in parameters.split(';').filter_map(|parameter| parameter.split_once('=')) {
        setup = setup.setting(&settings::variable(name), value);
    }
    Ok(setup)
}

fn auspex_setup(options: &Options) -> Result<Setup> {
    let mut setup = models_in(options.models.as_deref())?;
    let chosen = [
        ("policies", options.policy.map(|policy| policy.schema().policy)),
        ("effort", options.effort.as_deref()),
    ];
    for (name, value) in chosen {
        let inherited =
            std::env::var(settings::variable(name)).ok().filter(|value| !value.is_empty());
        if let Some(value) = value.or(inherited.as_deref()) {
            setup = with_settings(setup, &format!("{name}={value}"))?;
        }
    }
    Ok(setup)
}

impl Selection {
    pub fn projects<'a>(&self, corpus: &'a Corpus) -> Result<Vec<&'a Project>> {
        if !self.project.is_empty() {
            let find = |name: &String| {
                let project = corpus.projects.iter().find(|project| project.name == *name);
                project.with_context(|| format!("the corpus has no project '{name}'"))
            };
            return self.project.iter().map(find).collect();
        }
        let split = self.split.unwrap_or(Split::Test);
        let mut chosen: Vec<&Project> =
            corpus.projects.iter().filter(|project| project.split == Some(split)).collect();
        ensure!(!chosen.is_empty() || self.split.is_none(), "the corpus has no {split} projects");
        if chosen.is_empty() {
            chosen = corpus.projects.iter().collect();
        }
        for group in &self.group {
            ensure!(
                chosen.iter().any(|project| project.group == *group),
                "the corpus has no {split} projects in the group '{group}'"
            );
        }
        chosen.retain(|project| self.group.is_empty() || self.group.contains(&project.group));
        Ok(chosen)
    }
}

/// `None` if no module compiles under every setup.
fn measure_project(
    lab: &Lab,
    project: &Project,
    setups: &[Setup],
    lto: bool,
) -> Result<Option<ProjectRow>> {
    let Some(builds) = Builds::of(lab, project, setups, lto, |_, setup| setup.clone())? else {
        return Ok(None);
    };
    let row = |(index, module): (usize, &&Module)| {
        let bytes = |setup: usize| Size::of(&builds.objects[setup][index].read()?).map(Size::total);
        Ok(ModuleRow {
            name: module.name.clone(),
            baseline_bytes: bytes(0)?,
            auspex_bytes: bytes(1)?,
        })
    };
    let measurable = if lto { &[] } else { &builds.modules[..] };
    let modules = measurable.iter().enumerate().map(row).collect::<Result<_>>()?;
    let sizes: Vec<Size> =
        builds.programs.iter().map(|program| Size::of(program)).collect::<Result<_>>()?;
    Ok(Some(ProjectRow::new(project, &sizes, modules)))
}
