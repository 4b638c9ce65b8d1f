//! Copies of files that may be a user's work, made before an output takes their place.

use super::Output;
use anyhow::{Context, Result};
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// How far from either end of a file its mark may be.
const MARK_REACH: u64 = 1 << 20;

/// Writing to an empty file, a pipe or a device loses nothing, and reading a pipe may never end.
fn has_contents(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.is_file() && found.len() > 0)
}

/// What writing to `path` would replace.
pub fn held_by(path: &Path) -> Result<Option<Vec<u8>>> {
    let held = has_contents(path).then(|| std::fs::read(path)).transpose();
    held.with_context(|| format!("cannot read '{}'", path.display()))
}

/// With its mode, since the file may be private.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    let mut output = Output::create(to)?;
    let mut fill = || {
        let mut file = File::open(from)?;
        output.set_permissions(file.metadata()?.permissions())?;
        io::copy(&mut file, &mut output)
    };
    fill().with_context(|| format!("cannot copy '{}' to '{}'", from.display(), to.display()))?;
    output.finish()
}

/// Copies the file to `PATH.~1~` or the next free number, as `cp --backup` names it, and says so.
pub fn back_up(path: &Path) -> Result<()> {
    if !has_contents(path) {
        return Ok(());
    }
    let numbered = |number: u64| {
        PathBuf::from(OsString::from_iter([path.as_os_str(), format!(".~{number}~").as_ref()]))
    };
    let is_free = |name: &PathBuf| name.symlink_metadata().is_err();
    let backup = (1..).map(numbered).find(is_free).expect("the names have no end");
    copy(path, &backup)?;
    eprintln!("kept the earlier '{}' as '{}'", path.display(), backup.display());
    Ok(())
}

/// `mark` is text that each file of ours with this name has, near its start or its end.
pub fn back_up_unless_marked(path: &Path, mark: &str) -> Result<()> {
    let is_marked = || -> io::Result<bool> {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        let mut part = vec![0; length.min(MARK_REACH) as usize];
        for start in [0, length.saturating_sub(MARK_REACH)] {
            file.read_exact_at(&mut part, start)?;
            if String::from_utf8_lossy(&part).contains(mark) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let cannot_read = || format!("cannot read '{}'", path.display());
    let is_foreign = has_contents(path) && !is_marked().with_context(cannot_read)?;
    if is_foreign { back_up(path) } else { Ok(()) }
}
