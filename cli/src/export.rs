//! `auspex export`: logs in the formats that other tools read.

use anyhow::{Result, bail};
use auspex_training::export::{self, Layout, files_in};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// Folders that AUSPEX_LOG named, or logs in them
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The format to write
    #[arg(long)]
    format: Format,
    /// Only this policy's logs; may be repeated
    #[arg(long, value_parser = Vec::from_iter(Layout::all().map(|it| it.schema.policy)))]
    policy: Vec<String>,
    /// The folder to write one file for each policy in
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// POLICY.log, as LLVM's TrainingLogger writes it for MLGO
    TrainingLogger,
    /// POLICY.parquet, with a row for each decision
    Parquet,
}

pub fn run(options: &Options) -> Result<()> {
    let files: Vec<PathBuf> = files_in(&options.logs)?;
    let is_wanted = |layout: &Layout| {
        options.policy.is_empty() || options.policy.iter().any(|name| name == layout.schema.policy)
    };
    let format = match options.format {
        Format::TrainingLogger => export::Format::TrainingLogger,
        Format::Parquet => export::Format::Parquet,
    };
    let mut found_any = false;
    for layout in Layout::all().filter(is_wanted) {
        let logs = Vec::from_iter(files.iter().filter(|file| layout.log_name(file).is_some()));
        if !logs.is_empty() {
            found_any = true;
            let (path, count) = export::export(&layout, &logs, format, &options.output)?;
            let (path, logs) = (path.display(), logs.len());
            writeln!(std::io::stdout(), "wrote {path}: {count} decisions from {logs} logs")?;
        }
    }
    if !found_any {
        let policies = if options.policy.is_empty() { "POLICY" } else { &options.policy.join("|") };
        let places = Vec::from_iter(options.logs.iter().map(|it| it.display().to_string()));
        bail!("found no NAME.{policies}.jsonl in '{}'; build with AUSPEX_LOG", places.join("', '"));
    }
    Ok(())
}
