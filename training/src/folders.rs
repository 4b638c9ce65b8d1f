//! Lists the files of one kind in a folder that the user named: in order, and from subfolders too.

use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub fn files_ending(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let mut files = files_below(folder, "cannot read the folder")?;
    files.retain(|file| file.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()));
    Ok(files)
}

pub(crate) fn files_below(folder: &Path, complaint: &str) -> Result<Vec<PathBuf>> {
    let cannot = || format!("{complaint} '{}'", folder.display());
    let mut files = Vec::new();
    for entry in folder.read_dir().with_context(cannot)? {
        let entry = entry.with_context(cannot)?;
        match entry.file_type().with_context(cannot)?.is_dir() {
            true => files.extend(files_below(&entry.path(), complaint)?),
            false => files.push(entry.path()),
        }
    }
    files.sort();
    Ok(files)
}
