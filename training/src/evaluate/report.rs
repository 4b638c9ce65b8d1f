//! The result of an evaluation, as JSON and as tables.

use crate::measure::{Size, saved_percent};
use crate::table::{self, plain};
use auspex_corpus::Project;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

const WORST_MODULES: usize = 5;

#[derive(Serialize)]
pub struct Report {
    version: u32,
    #[serde(flatten)]
    overall: Summary,
    /// The names of the other builds that were measured.
    others: Vec<String>,
    groups: BTreeMap<String, Summary>,
    projects: Vec<ProjectRow>,
    worst_project: String,
    /// The objects that grew most. Their shared functions may be dropped at the link.
    worst_regressions: Vec<ModuleRow>,
    skipped: BTreeMap<String, String>,
}

/// Bytes are sums over projects, and percentages are geometric means.
#[derive(Serialize)]
struct Summary {
    baseline_bytes: u64,
    auspex_bytes: u64,
    saved_percent: f64,
    baseline: Size,
    auspex: Size,
    /// One for each of the report's other builds.
    other_saved_percent: Vec<f64>,
}

#[derive(Serialize)]
pub struct ProjectRow {
    name: String,
    group: String,
    #[serde(flatten)]
    summary: Summary,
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

impl ProjectRow {
    pub fn new(project: &Project, sizes: &[Size], modules: Vec<ModuleRow>) -> ProjectRow {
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

    fn row(&self, name: &str) -> Vec<String> {
        let change = |bytes: fn(Size) -> u64| {
            format!("{:+}", bytes(self.auspex) as i64 - bytes(self.baseline) as i64)
        };
        let percent = |saved: &f64| format!("{saved:.2}%");
        let mut row = vec![
            name.to_owned(),
            self.baseline_bytes.to_string(),
            self.auspex_bytes.to_string(),
            percent(&self.saved_percent),
        ];
        row.extend([
            change(|size| size.code),
            change(|size| size.data),
            change(|size| size.unwind),
        ]);
        row.extend(self.other_saved_percent.iter().map(percent));
        row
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

    pub fn to_text(&self) -> String {
        let mut header = ["Project", "Stock", "Auspex", "Saved", "Code", "Data", "Unwind"]
            .map(String::from)
            .to_vec();
        header.extend(self.others.clone());
        let mut rows = vec![header];
        rows.extend(self.projects.iter().map(|project| project.summary.row(&project.name)));
        rows.extend(
            self.groups.iter().map(|(group, summary)| summary.row(&format!("All {group}"))),
        );
        rows.push(self.overall.row("Overall"));
        let mut text = table::render(&rows);
        text += &format!(
            "\nLinked bytes; percentages over projects are geometric means. Worst project: {}.\n",
            plain(&self.worst_project)
        );

        if !self.worst_regressions.is_empty() {
            let mut rows = vec![
                ["Worst regressions, before linking", "Stock", "Auspex"].map(String::from).to_vec(),
            ];
            let row = |module: &ModuleRow| {
                vec![
                    module.name.clone(),
                    module.baseline_bytes.to_string(),
                    module.auspex_bytes.to_string(),
                ]
            };
            rows.extend(self.worst_regressions.iter().map(row));
            text += &format!("\n{}", table::render(&rows));
        }
        text.extend(
            self.skipped
                .iter()
                .map(|(module, reason)| format!("skipped {}: {}\n", plain(module), plain(reason))),
        );
        text
    }
}
