//! The standard corpus: the real projects that the files in `standard/` pin.

mod build;
mod manifest;
mod rust;
mod selection;
mod source;

use crate::driver::Clang;
use crate::layout::{Description, Origin};
use crate::{Extraction, process, progress};
use anyhow::{Context, Result, bail};
use build::Build;
use indicatif::ProgressIterator;
use manifest::Manifest;
use std::path::{Path, PathBuf};

/// Downloads and compiles the projects named in `only`, or all that have a split, into `output`.
///
/// Projects that are there already are kept. One that fails is reported as skipped, whole, because
/// a part of it would not have the published size.
pub fn build_standard(output: &Path, only: &[String]) -> Result<Extraction> {
    let manifest = Manifest::embedded()?;
    let builds = Build::all(&manifest)?;
    let mut pending = selection::select(&builds, only, output)?;
    let listed = Description::replaced_in(output, Origin::Standard)?;
    pending.retain(|build| build.finished(output).is_none());
    pending.iter().try_for_each(|build| build.check_headers())?;

    let clang = Clang::find()?;
    let sources = tempfile::tempdir().context("cannot create a temporary folder")?;
    let mut skipped = Vec::new();
    for build in pending.iter().progress_with(progress::bar(pending.len(), "projects")) {
        let root = source::unpack(build.recipe, sources.path(), false)?;
        match process::unless_disk_is_full(build.run(&clang, &root, output, &listed))? {
            Ok(()) => {}
            // A missing tool or a folder that cannot be written is no fault of the project.
            Err(error) if error.is::<std::io::Error>() => return Err(error),
            Err(error) => skipped.push((build.name.clone(), format!("{error:#}"))),
        }
    }

    let projects: Vec<_> = builds.iter().filter_map(|build| build.finished(output)).collect();
    if let (true, Some((_, reason))) = (projects.is_empty(), skipped.first()) {
        bail!("the corpus would be empty: {reason}");
    }
    let modules = projects.iter().map(|project| project.modules.len()).sum();
    Description::new(projects, skipped.iter().cloned().collect()).write(output)?;
    Ok(Extraction { modules, skipped, ..Extraction::default() })
}

/// Unpacks the checksummed sources of a standard project under `folder`, and returns their root.
pub fn fetch_source(project: &str, folder: &Path) -> Result<PathBuf> {
    source::unpack(Manifest::embedded()?.project(project)?, folder, true)
}
