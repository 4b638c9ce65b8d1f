//! The model predicts the IR and the size that given passes leave.

use super::client::{Client, Outcome};
use super::questions::{Exam, Examiner, Piece, Prompt, Question, Task, tokens};
use super::response::Reply;
use super::sandbox::Sandbox;
use super::unit::{Function, Plan, Unit, total};
use super::{passes, text};
use anyhow::{Result, ensure};
use auspex_policy::tune::{Effect, Set};
use rayon::prelude::*;
use serde::Serialize;

const MOST_RECIPES: usize = 3;
const SIZE_LABEL: &str = "bytes:";

pub fn late_actions(text: &str) -> Result<Set> {
    let list = passes::parse(text)?;
    let others = list.retain(|action| !passes::is_late(action));
    ensure!(others.is_empty(), "only late actions can be emulated, and not {}", others.names());
    Ok(list)
}

pub struct Emulate {
    pub given: Option<Set>,
    pub seed: u32,
}

struct Truth {
    bytes: u64,
    ir: String,
}

impl Emulate {
    fn offered(&self, legal: Set) -> Set {
        let recipes = || legal.retain(|action| matches!(action.effect, Effect::Recipe(_)));
        self.given.map_or_else(recipes, |given| passes::within(given, legal))
    }

    fn steps(&self, piece: &Piece) -> Set {
        let offered = self.offered(piece.legal());
        if self.given.is_some() {
            return offered;
        }
        let (mut recipes, mut random) =
            (Vec::from_iter(offered.indices()), piece.random(self.seed));
        random.shuffle(&mut recipes);
        recipes.into_iter().take(1 + random.below(MOST_RECIPES)).fold(Set::default(), Set::with)
    }

    fn truths(&self, unit: &Unit, pieces: &[&Piece]) -> Result<Vec<Truth>> {
        let Unit { bench, module, .. } = unit;
        let mut plan = Plan::new();
        for piece in pieces {
            let steps = self.steps(piece);
            plan.extend(piece.functions.iter().map(|function| function.under(steps)));
        }
        let (sizes, bitcode) = (bench.sizes(module, &plan)?, bench.bitcode(module, &plan)?);
        let truth = |Piece { functions, .. }: &Piece| {
            Ok(Truth { bytes: total(&sizes, functions)?, ir: bench.extract(&bitcode, functions)? })
        };
        pieces.par_iter().map(|piece| truth(piece)).collect()
    }
}

impl Task for Emulate {
    const NAME: &str = "emulate";
    const NEEDS: &str = " and can take the passes";

    fn suits(&self, function: &Function) -> bool {
        !self.offered(function.legal).is_empty()
    }

    fn prompt(&self, piece: &Piece) -> Result<Prompt> {
        let text = format!(
            "For {}, this LLVM IR compiles to {} bytes of code and tables.\n\n{}\n\n\
             These steps are now applied in order, to each function that has what they work on:\n\n{}\n\
             Predict the result. Reply with a line \"{SIZE_LABEL} N\" for the new size, \
             and then the whole new IR in a fenced block.",
            piece.unit.module.triple(),
            total(&piece.unit.sizes, &piece.functions)?,
            text::fenced("llvm", &piece.ir),
            passes::describe(self.steps(piece)),
        );
        Ok(Prompt { text, reply_tokens: tokens(&piece.ir) * 5 / 4 + 64, ..Prompt::default() })
    }

    fn answers(&self, unit: &Unit, pieces: &[&Piece]) -> Result<Vec<String>> {
        let answer =
            |Truth { bytes, ir }| format!("{SIZE_LABEL} {bytes}\n{}", text::fenced("llvm", &ir));
        Ok(self.truths(unit, pieces)?.into_iter().map(answer).collect())
    }
}

#[derive(Serialize)]
pub struct Row {
    module: String,
    functions: Vec<String>,
    passes: String,
    bytes_before: u64,
    bytes_after: u64,
    changes_ir: bool,
    predictor_before: f64,
    predictor_saved: f64,
    replied_bytes: Option<u32>,
    /// Why the replied IR is not valid.
    refusal: Option<String>,
    is_exact: bool,
}

#[derive(Serialize)]
pub struct Score {
    pub name: &'static str,
    pub sizes_given: usize,
    pub sizes_exact: usize,
    /// The sum of absolute errors, as a percentage of the true sizes. No size counts as zero bytes.
    pub size_error_percent: f64,
    pub ir: Option<IrScore>,
}

#[derive(Serialize)]
pub struct IrScore {
    pub valid: usize,
    pub exact: usize,
    pub exact_where_changed: usize,
}

#[derive(Default, Serialize)]
pub struct Results {
    pub changed: usize,
    pub scores: Vec<Score>,
    pub questions: Vec<Row>,
}

pub fn run(exam: &Exam, client: Client, passes: Option<Set>) -> Result<Outcome<Results>> {
    let sandbox = Sandbox::new(exam.bench.lab.compiler.timeout)?;
    let task = Emulate { given: passes, seed: exam.seed };
    let mut examiner = Examiner::new(exam, &task, client);
    let mut rows = Vec::new();
    for project in &exam.projects {
        examiner.examine(project, |unit, questions| {
            let pieces: Vec<&Piece> = questions.iter().map(|question| &question.piece).collect();
            let pairs = questions.par_iter().zip(task.truths(unit, &pieces)?);
            let judged = pairs.map(|(question, truth)| judge(&task, &sandbox, question, &truth));
            rows.extend(judged.collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
    }
    Ok(examiner.conclude(Results::of(rows)))
}

fn replied_bytes(reply: &Reply) -> Option<u32> {
    let text = reply.conclusion().to_lowercase();
    let number = text.split_once(SIZE_LABEL)?.1.trim_start_matches([' ', '*']);
    number.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

fn replied_ir(sandbox: &Sandbox, reply: &Reply) -> Result<String> {
    let is_ir = |line: &&str| !line.to_lowercase().starts_with(SIZE_LABEL);
    let ir = sandbox.read(&reply.code()?.lines().filter(is_ir).collect::<Vec<_>>().join("\n"))?;
    ensure!(!text::definitions(&ir).is_empty(), "the IR defines no function");
    Ok(ir)
}

fn judge(task: &Emulate, sandbox: &Sandbox, question: &Question, truth: &Truth) -> Result<Row> {
    let (piece, reply, steps) =
        (&question.piece, &question.replies[0], task.steps(&question.piece));
    let (before, after) = (sandbox.read(&piece.ir)?, sandbox.read(&truth.ir)?);
    let is_true = |ir: &str| text::definitions(ir) == text::definitions(&after);
    let replied = replied_ir(sandbox, reply);
    let lines = || piece.functions.iter().flat_map(|function| &function.lines);
    let applied = lines().filter(|line| steps.actions().any(|action| action.name == line.action));
    Ok(Row {
        module: piece.unit.module.name.clone(),
        functions: piece.names(),
        passes: steps.names(),
        bytes_before: total(&piece.unit.sizes, &piece.functions)?,
        bytes_after: truth.bytes,
        changes_ir: !is_true(&before),
        predictor_before: lines().filter_map(|line| line.predicted_bytes).sum::<u64>() as f64,
        predictor_saved: applied.filter_map(|line| line.score).map(f64::from).sum(),
        replied_bytes: replied_bytes(reply),
        is_exact: replied.as_deref().is_ok_and(is_true),
        refusal: replied.err().map(|error| error.to_string()),
    })
}

impl Results {
    fn of(rows: Vec<Row>) -> Results {
        let count = |test: &dyn Fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
        let score = |name, guess: fn(&Row) -> Option<f64>, ir| {
            let error =
                |row: &Row| (guess(row).unwrap_or(0.0).round() - row.bytes_after as f64).abs();
            let bytes = rows.iter().map(|row| row.bytes_after).sum::<u64>().max(1);
            Score {
                name,
                sizes_given: count(&|row| guess(row).is_some()),
                sizes_exact: count(&|row| guess(row).is_some() && error(row) == 0.0),
                size_error_percent: 100.0 * rows.iter().map(error).sum::<f64>() / bytes as f64,
                ir,
            }
        };
        let changed = count(&|row| row.changes_ir);
        let replied = IrScore {
            valid: count(&|row| row.refusal.is_none()),
            exact: count(&|row| row.is_exact),
            exact_where_changed: count(&|row| row.is_exact && row.changes_ir),
        };
        let copied =
            IrScore { valid: rows.len(), exact: rows.len() - changed, exact_where_changed: 0 };
        let scores = vec![
            score("Language model", |row| row.replied_bytes.map(f64::from), Some(replied)),
            score("Nothing changes", |row| Some(row.bytes_before as f64), Some(copied)),
            score(
                "Size predictor, told the size before",
                |row| Some(row.bytes_before as f64 - row.predictor_saved),
                None,
            ),
            score(
                "Size predictor alone",
                |row| Some(row.predictor_before - row.predictor_saved),
                None,
            ),
        ];
        Results { changed, scores, questions: rows }
    }
}
