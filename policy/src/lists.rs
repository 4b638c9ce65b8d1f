//! What the settings that hold lists have in common: people paste them, and read them from files.

use anyhow::{Result, ensure};

pub const SEPARATORS: [char; 4] = [',', ';', '\n', '\r'];
pub const QUOTES: [char; 7] = ['"', '\'', '`', '‘', '’', '“', '”'];

/// Without the letters that no editor shows, such as a byte order mark.
pub fn visible(list: &str) -> Result<String> {
    ensure!(!list.starts_with(char::REPLACEMENT_CHARACTER), "the list is not UTF-8");
    Ok(list.replace(['\u{feff}', '\u{200b}', '\u{2060}'], ""))
}

/// The items of a list in which none has a space.
pub fn words(list: &str) -> impl Iterator<Item = &str> {
    let is_gap = |it: char| it.is_whitespace() || SEPARATORS.contains(&it) || QUOTES.contains(&it);
    list.split(is_gap).filter(|word| !word.is_empty())
}
