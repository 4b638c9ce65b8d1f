//! Reads what a build at the effort `search` measured, from its logs.

use anyhow::{Context, Result, ensure};
use auspex_policy::log::Log;
use auspex_policy::schema::Schema;
use serde::{Serialize, de::DeserializeOwned};
use std::path::{Path, PathBuf};

/// The lines of each log of this policy, in the order of the files' names.
pub fn read<Line: Serialize + DeserializeOwned>(
    folder: &Path,
    schema: &Schema,
    is_measured: impl Fn(&Line) -> bool,
) -> Result<Vec<Vec<Line>>> {
    let list = || {
        folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<PathBuf>>>()
    };
    let mut files =
        list().with_context(|| format!("cannot read the log folder '{}'", folder.display()))?;
    files.retain(|file| file.to_string_lossy().ends_with(&format!(".{}.jsonl", schema.policy)));
    files.sort();
    let logs: Vec<Vec<Line>> =
        files.iter().map(|file| Ok(Log::read(file, schema)?.decisions)).collect::<Result<_>>()?;
    ensure!(
        logs.iter().flatten().any(is_measured),
        "'{}' holds no measurements for {}: build with AUSPEX_EFFORT=search and AUSPEX_LOG",
        folder.display(),
        schema.policy
    );
    Ok(logs)
}
