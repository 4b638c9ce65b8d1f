//! `auspex size`: what the size predictor says about a file, and how right it is on a corpus.

mod accuracy;

use crate::arguments::CompilerOptions;
use crate::arguments::Selection;
use crate::measure::Setup;
use crate::measure::models_in;
use crate::table::{self, plain};
use anyhow::{Context, Result};
use auspex_corpus::without_side_outputs;
use auspex_policy::log::Action;
use auspex_policy::tune::SCHEMA;
use serde::Serialize;
use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;

/// More columns than this would not fit a terminal. JSON has them all.
const SHOWN_ACTIONS: usize = 3;

#[derive(clap::Args)]
pub struct Options {
    /// A source, .ll or .bc file, compiled at -Oz
    #[arg(required_unless_present = "corpus", conflicts_with = "corpus")]
    file: Option<PathBuf>,
    /// Also compile each function under each action, and show the true sizes
    #[arg(long, requires = "file")]
    measure: bool,
    /// Report the predictor's error on this corpus
    #[arg(long)]
    corpus: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// A folder of models [default: the embedded ones]
    #[arg(long)]
    models: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    compiler: CompilerOptions,
    /// More flags for clang
    #[arg(last = true, requires = "file")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, Serialize)]
struct Bytes {
    predicted: i64,
    measured: Option<i64>,
}

#[derive(Serialize)]
struct FunctionRow {
    function: String,
    instructions: i32,
    /// With no action taken.
    bytes: Bytes,
    /// After each action that is legal for it.
    after: BTreeMap<String, Bytes>,
}

impl FunctionRow {
    /// `survey` is from a compile under [`surveying`], or empty.
    fn all(log: &[Action], survey: &[Action]) -> Vec<FunctionRow> {
        let survey: HashMap<_, _> =
            survey.iter().map(|line| ((&*line.function, &*line.action), line)).collect();
        let row = |lines| {
            FunctionRow::of(lines, |line| survey.get(&(&*line.function, &*line.action)).copied())
        };
        log.chunk_by(|one, next| one.function == next.function).filter_map(row).collect()
    }

    fn of<'a>(
        lines: &'a [Action],
        surveyed: impl Fn(&'a Action) -> Option<&'a Action>,
    ) -> Option<FunctionRow> {
        let first = &lines[0];
        let bytes = Bytes {
            predicted: first.predicted_bytes? as i64,
            measured: surveyed(first).and_then(|line| line.bytes).map(|bytes| bytes as i64),
        };
        let after = |line: &'a Action| {
            let predicted = bytes.predicted - line.score?.round() as i64;
            let saved = surveyed(line).and_then(|line| line.saved);
            let measured = bytes.measured.zip(saved).map(|(bytes, saved)| bytes - i64::from(saved));
            Some((line.action.clone(), Bytes { predicted, measured }))
        };
        let mut features = SCHEMA.names.iter().zip(first.features.as_ref()?);
        Some(FunctionRow {
            function: first.function.clone(),
            instructions: *features.find(|(name, _)| **name == "instructions")?.1,
            bytes,
            after: lines.iter().filter_map(after).collect(),
        })
    }

    fn cells(&self) -> Vec<String> {
        let show = |bytes: &Bytes| match bytes.measured {
            Some(measured) => format!("{} ({measured})", bytes.predicted),
            None => bytes.predicted.to_string(),
        };
        let mut best: Vec<_> =
            self.after.iter().filter(|(_, bytes)| bytes.predicted < self.bytes.predicted).collect();
        best.sort_by_key(|(_, bytes)| bytes.predicted);
        let best: Vec<_> = best
            .iter()
            .take(SHOWN_ACTIONS)
            .map(|(name, bytes)| format!("{name} {}", show(bytes)))
            .collect();
        vec![
            plain(&self.function),
            self.instructions.to_string(),
            show(&self.bytes),
            best.join(", "),
        ]
    }
}

/// With a model that takes no action, a survey measures each action on its own.
fn surveying(setup: &Setup) -> Setup {
    setup.clone().model(&SCHEMA, crate::make_model::constant(&SCHEMA, -1.0).to_onnx(&SCHEMA).into())
}

pub fn run(options: &Options) -> Result<()> {
    let (compiler, setup) = (options.compiler.open()?, models_in(options.models.as_deref())?);
    let text = match (&options.corpus, &options.file) {
        (Some(corpus), _) => {
            accuracy::report(compiler, corpus, &options.selection, &setup, options.json)?
        }
        (None, file) => {
            let file = file.as_ref().context("name a file or a corpus")?;
            let log = |setup: Setup| {
                let mut command = compiler.clang();
                command
                    .args(["-Oz", "-c"])
                    .args(without_side_outputs(&options.flags, ".".as_ref())?)
                    .arg(std::path::absolute(file)?);
                let compiled = compiler.compile(command, &setup.logged());
                compiled
                    .with_context(|| format!("cannot compile '{}'", file.display()))?
                    .actions(&SCHEMA)
            };
            let survey = options
                .measure
                .then(|| log(surveying(&setup).setting("AUSPEX_SURVEY", SCHEMA.policy)));
            describe(
                &FunctionRow::all(&log(setup)?, &survey.transpose()?.unwrap_or_default()),
                options,
            )?
        }
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn describe(functions: &[FunctionRow], options: &Options) -> Result<String> {
    if options.json {
        return Ok(serde_json::to_string_pretty(functions)? + "\n");
    }
    if functions.is_empty() {
        eprintln!("no function can be tuned: see why with -Rpass-missed=auspex-tune");
    }
    let bytes = if options.measure { "Bytes (measured)" } else { "Bytes" };
    let header = ["Function", "Instructions", bytes, "Bytes after the best actions"]
        .map(String::from)
        .to_vec();
    Ok(table::render(
        &[header].into_iter().chain(functions.iter().map(FunctionRow::cells)).collect::<Vec<_>>(),
    ))
}
