//! Which projects of a corpus a command measures.

use anyhow::{Context, Result, ensure};
use auspex_corpus::{Corpus, Project, Split};
use std::path::PathBuf;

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

impl Selection {
    pub fn is_narrowed(&self) -> bool {
        self.split.is_some() || !self.project.is_empty() || !self.group.is_empty()
    }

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
