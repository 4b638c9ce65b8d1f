//! The patterns of `AUSPEX_EXCLUDE_FILES`.

use crate::lists::{self, QUOTES, SEPARATORS};
use anyhow::{Result, bail, ensure};
use std::path::{Component, Path, PathBuf};
use wildmatch::WildMatch;

const SOURCES: [&str; 13] =
    ["c", "cc", "cp", "cpp", "cxx", "c++", "cppm", "m", "mm", "cl", "cu", "i", "ii"];
const HEADERS: [&str; 6] = ["h", "hh", "hpp", "hxx", "inc", "inl"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Files {
    patterns: Vec<String>,
    /// The items between commas and line ends, since a path may itself have any other separator.
    verbatim: Vec<String>,
}

impl Files {
    pub fn parse(list: &str) -> Result<Files> {
        let list = lists::visible(list)?;
        let patterns = paths_in(&list.replace("\\ ", "?").replace('\\', "/"));
        patterns.iter().try_for_each(|pattern| check(pattern))?;
        let items = list.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty());
        let verbatim = items.map(String::from).filter(|item| !patterns.contains(item)).collect();
        Ok(Files { patterns, verbatim })
    }

    pub fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// `source` is absolute. It is an error if the answer depends on what a space means.
    pub fn matches(&self, source: &Path) -> Result<bool> {
        let source = normalised(source);
        if self.patterns.iter().chain(&self.verbatim).any(|pattern| names(pattern, &source)) {
            return Ok(true);
        }
        for pattern in &self.patterns {
            let Some(word) = pattern.split_whitespace().find(|word| names(word, &source)) else {
                continue;
            };
            ensure!(
                source.ancestors().any(|folder| folder.join(pattern).exists()),
                "'{pattern}' may be one path or several, and '{word}' alone would exclude '{}'; \
                 put commas between paths, or write ? for a space within one",
                source.display()
            );
        }
        Ok(false)
    }
}

fn names(pattern: &str, source: &Path) -> bool {
    let start = if pattern.starts_with('/') { "" } else { "*/" };
    let (path, source) = (normalised(pattern.as_ref()), source.to_string_lossy());
    let matches = |end| WildMatch::new(&format!("{start}{}{end}", path.display())).matches(&source);
    matches("") || matches("/*")
}

/// A space separates only after what plainly ends a path, since a name may have spaces.
fn paths_in(list: &str) -> Vec<String> {
    let is_gap = |it: char| SEPARATORS.contains(&it) || matches!(it, '\t' | ':');
    let (mut paths, mut path) = (Vec::new(), String::new());
    for (at, letter) in list.char_indices() {
        let rest = &list[at + letter.len_utf8()..];
        let is_in_word =
            path.ends_with(char::is_alphanumeric) && rest.starts_with(char::is_alphanumeric);
        let is_whole = path.ends_with('/') || has_extension(&path, &SOURCES);
        let is_quote = QUOTES.contains(&letter) && !is_in_word;
        if is_gap(letter) || is_quote || (letter.is_whitespace() && is_whole) {
            paths.push(std::mem::take(&mut path));
        } else {
            path.push(letter);
        }
    }
    paths.push(path);
    paths.iter().map(|path| path.trim().to_owned()).filter(|path| !path.is_empty()).collect()
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| extensions.contains(&&*end.to_lowercase()))
}

fn check(pattern: &str) -> Result<()> {
    let is_special = |it: char| "|{}[]^$".contains(it);
    let first = pattern.chars().next().filter(|it| "~@!".contains(*it));
    if let Some(letter) = first.or(pattern.chars().find(|&it| is_special(it))) {
        bail!(
            "in '{pattern}', {letter} has no meaning: only * and ? have; \
             if the path has that letter, write ? for it"
        );
    }
    ensure!(
        !has_extension(pattern, &HEADERS),
        "'{pattern}' is a header; name the sources that include it, or its functions"
    );
    ensure!(
        !normalised(pattern.as_ref()).as_os_str().is_empty(),
        "'{pattern}' names no file; write the folder's name, or * for all files"
    );
    Ok(())
}

/// Without `.` and `..`. Links are not followed: a pattern names a file as the build does.
fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excludes(list: &str) -> Result<bool> {
        Files::parse(list)?.matches("/home/me/app/build/../src/my vendor/crc.c".as_ref())
    }

    #[test]
    fn a_file_is_named_by_whole_parts_of_its_path() {
        for list in ["crc.c", "a.c, *.c", "../src/*/crc.c", "my vendor", "./src/", "/home/me/app"] {
            assert!(excludes(list).unwrap(), "{list}");
        }
        for list in ["rc.c", "vendor", "build", "/src", "crc.cpp", "", "a.c b.c", "your?src"] {
            assert!(!excludes(list).unwrap(), "{list}");
        }
    }

    #[test]
    fn a_list_is_read_however_it_is_separated() {
        for list in [
            "\u{feff}crc.c\r\na.c\r\n",
            "a.c\rcrc.c",
            "a.c crc.c",
            "a.c;crc.c",
            "a.c:crc.c",
            "boot\tsrc",
            "boot/ my vendor/",
            "\"a.c,crc.c\"",
            "'boot' 'my vendor'",
            "“crc.c”",
            "my\\ vendor",
            "src\\my vendor\\crc.c",
        ] {
            assert!(excludes(list).unwrap(), "{list:?}");
        }
        let odd = Files::parse("a.c, it's a;b").unwrap();
        assert!(odd.matches("/it's a;b/c.c".as_ref()).unwrap());
    }

    #[test]
    fn a_list_that_cannot_be_meant_is_refused() {
        for (list, named) in [
            ("boot src", "may be one path or several"),
            ("{a,crc}.c", "{ has no meaning"),
            ("~/app", "~ has no meaning"),
            ("crc.h", "is a header"),
            (".", "names no file"),
            ("\u{fffd}\u{fffd}crc.c", "not UTF-8"),
        ] {
            let message = excludes(list).unwrap_err().to_string();
            assert!(message.contains(named), "{message}");
        }
    }

    #[test]
    fn a_folder_with_a_space_does_not_stand_for_its_words() {
        let tree = tempfile::tempdir().unwrap();
        std::fs::create_dir(tree.path().join("my vendor")).unwrap();
        let files = Files::parse("my vendor/").unwrap();
        assert!(!files.matches(&tree.path().join("vendor/a.c")).unwrap());
    }
}
