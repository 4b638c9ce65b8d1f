//! The prompts that the tasks send, each with the compiler's answer.

use super::emulate::Emulate;
use super::lift::Lift;
use super::questions::{Answer, Coverage, Exam, Examiner, Piece, Prompt, Respondent, Task, tokens};
use super::sandbox::Sandbox;
use super::tune::Tune;
use anyhow::{Context, Result};
use auspex_corpus::{Project, Split};
use auspex_policy::files::{Output, back_up_unless_marked};
use serde::Serialize;
use serde_json::json;
use std::io::Write;

pub const TASKS: [&str; 3] = [Tune::NAME, Emulate::NAME, Lift::NAME];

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
pub struct Written {
    pub file: String,
    pub pairs: usize,
    pub coverage: Coverage,
}

/// Writes a file for each of `tasks` and each split.
pub fn run(exam: &Exam, tasks: &[String]) -> Result<Vec<Written>> {
    let emulate = Emulate { given: None, seed: exam.seed };
    let lift = Lift(Sandbox::new(exam.bench.lab.compiler.timeout)?);
    let mut files = Vec::new();
    for split in [Split::Train, Split::Validation, Split::Test] {
        let is_in_split = |project: &&Project| project.split.unwrap_or(Split::Train) == split;
        let projects: Vec<&Project> = exam.projects.iter().filter(is_in_split).collect();
        files.extend(write(exam, tasks, &Tune, split, &projects)?);
        files.extend(write(exam, tasks, &emulate, split, &projects)?);
        files.extend(write(exam, tasks, &lift, split, &projects)?);
    }
    Ok(files)
}

/// `None` if there are no projects, or the task is not wanted.
fn write<T: Task>(
    exam: &Exam,
    tasks: &[String],
    task: &T,
    split: Split,
    projects: &[&Project],
) -> Result<Option<Written>> {
    if projects.is_empty() || !tasks.iter().any(|name| name == T::NAME) {
        return Ok(None);
    }
    let name = format!("{}.{split}.jsonl", T::NAME);
    let path = exam.output.join(&name);
    let cannot_write = || format!("cannot write '{}'", path.display());
    let mut file = Output::create(&path)?;
    let mut examiner = Examiner::new(exam, task, Nobody);
    let (mut pairs, mut too_large) = (0, 0);
    for project in projects {
        let mut lines = String::new();
        examiner.examine(project, |unit, questions| {
            let pieces: Vec<&Piece> = questions.iter().map(|question| &question.piece).collect();
            for (question, answer) in questions.iter().zip(task.answers(unit, &pieces)?) {
                if !exam.limits.holds(tokens(&question.prompt.text) + tokens(&answer)) {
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
