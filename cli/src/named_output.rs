//! Checks a file that the user named as an output, before any work is done for it.

use anyhow::{Result, ensure};
use auspex_policy::files::{held_by, is_same_file};
use std::path::Path;

pub struct Kind {
    /// As in "it is not a page".
    pub name: &'static str,
    pub endings: &'static [&'static str],
    /// How such a file starts, whatever its name.
    pub start: &'static [u8],
}

/// A slip on the command line must not cost a program or a source, so the output replaces only a
/// file of its own kind.
pub fn check<'a>(
    file: &Path,
    kind: &Kind,
    inputs: impl IntoIterator<Item = &'a Path>,
) -> Result<()> {
    let cannot = format!("cannot write '{}'", file.display());
    let folder = std::path::absolute(file)?.with_file_name("");
    ensure!(folder.is_dir(), "{cannot}: its folder does not exist");
    for input in inputs {
        ensure!(!is_same_file(file, input), "{cannot}: it is the input '{}'", input.display());
    }
    let Some(held) = held_by(file)? else { return Ok(()) };
    let name = file.canonicalize()?.to_string_lossy().to_lowercase();
    // Such as /dev/stdout, which is added to and not replaced.
    let is_stream =
        ["/proc/self/fd/1", "/proc/self/fd/2"].iter().any(|it| is_same_file(file, it.as_ref()));
    ensure!(
        is_stream
            || held.starts_with(kind.start)
            || kind.endings.iter().any(|it| name.ends_with(it)),
        "{cannot}: it exists, and is not {}; choose another name, or remove it",
        kind.name
    );
    Ok(())
}
