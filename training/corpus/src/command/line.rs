//! The arguments of a GCC or clang driver, with each option beside its value.

use crate::response_files;
use anyhow::Result;
use std::path::Path;

/// The options whose value may be the next word.
const WITH_VALUE: &str = "-o -x -I -D -U -L -l -T -u -e -z -B -A -G -MF -MT -MQ -MJ -include \
    -imacros -isystem -iquote -idirafter -iprefix -iwithprefix -iwithprefixbefore -isysroot \
    -imultilib -Xlinker -Xassembler -Xpreprocessor -Xclang -mllvm -meabi -specs --specs --sysroot \
    --param --output --entry -Ttext -Tdata -Tbss -aux-info -dumpbase -dumpbase-ext -dumpdir -wrapper \
    -target -arch -include-pch -ivfsoverlay -resource-dir --config --serialize-diagnostics";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cpp,
    /// Assembly, a header to precompile, or whatever else `-x` can name.
    Other,
}

/// Where the driver stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Preprocess,
    Assembly,
    Object,
    Link,
}

/// An option with its value, or an input.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Argument {
    pub words: Vec<String>,
    /// By the last `-x` before it.
    pub forced_language: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Line(pub Vec<Argument>);

impl Argument {
    pub fn of(word: impl Into<String>) -> Argument {
        Argument { words: vec![word.into()], forced_language: None }
    }

    pub fn first(&self) -> &str {
        &self.words[0]
    }

    pub fn is_input(&self) -> bool {
        !self.first().starts_with('-') || self.first() == "-"
    }

    /// The value of `option`, whether it is joined or the next word.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        match (self.first().strip_prefix(option)?, self.words.get(1)) {
            ("", Some(value)) => Some(value),
            (joined, None) => Some(joined),
            _ => None,
        }
    }

    /// `None` for an option, and for an input that goes straight to the linker.
    pub fn language(&self) -> Option<Language> {
        self.is_input().then_some(())?;
        let extension = || Path::new(self.first()).extension()?.to_str();
        match self.forced_language.as_deref().or_else(extension)? {
            "c" => Some(Language::C),
            "c++" | "cc" | "cp" | "cpp" | "cxx" | "C" | "CPP" => Some(Language::Cpp),
            "s" | "S" | "sx" | "h" | "hh" | "hpp" | "i" | "ii" => Some(Language::Other),
            _ => self.forced_language.as_ref().map(|_| Language::Other),
        }
    }
}

impl Line {
    /// Response files start at `directory`.
    pub fn read(words: &[String], directory: &Path) -> Result<Line> {
        response_files::expand(words, directory).map(Line::of)
    }

    pub fn of(words: impl IntoIterator<Item = String>) -> Line {
        let (mut words, mut arguments, mut forced) = (words.into_iter(), Vec::new(), None);
        while let Some(word) = words.next() {
            let has_value = WITH_VALUE.split(' ').any(|option| option == word);
            let mut argument = Argument::of(word);
            argument.words.extend(has_value.then(|| words.next()).flatten());
            // Clang knows only the joined spelling.
            if let [option, file] = &argument.words[..]
                && option.ends_with("-specs")
            {
                argument = Argument::of(format!("{option}={file}"));
            }
            if let Some(language) = argument.value_of("-x") {
                forced = (language != "none").then(|| language.to_owned());
            }
            argument.forced_language = forced.clone().filter(|_| argument.is_input());
            arguments.push(argument);
        }
        Line(arguments)
    }

    pub fn words(&self) -> Vec<String> {
        self.0.iter().flat_map(|argument| argument.words.clone()).collect()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Argument> {
        self.0.iter().filter(|argument| argument.is_input())
    }

    pub fn has(&self, option: &str) -> bool {
        self.0.iter().any(|argument| argument.first() == option)
    }

    /// What follows `start` in the last option that has it.
    pub fn last(&self, start: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|argument| argument.value_of(start))
    }

    pub fn mode(&self) -> Mode {
        match () {
            _ if ["-E", "-M", "-MM"].iter().any(|option| self.has(option)) => Mode::Preprocess,
            _ if self.has("-S") => Mode::Assembly,
            _ if self.has("-c") || self.has("-fsyntax-only") => Mode::Object,
            _ => Mode::Link,
        }
    }

    pub fn output(&self) -> Option<&str> {
        self.last("-o").or_else(|| self.last("--output=")).or_else(|| self.last("--output"))
    }

    pub fn is_for_size(&self) -> bool {
        matches!(self.last("-O"), Some("s" | "z"))
    }

    pub fn has_lto(&self) -> bool {
        let is_about_it =
            |it: &&str| ["-flto", "-fno-lto"].contains(it) || it.starts_with("-flto=");
        self.0.iter().map(Argument::first).rfind(is_about_it).is_some_and(|it| it != "-fno-lto")
    }

    pub fn with(mut self, words: &[&str]) -> Line {
        self.0.extend(Line::of(words.iter().map(|&word| word.to_owned())).0);
        self
    }

    pub fn without(mut self, is_dropped: impl Fn(&Argument) -> bool) -> Line {
        self.0.retain(|argument| !is_dropped(argument));
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(text: &str) -> Line {
        Line::of(text.split(' ').map(String::from))
    }

    #[test]
    fn a_value_is_neither_an_input_nor_an_option() {
        let line =
            line("-Os -I inc -D -c -specs nano.specs a.c -xassembler b.c -x none c.o -o d.c");
        let inputs = Vec::from_iter(line.inputs().map(|it| (it.first(), it.language())));
        assert_eq!(
            inputs,
            [("a.c", Some(Language::C)), ("b.c", Some(Language::Other)), ("c.o", None)]
        );
        assert_eq!((line.mode(), line.output()), (Mode::Link, Some("d.c")));
        assert!(line.has("-specs=nano.specs"));
    }

    #[test]
    fn the_last_of_rival_options_counts() {
        assert!(line("-O2 -Os").is_for_size() && !line("-Os -O3").is_for_size());
        assert!(line("-fno-lto -flto=auto").has_lto());
        assert!(!line("-flto -fno-lto -flto-partition=one").has_lto());
    }
}
