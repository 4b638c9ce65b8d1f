//! `auspex llm tune`: the model proposes lists of `tune`'s actions, and each is measured.

use super::client::{self, Client};
use super::questions::{self, Examiner, Piece, Prompt, Question, Task};
use super::report::{self, Findings};
use super::trials::Trials;
use super::unit::{Function, Unit};
use super::winners::{Confirmation, Winners};
use super::{passes, text};
use crate::table::plain;
use anyhow::Result;
use auspex_corpus::Split;
use auspex_policy::random::Random;
use auspex_policy::tune::Set;
use serde::Serialize;

const REPLY_TOKENS: usize = 192;
/// A random list takes one legal action in this many.
const RANDOM_ODDS: usize = 4;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    questions: questions::Options,
    #[command(flatten)]
    client: client::Options,
    /// How many lists to ask for with each prompt
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=256))]
    lists: u32,
}

pub struct Tune;

impl Task for Tune {
    const NAME: &str = "tune";

    fn prompt(&self, piece: &Piece) -> Result<Prompt> {
        let text = format!(
            "This LLVM IR is optimised with -Oz, and is about to be compiled for {}.\n\n{}\n\n\
             These steps can be applied first:\n\n{}\n\
             Which steps give the smallest machine code? Reply with only their names, \
             separated by commas, or with the word none.",
            piece.unit.module.triple(),
            text::fenced("llvm", &piece.ir),
            passes::describe(piece.legal()),
        );
        Ok(Prompt { text, reply_tokens: REPLY_TOKENS })
    }

    fn answers(&self, unit: &Unit, pieces: &[&Piece]) -> Result<Vec<String>> {
        Ok(super::search::best_lists(unit, pieces)?.into_iter().map(passes::to_text).collect())
    }
}

#[derive(Serialize)]
struct FunctionRow {
    module: String,
    function: String,
    no_action_bytes: u64,
    embedded_bytes: u64,
    /// Under the best list, if any was valid.
    language_model_bytes: Option<u64>,
    random_bytes: u64,
    best_list: Option<String>,
}

#[derive(Serialize)]
struct Score {
    name: &'static str,
    bytes: u64,
    /// Functions that it makes smaller than the embedded model does.
    wins: usize,
    /// With the embedded model's choice wherever that is no larger.
    bytes_with_fallback: u64,
}

#[derive(Default, Serialize)]
struct Results {
    lists: usize,
    /// Why each invalid list is so.
    refusals: Vec<String>,
    scores: Vec<Score>,
    projects: Vec<Confirmation>,
    functions: Vec<FunctionRow>,
}

pub fn run(options: &Options) -> Result<()> {
    let (projects, bench) = options.questions.open(&[Split::Test])?;
    let client = Client::new(&options.client, &options.questions, options.lists)?;
    let mut examiner = Examiner::new(&options.questions, &bench, &Tune, client);
    let mut results = Results::default();
    for project in &projects {
        let lists_before = results.lists;
        let mut winners = Winners::new(project, &options.questions.output);
        examiner.examine(project, |unit, questions| {
            results.judge(unit, questions, options.questions.seed, &mut winners)
        })?;
        // A run that got no reply leaves an earlier run's replay file alone.
        if results.lists > lists_before {
            results.projects.extend(winners.confirm(&bench)?);
        }
    }
    results.scores = vec![
        results.score("No late action", |row| Some(row.no_action_bytes)),
        results.score("Embedded model", |row| Some(row.embedded_bytes)),
        results.score("Language model, best list", |row| row.language_model_bytes),
        results.score("As many random lists, best", |row| Some(row.random_bytes)),
    ];
    report::finish(&examiner, &results)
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
            let parsed = replies.iter().map(|reply| reply.code().and_then(passes::parse));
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
            (*function, [&[function.chosen], &proposed[..], drawn].concat())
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

impl Findings for Results {
    fn to_text(&self) -> String {
        let row = |score: &Score| {
            let Score { name, bytes, wins, bytes_with_fallback } = score;
            [name.to_string(), bytes.to_string(), wins.to_string(), bytes_with_fallback.to_string()]
        };
        let header = ["Actions", "Bytes", "Wins", "Bytes with fallback"];
        let mut text = report::render(header, self.scores.iter().map(row));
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
