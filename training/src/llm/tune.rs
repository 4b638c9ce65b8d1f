//! The model proposes lists of `tune`'s actions, and each is measured.

use super::client::{Client, Outcome};
use super::questions::{Exam, Examiner, Piece, Prompt, Question, Task};
use super::trials::Trials;
use super::unit::{Function, Unit};
use super::winners::{Confirmation, Winners};
use super::{passes, text};
use anyhow::Result;
use auspex_policy::random::Random;
use auspex_policy::tune::Set;
use serde::Serialize;

const REPLY_TOKENS: usize = 192;
const FORM: &str = r#"Reply with only their names, if any, as JSON: {"steps": ["name", ...]}"#;
/// Kept replies are found by their prompt, so this must stay as it was released.
const FORMER_FORM: &str =
    "Reply with only their names, separated by commas, or with the word none.";
/// A random list takes one legal action in this many.
const RANDOM_ODDS: usize = 4;

pub struct Tune;

impl Task for Tune {
    const NAME: &str = "tune";

    fn prompt(&self, piece: &Piece) -> Result<Prompt> {
        let question = format!(
            "This LLVM IR is optimised with -Oz, and is about to be compiled for {}.\n\n{}\n\n\
             These steps can be applied first:\n\n{}\n\
             Which steps give the smallest machine code?",
            piece.unit.module.triple(),
            text::fenced("llvm", &piece.ir),
            passes::describe(piece.legal()),
        );
        Ok(Prompt {
            text: format!("{question} {FORM}"),
            reply_tokens: REPLY_TOKENS,
            schema: Some(passes::schema(piece.legal())),
            former_text: Some(format!("{question} {FORMER_FORM}")),
        })
    }

    fn answers(&self, unit: &Unit, pieces: &[&Piece]) -> Result<Vec<String>> {
        Ok(super::search::best_lists(unit, pieces)?.into_iter().map(passes::to_json).collect())
    }
}

#[derive(Serialize)]
pub struct FunctionRow {
    module: String,
    function: String,
    no_action_bytes: u64,
    embedded_bytes: u64,
    /// Under the best list, if any was valid.
    language_model_bytes: Option<u64>,
    random_bytes: u64,
    constant_bytes: u64,
    best_list: Option<String>,
}

#[derive(Serialize)]
pub struct Score {
    pub name: &'static str,
    pub bytes: u64,
    /// Functions that it makes smaller than the embedded model does.
    pub wins: usize,
    /// With the embedded model's choice wherever that is no larger.
    pub bytes_with_fallback: u64,
}

#[derive(Default, Serialize)]
pub struct Results {
    pub lists: usize,
    /// Why each invalid list is so.
    pub refusals: Vec<String>,
    pub scores: Vec<Score>,
    pub projects: Vec<Confirmation>,
    pub functions: Vec<FunctionRow>,
}

pub fn run(exam: &Exam, client: Client) -> Result<Outcome<Results>> {
    let mut examiner = Examiner::new(exam, &Tune, client);
    let mut results = Results::default();
    for project in &exam.projects {
        let lists_before = results.lists;
        let mut winners = Winners::new(project, &exam.output);
        examiner.examine(project, |unit, questions| {
            results.judge(unit, questions, exam.seed, &mut winners)
        })?;
        // A run that got no reply leaves an earlier run's replay file alone.
        if results.lists > lists_before {
            results.projects.extend(winners.confirm(&exam.bench)?);
        }
    }
    results.scores = vec![
        results.score("No late action", |row| Some(row.no_action_bytes)),
        results.score("Embedded model", |row| Some(row.embedded_bytes)),
        results.score("Language model, best list", |row| row.language_model_bytes),
        results.score("As many random lists, best", |row| Some(row.random_bytes)),
        results.score("Constant list, the plain rule's", |row| Some(row.constant_bytes)),
    ];
    Ok(examiner.conclude(results))
}

fn random_list(legal: Set, random: &mut Random) -> Set {
    let mut drawn: Vec<usize> =
        legal.indices().filter(|_| random.below(RANDOM_ODDS) == 0).collect();
    // Or the later of two rivals would always stay.
    random.shuffle(&mut drawn);
    drawn.into_iter().fold(Set::default(), Set::with)
}

impl Results {
    fn judge(
        &mut self,
        unit: &Unit,
        questions: &[Question],
        seed: u32,
        winners: &mut Winners,
    ) -> Result<()> {
        let mut entries: Vec<(&Function, Vec<Set>, Vec<Set>)> = Vec::new();
        let mut refusals = Vec::new();
        for Question { piece, replies, .. } in questions {
            let parsed = replies.iter().map(|reply| reply.code().and_then(passes::parse_reply));
            let proposed: Vec<Set> = parsed
                .filter_map(|list| list.map_err(|why| refusals.push(why.to_string())).ok())
                .collect();
            let mut random = piece.random(seed);
            let drawn: Vec<Set> =
                replies.iter().map(|_| random_list(piece.legal(), &mut random)).collect();
            entries.extend(piece.functions.iter().map(|&it| (it, proposed.clone(), drawn.clone())));
        }
        let mut trials = Trials::new(unit);
        trials.measure(entries.iter().map(|(function, proposed, drawn)| {
            (*function, [&[function.chosen, function.usual], &proposed[..], drawn].concat())
        }))?;

        let (mut rows, mut won) = (Vec::new(), Vec::new());
        for (function, proposed, drawn) in &entries {
            let no_action_bytes = unit.sizes[&function.name];
            let bytes = |best: Option<(u64, Set)>| best.map_or(no_action_bytes, |(bytes, _)| bytes);
            let best = trials.best(function, proposed);
            let embedded_bytes = bytes(trials.best(function, &[function.chosen]));
            won.extend(
                best.filter(|best| best.0 < embedded_bytes).map(|(_, list)| (*function, list)),
            );
            rows.push(FunctionRow {
                module: unit.module.name.clone(),
                function: function.name.clone(),
                no_action_bytes,
                embedded_bytes,
                language_model_bytes: best.map(|(bytes, _)| bytes),
                random_bytes: bytes(trials.best(function, drawn)),
                constant_bytes: bytes(trials.best(function, &[function.usual])),
                best_list: best.map(|(_, list)| passes::to_text(list)),
            });
        }
        winners.add(&mut trials, &won)?;
        self.lists += questions.iter().map(|question| question.replies.len()).sum::<usize>();
        self.refusals.extend(refusals);
        self.functions.extend(rows);
        Ok(())
    }

    fn score(&self, name: &'static str, bytes: fn(&FunctionRow) -> Option<u64>) -> Score {
        let rows = || self.functions.iter();
        let winning = |row: &FunctionRow| bytes(row).filter(|&bytes| bytes < row.embedded_bytes);
        Score {
            name,
            bytes: rows().map(|row| bytes(row).unwrap_or(row.no_action_bytes)).sum(),
            wins: rows().filter_map(winning).count(),
            bytes_with_fallback: rows().map(|row| winning(row).unwrap_or(row.embedded_bytes)).sum(),
        }
    }
}
