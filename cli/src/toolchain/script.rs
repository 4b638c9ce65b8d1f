//! What a link's scripts and options may say about an object or a symbol.
//!
//! No script is parsed. Every word outside a comment counts, so each answer errs towards "it may".

use crate::link::arguments::Arguments;
use crate::link::scripts;
use std::collections::BTreeSet;
use wildmatch::WildMatch;

#[derive(Default)]
pub struct Scripts {
    /// A script was named and not found.
    pub is_incomplete: bool,
    replaces_default: bool,
    sections: Vec<WildMatch>,
    files: Vec<WildMatch>,
    /// The symbols that the linker may refer to.
    pub named: BTreeSet<String>,
    /// Those that it defines or wraps, whatever an object says.
    pub redefined: BTreeSet<String>,
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    text.split(move |letter| !is_part(letter)).filter(|word| !word.is_empty())
}

fn without_comments(text: &str) -> String {
    let mut parts = text.split("/*");
    let first = parts.next().unwrap_or_default();
    // A pattern such as `lib/*.o` opens none.
    let rest = parts
        .map(|part| part.split_once("*/").map_or(format!("/*{part}"), |it| format!(" {}", it.1)));
    rest.fold(first.to_owned(), |all, part| all + &part)
}

/// Anything may stand for a class of letters.
fn pattern(word: &str) -> WildMatch {
    WildMatch::new(&word.split_once('[').map_or(word.to_owned(), |(start, _)| format!("{start}*")))
}

impl Scripts {
    pub fn of(arguments: &Arguments) -> Scripts {
        let texts = scripts::texts(arguments);
        let mut all = Scripts::of_text(
            &texts.iter().flatten().map(|it| without_comments(it)).collect::<String>(),
        );
        all.is_incomplete = texts.is_none();
        all.replaces_default &= arguments.scripts().next().is_some();
        all.named.extend(arguments.words().flat_map(identifiers).map(String::from));
        // As in `-ureset`, and the default entry.
        let joined =
            arguments.words().filter_map(|it| it.strip_prefix("-u").or(it.strip_prefix("-e")));
        all.named.extend(joined.chain(["_start", "start"]).map(String::from));
        all.named.extend(arguments.values("wrap").map(|name| format!("__wrap_{name}")));
        let redefined = arguments.values("wrap defsym").flat_map(|value| identifiers(value).next());
        all.redefined.extend(redefined.map(String::from));
        all
    }

    fn of_text(text: &str) -> Scripts {
        let named = BTreeSet::from_iter(identifiers(text).map(String::from));
        let words = text.split(|it: char| it.is_whitespace() || "(){},;\"=".contains(it));
        let words = BTreeSet::from_iter(words.filter(|word| word.contains(char::is_alphanumeric)));
        // `PROVIDE` yields to an object's definition.
        let targets =
            text.rsplit('=').skip(1).filter_map(|before| before.rsplit([';', '{', '}']).next());
        let assigned = targets.filter(|target| !target.contains("PROVIDE"));
        Scripts {
            is_incomplete: false,
            replaces_default: named.contains("SECTIONS") && !named.contains("INSERT"),
            sections: words
                .iter()
                .filter(|it| it.starts_with(['.', '*']))
                .map(|it| pattern(it))
                .collect(),
            files: words.iter().map(|word| pattern(word)).collect(),
            redefined: assigned.filter_map(|it| identifiers(it).last()).map(String::from).collect(),
            named,
        }
    }

    /// Whether the linker's own script has no say.
    pub fn lays_out_all(&self) -> bool {
        self.replaces_default && !self.is_incomplete
    }

    pub fn places(&self, section: &str) -> bool {
        self.sections.iter().any(|pattern| pattern.matches(section))
    }

    pub fn tells_apart(&self, one: &str, other: &str) -> bool {
        self.sections.iter().any(|pattern| pattern.matches(one) != pattern.matches(other))
    }

    /// Whether a pattern fits one of a file's `names`, or else the `other` file's, but not both.
    pub fn singles_out(&self, names: &[String], other: &str) -> bool {
        let fits = |pattern: &WildMatch| names.iter().any(|name| pattern.matches(name));
        self.files.iter().any(|pattern| fits(pattern) != pattern.matches(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "/* *main.o is unused */ ENTRY(reset) limit = 4; PROVIDE(hook = idle);
        SECTIONS { .text : { *ram?.o(.text*) *libhal.a:(.text*) KEEP(*(.text.cmd_*)) *(.text*) }
        top = .; }";

    #[test]
    fn files_sections_and_symbols_are_seen() {
        let scripts = Scripts::of_text(&without_comments(TEXT));
        let files = ["src/ram1.o", "lib/libhal.a:", "src/main.o"];
        assert_eq!(files.map(|it| scripts.singles_out(&[it.into()], "/a.o")), [true, true, false]);
        let sections = [".text.cmd_ls", ".text.main"];
        assert_eq!(sections.map(|it| scripts.tells_apart(it, ".text.any")), [true, false]);
        assert!(scripts.lays_out_all() && !scripts.places(".ARM.exidx"));
        assert!(["reset", "idle"].iter().all(|&name| scripts.named.contains(name)));
        assert_eq!(
            ["limit", "top", "hook"].map(|it| scripts.redefined.contains(it)),
            [true, true, false]
        );
    }
}
