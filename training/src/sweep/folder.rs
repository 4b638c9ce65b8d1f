//! The output folder, which many sweeps add to.

use anyhow::{Context, Result};
use auspex_policy::files::{held_by, write_whole};
use std::fs::File;
use std::path::Path;

/// Another sweep may finish at the same time.
pub fn lock(folder: &Path) -> Result<File> {
    let lock = File::open(folder)?;
    lock.lock().with_context(|| format!("cannot lock '{}'", folder.display()))?;
    Ok(lock)
}

/// `STEM.EXTENSION`, `STEM-2.EXTENSION` and so on.
pub fn numbered_names(stem: &str, extension: &str) -> impl Iterator<Item = String> {
    (1..).map(move |number| match number {
        1 => format!("{stem}.{extension}"),
        _ => format!("{stem}-{number}.{extension}"),
    })
}

/// Writes it in the `ir/` of `folder`, and gives its name there. It replaces only a file that
/// `is_outdated`: any other may be the user's, or that of other rows.
pub fn add_bitcode(
    folder: &Path,
    stem: &str,
    bitcode: &[u8],
    is_outdated: impl Fn(&String) -> bool,
) -> Result<String> {
    let path = |name: &str| folder.join("ir").join(name);
    let is_usable = |name: &String| {
        !path(name).exists()
            || is_outdated(name)
            || held_by(&path(name)).is_ok_and(|old| old.as_deref() == Some(bitcode))
    };
    let name = numbered_names(stem, "bc").find(is_usable).expect("the names have no end");
    write_whole(&path(&name), bitcode).map(|()| name)
}
