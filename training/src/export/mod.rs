//! `auspex export`: logs in the formats that other tools read.

mod columns;
mod parquet;
mod rows;
mod training_logger;

use anyhow::{Context, Result, bail, ensure};
use auspex_policy::files::{Output, back_up_unless_marked, create_folder};
use columns::{LAYOUTS, Layout};
use rows::Row;
use serde_json::{Value, json};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// Raised when a column or a tensor changes its meaning.
const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Options {
    /// Folders that AUSPEX_LOG named, or logs in them
    #[arg(required = true)]
    logs: Vec<PathBuf>,
    /// The format to write
    #[arg(long)]
    format: Format,
    /// Only this policy's logs; may be repeated
    #[arg(long, value_parser = LAYOUTS.each_ref().map(|layout| layout.schema.policy))]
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

/// The rows of one log.
struct Batch {
    /// The file's name, without the policy and the extension.
    name: String,
    rows: Vec<Row>,
}

pub fn run(options: &Options) -> Result<()> {
    let files: Vec<PathBuf> = files_in(&options.logs)?;
    let is_wanted = |layout: &&Layout| {
        options.policy.is_empty() || options.policy.iter().any(|name| name == layout.schema.policy)
    };
    let mut found_any = false;
    for layout in LAYOUTS.iter().filter(is_wanted) {
        let logs = Vec::from_iter(files.iter().filter(|file| layout.log_name(file).is_some()));
        if !logs.is_empty() {
            found_any = true;
            export(layout, &logs, options)?;
        }
    }
    if !found_any {
        let policies = if options.policy.is_empty() { "POLICY" } else { &options.policy.join("|") };
        let places = Vec::from_iter(options.logs.iter().map(|it| it.display().to_string()));
        bail!("found no NAME.{policies}.jsonl in '{}'; build with AUSPEX_LOG", places.join("', '"));
    }
    Ok(())
}

/// In a fixed order, and each once.
fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let list = || {
            if path.metadata()?.is_dir() {
                return path.read_dir()?.map(|entry| Ok(entry?.path())).collect();
            }
            let is_log = LAYOUTS.iter().any(|layout| layout.log_name(path).is_some());
            ensure!(is_log, "a log's name ends in .POLICY.jsonl");
            Ok(vec![path.clone()])
        };
        files.extend(list().with_context(|| format!("cannot read '{}'", path.display()))?);
    }
    files.sort();
    files.dedup();
    Ok(files)
}

/// Holds one log in memory at a time, and names the output only once it is whole.
fn export(layout: &Layout, logs: &[&PathBuf], options: &Options) -> Result<()> {
    let extension = match options.format {
        Format::TrainingLogger => "log",
        Format::Parquet => "parquet",
    };
    let path = options.output.join(format!("{}.{extension}", layout.schema.policy));
    create_folder(&options.output)?;
    let mut output = Output::create(&path)?;
    let mut write = || {
        let mut out = BufWriter::new(&mut output);
        let batches = logs.iter().map(|log| read(layout, log));
        let count = match options.format {
            Format::TrainingLogger => training_logger::write(layout, batches, &mut out)?,
            Format::Parquet => parquet::write(layout, batches, &mut out)?,
        };
        out.flush()?;
        anyhow::Ok(count)
    };
    let count = write().with_context(|| format!("cannot write '{}'", path.display()))?;
    back_up_unless_marked(&path, &format!(r#""policy":"{}","schema":"#, layout.schema.policy))?;
    output.finish()?;
    let said = format!("wrote {}: {count} decisions from {} logs", path.display(), logs.len());
    Ok(writeln!(std::io::stdout(), "{said}")?)
}

fn read(layout: &Layout, log: &Path) -> Result<Batch> {
    let name = layout.log_name(log).unwrap_or_default();
    Ok(Batch { rows: rows::read(layout, log, &name)?, name })
}

/// What both formats say about themselves.
fn description(layout: &Layout) -> Value {
    let schema = layout.schema;
    json!({
        "version": VERSION,
        "policy": schema.policy,
        "schema": schema.hash(),
        "features": schema.names,
        "outputs": schema.outputs,
        "actions": (layout.actions)(),
    })
}
