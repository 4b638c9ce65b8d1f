//! What a link's scripts and options may say about an object or a symbol.
//!
//! No script is parsed. Every word outside a comment counts, so each answer errs towards "it may".

use crate::link::arguments::Arguments;
use crate::link::scripts;
use glob::Pattern;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Scripts {
    /// Why they could not be read.
    pub fault: Option<String>,
    replaces_default: bool,
    sections: Vec<Pattern>,
    kept: Vec<Pattern>,
    files: Vec<Pattern>,
    /// The symbols that the linker may refer to.
    pub named: BTreeSet<String>,
    /// Those that it defines or wraps, whatever an object says.
    pub redefined: BTreeSet<String>,
}

pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    let is_part = |letter: char| letter.is_alphanumeric() || "_$".contains(letter);
    text.split(move |letter| !is_part(letter)).filter(|word| !word.is_empty())
}

fn patterns<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Pattern> {
    // Two stars are as one to the linker, and an open bracket is a letter.
    let of = |word: &str| {
        Pattern::new(&word.replace("**", "*")).or_else(|_| Pattern::new(&Pattern::escape(word)))
    };
    BTreeSet::from_iter(words).into_iter().flat_map(of).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it.is_whitespace() || "(){},;\"=".contains(it))
        .filter(|it| !it.is_empty())
}

/// Up to the bracket that closes the first one.
fn bracketed(text: &str) -> &str {
    let mut depth = 0;
    let closes = |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == ')' && depth == 0
    };
    text.split(closes).next().unwrap_or_default()
}

impl Scripts {
    pub fn of(arguments: &Arguments) -> Scripts {
        let text = scripts::text(arguments);
        let mut all = Scripts::of_text(text.as_deref().unwrap_or_default());
        all.fault = text.err().map(|error| format!("{error:#}"));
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
        let names = || words(text).filter(|word| word.contains(char::is_alphanumeric));
        let kept = text.split("KEEP").skip(1).map(bracketed).flat_map(words);
        // `PROVIDE` yields to an object's definition.
        let targets =
            text.rsplit('=').skip(1).filter_map(|before| before.rsplit([';', '{', '}']).next());
        let assigned = targets.filter(|target| !target.contains("PROVIDE"));
        Scripts {
            fault: None,
            replaces_default: named.contains("SECTIONS") && !named.contains("INSERT"),
            sections: patterns(names().filter(|word| word.starts_with(['.', '*']))),
            kept: patterns(kept.filter(|word| word.starts_with('.'))),
            files: patterns(names()),
            redefined: assigned.filter_map(|it| identifiers(it).last()).map(String::from).collect(),
            named,
        }
    }

    /// Whether the linker's own script has no say.
    pub fn lays_out_all(&self) -> bool {
        self.replaces_default
    }

    pub fn places(&self, section: &str) -> bool {
        self.sections.iter().any(|pattern| pattern.matches(section))
    }

    /// Even if nothing refers to it.
    pub fn keeps(&self, section: &str) -> bool {
        self.kept.iter().any(|pattern| pattern.matches(section))
    }

    pub fn tells_apart(&self, one: &str, other: &str) -> bool {
        self.sections.iter().any(|pattern| pattern.matches(one) != pattern.matches(other))
    }

    /// Whether a pattern fits one of a file's `names`, or else the `other` file's, but not both.
    pub fn singles_out(&self, names: &[String], other: &str) -> bool {
        let fits = |pattern: &Pattern| names.iter().any(|name| pattern.matches(name));
        self.files.iter().any(|pattern| fits(pattern) != pattern.matches(other))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "ENTRY(reset) limit = 4; PROVIDE(hook = idle);
        SECTIONS { .text : { *[rR]am?.o(.text*) *libhal.a:(.text*) KEEP(*(.text.cmd_*)) *(.text*) }
        top = .; }";

    proptest::proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn nothing_after_a_pattern_hides_it(noise in "([()\\[\\]{}*?=;\"!é -]|KEEP|PROVIDE|\\.text){0,16}") {
            let scripts = Scripts::of_text(&format!("{TEXT} {noise}"));
            assert!(scripts.singles_out(&["ram1.o".into()], "/a.o") && scripts.keeps(".text.cmd_ls"));
        }
    }

    #[test]
    fn files_sections_and_symbols_are_seen() {
        let scripts = Scripts::of_text(TEXT);
        let files = ["src/ram1.o", "lib/libhal.a:", "src/main.o"];
        assert_eq!(files.map(|it| scripts.singles_out(&[it.into()], "/a.o")), [true, true, false]);
        let sections = [".text.cmd_ls", ".text.main"];
        assert_eq!(sections.map(|it| scripts.tells_apart(it, ".text.any")), [true, false]);
        assert_eq!(sections.map(|it| scripts.keeps(it)), [true, false]);
        assert!(scripts.lays_out_all() && !scripts.places(".ARM.exidx"));
        assert!(["reset", "idle"].iter().all(|&name| scripts.named.contains(name)));
        assert_eq!(
            ["limit", "top", "hook"].map(|it| scripts.redefined.contains(it)),
            [true, true, false]
        );
    }
}
