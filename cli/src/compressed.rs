//! The size of an image as an update or a download carries it.

use anyhow::Result;
use auspex_policy::sizes;

/// That of `gzip -9`.
const LEVEL: u8 = 9;

/// Under DEFLATE, without a header.
pub fn bytes(program: &[u8]) -> Result<u64> {
    let contents = sizes::image_contents(program)?.concat();
    Ok(miniz_oxide::deflate::compress_to_vec(&contents, LEVEL).len() as u64)
}
