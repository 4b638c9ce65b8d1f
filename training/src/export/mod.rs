//! Logs in the formats that other tools read.

mod columns;
mod features;
mod parquet;
mod rows;
mod training_logger;

pub use columns::Layout;

use anyhow::{Context, Result, ensure};
use auspex_policy::files::{Output, back_up_unless_marked, create_folder};
use features::Features;
use rows::Row;
use serde_json::{Value, json};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

/// Raised when a column or a tensor changes its meaning.
const VERSION: u32 = 1;

#[derive(Clone, Copy)]
pub enum Format {
    TrainingLogger,
    Parquet,
}

/// The rows of one log.
struct Batch {
    /// The file's name, without the policy and the extension.
    name: String,
    rows: Vec<Row>,
}

/// In a fixed order, and each once.
pub fn files_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        let list = || {
            if path.metadata()?.is_dir() {
                return path.read_dir()?.map(|entry| Ok(entry?.path())).collect();
            }
            let is_log = Layout::all().any(|layout| layout.log_name(path).is_some());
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
/// Gives that name, and the count of decisions.
pub fn export(
    layout: &Layout,
    logs: &[&PathBuf],
    format: Format,
    folder: &Path,
) -> Result<(PathBuf, usize)> {
    let extension = match format {
        Format::TrainingLogger => "log",
        Format::Parquet => "parquet",
    };
    let path = folder.join(format!("{}.{extension}", layout.schema.policy));
    let features = &Features::of(logs, layout.schema)?;
    create_folder(folder)?;
    let mut output = Output::create(&path)?;
    let mut write = || {
        let mut out = BufWriter::new(&mut output);
        let batches = logs.iter().map(|log| read(layout, features, log));
        let count = match format {
            Format::TrainingLogger => training_logger::write(layout, features, batches, &mut out)?,
            Format::Parquet => parquet::write(layout, features, batches, &mut out)?,
        };
        out.flush()?;
        anyhow::Ok(count)
    };
    let count = write().with_context(|| format!("cannot write '{}'", path.display()))?;
    back_up_unless_marked(&path, &format!(r#""policy":"{}","schema":"#, layout.schema.policy))?;
    output.finish()?;
    Ok((path, count))
}

fn read(layout: &Layout, features: &Features, log: &Path) -> Result<Batch> {
    let name = layout.log_name(log).unwrap_or_default();
    Ok(Batch { rows: rows::read(layout, features, log, &name)?, name })
}

/// What both formats say about themselves.
fn description(layout: &Layout, features: &Features) -> Value {
    let schema = layout.schema;
    let is_retired = |name: &&String| !schema.names.contains(&name.as_str());
    json!({
        "version": VERSION,
        "policy": schema.policy,
        "schema": features.hash,
        "current_schema": schema.hash(),
        "features": features.names,
        "retired": Vec::from_iter(features.names.iter().filter(is_retired)),
        "outputs": schema.outputs,
        "actions": schema.actions,
    })
}
