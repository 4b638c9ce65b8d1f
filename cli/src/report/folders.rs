//! Lists the files of one kind in a folder that the user named.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

/// In order, and from subfolders too.
pub fn files_ending(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let cannot = || format!("cannot read the folder '{}'", folder.display());
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(cannot)? {
        let entry = entry.with_context(cannot)?;
        if entry.file_type().with_context(cannot)?.is_dir() {
            files.extend(files_ending(&entry.path(), suffix)?);
        } else if entry.file_name().as_encoded_bytes().ends_with(suffix.as_bytes()) {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
