//! The card beside a model: how it was made, and how it fared.

use super::standing::Standing;
use crate::curve::Round;
use crate::table::plain;
use auspex_policy::schema::Schema;
use sha2::{Digest, Sha256};

pub const NOT_TRAINED: &str = "the starting model, not trained further";

#[derive(Default)]
pub struct Card {
    pub compiler: String,
    pub facts: Vec<(&'static str, String)>,
    /// Which model was kept, and why.
    pub verdict: String,
    /// What could not be used, each under the label of such notes.
    pub notes: (&'static str, Vec<String>),
    /// In Markdown.
    pub results: String,
    /// For a policy that is trained in rounds: all of them, and which one was kept.
    pub rounds: Vec<Round>,
    pub kept: usize,
    /// Only where it was judged on projects that it did not learn from.
    pub standing: Option<Standing>,
    /// Those that the next seeds gave.
    pub other_standings: Vec<Standing>,
    /// Processor time, with that of the measurements which an earlier run left.
    pub seconds: f64,
}

/// Starts the one line that differs from run to run.
const COST: &str = "Cost";

impl Card {
    pub(super) fn text(&self, schema: &Schema, model: &[u8], command: &str) -> String {
        let origin = [("Command", format!("`{command}`")), ("Compiler", self.compiler.clone())];
        let outcome = [("SHA-256", checksum(model)), ("Kept", self.verdict.clone())];
        let notes = self.notes.1.iter().map(|note| (self.notes.0, note.clone()));
        let standing = self.standing.iter().flat_map(|it| it.facts(&self.other_standings));
        let cost = (COST, format!("{:.2} core hours", self.seconds / 3600.0));
        let facts = origin.into_iter().chain(self.facts.clone()).chain(outcome).chain(standing);
        let facts = facts.chain([cost]).chain(notes);
        let lines = facts.map(|(name, value)| format!("- {name}: {}\n", plain(&value)));
        title(schema) + &String::from_iter(lines) + &self.results
    }
}

pub(super) fn differ(one: &str, other: &str) -> bool {
    let counts = |line: &&str| !line.starts_with(&format!("- {COST}: "));
    one.lines().filter(counts).ne(other.lines().filter(counts))
}

pub(super) fn untrained(schema: &Schema, model: &[u8]) -> String {
    let (title, checksum) = (title(schema), checksum(model));
    format!("{title}- Untrained, from `auspex make-model`\n- SHA-256: {checksum}\n")
}

fn title(schema: &Schema) -> String {
    format!("# Model card: {}\n\n", schema.model_file_name())
}

pub fn checksum(model: &[u8]) -> String {
    format!("{:x}", Sha256::digest(model))
}
