//! Packs a sweep with all that it needs on a machine that has only a shell and glibc.

use super::plan::{LIBRARIES, PROBE, SCRIPT};
use crate::sweep::build::PROGRAM;
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::process;
use auspex_policy::files::{back_up, create_folder, write_whole};
use std::os::unix::fs::symlink;
use std::path::{Component, Path};
use std::process::Command;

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
        copy_data(file, &data).with_context(|| format!("cannot bundle '{}'", file.display()))
    })
}

fn copy_data(file: &Path, data: &Path) -> Result<()> {
    let original = file.canonicalize()?;
    let is_below =
        file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    let name = file.file_name().or(original.file_name()).context("it has no name")?;
    let place = data.join(if is_below { file } else { name.as_ref() });
    ensure!(place.is_dir() || !place.exists(), "another --file has that name");
    create_folder(place.parent().unwrap_or(data))?;
    let mut copy = Command::new("cp");
    copy.args(["-RLT", "--no-preserve=mode"]).arg(original).arg(place);
    process::run(&mut copy, process::TIME_LIMIT)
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

pub fn pack(folder: &Path, bundle: &Path) -> Result<()> {
    create_folder(&folder.join(LIBRARIES))?;
    add_libraries(folder, PROGRAM)?;
    add_libraries(folder, PROBE)?;
    let name = folder_name(bundle)?;
    let packed = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    let mut tar = Command::new("tar");
    tar.args(["--create", "--gzip", "--dereference", "--owner=0", "--group=0", "--file"]);
    tar.arg(packed.path()).arg("-C").arg(folder.join("..")).args(["--", name]);
    process::run(&mut tar, process::TIME_LIMIT)?;
    let bytes = packed.path().metadata()?.len();
    let megabytes = |bytes| bytes as f64 / 1e6;
    ensure!(
        bytes < MAX_BYTES,
        "the bundle would take {:.1} MB, and the limit is {} MB; give it less data or leave out -g",
        megabytes(bytes),
        megabytes(MAX_BYTES)
    );
    if bundle.is_file() && !is_unused(bundle, name) {
        back_up(bundle)?;
    }
    write_whole(bundle, &std::fs::read(packed.path())?)?;
    eprintln!(
        "wrote {} ({:.1} MB). Unpack it on the other machine and run `sh {name}/run.sh`.\n\
         Then bring that folder back for `auspex sweep -o DIR --read {name}`.",
        bundle.display(),
        megabytes(bytes)
    );
    Ok(())
}
