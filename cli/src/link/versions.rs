//! Refuses bitcode of a newer LLVM, which lld would misread or reject in its own obscure words.

use anyhow::{Result, ensure};
use auspex_policy::LLVM_VERSION;
use object::read::archive::ArchiveFile;
use object::{ReadCache, ReadRef};
use std::fs::File;
use std::path::Path;

/// Enough for the start of the producer's name.
const START: u64 = 48;
const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// A file that cannot be read is lld's to report.
pub fn check(file: &Path) -> Result<()> {
    let Ok(data) = File::open(file).map(ReadCache::new) else { return Ok(()) };
    let check_at = |offset, name: &str| {
        let version = data.read_bytes_at(offset, START).ok().and_then(producer).unwrap_or(0);
        ensure!(
            version <= LLVM_VERSION.parse()?,
            "'{}{name}' is bitcode of LLVM {version}, which LLVM {LLVM_VERSION} cannot read; \
             compile it with an older compiler, or without LTO",
            file.display()
        );
        Ok(())
    };
    let Ok(archive) = ArchiveFile::parse(&data) else { return check_at(0, "") };
    archive.members().flatten().try_for_each(|member| {
        check_at(member.file_range().0, &format!("({})", member.name().escape_ascii()))
    })
}

/// The major version in the first record of the first block, which reads like `LLVM22.1.8`.
fn producer(bytes: &[u8]) -> Option<u32> {
    // The block's header, and the abbreviation that it defines for a name of 6-bit letters.
    const RECORD: usize = 64 + 27;
    const ABBREVIATED: u32 = 4;
    let bytes = bytes.strip_prefix(b"BC\xC0\xDE")?;
    let mut bits =
        bytes.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1)).skip(RECORD);
    let mut fixed =
        |width| (0..width).try_fold(0, |sum, bit| Some(sum | u32::from(bits.next()?) << bit));
    let is_abbreviated = fixed(5)? == ABBREVIATED;
    // Five bits at a time, with a sixth that says whether more follow.
    let mut number = |is_letter| match fixed(6)? {
        letter if is_letter => Some(LETTERS[letter as usize]),
        low @ ..32 => Some(low as u8),
        low => Some((low & 31 | fixed(6)? << 5) as u8),
    };
    if !is_abbreviated {
        number(false)?;
    }
    let length = number(false)?;
    let name: String = (0..length).map_while(|_| number(is_abbreviated)).map(char::from).collect();
    name.strip_prefix("LLVM")?.split('.').next()?.parse().ok()
}
