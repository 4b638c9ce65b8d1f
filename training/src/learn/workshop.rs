//! What a learner may compile, and what a learner is.

use crate::measure::{Lab, Setup};
use crate::perceptron::Perceptron;
use anyhow::{Result, bail, ensure};
use auspex_corpus::{Corpus, Module, Project, Split};
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, Trainer};
use std::path::Path;

pub trait Learner<'a> {
    /// Takes labels from a folder of logs.
    fn study(&mut self, _folder: &Path, _schema: &Schema) -> Result<()> {
        bail!("only the learners 'specialist' and 'search' can learn from logs")
    }

    /// Improves `student`, with at most `compiles` compiles.
    fn round(
        &mut self,
        workshop: &Workshop<'a>,
        student: &mut Perceptron,
        compiles: usize,
        random: &mut Random,
    ) -> Result<()>;
}

pub struct Workshop<'a> {
    pub lab: &'a Lab,
    /// Those to learn from.
    pub projects: Vec<&'a Project>,
    pub judged: Vec<&'a Project>,
    /// A user's own project has no splits: it is the code that should get smaller.
    pub is_own_code: bool,
}

impl<'a> Workshop<'a> {
    pub fn new(lab: &'a Lab, corpus: &'a Corpus) -> Result<Workshop<'a>> {
        let [projects, validation] = [Split::Train, Split::Validation].map(|split| {
            let is_in = |project: &&Project| project.split.unwrap_or(Split::Train) == split;
            Vec::from_iter(corpus.projects.iter().filter(is_in))
        });
        ensure!(
            !projects.is_empty(),
            "the corpus has only validation and test projects, which are never trained on"
        );
        let is_own_code = validation.is_empty();
        let judged = if is_own_code { projects.clone() } else { validation };
        Ok(Workshop { lab, projects, judged, is_own_code })
    }

    /// The compiles that judging a model takes.
    pub fn judging(&self) -> usize {
        module_count(&self.judged)
    }

    /// A ThinLTO back end runs at `-O2` whatever its functions ask for.
    pub fn asks_for_size(&self) -> bool {
        self.projects.iter().flat_map(|project| &project.modules).any(|module| {
            module.thinlto_index.is_some()
                || module.flags.iter().any(|it| it == "-Oz" || it == "-Os")
        })
    }

    pub fn usable(&self, project: &'a Project) -> impl Iterator<Item = &'a Module> {
        project.modules.iter().filter(|module| !self.lab.has_failed(module))
    }

    /// Up to `count` different modules, in a random order.
    pub fn sample(&self, count: usize, random: &mut Random) -> Vec<&'a Module> {
        let mut modules: Vec<&Module> =
            self.projects.iter().flat_map(|project| self.usable(project)).collect();
        random.shuffle(&mut modules);
        modules.truncate(count);
        modules
    }
}

pub fn module_count(projects: &[&Project]) -> usize {
    projects.iter().map(|project| project.modules.len()).sum()
}

/// No offer is taken while calls are learnt, because offers blur what each function costs.
pub fn setup_of(student: &Perceptron) -> Setup {
    let setup = Setup::for_bytes().model(student.schema, student.to_onnx());
    if Policy::of(student.schema).trainer != Trainer::Calls {
        return setup;
    }
    let kept = Policy::for_size().filter(|policy| policy.trainer != Trainer::Offers);
    setup.setting("AUSPEX_POLICIES", Vec::from_iter(kept.map(|policy| policy.name)).join(","))
}
