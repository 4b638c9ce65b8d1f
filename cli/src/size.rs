//! `auspex size`: what the size predictor says about a file, and how right it is on a corpus.

use crate::arguments::{CompilerOptions, Selection};
use anyhow::{Context, Result, ensure};
use auspex_corpus::Corpus;
use auspex_policy::tune::SCHEMA;
use auspex_training::measure::{Compiler, Lab, Setup, models_in, survey_cost};
use auspex_training::size::{self, Bytes, FunctionRow, accuracy};
use auspex_training::table::{self, plain};
use std::io::Write;
use std::path::{Path, PathBuf};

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

pub fn run(options: &Options) -> Result<()> {
    let (compiler, setup) = (options.compiler.open()?, models_in(options.models.as_deref())?);
    let text = match &options.corpus {
        Some(corpus) => errors(compiler, corpus, &setup, options)?,
        None => functions(&compiler, &setup, options)?,
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

fn functions(compiler: &Compiler, setup: &Setup, options: &Options) -> Result<String> {
    let file = options.file.as_ref().context("name a file or a corpus")?;
    let functions = size::of_file(compiler, file, &options.flags, setup, options.measure)?;
    if options.json {
        return Ok(serde_json::to_string_pretty(&functions)? + "\n");
    }
    if functions.is_empty() {
        eprintln!("no function can be tuned: see why with -Rpass-missed=auspex-tune");
    }
    let bytes = if options.measure { "Bytes (measured)" } else { "Bytes" };
    let header = ["Function", "Instructions", bytes, "Bytes after the best actions"];
    Ok(table::with_header(&header, functions.iter().map(cells)))
}

fn cells(row: &FunctionRow) -> Vec<String> {
    let show = |bytes: &Bytes| match bytes.measured {
        Some(measured) => format!("{} ({measured})", bytes.predicted),
        None => bytes.predicted.to_string(),
    };
    let mut best: Vec<_> =
        row.after.iter().filter(|(_, bytes)| bytes.predicted < row.bytes.predicted).collect();
    best.sort_by_key(|(_, bytes)| bytes.predicted);
    let best: Vec<_> = best
        .iter()
        .take(SHOWN_ACTIONS)
        .map(|(name, bytes)| format!("{name} {}", show(bytes)))
        .collect();
    vec![plain(&row.function), row.instructions.to_string(), show(&row.bytes), best.join(", ")]
}

fn errors(compiler: Compiler, corpus: &Path, setup: &Setup, options: &Options) -> Result<String> {
    let corpus = Corpus::open(corpus)?;
    let projects = options.selection.projects(&corpus)?;
    let modules: usize = projects.iter().map(|project| project.modules.len()).sum();
    let scratch = tempfile::tempdir()?;
    let cache = options.selection.cache.as_deref().unwrap_or(scratch.path());
    let lab = Lab::new(compiler, cache, modules * (survey_cost(&SCHEMA) + 1))?;
    let errors = accuracy::by_group(&lab, &projects, setup)?;
    for (module, reason) in lab.failures() {
        eprintln!("skipped {}: {}", plain(&module), plain(&reason));
    }
    ensure!(
        !errors.is_empty(),
        "found no function to measure: the corpus must be compiled with -Oz or -Os"
    );
    if options.json {
        return Ok(serde_json::to_string_pretty(&errors)? + "\n");
    }
    let header = [
        "Group",
        "Functions",
        "Error",
        "By count",
        "Error after an action",
        "By count",
        "Gain found",
    ];
    let rows = errors.iter().map(|(group, errors)| {
        let percents = [
            errors.bytes_percent,
            errors.instruction_count_percent,
            errors.after_action_percent,
            errors.instruction_count_after_action_percent,
            errors.gain_found_percent,
        ];
        let percents = percents.map(|percent| format!("{percent:.1}%"));
        [&[group.to_string(), errors.functions.to_string()][..], &percents].concat()
    });
    Ok(table::with_header(&header, rows))
}
