//! What a learner may compile, and what a learner is.

use super::Student;
use crate::measure::{Lab, Setup};
use crate::perceptron::Perceptron;
use anyhow::{Result, bail, ensure};
use auspex_corpus::{Corpus, Module, Project, Split};
use auspex_policy::random::Random;
use auspex_policy::regalloc::ECHO_RUNS;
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
    /// Every policy follows its plain rule, but for those that are given a model in this.
    others: Setup,
}

impl<'a> Workshop<'a> {
    pub fn new(lab: &'a Lab, corpus: &'a Corpus, students: &[Student]) -> Result<Workshop<'a>> {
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
        // New weights for all code owe nothing to the embedded ones.
        let stands_alone = !is_own_code && students.iter().any(|it| it.is_from_stock);
        let mut others = Setup::for_bytes().setting("AUSPEX_DECIDER", "given");
        for policy in Policy::for_size().filter(|_| !stands_alone) {
            let is_student = students.iter().any(|student| student.policy.name == policy.name);
            if let Some(model) = policy.embedded_model.filter(|_| !is_student) {
                others = others.model(policy.schema, model.into());
            }
        }
        Ok(Workshop { lab, projects, judged, is_own_code, others })
    }

    /// The same with other projects to learn from.
    pub fn with_projects<'b>(&'b self, projects: Vec<&'b Project>) -> Workshop<'b> {
        Workshop { projects, judged: self.judged.clone(), others: self.others.clone(), ..*self }
    }

    /// With the students on their plain rules.
    pub fn setup(&self) -> Setup {
        self.others.clone()
    }

    /// No offer is taken while calls are learnt, because offers blur what each function costs.
    pub fn setup_of(&self, student: &Perceptron) -> Setup {
        let setup = self.setup().model(student.schema, student.to_onnx());
        if Policy::of(student.schema).trainer != Trainer::Calls {
            return setup;
        }
        let kept = Policy::for_size().filter(|policy| policy.trainer != Trainer::Offers);
        let setup =
            setup.setting("AUSPEX_POLICIES", Vec::from_iter(kept.map(|it| it.name)).join(","));
        // With echoes, a change in one function would give other registers to all that follow.
        setup.setting("AUSPEX_DISABLE", ECHO_RUNS)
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

    /// `module` is one to learn from.
    pub fn project_of(&self, module: &Module) -> &'a Project {
        let has_it =
            |it: &&&Project| it.modules.as_ptr_range().contains(&std::ptr::from_ref(module));
        self.projects.iter().find(has_it).expect("it came from a project")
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

/// Each validation project keeps about as many modules as the others, `most` in all.
pub fn with_fewer_judged(corpus: &Corpus, most: usize) -> Corpus {
    let mut corpus = corpus.clone();
    let is_judged = |project: &&mut Project| project.split == Some(Split::Validation);
    let judged = Vec::from_iter(corpus.projects.iter_mut().filter(is_judged));
    let total = |each: usize| judged.iter().map(|it| it.modules.len().min(each)).sum::<usize>();
    let each = (1..=most).take_while(|&each| total(each) <= most).last().unwrap_or(1);
    let mut random = Random::new(0);
    for project in judged {
        random.shuffle(&mut project.modules);
        project.modules.truncate(each);
    }
    corpus
}
