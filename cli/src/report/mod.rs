//! `auspex report`: where the bytes of a stock and an Auspex build went, and which decisions did it.

mod adoption;
mod advice;
mod as_built;
mod attribution;
mod code;
mod comparison;
mod contents;
mod decisions;
mod dwarf;
mod excerpts;
mod exclusions;
mod heat;
mod idle;
mod image;
mod limits;
mod linked;
mod markdown;
mod names;
mod origins;
mod page;
mod program;
mod rebuilt;
mod regressions;
mod remarks;
mod rival;
mod shared_code;
mod side_by_side;
mod stack;
mod terminal;

use crate::arguments::CompilerOptions;
use crate::arguments::Selection;
use crate::named_output::{self, Kind};
use anyhow::{Result, ensure};
use auspex_policy::files::write_whole;
use auspex_training::curve;
use contents::Report;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

/// Apart from 1 for an error, and 2 for a wrong command line.
const PAST_THE_LIMIT: i32 = 3;

const PAGE: Kind = Kind { name: "a page", endings: &[".html", ".htm"], start: b"<!doctype html" };

const EXAMPLES: &str = "\
Examples:
  auspex report build --html report.html    # builds with and without Auspex
  auspex report . --link build.log --lto    # GCC, clang and Auspex, as the build links them
  auspex report app.elf --max-size 176K
  auspex report stock/app auspex/app --logs logs --max-growth 0    # exits with 3 if it grew
  auspex report --training models --html curve.html";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Options {
    /// A folder with compile_commands.json, a corpus, or a program; of two, the one built without Auspex
    #[arg(value_name = "BUILD|STOCK", required_unless_present_any = ["training", "advice"])]
    first: Option<PathBuf>,
    /// The same program built with Auspex
    #[arg(value_name = "AUSPEX", conflicts_with_all = [&rebuilt::OWN_OPTIONS[..], &as_built::OWN_OPTIONS].concat())]
    second: Option<PathBuf>,
    /// Write one self-contained page here
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print JSON, not the summary
    #[arg(long)]
    json: bool,
    /// The rows of each table in the summary
    #[arg(long, value_name = "N", default_value_t = 8)]
    top: usize,
    /// The models that decide [default: AUSPEX_MODELS, or the embedded ones]
    #[arg(long, value_name = "MODELS")]
    models: Option<PathBuf>,
    /// Draw the learning curves in this folder of `auspex train`; may be repeated [default: that of the models]
    #[arg(long, value_name = "MODELS")]
    training: Vec<PathBuf>,
    /// The folder of AUSPEX_ADVICE; may be repeated
    #[arg(long, value_name = "DIR")]
    advice: Vec<PathBuf>,
    #[command(flatten)]
    limits: limits::Options,
    #[command(flatten, next_help_heading = "For two programs")]
    linked: linked::Options,
    #[command(flatten, next_help_heading = "For the image that a build folder links")]
    as_built: as_built::Options,
    #[command(flatten, next_help_heading = "For a build folder or a corpus")]
    rebuilt: rebuilt::Options,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: CompilerOptions,
}

pub fn run(options: &Options) -> Result<()> {
    if let Some(file) = &options.html {
        let inputs = options.first.iter().chain(&options.second).map(PathBuf::as_path);
        named_output::check(file, &PAGE, inputs.chain(options.linked.steps()))?;
    }
    // Never freed, because a large program's report has millions of strings.
    let report = Box::leak(Box::new(gather(options)?));
    let write = |file: &PathBuf| write_whole(file, page::render(report)?.as_bytes());
    let written = options.html.as_ref().map_or(Ok(()), write);
    let printed = written.and_then(|()| Ok(print(report, options)?));
    // Even if the reader of the page or the output has left, which is otherwise a success.
    if !report.exceeded_limits.is_empty() {
        report.exceeded_limits.iter().for_each(|limit| eprintln!("error: {limit}"));
        if let Err(error) = printed {
            eprintln!("error: {error:#}");
        }
        std::process::exit(PAST_THE_LIMIT);
    }
    printed
}

fn gather(options: &Options) -> Result<Report> {
    let inherited = std::env::var_os("AUSPEX_MODELS").filter(|folder| !folder.is_empty());
    let folder = options.models.clone().or(inherited.map(PathBuf::from));
    let models = attribution::Models::in_folder(folder.as_deref())?;

    let mut report = Report::default();
    for folder in &options.training {
        let curves = curve::in_folder(folder)?;
        ensure!(!curves.is_empty(), "'{}' holds no POLICY{}", folder.display(), curve::SUFFIX);
        report.training.extend(curves);
    }
    if let Some(folder) = folder.as_ref().filter(|_| options.training.is_empty()) {
        report.training = curve::in_folder(folder)?;
    }
    for folder in &options.advice {
        report.advice.extend(advice::in_folder(folder)?);
    }
    match (&options.first, &options.second) {
        (Some(stock), Some(auspex)) => {
            linked::compare(stock, auspex, &options.linked, &mut report)?
        }
        (Some(program), None) if linked::is_program(program) => {
            ensure!(
                !options.limits.compares(),
                "--max-growth needs a second program to compare with"
            );
            linked::describe(program, &mut report)?
        }
        (Some(build), None) => {
            let values = rebuilt::values(folder.as_deref(), &options.rebuilt)?;
            if !as_built::compare(build, options, &values, &mut report)? {
                rebuilt::compare(build, folder.as_deref(), options, &values, &mut report)?
            }
        }
        (None, _) => {}
    }
    // What changed the code comes before what is only advised.
    report.advice.sort_by_key(|it| remarks::policies().position(|policy| policy == it.policy));
    models.explain(&mut report);
    excerpts::add(&mut report.decisions);
    if let Some(comparison) = &report.comparison {
        report.exceeded_limits = options.limits.exceeded(&comparison.total, &report.doubts);
    }
    Ok(report)
}

fn print(report: &Report, options: &Options) -> std::io::Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    if options.json {
        serde_json::to_writer(&mut out, report)?;
        writeln!(out)?;
    } else {
        out.write_all(terminal::render(report, options.top).as_bytes())?;
    }
    out.flush()
}
