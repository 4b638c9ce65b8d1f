//! The words of a link's scripts that could pick a function's section by its name.
//!
//! No script is parsed. Every word counts, and so does every text file that a word names, so the
//! list errs towards too many.

use super::arguments::Arguments;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// The starts of objects, archives and bitcode.
const MAGIC: [&[u8]; 4] = [b"\x7fELF", b"!<ar", b"!<th", b"BC\xC0\xDE"];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "(){},;\"".contains(it)).filter(|it| !it.is_empty())
}

fn is_pattern(word: &str) -> bool {
    word.starts_with(".text") || word.contains(['*', '?', '['])
}

/// `None` if a script cannot be found.
pub fn section_patterns(arguments: &Arguments) -> Option<Vec<String>> {
    let texts = texts(arguments)?;
    let patterns = texts.iter().flat_map(|text| words(text)).filter(|word| is_pattern(word));
    Some(BTreeSet::from_iter(patterns).into_iter().map(String::from).collect())
}

/// `None` if a script cannot be found.
pub fn texts(arguments: &Arguments) -> Option<Vec<String>> {
    let find = |name: &str| arguments.find(name);
    let mut waiting: Vec<PathBuf> = arguments.scripts().map(find).collect::<Option<_>>()?;
    waiting.extend(arguments.inputs());
    let (mut seen, mut texts) = (BTreeSet::new(), Vec::new());
    while let Some(file) = waiting.pop() {
        if !seen.insert(file.clone()) {
            continue;
        }
        let text = script_in(&file).ok()?;
        let mut previous = "";
        for word in words(&text) {
            match word {
                _ if previous == "INCLUDE" => waiting.push(find(word)?),
                _ if is_pattern(word) => {}
                _ => waiting.extend(find(word)),
            }
            previous = word;
        }
        texts.push(text);
    }
    Some(texts)
}

/// Empty for a file of code.
fn script_in(file: &Path) -> std::io::Result<String> {
    let (mut file, mut bytes) = (File::open(file)?, Vec::new());
    (&mut file).take(4).read_to_end(&mut bytes)?;
    if MAGIC.contains(&&bytes[..]) {
        return Ok(String::new());
    }
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
