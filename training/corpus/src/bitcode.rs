//! The little that is read from bitcode without LLVM.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

/// Bitcode is a magic number and then blocks, each of which starts with its kind and its length.
/// The string table follows the module, so reaching its end takes a few reads and proves enough.
pub fn is_whole(mut file: File) -> std::io::Result<bool> {
    const MAGIC: u32 = u32::from_le_bytes(*b"BC\xC0\xDE");
    const DARWIN_WRAPPER: u32 = 0x0B17_C0DE;
    const DARWIN_WRAPPER_BYTES: u64 = 20;
    const STRING_TABLE: u32 = 23;
    fn word(file: &mut File) -> std::io::Result<u32> {
        let mut bytes = [0; 4];
        file.read_exact(&mut bytes)?;
        Ok(u32::from_le_bytes(bytes))
    }

    let start = if word(&mut file)? == DARWIN_WRAPPER { DARWIN_WRAPPER_BYTES } else { 0 };
    file.seek(SeekFrom::Start(start))?;
    if word(&mut file)? != MAGIC {
        return Ok(false);
    }
    loop {
        let kind = (word(&mut file)? >> 2) & 0xFF;
        let words = word(&mut file)?;
        let end = file.seek(SeekFrom::Current(4 * i64::from(words)))?;
        if kind == STRING_TABLE {
            return Ok(end <= file.metadata()?.len());
        }
    }
}

/// Whether inline assembly may hold `text`, which is at most nine printable letters. Each letter is
/// stored as its low five bits, a set bit, and six bits for the rest, at any offset.
pub fn has_assembly(bitcode: &[u8], text: &str) -> bool {
    const LETTER_BITS: usize = 12;
    let stored = |letter: u8| u128::from(letter & 31 | 32) | u128::from(letter >> 5) << 6;
    let wanted = text.bytes().rev().fold(0, |bits, letter| bits << LETTER_BITS | stored(letter));
    let mask = (1 << (LETTER_BITS * text.len())) - 1;
    bitcode.windows(16).any(|bytes| {
        let bits = u128::from_le_bytes(bytes.try_into().expect("it has sixteen bytes"));
        (0..8).any(|shift| bits >> shift & mask == wanted)
    })
}
