//! What each task found, as text.

use auspex_training::llm::winners::Confirmation;
use auspex_training::llm::{emulate, lift, tune};
use auspex_training::table::{self, plain};
use serde::Serialize;

pub trait Findings: Serialize {
    fn to_text(&self) -> String;
}

impl Findings for tune::Results {
    fn to_text(&self) -> String {
        let row = |score: &tune::Score| {
            let tune::Score { name, bytes, wins, bytes_with_fallback } = score;
            [name.to_string(), bytes.to_string(), wins.to_string(), bytes_with_fallback.to_string()]
        };
        let header = ["Actions", "Bytes", "Wins", "Bytes with fallback"];
        let mut text = table::with_header(&header, self.scores.iter().map(row));
        text +=
            &format!("\n{} of {} lists are valid.\n", self.lists - self.refusals.len(), self.lists);
        text.extend(self.refusals.first().map(|why| format!("The first that is not: {why}\n")));
        for Confirmation { project, winners, embedded_bytes, replayed_bytes, replay, .. } in
            &self.projects
        {
            text += &format!(
                "{}: {winners} winners take the linked size from {embedded_bytes} to {replayed_bytes} bytes, \
                 with AUSPEX_REPLAY={}\n",
                plain(project),
                plain(replay)
            );
        }
        text
    }
}

impl Findings for emulate::Results {
    fn to_text(&self) -> String {
        let changed = format!("Of {} changed", self.changed);
        let header =
            ["Prediction", "Sizes given", "Exact", "Size error", "Valid IR", "Exact IR", &changed];
        let row = |score: &emulate::Score| {
            let ir = |count: fn(&emulate::IrScore) -> usize| {
                score.ir.as_ref().map_or_else(String::new, |ir| count(ir).to_string())
            };
            [
                score.name.to_owned(),
                score.sizes_given.to_string(),
                score.sizes_exact.to_string(),
                format!("{:.1}%", score.size_error_percent),
                ir(|ir| ir.valid),
                ir(|ir| ir.exact),
                ir(|ir| ir.exact_where_changed),
            ]
        };
        table::with_header(&header, self.scores.iter().map(row))
    }
}

impl Findings for lift::Results {
    fn to_text(&self) -> String {
        let row = |name: &str, score: &lift::Score| {
            let counts = [self.questions.len(), score.round_trips, score.exact_matches];
            let [questions, round_trips, exact_matches] = counts.map(|it| it.to_string());
            [name.to_owned(), questions, round_trips, exact_matches]
        };
        table::with_header(
            &["Answer", "Questions", "Round trips", "Exact matches"],
            [
                row("Language model", &self.language_model),
                row("Constant, empty functions", &self.constant),
            ],
        )
    }
}
