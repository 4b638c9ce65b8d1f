//! Content hashes, and files that are either whole or absent.

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, Mode, OFlags};
use sha2::{Digest, Sha256};
use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::{fd::AsRawFd, unix::fs::PermissionsExt};
use std::path::Path;
use tempfile::{Builder, TempPath};

/// The SHA-256 of a list of byte strings, in hexadecimal.
pub fn digest(parts: &[&[u8]]) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    format!("{:x}", hasher.finalize())
}

pub fn create_folder(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).with_context(|| format!("cannot create '{}'", path.display()))
}

/// Replaces `path` in one step: a reader, or a kill at any moment, never meets half of it.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        let path = std::path::absolute(path)?;
        let folder = path.parent().unwrap_or(&path);
        // Network file systems have no unnamed files.
        let staged = stage_unnamed(folder, bytes).or_else(|_| stage_named(folder, bytes))?;
        Ok(staged.persist(&path)?)
    };
    write().with_context(|| format!("cannot write '{}'", path.display()))
}

/// The file gets a name only once it is whole, so a kill leaves not even a partial temporary.
fn stage_unnamed(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666))?);
    file.write_all(bytes)?;
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link =
        |name: &Path| Ok(rustix::fs::linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(Builder::new().make_in(folder, link)?.into_temp_path())
}

fn stage_named(folder: &Path, bytes: &[u8]) -> io::Result<TempPath> {
    let mut file = Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path())
}
