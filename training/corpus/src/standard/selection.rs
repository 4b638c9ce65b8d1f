//! Chooses what to build, and keeps projects without a split apart from the standard corpus.

use super::build::Build;
use anyhow::{Result, bail};
use std::path::Path;

/// The builds named in `only`, or all that have a split.
///
/// Some projects without a split are old releases of held-out ones. So that training on the
/// standard corpus cannot see them, one folder never holds both kinds.
pub fn select<'a>(
    builds: &'a [Build<'a>],
    only: &[String],
    output: &Path,
) -> Result<Vec<&'a Build<'a>>> {
    if let Some(unknown) = only.iter().find(|name| !builds.iter().any(|b| b.is_called(name))) {
        let names: Vec<_> = builds.iter().map(|build| build.name.as_str()).collect();
        bail!("no standard project is called `{unknown}`; there are: {}", names.join(", "));
    }
    let is_wanted = |build: &&Build| match only {
        [] => build.recipe.split.is_some(),
        names => names.iter().any(|name| build.is_called(name)),
    };
    let together = builds.iter().filter(|build| is_wanted(build) || build.is_started(output));
    let (split, apart): (Vec<_>, Vec<_>) = together.partition(|build| build.recipe.split.is_some());
    if let (Some(split), Some(apart)) = (split.first(), apart.first()) {
        bail!(
            "`{}` has no split and `{}` has one, so they cannot share {}; use two folders",
            apart.name,
            split.name,
            output.display()
        );
    }
    Ok(builds.iter().filter(is_wanted).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::write_atomically;
    use crate::standard::manifest::Manifest;

    /// The names selected for a folder that already holds the projects in `present`.
    fn selected(only: &[&str], present: &[&str]) -> Result<Vec<String>> {
        let output = tempfile::tempdir()?;
        for name in present {
            write_atomically(&output.path().join(name).join("state.json"), b"{}")?;
        }
        let manifest = Manifest::embedded()?;
        let builds = Build::all(&manifest)?;
        let only: Vec<_> = only.iter().map(|name| name.to_string()).collect();
        Ok(select(&builds, &only, output.path())?.iter().map(|b| b.name.clone()).collect())
    }

    #[test]
    fn a_project_without_a_split_is_built_only_when_named() {
        let all = selected(&[], &[]).unwrap();
        assert!(all.iter().any(|name| name == "lua"));
        assert!(!all.iter().any(|name| name.starts_with("lua-5.1") || name == "sqlite"));
        assert_eq!(selected(&["lua-5.1"], &["zlib-1.2.8"]).unwrap(), ["lua-5.1"]);
    }

    #[test]
    fn projects_with_and_without_a_split_never_share_a_folder() {
        for result in [
            selected(&["lua-5.1", "lz4"], &[]),
            selected(&["lua-5.1"], &["lz4@riscv32"]),
            selected(&["lz4"], &["lua-5.1@thumbv7em"]),
            selected(&[], &["lua-5.1"]),
        ] {
            assert!(result.unwrap_err().to_string().contains("cannot share"));
        }
    }

    #[test]
    fn the_name_of_firmware_selects_its_variants() {
        assert_eq!(
            selected(&["lwip"], &[]).unwrap(),
            ["lwip@thumbv7em", "lwip@thumbv6m", "lwip@riscv32"]
        );
        assert_eq!(selected(&["lwip@riscv32"], &[]).unwrap(), ["lwip@riscv32"]);
        assert_eq!(selected(&["lz4"], &[]).unwrap(), ["lz4"]);
    }
}
