//! The words of a link's scripts that could pick a function's section by its name.
//!
//! No script is parsed. Every word outside a comment counts, and so does every text file that a word names, so the
//! list errs towards too many.

use super::arguments::Arguments;
use anyhow::{Context, Result};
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

/// Within a word, as in `lib/*.o`, `/*` opens none.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some((before, rest)) = text.split_once("/*") {
        kept += before;
        let is_opening = !kept.ends_with(|it: char| !it.is_whitespace() && !";(){},".contains(it));
        let after = rest.split_once("*/").filter(|_| is_opening).map(|(_, after)| after);
        kept += if after.is_some() { " " } else { "/*" };
        text = after.unwrap_or(rest);
    }
    kept + text
}

/// `None` if a script cannot be found.
pub fn section_patterns(arguments: &Arguments) -> Option<Vec<String>> {
    let text = text(arguments).ok()?;
    let patterns = BTreeSet::from_iter(words(&text).filter(|word| is_pattern(word)));
    Some(patterns.into_iter().map(String::from).collect())
}

/// That of all the scripts, without comments.
pub fn text(arguments: &Arguments) -> Result<String> {
    let missing = |name: &str| format!("the script '{name}' cannot be found");
    let named = arguments.scripts().map(|name| arguments.find(name).with_context(|| missing(name)));
    let mut waiting: Vec<PathBuf> = named.collect::<Result<_>>()?;
    waiting.extend(arguments.inputs());
    let (mut seen, mut folders, mut all) = (BTreeSet::new(), Vec::<PathBuf>::new(), String::new());
    while let Some(file) = waiting.pop() {
        if !seen.insert(file.clone()) {
            continue;
        }
        let text = script_in(&file).with_context(|| format!("cannot read '{}'", file.display()))?;
        let (text, mut previous) = (without_comments(&text), "");
        for word in words(&text) {
            let find = || {
                arguments
                    .find(word)
                    .or_else(|| folders.iter().map(|it| it.join(word)).find(|it| it.is_file()))
            };
            match word {
                _ if previous == "SEARCH_DIR" => folders.push(word.into()),
                _ if previous == "INCLUDE" => waiting.push(find().with_context(|| missing(word))?),
                _ if is_pattern(word) => {}
                _ => waiting.extend(find()),
            }
            previous = word;
        }
        all += &text;
        all.push('\n');
    }
    Ok(all)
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

#[cfg(test)]
mod tests {
    #[test]
    fn a_pattern_opens_no_comment() {
        let text = "/* INCLUDE old.ld */*lib/*.o(.text);/* a */ b /* open";
        assert_eq!(super::without_comments(text), " *lib/*.o(.text);  b /* open");
    }
}
