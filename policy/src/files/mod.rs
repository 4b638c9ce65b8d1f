//! Content hashes, and the one way in which commands and the plugin write their files.

mod backup;
mod output;

pub use backup::{back_up, back_up_unless_marked, copy, held_by};
pub use output::{Output, is_same_file, write_whole};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use std::path::Path;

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
