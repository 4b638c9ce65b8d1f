//! `auspex evaluate`: linked sizes with and without the plugin.

mod device;
mod numa;
mod openmp;
mod surveyed;
mod text;

use crate::arguments::{CompilerOptions, Selection, Timed, size_policy};
use anyhow::{Context, Result};
use auspex_corpus::Corpus;
use auspex_policy::Policy;
use auspex_policy::settings::{self, Settings};
use auspex_training::evaluate::{Report, measure_projects};
use auspex_training::measure::{Lab, Setup, models_in};
use auspex_training::surveyed::{Heat, Speed};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "size", args = ["corpus"])]
pub struct Options {
    /// The policy to evaluate [default: all the size policies]
    #[arg(value_parser = size_policy())]
    policy: Option<&'static Policy>,
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// A folder of models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// The effort of the plugin [default: AUSPEX_EFFORT, or predict]
    #[arg(long, value_parser = crate::arguments::EFFORTS)]
    effort: Option<String>,
    /// Also measure the plugin under these settings, such as 'policies=tune;decider=stock'; may be repeated
    #[arg(long, value_name = "SETTINGS")]
    also: Vec<String>,
    /// Build both sides with -flto -Wl,--gc-sections,--icf=safe
    #[arg(long)]
    lto: bool,
    /// Also measure stock clang with these values of -inline-threshold
    #[arg(long, value_name = "N,...", value_delimiter = ',', allow_hyphen_values = true)]
    #[arg(value_parser = crate::arguments::listed::number::<i32>)]
    thresholds: Vec<i32>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
}

pub type TimedOptions = Timed<openmp::Options, device::Options, numa::Options, surveyed::Options>;

pub fn run_timed(options: &TimedOptions) -> Result<()> {
    let text = match options {
        Timed::Counts(options) => surveyed::report::<Heat>(options),
        Timed::Effects(options) => surveyed::report::<Speed>(options),
        Timed::Schedules(options) => openmp::report(options),
        Timed::Devices(options) => device::report(options),
        Timed::Placements(options) => numa::report(options),
    };
    Ok(std::io::stdout().write_all(text?.as_bytes())?)
}

pub fn run(options: &Options) -> Result<()> {
    let corpus = Corpus::open(&options.corpus)?;
    let projects = options.selection.projects(&corpus)?;
    let mut setups = vec![Setup::default(), auspex_setup(options)?];
    let fixed =
        |threshold| Setup::default().flags(&["-mllvm", &format!("-inline-threshold={threshold}")]);
    setups.extend(options.thresholds.iter().map(fixed));
    for parameters in &options.also {
        // Under another goal it would be no rival.
        let rival = following(models_in(options.models.as_deref())?, "goal", None)?;
        setups.push(with_settings(rival, parameters)?);
    }

    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let compiles = modules * (setups.len() + usize::from(options.lto));
    let lab = Lab::new(
        options.compiler.open()?,
        options.selection.cache.as_deref().unwrap_or(scratch.path()),
        compiles,
    )?;
    let rows = measure_projects(&lab, &projects, &setups, options.lto)?;
    let report = Report::new(rows, &options.thresholds, &options.also, lab.failures());
    let text = if options.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        text::render(&report)
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// `setup` with settings written as the parameters of a pass are, once they are seen to be valid.
fn with_settings(mut setup: Setup, parameters: &str) -> Result<Setup> {
    Settings::default().with_parameters(parameters)?;
    for (name, value) in parameters.split(';').filter_map(|parameter| parameter.split_once('=')) {
        setup = setup.setting(&settings::variable(name), value);
    }
    Ok(setup)
}

/// With the setting as it is chosen, or else as the environment has it.
fn following(setup: Setup, name: &str, chosen: Option<&str>) -> Result<Setup> {
    let inherited = std::env::var(settings::variable(name)).ok().filter(|value| !value.is_empty());
    match chosen.or(inherited.as_deref()) {
        Some(value) => with_settings(setup, &format!("{name}={value}")),
        None => Ok(setup),
    }
}

fn auspex_setup(options: &Options) -> Result<Setup> {
    let setup = models_in(options.models.as_deref())?;
    let setup = following(setup, "policies", options.policy.map(|policy| policy.name))?;
    following(following(setup, "effort", options.effort.as_deref())?, "goal", None)
}
