//! The little that the driver must know of a linker's arguments. It takes one dash or two, and a value
//! after `=` or as the next word.

use anyhow::Result;
use auspex_corpus::response_files;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Those that make a file beside the image, or choose the image's file or format.
const OUTPUTS_WITH_VALUE: &str = "o output oformat Map dependency-file why-extract reproduce \
    out-implib opt-remarks-filename thinlto-cache-dir print-symbol-order";
/// The same, where a value can only follow `=`. Also those that drop the names of functions.
const OUTPUTS: &str = "save-temps time-trace print-archive-stats lto-obj-path x discard-all";
const PLUGIN_OUTPUTS: &str = "save-temps obj-path dwo_dir stats-file opt-remarks-filename";
const INPUTS_WITH_VALUE: &str =
    "plugin-opt load-pass-plugin T script dT default-script L library-path l library wrap defsym";
/// The values of these may look like options.
const OPAQUE: &str = "mllvm z";

/// An option with its value, or an input.
struct Argument(Vec<String>);

/// With the response files read.
pub struct Arguments(Vec<Argument>);

fn is_in(list: &str, name: &str) -> bool {
    list.split(' ').any(|known| known == name)
}

impl Argument {
    fn name_and_value(&self) -> (&str, Option<&str>) {
        let Some(option) = self.0[0].strip_prefix('-') else { return ("", None) };
        let option = option.strip_prefix('-').unwrap_or(option);
        match option.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (option, self.0.get(1).map(String::as_str)),
        }
    }

    fn writes(&self) -> bool {
        match self.name_and_value() {
            ("plugin-opt", Some(value)) => {
                is_in(PLUGIN_OUTPUTS, value.split_once('=').map_or(value, |(name, _)| name))
            }
            (name, _) => is_in(OUTPUTS_WITH_VALUE, name) || is_in(OUTPUTS, name),
        }
    }
}

impl Arguments {
    pub fn read(given: &[OsString]) -> Result<Arguments> {
        let words = Vec::from_iter(given.iter().map(|word| word.to_string_lossy().into_owned()));
        response_files::expand(&words, ".".as_ref()).map(Arguments::of)
    }

    pub fn of(words: Vec<String>) -> Arguments {
        let (mut words, mut arguments) = (words.into_iter(), Vec::new());
        while let Some(word) = words.next() {
            let mut argument = Argument(vec![word]);
            if let (name, None) = argument.name_and_value()
                && [OUTPUTS_WITH_VALUE, OPAQUE, INPUTS_WITH_VALUE]
                    .iter()
                    .any(|list| is_in(list, name))
            {
                argument.0.extend(words.next());
            }
            arguments.push(argument);
        }
        Arguments(arguments)
    }

    pub fn extend(&mut self, words: Vec<String>) {
        self.0.extend(Arguments::of(words).0);
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &str> {
        let all = self.0.iter().map(Argument::name_and_value);
        all.filter(move |(name, _)| is_in(names, name)).filter_map(|(_, value)| value)
    }

    pub fn output(&self) -> PathBuf {
        self.values("o output").last().unwrap_or("a.out").into()
    }

    pub fn cache(&self) -> Option<&str> {
        self.values("thinlto-cache-dir").last()
    }

    pub fn loads(&self, plugin: &str) -> bool {
        self.values("load-pass-plugin").any(|file| file.ends_with(plugin))
    }

    /// Also those that follow their `letter` with no space.
    fn joined_values(&self, letter: &str, names: &str) -> impl Iterator<Item = &str> {
        let alone = self.0.iter().filter(|argument| argument.0.len() == 1);
        alone
            .filter_map(move |argument| argument.0[0].strip_prefix(letter))
            .chain(self.values(names))
    }

    pub fn scripts(&self) -> impl Iterator<Item = &str> {
        let is_address =
            |value: &&str| ["text=", "data=", "bss="].iter().any(|it| value.starts_with(it));
        self.joined_values("-T", "T script dT default-script")
            .filter(move |value| !is_address(value))
    }

    /// In the working folder, or else in those of `-L`.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let folders = [""].into_iter().chain(self.joined_values("-L", "L library-path"));
        folders.map(|folder| Path::new(folder).join(name)).find(|file| file.is_file())
    }

    /// The files that may be linked. Any of them may be a script.
    pub fn inputs(&self) -> impl Iterator<Item = PathBuf> {
        self.0.iter().flat_map(|argument| self.files_of(argument))
    }

    fn files_of(&self, argument: &Argument) -> Vec<PathBuf> {
        let library = match (argument.name_and_value(), &argument.0[..]) {
            (("l" | "library", Some(name)), _) => name,
            (_, [file]) if !file.starts_with('-') => return Vec::from_iter(self.find(file)),
            (_, [word]) if word.starts_with("-l") => &word[2..],
            _ => return Vec::new(),
        };
        let names = match library.strip_prefix(':') {
            Some(file) => vec![file.to_owned()],
            None => vec![format!("lib{library}.a"), format!("lib{library}.so")],
        };
        names.iter().filter_map(|name| self.find(name)).collect()
    }

    /// With other files, or none, for those of these canonical paths, and `object` before the first.
    pub fn replacing(&self, files: &BTreeMap<PathBuf, Option<PathBuf>>, object: &str) -> Arguments {
        let (mut words, mut object) = (Vec::new(), Some(object.to_owned()));
        for argument in &self.0 {
            let named = self.files_of(argument).into_iter().flat_map(|file| file.canonicalize());
            match named.filter_map(|file| files.get(&file)).next() {
                None => words.extend(argument.0.clone()),
                Some(other) => words.extend(
                    object
                        .take()
                        .into_iter()
                        .chain(other.iter().map(|it| it.display().to_string())),
                ),
            }
        }
        Arguments::of(words)
    }

    pub fn makes_static_image(&self) -> bool {
        let others = "r i Ur relocatable shared Bshareable pie E export-dynamic";
        !self.0.iter().any(|argument| is_in(others, argument.name_and_value().0))
    }

    pub fn has_one_partition(&self) -> bool {
        let as_plugin =
            self.values("plugin-opt").filter_map(|it| it.strip_prefix("lto-partitions="));
        self.values("lto-partitions").chain(as_plugin).all(|count| count == "1")
    }

    pub fn drop_plugins(&mut self) {
        self.0.retain(|argument| argument.name_and_value().0 != "load-pass-plugin");
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|argument| &argument.0).map(String::as_str)
    }

    /// For a link that makes the same image with its symbols, and none of the user's files.
    pub fn for_trial(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|argument| !argument.writes()).flat_map(|argument| {
            let strips = is_in("s strip-all", argument.name_and_value().0);
            argument.0.iter().map(move |word| if strips { "--strip-debug" } else { word })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Arguments {
        Arguments::read(&Vec::from_iter(line.split(' ').map(OsString::from))).unwrap()
    }

    #[test]
    fn a_trial_writes_none_of_the_users_files() {
        let arguments = read(
            "a.o -o out -Map m --Map=m --dependency-file d -s --save-temps=opt -T x.ld \
             -plugin-opt=dwo_dir=d -plugin-opt obj-path=o -plugin-opt=O2 -mllvm -x --oformat binary",
        );
        let kept = Vec::from_iter(arguments.for_trial()).join(" ");
        assert_eq!(kept, "a.o --strip-debug -T x.ld -plugin-opt=O2 -mllvm -x");
        assert_eq!(arguments.output(), PathBuf::from("out"));
    }

    #[test]
    fn partitions_are_seen_in_either_spelling() {
        let lines =
            ["a.o", "--lto-partitions=1", "--lto-partitions=2", "-plugin-opt=lto-partitions=4"];
        assert_eq!(lines.map(|line| read(line).has_one_partition()), [true, true, false, false]);
    }
}
