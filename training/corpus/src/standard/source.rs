//! Gets a project's sources through cargo, which knows the user's registry, mirror and proxy.

use super::manifest::{Archive, Recipe};
use crate::layout::write_atomically;
use crate::process::{self, TIME_LIMIT};
use anyhow::{Context, Result, ensure};
use auspex_policy::files::{back_up, held_by};
use glob::Pattern;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Unpacks a project under `folder`, unless it is there, and returns the project's root.
pub fn unpack(recipe: &Recipe, folder: &Path, is_users_folder: bool) -> Result<PathBuf> {
    let folder = std::path::absolute(folder)?;
    let unpacked = folder.join(recipe.archive.stem());
    let may_be_edited = is_users_folder && unpacked.is_dir();
    let generate = |path: &Path, text: &str| {
        if may_be_edited && held_by(path)?.is_some_and(|old| old != text.as_bytes()) {
            back_up(path)?;
        }
        write_atomically(path, text.as_bytes())
    };
    if !unpacked.is_dir() {
        let archive = download(&recipe.archive)?;
        // Moved into place when whole, so that a killed run leaves nothing that looks finished.
        let partial = fs::create_dir_all(&folder)
            .and_then(|()| tempfile::tempdir_in(&folder))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        let mut tar = Command::new("tar");
        tar.arg("-xzf").arg(&archive).arg("--no-same-owner").arg("-C").arg(partial.path());
        process::run(&mut tar, TIME_LIMIT)
            .with_context(|| format!("cannot unpack {}", archive.display()))?;
        fs::rename(partial.path().join(recipe.archive.stem()), &unpacked)
            .with_context(|| format!("cannot write {}", unpacked.display()))?;
    }
    let root: PathBuf = unpacked.join(&recipe.root).components().collect();
    for (name, text) in &recipe.generated {
        generate(&root.join(name), text)?;
    }
    for (name, template) in &recipe.templates {
        let path = root.join(template);
        let text =
            fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let is_blank = |line: &str| line.starts_with("#cmakedefine") || line.ends_with('@');
        let lines: Vec<_> = text.lines().filter(|line| !is_blank(line)).collect();
        generate(&root.join(name), &lines.join("\n"))?;
    }
    Ok(root)
}

/// The files to compile, relative to the project's root and sorted.
pub fn files(sources: &[String], excluded: &[&String], root: &Path) -> Result<Vec<String>> {
    let excluded = excluded.iter().map(|pattern| Pattern::new(pattern));
    let excluded = excluded.collect::<Result<Vec<_>, _>>()?;
    let mut files = Vec::new();
    for pattern in sources {
        let found = matches(root, pattern)?;
        ensure!(!found.is_empty(), "`{pattern}` matches nothing in {}", root.display());
        for path in found {
            files.push(path.strip_prefix(root)?.display().to_string());
        }
    }
    files.retain(|file| !excluded.iter().any(|pattern| pattern.matches(file)));
    files.sort();
    files.dedup();
    Ok(files)
}

fn matches(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>> {
    let folder = Pattern::escape(&folder.to_string_lossy());
    Ok(glob::glob(&format!("{folder}/{pattern}"))?.collect::<Result<_, _>>()?)
}

/// The archive in cargo's cache, with its checksum verified.
fn download(archive: &Archive) -> Result<PathBuf> {
    let cargo_home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
        .context("cannot find cargo's cache: set CARGO_HOME")?;
    let cached = || matches(&cargo_home, &format!("registry/cache/*/{}.crate", archive.stem()));
    if cached()?.is_empty() {
        // Unlike `cargo fetch`, this gets one crate without its dependencies. It runs outside any
        // workspace, whose lock file it would otherwise resolve.
        let package = format!("{}@{}", archive.name, archive.version);
        let mut cargo = Command::new("cargo");
        cargo.args(["info", &package]).current_dir("/");
        process::run(&mut cargo, TIME_LIMIT)
            .with_context(|| format!("cannot download the crate {package}"))?;
    }
    let path = cached()?.into_iter().next().with_context(|| {
        format!("cargo did not leave {}.crate in {}", archive.stem(), cargo_home.display())
    })?;
    verify(&path, &archive.sha256)?;
    Ok(path)
}

fn verify(path: &Path, expected: &str) -> Result<()> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let actual = format!("{:x}", Sha256::digest(bytes));
    ensure!(
        actual == expected,
        "{} has the checksum {actual}, not the pinned {expected}; delete it and try again",
        path.display()
    );
    Ok(())
}

impl Archive {
    fn stem(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_checksum_names_the_archive() {
        let archive = tempfile::NamedTempFile::new().unwrap();
        let of_nothing = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
        verify(archive.path(), of_nothing).unwrap();
        fs::write(&archive, "changed").unwrap();
        let error = verify(archive.path(), of_nothing).unwrap_err().to_string();
        assert!(error.contains(archive.path().to_str().unwrap()));
    }
}
