//! The members of static libraries.

use auspex_corpus::command::database::resolve;
use object::read::archive::ArchiveFile;
use std::path::{Path, PathBuf};

/// A name and its contents.
pub type Member<'a> = (String, &'a [u8]);

/// `None` for anything but a whole archive.
pub fn members(archive: &[u8]) -> Option<Vec<Member<'_>>> {
    let parsed = ArchiveFile::parse(archive).ok().filter(|it| !it.is_thin())?;
    let named = parsed.members().map(|member| {
        let member = member.ok()?;
        Some((String::from_utf8_lossy(member.name()).into_owned(), member.data(archive).ok()?))
    });
    named.collect()
}

/// The resolved paths of the files that a thin archive stands for. `None` for any other file.
pub fn thin_members(file: &Path, archive: &[u8]) -> Option<Vec<PathBuf>> {
    let parsed = ArchiveFile::parse(archive).ok().filter(ArchiveFile::is_thin)?;
    let folder = std::path::absolute(file).ok()?.with_file_name("");
    let names = parsed.members().flatten().map(|member| String::from_utf8_lossy(member.name()));
    Some(names.map(|name| resolve(&folder, Path::new(&*name))).collect())
}
