//! An output changes only the contents at its path. Links, pipes, devices, modes and owners stay.
//!
//! It is gathered elsewhere first, so a failure leaves the earlier contents. A plain file is then
//! replaced in one step: a reader, or a kill at any moment, never meets half of it.

use anyhow::{Context, Result};
use rustix::fs::{AtFlags, CWD, FallocateFlags, Mode, OFlags};
use rustix::io::Errno;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::{Builder, TempPath};

pub struct Output {
    path: PathBuf,
    staged: File,
    delivery: Delivery,
}

enum Delivery {
    /// The staged file takes this name. It has one of its own only where the file system insists.
    Rename(PathBuf, Option<TempPath>),
    /// A file with other names, or with an owner or attributes that a new file would lack.
    Overwrite(File),
    /// A pipe, a device, or a file that this process was handed open.
    Append(File),
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut output = Output::create(path)?;
    output.write_all(bytes).with_context(|| cannot_write(path))?;
    output.finish()
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.metadata(), other.metadata()), (Ok(one), Ok(other)) if is_same(&one, &other))
}

fn is_same(one: &Metadata, other: &Metadata) -> bool {
    (one.dev(), one.ino()) == (other.dev(), other.ino())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write '{}'", path.display())
}

impl Output {
    pub fn create(path: &Path) -> Result<Output> {
        let (staged, delivery) = prepare(path).with_context(|| cannot_write(path))?;
        Ok(Output { path: path.to_owned(), staged, delivery })
    }

    pub fn set_permissions(&self, permissions: Permissions) -> io::Result<()> {
        self.staged.set_permissions(permissions)
    }

    pub fn finish(self) -> Result<()> {
        log::debug!("writes {}", self.path.display());
        deliver(self.staged, self.delivery).with_context(|| cannot_write(&self.path))
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.staged.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.staged.flush()
    }
}

fn prepare(path: &Path) -> io::Result<(File, Delivery)> {
    let found = match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return stage(end_of_links(path)?),
        found => found?,
    };
    let elsewhere = |delivery| Ok((tempfile::tempfile()?, delivery));
    if let Some(stream) = own_stream(&found) {
        return elsewhere(Delivery::Append(stream));
    }
    let end = end_of_links(path)?;
    if !found.is_file() || end.is_symlink() {
        return elsewhere(Delivery::Append(File::options().append(true).open(path)?));
    }
    // Fails for a file that its user has made read-only.
    let file = File::options().write(true).open(path)?;
    if found.nlink() > 1 || has_attributes(&file) {
        return elsewhere(Delivery::Overwrite(file));
    }
    let lookalike = stage(end).and_then(|(staged, delivery)| {
        fchown(&staged, Some(found.uid()), Some(found.gid()))?;
        staged.set_permissions(found.permissions())?;
        Ok((staged, delivery))
    });
    match lookalike {
        Err(error) if error.kind() != ErrorKind::StorageFull => {
            elsewhere(Delivery::Overwrite(file))
        }
        lookalike => lookalike,
    }
}

/// It stops at a link in `/proc`, which stands for an open file and not for a name.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    while let Ok(target) = fs::read_link(&path) {
        let folder = folder_of(&path).canonicalize()?;
        if folder.starts_with("/proc") {
            break;
        }
        path = folder.join(target);
    }
    Ok(path)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Opened anew, it would have a position of its own, and what is printed next would overwrite it.
fn own_stream(found: &Metadata) -> Option<File> {
    let streams = [io::stdout().as_fd(), io::stderr().as_fd()].map(|it| it.try_clone_to_owned());
    let mut streams = streams.into_iter().flatten().map(File::from);
    streams.find(|stream| stream.metadata().is_ok_and(|own| is_same(&own, found)))
}

/// Such as an access list. A security module labels each new file by itself.
fn has_attributes(file: &File) -> bool {
    let mut names = [0; 1024];
    let length = rustix::fs::flistxattr(file, &mut names[..]).unwrap_or(0);
    let mut names = names[..length].split(|&byte| byte == 0);
    names.any(|name| !name.is_empty() && !name.starts_with(b"security."))
}

/// The file gets a name only once it is whole, so a kill leaves not even a partial temporary.
fn stage(path: PathBuf) -> io::Result<(File, Delivery)> {
    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let unnamed = rustix::fs::open(folder_of(&path), flags, Mode::from(0o666)).map(File::from);
    if let Some(file) = unnamed.ok().filter(|file| handle(file).exists()) {
        return Ok((file, Delivery::Rename(path, None)));
    }
    // Network file systems have no unnamed files.
    let permissions = Permissions::from_mode(0o666);
    let (file, name) =
        Builder::new().permissions(permissions).tempfile_in(folder_of(&path))?.into_parts();
    Ok((file, Delivery::Rename(path, Some(name))))
}

fn handle(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn deliver(mut staged: File, delivery: Delivery) -> io::Result<()> {
    match delivery {
        Delivery::Rename(path, name) => {
            let link = |name: &Path| {
                Ok(rustix::fs::linkat(CWD, handle(&staged), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
            };
            let name = match name {
                Some(name) => name,
                None => Builder::new().make_in(folder_of(&path), link)?.into_temp_path(),
            };
            match name.persist(&path) {
                // The file is mounted by itself, as into a container.
                Err(failure) if failure.error.kind() == ErrorKind::ResourceBusy => {
                    deliver(staged, Delivery::Overwrite(File::options().write(true).open(path)?))
                }
                outcome => Ok(outcome?),
            }
        }
        Delivery::Overwrite(mut file) => {
            let length = staged.metadata()?.len();
            // A full disk must show while the earlier contents are still there.
            let room = rustix::fs::fallocate(&file, FallocateFlags::KEEP_SIZE, 0, length);
            if let Err(error @ (Errno::NOSPC | Errno::DQUOT)) = room {
                return Err(error.into());
            }
            staged.rewind()?;
            io::copy(&mut staged, &mut file)?;
            file.set_len(length)
        }
        Delivery::Append(mut stream) => {
            staged.rewind()?;
            io::copy(&mut staged, &mut stream).map(drop)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;

    #[test]
    fn links_lead_to_the_new_contents_even_if_they_dangled() {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::create_dir(path("site")).unwrap();
        symlink("site/second", path("first")).unwrap();
        symlink("../page", path("site/second")).unwrap();
        write_whole(&path("first"), b"the longer one").unwrap();
        fs::hard_link(path("page"), path("twin")).unwrap();
        write_whole(&path("first"), b"short").unwrap();
        assert!(path("first").is_symlink() && path("site/second").is_symlink());
        assert_eq!(fs::read(path("twin")).unwrap(), b"short");

        symlink("loop", path("loop")).unwrap();
        assert!(write_whole(&path("loop"), b"").is_err());
    }

    #[test]
    fn a_file_that_is_open_as_a_stream_is_added_to() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all(b"earlier, ").unwrap();
        write_whole(&handle(log.as_file()), b"later").unwrap();
        assert_eq!(fs::read(log.path()).unwrap(), b"earlier, later");
    }

    #[test]
    fn an_output_that_is_not_finished_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("table");
        fs::write(&path, "earlier").unwrap();
        Output::create(&path).unwrap().write_all(b"half").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"earlier");
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }
}
