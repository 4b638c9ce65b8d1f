//! The rounds of one training run, and the card that tells of them.

use super::Student;
use super::workshop::{Workshop, module_count};
use crate::curve::Round;
use crate::models::card::{Card, NOT_TRAINED, checksum};
use crate::models::standing::{Standing, family};
use crate::table::with_header;
use auspex_corpus::Project;
use std::collections::BTreeSet;
use std::fmt;

#[derive(Default)]
pub struct History {
    rounds: Vec<Round>,
    titles: Vec<String>,
    best: usize,
    /// Only for a model that the projects judged on had no part in choosing.
    pub standing: Option<Standing>,
    /// More sections of the card.
    pub appendix: String,
}

impl fmt::Display for Round {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2}% saved over stock after {} compiles", self.saved_percent, self.compiles)
    }
}

fn describe(projects: &[&Project]) -> String {
    let mut names = Vec::from_iter(projects.iter().map(|project| family(&project.name)));
    names.dedup();
    let variants = projects.iter().filter_map(|project| Some(project.name.split_once('@')?.1));
    let variants = Vec::from_iter(BTreeSet::from_iter(variants)).join(", ");
    let also = if variants.is_empty() { variants } else { format!("; some for {variants}") };
    format!("{} modules of {}{also}", module_count(projects), names.join(", "))
}

impl History {
    /// Whether this round is the best so far.
    pub fn add(&mut self, title: String, round: Round) -> bool {
        self.titles.push(title);
        let wins =
            self.rounds.get(self.best).is_none_or(|best| round.saved_percent > best.saved_percent);
        if wins {
            self.best = self.rounds.len();
        }
        self.rounds.push(round);
        wins
    }

    fn verdict(&self) -> String {
        let Some(start) = self.rounds.first() else { return NOT_TRAINED.into() };
        let (start, saved) = (start.saved_percent, self.rounds[self.best].saved_percent);
        match self.best {
            0 => format!("the starting model, which saves {start:.2}% and was not beaten"),
            round => format!(
                "{}, which saves {saved:.2}% where the starting model saved {start:.2}%",
                self.titles[round]
            ),
        }
    }

    fn results(&self) -> String {
        let row = |(title, round): (&String, &Round)| {
            [title.clone(), round.compiles.to_string(), format!("{:.2}%", round.saved_percent)]
        };
        let header = ["Judged", "Compiles", "Linked size saved over stock"];
        let table = with_header(&header, self.titles.iter().zip(&self.rounds).map(row));
        let caveat = "\nThe projects judged on chose the round, so these figures flatter it.\n";
        format!("{}\n{table}{}", if self.standing.is_some() { "" } else { caveat }, self.appendix)
    }

    pub fn card(&self, workshop: &Workshop, student: &Student) -> Card {
        let failures = workshop.lab.failures().into_iter();
        let start = student.starting_model();
        Card {
            compiler: workshop.lab.compiler.version.clone(),
            facts: vec![
                ("Training data", describe(&workshop.projects)),
                ("Judged on", describe(&workshop.judged)),
                ("Feature schema", student.policy.schema.hash()),
                ("Started from", start.as_deref().map_or("new weights".into(), checksum)),
            ],
            verdict: self.verdict(),
            notes: ("Skipped", failures.map(|(module, why)| format!("{module}: {why}")).collect()),
            results: if self.rounds.is_empty() { String::new() } else { self.results() },
            rounds: self.rounds.clone(),
            kept: self.best,
            standing: self.standing.clone(),
            other_standings: Vec::new(),
            seconds: workshop.lab.inherited_seconds(),
        }
    }
}
