//! `auspex evaluate`: linked sizes with and without the plugin.

mod report;

use crate::measure::{self, Compiler, CompilerOptions, Lab, Linking, Setup, Size};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::{Corpus, Project, Split};
use auspex_policy::inline::SCHEMA;
use auspex_policy::model::Model;
use rayon::prelude::*;

use report::{ModuleRow, ProjectRow, Report};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Options {
    /// The policy to evaluate [default: all the size policies]
    policy: Option<crate::Policy>,
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// A folder of models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    /// train, validation or test [default: test, if the corpus has such projects]
    #[arg(long, conflicts_with = "project")]
    split: Option<Split>,
    /// Only this project; may be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Build both sides with -flto -Wl,--gc-sections,--icf=safe
    #[arg(long)]
    lto: bool,
    /// Also measure stock clang with these values of -inline-threshold
    #[arg(long, value_name = "N,...", value_delimiter = ',', allow_hyphen_values = true)]
    thresholds: Vec<i32>,
    /// Keep compiled objects here, for later runs
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
}

pub fn run(options: &Options) -> Result<()> {
    let corpus = Corpus::open(&options.corpus)?;
    let projects = chosen_projects(&corpus, options)?;
    let mut setups =
        vec![Setup::default(), Setup::with_model(model_in(options.models.as_deref())?)];
    let fixed =
        |threshold| Setup::default().flags(&["-mllvm", &format!("-inline-threshold={threshold}")]);
    setups.extend(options.thresholds.iter().map(fixed));

    let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let compiles = modules * (setups.len() + usize::from(options.lto));
    let lab = Lab::new(
        Compiler::new(&options.compiler)?,
        options.cache.as_deref().unwrap_or(scratch.path()),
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
    let report = Report::new(rows, &options.thresholds, skipped);
    let text =
        if options.json { serde_json::to_string_pretty(&report)? + "\n" } else { report.to_text() };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// The model in `folder`, once it is seen to load, or else the embedded one.
pub fn model_in(folder: Option<&Path>) -> Result<Arc<[u8]>> {
    let Some(folder) = folder else { return Ok(SCHEMA.embedded_model.into()) };
    let file = folder.join(SCHEMA.model_file_name());
    Model::from_file(&file, &SCHEMA)?;
    Ok(std::fs::read(file)?.into())
}

fn chosen_projects<'a>(corpus: &'a Corpus, options: &Options) -> Result<Vec<&'a Project>> {
    if !options.project.is_empty() {
        let find = |name: &String| {
            corpus
                .projects
                .iter()
                .find(|project| project.name == *name)
                .with_context(|| format!("the corpus has no project '{name}'"))
        };
        return options.project.iter().map(find).collect();
    }
    let split = options.split.unwrap_or(Split::Test);
    let in_split: Vec<&Project> =
        corpus.projects.iter().filter(|project| project.split == Some(split)).collect();
    ensure!(!in_split.is_empty() || options.split.is_none(), "the corpus has no {split} projects");
    Ok(if in_split.is_empty() { corpus.projects.iter().collect() } else { in_split })
}

/// Links the modules that compile under every setup. `None` if there are none.
fn measure_project(
    lab: &Lab,
    project: &Project,
    setups: &[Setup],
    lto: bool,
) -> Result<Option<ProjectRow>> {
    let mut compiles = setups.to_vec();
    if lto {
        compiles = setups
            .iter()
            .map(|setup| setup.clone().flags(&["-emit-llvm-bc", "-flto=full"]))
            .collect();
        // Native objects say which symbols the link must keep.
        compiles.push(Setup::default());
    }
    let compile = |module| {
        compiles
            .par_iter()
            .map(|setup| lab.object(module, setup))
            .collect::<Result<Option<Vec<_>>>>()
    };
    let compiled: Vec<_> = project.modules.par_iter().map(compile).collect::<Result<_>>()?;

    let mut objects = vec![Vec::new(); compiles.len()];
    let mut modules = Vec::new();
    for (module, versions) in project.modules.iter().zip(compiled) {
        let Some(versions) = versions else { continue };
        if !lto {
            let [baseline_bytes, auspex_bytes] =
                [Size::of(&versions[0])?.total(), Size::of(&versions[1])?.total()];
            modules.push(ModuleRow { name: module.name.clone(), baseline_bytes, auspex_bytes });
        }
        objects.iter_mut().zip(versions).for_each(|(list, object)| list.push(object));
    }
    if objects[0].is_empty() {
        return Ok(None);
    }
    let roots = objects.get(setups.len()).map(|native| measure::roots(native)).transpose()?;
    let linking = roots.as_deref().map_or(Linking::Plain, |roots| Linking::Careful { roots });
    let link =
        |(setup, objects): (_, &Vec<_>)| measure::link(&lab.compiler, objects, setup, linking);
    let sizes: Vec<Size> = setups.par_iter().zip(&objects).map(link).collect::<Result<_>>()?;
    Ok(Some(ProjectRow::new(project, &sizes, modules)))
}
