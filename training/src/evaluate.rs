//! The linked sizes of projects with and without the plugin.

use crate::measure::{Builds, Lab, Setup, Size, saved_percent};
use anyhow::{Context, Result, bail};
use auspex_corpus::{Module, Project};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const WORST_MODULES: usize = 5;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    #[serde(flatten)]
    pub overall: Summary,
    /// The names of the other builds that were measured.
    pub others: Vec<String>,
    pub groups: BTreeMap<String, Summary>,
    pub projects: Vec<ProjectRow>,
    pub worst_project: String,
    /// The objects that grew most. Their shared functions may be dropped at the link.
    pub worst_regressions: Vec<ModuleRow>,
    pub skipped: BTreeMap<String, String>,
}

/// Bytes are sums over projects, and percentages are geometric means.
#[derive(Serialize)]
pub struct Summary {
    pub baseline_bytes: u64,
    pub auspex_bytes: u64,
    pub saved_percent: f64,
    pub baseline: Size,
    pub auspex: Size,
    /// One for each of the report's other builds.
    pub other_saved_percent: Vec<f64>,
}

#[derive(Serialize)]
pub struct ProjectRow {
    pub name: String,
    pub group: String,
    #[serde(flatten)]
    pub summary: Summary,
    /// Stock, Auspex, then the others.
    #[serde(skip)]
    sizes: Vec<Size>,
    #[serde(skip)]
    modules: Vec<ModuleRow>,
}

#[derive(Clone, Serialize)]
pub struct ModuleRow {
    pub name: String,
    pub baseline_bytes: u64,
    pub auspex_bytes: u64,
}

/// `setups` are stock's, Auspex's, and then any others.
pub fn measure_projects(
    lab: &Lab,
    projects: &[&Project],
    setups: &[Setup],
    lto: bool,
) -> Result<Vec<ProjectRow>> {
    let measure = |project: &&Project| {
        measure_project(lab, project, setups, lto)
            .with_context(|| format!("project '{}'", project.name))
    };
    let rows: Vec<Option<ProjectRow>> = projects.par_iter().map(measure).collect::<Result<_>>()?;
    lab.progress.finish_and_clear();
    let rows = Vec::from_iter(rows.into_iter().flatten());
    if let (true, Some((module, reason))) = (rows.is_empty(), lab.failures().first_key_value()) {
        bail!("no module compiles; the first is {module}: {reason}");
    }
    Ok(rows)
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

impl ProjectRow {
    fn new(project: &Project, sizes: &[Size], modules: Vec<ModuleRow>) -> ProjectRow {
        let (name, group) = (project.name.clone(), project.group.clone());
        ProjectRow { name, group, summary: Summary::of(&[sizes]), sizes: sizes.to_vec(), modules }
    }
}

impl Summary {
    fn of(projects: &[&[Size]]) -> Summary {
        let sum = |column: usize| {
            let part =
                |bytes: fn(Size) -> u64| projects.iter().map(|sizes| bytes(sizes[column])).sum();
            Size {
                code: part(|size| size.code),
                data: part(|size| size.data),
                unwind: part(|size| size.unwind),
            }
        };
        let saved = |column: usize| {
            saved_percent(projects.iter().map(|sizes| (sizes[0].total(), sizes[column].total())))
        };
        Summary {
            baseline_bytes: sum(0).total(),
            auspex_bytes: sum(1).total(),
            saved_percent: saved(1),
            baseline: sum(0),
            auspex: sum(1),
            other_saved_percent: (2..projects[0].len()).map(saved).collect(),
        }
    }
}

impl Report {
    pub fn new(
        mut projects: Vec<ProjectRow>,
        thresholds: &[i32],
        also: &[String],
        skipped: BTreeMap<String, String>,
    ) -> Report {
        projects.sort_by(|one, other| (&one.group, &one.name).cmp(&(&other.group, &other.name)));
        let summary = |group: Option<&String>| {
            let members =
                projects.iter().filter(|project| group.is_none_or(|group| *group == project.group));
            Summary::of(&members.map(|project| &project.sizes[..]).collect::<Vec<_>>())
        };
        let groups: BTreeSet<&String> = projects
            .iter()
            .map(|project| &project.group)
            .filter(|group| !group.is_empty())
            .collect();
        let worst = projects
            .iter()
            .min_by(|one, other| one.summary.saved_percent.total_cmp(&other.summary.saved_percent));

        let modules = projects.iter().flat_map(|project| &project.modules);
        let mut grown: Vec<ModuleRow> =
            modules.filter(|module| module.auspex_bytes > module.baseline_bytes).cloned().collect();
        grown.sort_by_key(|module| std::cmp::Reverse(module.auspex_bytes - module.baseline_bytes));
        grown.truncate(WORST_MODULES);
        Report {
            version: 1,
            overall: summary(None),
            others: thresholds
                .iter()
                .map(|threshold| format!("Threshold {threshold}"))
                .chain(also.to_vec())
                .collect(),
            groups: groups.into_iter().map(|group| (group.clone(), summary(Some(group)))).collect(),
            worst_project: worst.map(|project| project.name.clone()).unwrap_or_default(),
            worst_regressions: grown,
            projects,
            skipped,
        }
    }
}
