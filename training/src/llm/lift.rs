//! The model turns assembly into IR, which is compiled back and compared.

use super::client::{Client, Outcome};
use super::questions::{Exam, Examiner, Piece, Prompt, Question, Task, tokens};
use super::sandbox::Sandbox;
use super::text;
use super::unit::Unit;
use anyhow::{Result, ensure};
use auspex_policy::target::Target;
use rayon::prelude::*;
use serde::Serialize;

/// Directives and labels that place or describe code, and are no part of it.
#[rustfmt::skip]
const BOOKKEEPING: [&str; 14] = [".file", ".ident", ".text", ".section", ".p2align", ".prefalign", ".type",
    ".size", ".cfi_", ".globl", ".hidden", ".weak", ".Lfunc_", ".att_syntax"];

pub struct Lift(pub Sandbox);

impl Lift {
    /// The question and the reply go the same way, so the true IR is sure to match.
    fn assembly(&self, piece: &Piece, ir: &str) -> Result<String> {
        Ok(bare(&self.0.assembly(ir, piece.unit.module.triple())?))
    }

    /// Whether `ir` gives the `original` assembly. It is an error if it makes no round trip.
    fn is_exact(&self, piece: &Piece, ir: &str, original: &str) -> Result<bool> {
        let assembly = self.assembly(piece, ir)?;
        for label in original.lines().filter(|line| !line.starts_with(['.', '\t'])) {
            ensure!(
                assembly.lines().any(|line| line == label),
                "the IR lacks {}",
                text::excerpt(label)
            );
        }
        Ok(assembly == original)
    }

    fn judge(&self, Question { piece, replies, .. }: &Question) -> Result<Row> {
        let original = self.assembly(piece, &piece.ir)?;
        let replied = replies[0].code().and_then(|ir| self.is_exact(piece, ir, &original));
        let constant = self.is_exact(piece, &empty_functions(&piece.names()), &original);
        Ok(Row {
            module: piece.unit.module.name.clone(),
            functions: piece.names(),
            is_exact: matches!(replied, Ok(true)),
            refusal: replied.err().map(|error| error.to_string()),
            constant_makes_round_trip: constant.is_ok(),
            constant_is_exact: matches!(constant, Ok(true)),
        })
    }
}

/// The constant answer, which reads nothing of the assembly but its names.
fn empty_functions(names: &[String]) -> String {
    let define = |name: &String| {
        let escaped: String = name.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        format!("define void @\"{escaped}\"() {{\n  ret void\n}}\n")
    };
    names.iter().map(define).collect()
}

/// Instructions, data and labels, with local labels numbered in the order of their first use.
fn bare(assembly: &str) -> String {
    let is_code = |line: &&str| {
        !line.trim().is_empty() && !BOOKKEEPING.iter().any(|it| line.trim_start().starts_with(it))
    };
    let code: String =
        assembly.lines().filter(is_code).map(|line| line.replace("@PLT", "") + "\n").collect();
    let mut parts = code.split(".L");
    let (mut text, mut labels) = (parts.next().unwrap_or_default().to_owned(), Vec::new());
    for part in parts {
        let end = part.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let (label, rest) = part.split_at(end.unwrap_or(part.len()));
        if !labels.contains(&label) {
            labels.push(label);
        }
        text += &format!(".L{}{rest}", labels.iter().take_while(|&&known| known != label).count());
    }
    text
}

impl Task for Lift {
    const NAME: &str = "lift";
    const NEEDS: &str = " for x86-64 or AArch64";

    fn suits_target(&self, triple: &str) -> bool {
        matches!(Target::of(triple), Some(Target::X86 | Target::AArch64))
    }

    fn prompt(&self, piece: &Piece) -> Result<Prompt> {
        let assembly = self.assembly(piece, &piece.ir)?;
        let text = format!(
            "LLVM compiled this assembly for {} at -Oz.\n\n{}\n\n\
             Write LLVM IR that compiles to the same assembly. Keep the names, declare what it uses, \
             and use no inline assembly. Reply with only the IR, in a fenced block.",
            piece.unit.module.triple(),
            text::fenced("asm", &assembly),
        );
        Ok(Prompt { text, reply_tokens: 4 * tokens(&assembly) + 256, ..Prompt::default() })
    }

    fn answers(&self, _: &Unit, pieces: &[&Piece]) -> Result<Vec<String>> {
        Ok(pieces.iter().map(|piece| text::fenced("llvm", &piece.ir)).collect())
    }
}

#[derive(Serialize)]
pub struct Row {
    module: String,
    functions: Vec<String>,
    /// Why there is no round trip.
    refusal: Option<String>,
    is_exact: bool,
    constant_makes_round_trip: bool,
    constant_is_exact: bool,
}

#[derive(Serialize)]
pub struct Score {
    pub round_trips: usize,
    pub exact_matches: usize,
}

#[derive(Serialize)]
pub struct Results {
    #[serde(flatten)]
    pub language_model: Score,
    pub constant: Score,
    pub questions: Vec<Row>,
}

pub fn run(exam: &Exam, client: Client) -> Result<Outcome<Results>> {
    let task = Lift(Sandbox::new(exam.bench.lab.compiler.timeout)?);
    let mut examiner = Examiner::new(exam, &task, client);
    let mut rows: Vec<Row> = Vec::new();
    for project in &exam.projects {
        examiner.examine(project, |_, questions| {
            rows.extend(questions.par_iter().map(|it| task.judge(it)).collect::<Result<Vec<_>>>()?);
            Ok(())
        })?;
    }
    let count = |test: fn(&Row) -> bool| rows.iter().filter(|row| test(row)).count();
    let language_model = Score {
        round_trips: count(|row| row.refusal.is_none()),
        exact_matches: count(|row| row.is_exact),
    };
    let constant = Score {
        round_trips: count(|row| row.constant_makes_round_trip),
        exact_matches: count(|row| row.constant_is_exact),
    };
    Ok(examiner.conclude(Results { language_model, constant, questions: rows }))
}
