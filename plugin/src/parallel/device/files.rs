//! Writes a module's manifest and header to the advice folder.

use anyhow::{Result, ensure};
use auspex_policy::device::advice::{FORMAT, Manifest, file_name};
use auspex_policy::device::{Advisor, Kernel};
use auspex_policy::files::{back_up_unless_marked, held_by, write_whole};
use std::path::Path;

pub fn write(folder: &Path, source: &str, kernels: &[Kernel], advisor: &Advisor) -> Result<()> {
    let named = |kernel| Ok((kernel, advisor.rules(kernel)?));
    let rules = kernels.iter().map(named).collect::<Result<_>>()?;
    let manifest = Manifest::new(source, advisor.labels, rules);
    let [json, header] =
        ["json", "h"].map(|it| folder.join(format!("{}.device.{it}", file_name(source))));

    let earlier = held_by(&json)?.and_then(|bytes| Manifest::parse(&bytes));
    if let Some(earlier) = earlier {
        let [theirs, ours] = [&earlier.source, source].map(|it| Path::new(it).canonicalize().ok());
        ensure!(
            theirs.is_none() || theirs == ours,
            "'{}' holds the advice for '{}'; give '{source}' an advice folder of its own",
            json.display(),
            earlier.source,
        );
    }
    update(&json, &manifest.to_json())?;
    update(&header, &manifest.to_header())
}

/// A source that includes its own header would be out of date forever if each compile touched it.
fn update(path: &Path, text: &str) -> Result<()> {
    if held_by(path)?.is_some_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    back_up_unless_marked(path, FORMAT)?;
    write_whole(path, text.as_bytes())
}
