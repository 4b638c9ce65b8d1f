//! Packs a sweep with all that it needs on a machine that has only a shell and glibc.

use super::plan::{LIBRARIES, PROBE, SCRIPT};
use crate::sweep::build::PROGRAM;
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::process;
use auspex_policy::files::{back_up, create_folder, write_whole};
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use walkdir::WalkDir;

/// The folder that the bundled program runs in.
pub const DATA: &str = "data";
const MAX_BYTES: u64 = 50_000_000;
/// These must match the other machine's loader, so they stay behind.
const GLIBC: [&str; 8] =
    ["libc", "libm", "libmvec", "libdl", "libpthread", "librt", "libutil", "libresolv"];

/// The one folder that the bundle unpacks to.
pub fn folder_name(bundle: &Path) -> Result<&str> {
    let name = bundle.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let stem = name.strip_suffix(".tar.gz").or(name.strip_suffix(".tgz"));
    stem.filter(|stem| !matches!(*stem, "" | "." | ".."))
        .with_context(|| format!("the bundle '{}' needs a name like NAME.tar.gz", bundle.display()))
}

/// A file under the current folder keeps its relative path, and any other only its name.
pub fn add_data(folder: &Path, files: &[impl AsRef<Path>]) -> Result<()> {
    let data = folder.join(DATA);
    create_folder(&data)?;
    files.iter().map(AsRef::as_ref).try_for_each(|file| {
        link_data(file, &data).with_context(|| format!("cannot bundle '{}'", file.display()))
    })
}

/// Only `tar` reads the data, so that none is copied for a bundle that is then too large. Folders
/// are made anew, as another --file must not be added to the user's own through a link.
fn link_data(file: &Path, data: &Path) -> Result<()> {
    let original = file.canonicalize()?;
    let is_below =
        file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let name = file.file_name().or(original.file_name()).context("it has no name")?;
    let place = data.join(if is_below { file } else { name.as_ref() });
    ensure!(place.is_dir() || !place.exists(), "another --file has that name");
    create_folder(place.parent().unwrap_or(data))?;
    let staged = data.canonicalize()?;
    let entries = WalkDir::new(&original).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| Some(entry.path()) != staged.parent()) {
        let entry = entry?;
        let (path, below) = (entry.path(), entry.path().strip_prefix(&original)?);
        let link = PathBuf::from_iter(place.components().chain(below.components()));
        if entry.file_type().is_dir() {
            create_folder(&link)?;
            continue;
        }
        ensure!(entry.file_type().is_file(), "'{}' is no file or folder", path.display());
        File::open(path).with_context(|| format!("cannot read '{}'", path.display()))?;
        if link.canonicalize().ok() != Some(path.canonicalize()?) {
            ensure!(!link.exists(), "another --file has the name '{}'", below.display());
            symlink(path, link)?;
        }
    }
    Ok(())
}

fn add_libraries(folder: &Path, program: &str) -> Result<()> {
    let listing =
        process::output(Command::new("ldd").arg(folder.join(program))).context("cannot run ldd")?;
    for line in String::from_utf8_lossy(&listing.stdout).lines() {
        let Some((name, found)) = line.trim().split_once(" => ") else { continue };
        let Some((path, _address)) = found.rsplit_once(" (") else {
            bail!("cannot find the program's library {name}; add its folder to LD_LIBRARY_PATH");
        };
        let is_glibc = name.split_once(".so").is_some_and(|(stem, _)| GLIBC.contains(&stem));
        let place = folder.join(LIBRARIES).join(name);
        if !is_glibc && !place.exists() {
            symlink(std::path::absolute(path)?, place)?;
        }
    }
    Ok(())
}

/// Whether the archive is an earlier bundle that has not been run, and so holds nothing dear.
fn is_unused(bundle: &Path, name: &str) -> bool {
    let listing = process::output(
        Command::new("tar").args(["--list", "--force-local", "--file"]).arg(bundle),
    );
    let listing =
        listing.map(|it| String::from_utf8_lossy(&it.stdout).into_owned()).unwrap_or_default();
    listing.lines().any(|file| file == format!("{name}/{SCRIPT}")) && !listing.contains(".status\n")
}

/// Stops as soon as the archive reaches the limit, however much data is left.
fn compress(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let mut messages = tempfile::tempfile().context("cannot create a temporary file")?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--dereference", "--hard-dereference", "--file=-"]);
    tar.args(["--owner=0", "--group=0", "--mode=u+w,a+rX"]);
    tar.arg("-C").arg(folder.join("..")).args(["--", name]);
    tar.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(messages.try_clone()?);
    let mut tar = process::spawn(&mut tar).context("cannot run tar")?;
    let mut archive = Vec::new();
    // Closing the pipe ends tar and gzip.
    let read =
        tar.stdout.take().expect("it was asked for").take(MAX_BYTES).read_to_end(&mut archive);
    let status = tar.wait()?;
    ensure!(
        (read? as u64) < MAX_BYTES,
        "the bundle is too large: the limit is {} MB, compressed; give it less data or leave out -g",
        megabytes(MAX_BYTES)
    );
    if !status.success() {
        messages.rewind()?;
        let messages = std::io::read_to_string(messages).unwrap_or_default();
        bail!("tar failed ({status}): {}", messages.lines().next().unwrap_or_default());
    }
    Ok(archive)
}

fn megabytes(bytes: u64) -> f64 {
    bytes as f64 / 1e6
}

pub fn pack(folder: &Path, bundle: &Path) -> Result<()> {
    create_folder(&folder.join(LIBRARIES))?;
    add_libraries(folder, PROGRAM)?;
    add_libraries(folder, PROBE)?;
    let name = folder_name(bundle)?;
    let archive = compress(folder, name)?;
    if bundle.is_file() && !is_unused(bundle, name) {
        back_up(bundle)?;
    }
    write_whole(bundle, &archive)?;
    eprintln!(
        "wrote {} ({:.1} MB). Unpack it on the other machine and run `sh {name}/run.sh`.\n\
         Then bring that folder back for `auspex sweep -o DIR --read {name}`.",
        bundle.display(),
        megabytes(archive.len() as u64)
    );
    Ok(())
}
