//! `auspex llm dataset`: the prompts that the tasks send, each with the compiler's answer.

use super::emulate::Emulate;
use super::lift::Lift;
use super::questions::{self, Answer, Coverage, Examiner, Piece, Prompt, Respondent, Task, tokens};
use super::report;
use super::sandbox::Sandbox;
use super::tune::Tune;
use super::unit::Bench;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{Project, Split};
use auspex_policy::files::{Output, back_up_unless_marked};
use serde::Serialize;
use serde_json::json;
use std::io::Write;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    questions: questions::Options,
    /// Only these tasks
    #[arg(long, value_delimiter = ',', default_value = "tune,emulate,lift", value_parser = [Tune::NAME, Emulate::NAME, Lift::NAME])]
    tasks: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

struct Nobody;

impl Respondent for Nobody {
    fn answer(&mut self, _: &Prompt) -> Result<Answer> {
        Ok(Answer::Replies(Vec::new()))
    }

    fn has_given_up(&self) -> bool {
        false
    }
}

#[derive(Serialize)]
struct Written {
    file: String,
    pairs: usize,
    coverage: Coverage,
}

pub fn run(options: &Options) -> Result<()> {
    let (projects, bench) = options.questions.open(&[Split::Train, Split::Validation])?;
    let emulate = Emulate { given: None, seed: options.questions.seed };
    let lift = Lift(Sandbox::new(bench.lab.compiler.timeout)?);
    let mut files = Vec::new();
    for split in [Split::Train, Split::Validation, Split::Test] {
        let is_in_split = |project: &&Project| project.split.unwrap_or(Split::Train) == split;
        let projects: Vec<&Project> = projects.iter().filter(is_in_split).collect();
        files.extend(write(options, &bench, &Tune, split, &projects)?);
        files.extend(write(options, &bench, &emulate, split, &projects)?);
        files.extend(write(options, &bench, &lift, split, &projects)?);
    }

    files.iter().for_each(|written| written.coverage.print_skipped());
    let has_pairs = files.iter().any(|written| written.pairs > 0);
    ensure!(has_pairs, "found no pair: {}", files[0].coverage.why_empty(" and suits a task"));
    let row = |Written { file, pairs, coverage }: &Written| {
        [file.clone(), pairs.to_string(), coverage.too_large.to_string()]
    };
    let text = match options.json {
        true => format!(
            "{:#}\n",
            json!({"version": report::VERSION, "task": "dataset", "files": files})
        ),
        false => report::render(["File", "Pairs", "Too large"], files.iter().map(row)),
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

/// `None` if there are no projects, or the task is not wanted.
fn write<T: Task>(
    options: &Options,
    bench: &Bench,
    task: &T,
    split: Split,
    projects: &[&Project],
) -> Result<Option<Written>> {
    if projects.is_empty() || !options.tasks.iter().any(|name| name == T::NAME) {
        return Ok(None);
    }
    let name = format!("{}.{split}.jsonl", T::NAME);
    let path = options.questions.output.join(&name);
    let cannot_write = || format!("cannot write '{}'", path.display());
    let mut file = Output::create(&path)?;
    let mut examiner = Examiner::new(&options.questions, bench, task, Nobody);
    let (mut pairs, mut too_large) = (0, 0);
    for project in projects {
        let mut lines = String::new();
        examiner.examine(project, |unit, questions| {
            let pieces: Vec<&Piece> = questions.iter().map(|question| &question.piece).collect();
            for (question, answer) in questions.iter().zip(task.answers(unit, &pieces)?) {
                if !options.questions.holds(tokens(&question.prompt.text) + tokens(&answer)) {
                    too_large += question.piece.functions.len();
                    continue;
                }
                let pair = json!({
                    "messages": [question.prompt.message(), {"role": "assistant", "content": answer}],
                    "project": project.name,
                    "module": unit.module.name,
                    "functions": question.piece.names(),
                });
                lines += &format!("{pair}\n");
                pairs += 1;
            }
            Ok(())
        })?;
        file.write_all(lines.as_bytes()).with_context(cannot_write)?;
    }
    back_up_unless_marked(&path, r#""functions":[""#)?;
    file.finish()?;
    examiner.coverage.too_large += too_large;
    Ok(Some(Written { file: name, pairs, coverage: examiner.coverage }))
}
