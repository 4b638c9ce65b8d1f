//! A program that was built elsewhere with `AUSPEX_RECORD`, and the command that starts it.

use super::build::Source;
use anyhow::{Context, Result};
use auspex_policy::files::digest;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// The folder in which such a program leaves the bitcode of the regions that it runs.
pub const BITCODE_VARIABLE: &str = "AUSPEX_SWEEP_IR";
pub const BITCODE: &str = "ir";
pub const HINT: &str = "a program for --built needs AUSPEX_RECORD in its build";

/// After a launcher such as `mpirun`, the program is the last word that can be run.
pub fn name(command: &[String]) -> String {
    let can_run = |word: &&String| {
        Path::new(word).metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
    };
    let program = Path::new(command.iter().rfind(can_run).unwrap_or(&command[0]));
    program.file_name().unwrap_or_default().to_string_lossy().into()
}

/// It changes when a file that the command names does, so no old run is taken for a new one.
pub fn identity(command: &[String]) -> String {
    let state = |word: &String| {
        let file = Path::new(word).metadata().ok().filter(|file| file.is_file());
        (word.clone(), file.map(|file| (file.len(), file.mtime(), file.mtime_nsec())))
    };
    digest(&[format!("{:?}", Vec::from_iter(command.iter().map(state))).as_bytes()])
}

/// Those whose bitcode the runs have left in `folder`, as `DIGEST-FILE.bc`.
pub fn sources(folder: &Path) -> Result<Vec<Source>> {
    let entries = folder.join(BITCODE).read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.with_context(|| format!("cannot read in '{}'", folder.display()))?;
    let source = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let file_name = name.strip_suffix(".bc")?.split_once('-')?.1.to_owned();
        Some(Source { file_name, bitcode: Path::new(BITCODE).join(name) })
    };
    let mut sources = Vec::from_iter(entries.iter().filter_map(source));
    sources.sort_by(|a, b| a.bitcode.cmp(&b.bitcode));
    Ok(sources)
}
