//! Turns a corpus into questions: one about each module, or one about each of its functions if
//! the module does not fit the model's context.

use super::response::Reply;
use super::unit::{Bench, Function, Unit};
use crate::measure::{Compiler, Lab, Setup};
use anyhow::Result;
use auspex_corpus::{Module, Project, process, progress};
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

/// What all tasks work from.
pub struct Exam {
    pub projects: Vec<Project>,
    /// The folder for the results.
    pub output: PathBuf,
    pub limits: Limits,
    pub seed: u32,
    pub(super) bench: Bench,
}

pub struct Limits {
    /// Of each project.
    pub functions: Option<u32>,
    /// Of each function.
    pub instructions: Option<u32>,
    /// The tokens that the model holds, prompt and reply together.
    pub context: u32,
    pub reply_tokens: Option<u32>,
    /// Splits even the modules that fit the context.
    pub by_function: bool,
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

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub reply_tokens: usize,
    /// The JSON schema that the server is to hold the reply to.
    pub schema: Option<serde_json::Value>,
    /// What an earlier release asked instead, with no schema. It finds the replies that were kept then.
    pub former_text: Option<String>,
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
    limits: &'a Limits,
    bench: &'a Bench,
    task: &'a T,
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

impl Exam {
    /// `plugin` is the plugin as a user's build has it.
    pub fn new(
        projects: Vec<Project>,
        compiler: Compiler,
        plugin: Setup,
        output: PathBuf,
        limits: Limits,
        seed: u32,
    ) -> Result<Exam> {
        create_folder(&output)?;
        let cache = output.join("cache");
        let lab = Lab::new(compiler, &cache, 0)?;
        // How many compiles there will be depends on the replies, so modules are counted instead.
        lab.progress.finish_and_clear();
        let bench = Bench::new(lab, plugin, cache.join("replays"))?;
        Ok(Exam { projects, output, limits, seed, bench })
    }
}

impl Limits {
    pub fn holds(&self, tokens: usize) -> bool {
        tokens <= self.context as usize
    }
}

impl<'a, T: Task, R: Respondent> Examiner<'a, T, R> {
    pub fn new(Exam { limits, bench, .. }: &'a Exam, task: &'a T, respondent: R) -> Self {
        Examiner { limits, bench, task, respondent, coverage: Coverage::default() }
    }

    /// Gives `judge` the answered questions of each module in turn. Its error skips the module.
    pub fn examine(
        &mut self,
        project: &Project,
        mut judge: impl FnMut(&Unit, &[Question]) -> Result<()>,
    ) -> Result<()> {
        let bar = progress::bar(project.modules.len(), "modules");
        let limit = self.limits.functions.map_or(usize::MAX, |limit| limit as usize);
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
            self.limits.instructions.is_none_or(|most| function.instructions <= most)
                && self.task.suits(function)
                && seen.len() < limit
                && seen.insert(function.name.clone())
        });
        (!functions.is_empty()).then(|| Unit::new(self.bench, module, functions)).transpose()
    }

    fn questions<'u>(&mut self, unit: &'u Unit<'u>) -> Result<Vec<Question<'u>>> {
        let alone = || unit.functions.iter().rev().map(|function| vec![function]);
        let mut waiting: Vec<Vec<&Function>> =
            match self.limits.by_function || unit.functions.is_empty() {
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
        if instructions > self.limits.context / FEWEST_TOKENS_PER_INSTRUCTION {
            return Ok(None);
        }
        let ir = self.bench.extract(&unit.bitcode, functions)?;
        let piece = Piece { unit, functions: functions.to_vec(), ir };
        let mut prompt = self.task.prompt(&piece)?;
        prompt.reply_tokens =
            self.limits.reply_tokens.map_or(prompt.reply_tokens, |most| most as usize);
        let fits = self.limits.holds(tokens(&prompt.text) + prompt.reply_tokens);
        Ok(fits.then_some((piece, prompt)))
    }

    fn or_skip<V>(&mut self, name: &str, outcome: Result<V>) -> Result<Option<V>> {
        let note = |error| self.coverage.skipped.insert(name.to_owned(), format!("{error:#}"));
        Ok(process::unless_disk_is_full(outcome)?.map_err(note).ok())
    }
}
