//! The card beside a model: its data, command, compiler and results.

pub use crate::curve::Round;

use crate::curve::Curve;
use crate::measure::Lab;
use crate::models::Model;
use crate::table::{self, plain};
use auspex_corpus::Project;
use auspex_policy::schema::Schema;
use sha2::{Digest, Sha256};
use std::fmt;

pub struct Card {
    facts: Vec<(&'static str, String)>,
    rounds: Vec<Round>,
    titles: Vec<String>,
    best: usize,
}

impl fmt::Display for Round {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:.2}% saved over stock after {} compiles", self.saved_percent, self.compiles)
    }
}

/// How this process was started, for pasting into a shell.
pub fn command_line() -> String {
    let arguments: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|argument| argument.to_string_lossy().into_owned())
        .collect();
    let command =
        shlex::try_join(arguments.iter().map(String::as_str)).expect("arguments hold no NUL");
    format!("auspex {command}")
}

fn describe(projects: &[&Project]) -> String {
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let names: Vec<&str> = projects.iter().map(|project| project.name.as_str()).collect();
    format!("{modules} modules of {}", names.join(", "))
}

impl Card {
    pub fn new(lab: &Lab, trained: &[&Project], judged: &[&Project]) -> Card {
        let facts = vec![
            ("Command", format!("`{}`", command_line())),
            ("Compiler", lab.compiler.version.clone()),
            ("Training data", describe(trained)),
            ("Judged on", describe(judged)),
        ];
        Card { facts, rounds: Vec::new(), titles: Vec::new(), best: 0 }
    }

    /// Whether this round is the best so far.
    pub fn add(&mut self, round: Round) -> bool {
        self.add_titled(format!("round {}", self.rounds.len()), round)
    }

    pub fn add_titled(&mut self, title: String, round: Round) -> bool {
        self.titles.push(title);
        let wins =
            self.rounds.get(self.best).is_none_or(|best| round.saved_percent > best.saved_percent);
        if wins {
            self.best = self.rounds.len();
        }
        self.rounds.push(round);
        wins
    }

    pub fn verdict(&self) -> String {
        let (Some(start), Some(best)) = (self.rounds.first(), self.rounds.get(self.best)) else {
            return "the starting model, not trained further".to_owned();
        };
        let (start, saved) = (start.saved_percent, best.saved_percent);
        match self.best {
            0 => format!("the starting model, which saves {start:.2}% and was not beaten"),
            round => format!(
                "{}, which saves {saved:.2}% where the starting model saved {start:.2}%",
                self.titles[round]
            ),
        }
    }

    /// `start` is the model that training began with, unless that was new.
    pub fn attach_to(
        &self,
        schema: &'static Schema,
        start: Option<&[u8]>,
        model: &[u8],
        lab: &Lab,
    ) -> Model {
        let mut text = format!("# Model card: {}\n\n", schema.model_file_name());
        let checksum = |model| format!("{:x}", Sha256::digest(model));
        let results = [
            ("Feature schema", schema.hash()),
            ("Started from", start.map_or("new weights".into(), checksum)),
            ("SHA-256", checksum(model)),
            ("Kept", self.verdict()),
        ];
        let skipped = lab
            .failures()
            .into_iter()
            .map(|(module, reason)| ("Skipped", format!("{module}: {reason}")));
        for (name, value) in self.facts.iter().cloned().chain(results).chain(skipped) {
            text += &format!("- {name}: {}\n", plain(&value));
        }
        if !self.rounds.is_empty() {
            let mut rows = vec![
                ["Judged", "Compiles", "Linked size saved over stock, geomean"]
                    .map(String::from)
                    .to_vec(),
            ];
            let row = |(title, round): (&String, &Round)| {
                vec![
                    title.clone(),
                    round.compiles.to_string(),
                    format!("{:.2}%", round.saved_percent),
                ]
            };
            rows.extend(self.titles.iter().zip(&self.rounds).map(row));
            text += &format!(
                "\nThe projects judged on chose the round, so these figures flatter it.\n\n{}",
                table::render(&rows)
            );
        }
        let curve = Curve::new(schema.policy, command_line(), &self.rounds, self.best);
        Model { schema, bytes: model.to_vec(), card: text, curve: Some(curve) }
    }
}
