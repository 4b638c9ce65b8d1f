//! Turns a corpus into questions: one about each module, or one about each of its functions if
//! the module does not fit the model's context.

use super::endpoint::Reply;
use super::unit::{Bench, Function, Unit};
use crate::arguments::CompilerOptions;
use crate::measure::Lab;
use crate::measure::models_in;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{Corpus, Module, Project, Split, process, progress};
use auspex_policy::files::{create_folder, digest};
use auspex_policy::random::Random;
use auspex_policy::tune::Set;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

/// IR is full of digits and signs. Where this guess is too low, the server says so.
const BYTES_PER_TOKEN: usize = 2;
/// Spares extracting the text of a module that cannot fit.
const FEWEST_TOKENS_PER_INSTRUCTION: u32 = 4;

#[derive(clap::Args)]
#[group(id = "questions")]
pub struct Options {
    /// A folder written by `auspex corpus`
    #[arg(long)]
    corpus: PathBuf,
    /// The folder for the results, and for what lets a stopped run resume
    #[arg(short, long, value_name = "DIR")]
    pub output: PathBuf,
    /// train, validation or test [default: test; for a dataset, the other two]
    #[arg(long, conflicts_with = "project")]
    split: Option<Split>,
    /// Only this project; may be repeated
    #[arg(long, value_name = "NAME")]
    project: Vec<String>,
    /// Only the first N functions of each project
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    limit: Option<u32>,
    /// Only functions of at most N instructions
    #[arg(long, value_name = "N")]
    max_instructions: Option<u32>,
    /// The tokens that the model holds, prompt and reply together
    #[arg(long, value_name = "TOKENS", default_value_t = 8192)]
    context: u32,
    /// The tokens that a reply may take [default: by the task and the prompt]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: Option<u32>,
    /// Split even the modules that fit the context
    #[arg(long)]
    by_function: bool,
    /// The seed of the model's sampling, of random lists and of the passes to emulate
    #[arg(long, default_value_t = 0)]
    pub seed: u32,
    /// A folder of Auspex's own models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    #[command(flatten)]
    compiler: CompilerOptions,
}

pub trait Task {
    const NAME: &str;
    /// What it takes to be asked about, for a corpus that has none.
    const NEEDS: &str = "";

    fn suits_target(&self, _triple: &str) -> bool {
        true
    }

    fn suits(&self, _function: &Function) -> bool {
        true
    }

    fn prompt(&self, piece: &Piece) -> Result<Prompt>;

    /// The compiler's own reply about each piece.
    fn answers(&self, unit: &Unit, pieces: &[&Piece]) -> Result<Vec<String>>;
}

/// Some functions of a module.
pub struct Piece<'a> {
    pub unit: &'a Unit<'a>,
    pub functions: Vec<&'a Function>,
    pub ir: String,
}

pub struct Prompt {
    pub text: String,
    pub reply_tokens: usize,
}

pub enum Answer {
    Replies(Vec<Reply>),
    TooLarge,
    Missing,
}

pub struct Question<'a> {
    pub piece: Piece<'a>,
    pub prompt: Prompt,
    pub replies: Vec<Reply>,
}

/// What became of the selected functions.
#[derive(Default, Serialize)]
pub struct Coverage {
    pub functions: usize,
    pub questions: usize,
    pub split_modules: usize,
    pub too_large: usize,
    pub unanswered: usize,
    /// The modules and functions that the compiler failed on, each with the reason.
    pub skipped: BTreeMap<String, String>,
}

/// Whoever answers: a language model, or nobody for a dataset.
pub trait Respondent {
    fn answer(&mut self, prompt: &Prompt) -> Result<Answer>;
    fn has_given_up(&self) -> bool;
}

pub struct Examiner<'a, T, R> {
    pub options: &'a Options,
    pub bench: &'a Bench,
    pub task: &'a T,
    pub respondent: R,
    pub coverage: Coverage,
}

pub fn tokens(text: &str) -> usize {
    text.len().div_ceil(BYTES_PER_TOKEN)
}

impl Prompt {
    /// There is no system message, because some chat templates refuse one.
    pub fn message(&self) -> serde_json::Value {
        serde_json::json!({"role": "user", "content": self.text})
    }
}

impl Piece<'_> {
    pub fn names(&self) -> Vec<String> {
        self.functions.iter().map(|function| function.name.clone()).collect()
    }

    pub fn legal(&self) -> Set {
        self.functions.iter().fold(Set::default(), |set, function| set.union(function.legal))
    }

    /// The same whichever other pieces are selected.
    pub fn random(&self, seed: u32) -> Random {
        let hash = digest(&[self.ir.as_bytes()]);
        Random::new(seed.into())
            .stream(u64::from_str_radix(&hash[..16], 16).expect("it is hexadecimal"))
    }
}

impl Options {
    pub fn open(&self, usual_splits: &[Split]) -> Result<(Vec<Project>, Bench)> {
        let projects = self.select(Corpus::open(&self.corpus)?, usual_splits)?;
        let (compiler, plugin) = (self.compiler.open()?, models_in(self.models.as_deref())?);
        create_folder(&self.output)?;
        let cache = self.output.join("cache");
        let lab = Lab::new(compiler, &cache, 0)?;
        // How many compiles there will be depends on the replies, so modules are counted instead.
        lab.progress.finish_and_clear();
        Ok((projects, Bench::new(lab, plugin, cache.join("replays"))?))
    }

    fn select(&self, corpus: Corpus, usual_splits: &[Split]) -> Result<Vec<Project>> {
        let mut projects = corpus.projects;
        for name in &self.project {
            let project = projects.iter().find(|project| project.name == *name);
            project.with_context(|| format!("the corpus has no project '{name}'"))?;
        }
        projects.retain(|project| match self.split {
            Some(split) => project.split == Some(split),
            None if !self.project.is_empty() => self.project.contains(&project.name),
            None => project.split.is_none_or(|split| usual_splits.contains(&split)),
        });
        let wanted = self.split.unwrap_or(usual_splits[0]);
        ensure!(!projects.is_empty(), "the corpus has no {wanted} projects: see --split");
        Ok(projects)
    }

    pub fn holds(&self, tokens: usize) -> bool {
        tokens <= self.context as usize
    }
}

impl<'a, T: Task, R: Respondent> Examiner<'a, T, R> {
    pub fn new(options: &'a Options, bench: &'a Bench, task: &'a T, respondent: R) -> Self {
        Examiner { options, bench, task, respondent, coverage: Coverage::default() }
    }

    /// Gives `judge` the answered questions of each module in turn. Its error skips the module.
    pub fn examine(
        &mut self,
        project: &Project,
        mut judge: impl FnMut(&Unit, &[Question]) -> Result<()>,
    ) -> Result<()> {
        let bar = progress::bar(project.modules.len(), "modules");
        let limit = self.options.limit.map_or(usize::MAX, |limit| limit as usize);
        let mut seen = HashSet::new();
        for module in bar.wrap_iter(project.modules.iter()) {
            if seen.len() >= limit || self.respondent.has_given_up() {
                break;
            }
            let loaded = self.load(module, &mut seen, limit);
            let Some(unit) = self.or_skip(&module.name, loaded)?.flatten() else { continue };
            let questions = self.questions(&unit)?;
            if !questions.is_empty()
                && self.or_skip(&module.name, judge(&unit, &questions))?.is_some()
            {
                self.coverage.questions += questions.len();
                self.coverage.functions +=
                    questions.iter().map(|question| question.piece.functions.len()).sum::<usize>();
            }
        }
        Ok(())
    }

    /// A name is asked about once, since many modules hold a copy of an inline function.
    fn load<'m>(
        &self,
        module: &'m Module,
        seen: &mut HashSet<String>,
        limit: usize,
    ) -> Result<Option<Unit<'m>>>
    where
        'a: 'm,
    {
        if !self.task.suits_target(module.triple()) {
            return Ok(None);
        }
        let mut functions = self.bench.functions(module)?;
        functions.retain(|function| {
            self.options.max_instructions.is_none_or(|most| function.instructions <= most)
                && self.task.suits(function)
                && seen.len() < limit
                && seen.insert(function.name.clone())
        });
        (!functions.is_empty()).then(|| Unit::new(self.bench, module, functions)).transpose()
    }

    fn questions<'u>(&mut self, unit: &'u Unit<'u>) -> Result<Vec<Question<'u>>> {
        let alone = || unit.functions.iter().rev().map(|function| vec![function]);
        let mut waiting: Vec<Vec<&Function>> =
            match self.options.by_function || unit.functions.is_empty() {
                true => alone().collect(),
                false => vec![unit.functions.iter().collect()],
            };
        let mut questions = Vec::new();
        while let Some(functions) = waiting.pop() {
            let posed = self.pose(unit, &functions);
            let posed = match functions[..] {
                [function] => {
                    let name = format!("{}: {}", unit.module.name, function.name);
                    let Some(posed) = self.or_skip(&name, posed)? else { continue };
                    posed
                }
                _ => process::unless_disk_is_full(posed)?.unwrap_or(None),
            };
            let answer = match &posed {
                Some((_, prompt)) => self.respondent.answer(prompt)?,
                None => Answer::TooLarge,
            };
            match (answer, posed) {
                (Answer::Replies(replies), Some((piece, prompt))) => {
                    questions.push(Question { piece, prompt, replies })
                }
                (Answer::Missing, _) => self.coverage.unanswered += functions.len(),
                _ if functions.len() == 1 => self.coverage.too_large += 1,
                _ => {
                    self.coverage.split_modules += 1;
                    waiting.extend(alone());
                }
            }
        }
        Ok(questions)
    }

    /// `None` if it would not fit.
    fn pose<'u>(
        &self,
        unit: &'u Unit<'u>,
        functions: &[&'u Function],
    ) -> Result<Option<(Piece<'u>, Prompt)>> {
        let instructions: u32 = functions.iter().map(|function| function.instructions).sum();
        if instructions > self.options.context / FEWEST_TOKENS_PER_INSTRUCTION {
            return Ok(None);
        }
        let ir = self.bench.extract(&unit.bitcode, functions)?;
        let piece = Piece { unit, functions: functions.to_vec(), ir };
        let mut prompt = self.task.prompt(&piece)?;
        prompt.reply_tokens =
            self.options.max_tokens.map_or(prompt.reply_tokens, |most| most as usize);
        let fits = self.options.holds(tokens(&prompt.text) + prompt.reply_tokens);
        Ok(fits.then_some((piece, prompt)))
    }

    fn or_skip<V>(&mut self, name: &str, outcome: Result<V>) -> Result<Option<V>> {
        let note = |error| self.coverage.skipped.insert(name.to_owned(), format!("{error:#}"));
        Ok(process::unless_disk_is_full(outcome)?.map_err(note).ok())
    }
}
