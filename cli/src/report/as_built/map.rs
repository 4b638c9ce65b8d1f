//! Learns a link from GNU ld's map.
//!
//! A map names the inputs, but not the script. So each script of the tree is tried, and the one
//! that gives the map's own sections, at its addresses and sizes, is the one.

use crate::recipe::{Recipe, object_of};
use anyhow::{Context, Result, bail, ensure};
use auspex_corpus::command::database::resolve;
use auspex_corpus::command::{Invocation, Line, Tool};
use auspex_corpus::process;
use auspex_policy::format::without_byte_order_mark;
use auspex_policy::sizes::has_flag;
use auspex_training::folders::files_ending;
use object::elf::SHF_ALLOC;
use object::{File, Object, ObjectSection};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MOST_SCRIPTS: usize = 64;

#[derive(Debug, Default, PartialEq)]
struct Map {
    /// The linker's arguments that it shows.
    words: Vec<String>,
    inputs: Vec<String>,
    regions: Vec<String>,
    /// Each with its address and its size.
    sections: BTreeSet<(String, u64, u64)>,
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x")?, 16).ok()
}

impl Map {
    fn parse(text: &str) -> Result<Map> {
        let text = without_byte_order_mark(text);
        let (head, body) = text
            .split_once("Linker script and memory map")
            .context("it is no map of GNU ld, in English")?;
        let regions = head.rsplit("Memory Configuration").next().unwrap_or_default().lines();
        let regions = regions.filter_map(|line| {
            Some((line.split_whitespace().next()?, hexadecimal(line.split_whitespace().nth(1)?)?))
        });
        let regions =
            regions.map(|it| it.0.to_owned()).filter(|name| name != "*default*").collect();
        let (mut map, mut name) = (Map { regions, ..Map::default() }, None);
        for line in body.lines().map(str::trim_end) {
            let words = Vec::from_iter(line.split_whitespace());
            // A long name has a line of its own.
            let (own, figures) = if line.starts_with(' ') {
                (name.take(), &words[..])
            } else {
                (words.first().copied(), words.get(1..).unwrap_or_default())
            };
            match (line, &words[..]) {
                ("LOAD linker stubs", _) => {}
                ("START GROUP", _) => map.words.push("--start-group".into()),
                ("END GROUP", _) => map.words.push("--end-group".into()),
                (_, ["LOAD", _, ..]) if line.starts_with("LOAD ") => {
                    map.inputs.push(line["LOAD ".len()..].into());
                    map.words.extend(map.inputs.last().cloned());
                }
                // The script's own may be among them, and does no harm twice.
                (_, [_, symbol, "=", value])
                    if map.sections.is_empty() && *symbol != "." && *value != "." =>
                {
                    map.words.push(format!("--defsym={symbol}={value}"))
                }
                (_, [_, symbol]) if symbol.starts_with("__wrap_") => {
                    map.words.push(symbol.replacen("__wrap_", "--wrap=", 1))
                }
                _ if line.starts_with("OUTPUT(") => {
                    let (output, format) =
                        line["OUTPUT(".len()..].rsplit_once(' ').unwrap_or_default();
                    map.words.extend(["-o".into(), output.into()]);
                    map.words
                        .extend((format == "elf32-littleriscv)").then(|| "-melf32lriscv".into()));
                }
                _ => match (own, figures) {
                    (Some(_), []) => name = own,
                    (Some(own), [address, size, ..]) => map.sections.extend(
                        hexadecimal(address)
                            .zip(hexadecimal(size))
                            .map(|it| (own.to_owned(), it.0, it.1)),
                    ),
                    _ => {}
                },
            }
        }
        ensure!(
            !map.inputs.is_empty() && !map.sections.is_empty(),
            "it names no inputs or no sections"
        );
        Ok(map)
    }

    /// Whether the link gives what the map shows.
    fn is_of(&self, link: &Invocation) -> Result<bool> {
        let image = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
        let line = link
            .line
            .clone()
            .without(|it| it.first() == "-o")
            .with(&["-o", &image.path().to_string_lossy()]);
        process::capture(&mut Invocation { line, ..link.clone() }.command(), process::TIME_LIMIT)?;
        let bytes = std::fs::read(image.path()).unwrap_or_default();
        let Ok(file) = File::parse(&*bytes) else { return Ok(false) };
        let mut sections =
            file.sections().filter(|it| has_flag(it, SHF_ALLOC) && it.size() > 0).peekable();
        let is_listed = |it: object::Section| {
            self.sections.contains(&(it.name().unwrap_or_default().into(), it.address(), it.size()))
        };
        Ok(sections.peek().is_some() && sections.all(is_listed))
    }
}

pub fn recipe(file: &Path, build: &Path, compiles: &[Invocation]) -> Result<Recipe> {
    let map = Map::parse(&String::from_utf8_lossy(&std::fs::read(file)?))?;
    let beside = std::path::absolute(file)?.with_file_name("");
    let folders = [build, &beside].into_iter().chain(compiles.iter().map(|it| &*it.directory));
    let has_all = |folder: &&Path| map.inputs.iter().all(|input| folder.join(input).exists());
    let Some(directory) = folders.into_iter().find(has_all) else {
        let missing = map.inputs.iter().find(|input| !build.join(input).exists());
        bail!(
            "its input '{}' is gone; build again, without -flto, or give --link",
            missing.map_or("", |it| it)
        );
    };
    let inputs =
        BTreeSet::from_iter(map.inputs.iter().map(|input| resolve(directory, input.as_ref())));
    let own = compiles
        .iter()
        .find(|it| it.tool.is_gcc() && object_of(it).is_some_and(|it| inputs.contains(&it)));
    let own = own
        .or(compiles.iter().find(|it| it.tool.is_gcc()))
        .context("no GCC compiles this build")?;
    let linker = process::ask(own.tool.command(directory).arg("-print-prog-name=ld"))?.output;

    let scripts = scripts(&map, directory, build, compiles);
    for script in scripts.iter().map(Some).chain([None]) {
        for collection in [&["--gc-sections"][..], &[]] {
            let mut line = Line::of(map.words.clone()).with(collection);
            if let Some(script) = script {
                line = line.with(&[
                    "-L",
                    &script.with_file_name("").to_string_lossy(),
                    "-T",
                    &script.to_string_lossy(),
                ]);
            }
            let link = Invocation {
                tool: Tool::at(linker.trim().into()),
                line,
                directory: directory.into(),
            };
            if map.is_of(&link)? {
                return Ok(Recipe { links: vec![link], ..Recipe::default() });
            }
        }
    }
    bail!(
        "none of the {} scripts that were found gives its sections; build again, or give --link",
        scripts.len()
    )
}

/// Those that name the map's regions, the nearest to the link first.
fn scripts(map: &Map, directory: &Path, build: &Path, compiles: &[Invocation]) -> Vec<PathBuf> {
    let sources = Vec::from_iter(
        compiles.iter().map(|it| resolve(&it.directory, &crate::toolchain::source_of(it))),
    );
    let holds_all = |folder: &&Path| sources.iter().all(|source| source.starts_with(folder));
    let root = sources.first().and_then(|first| first.ancestors().skip(1).find(holds_all));
    // Sources are often one level below the script, and picolibc has its own above its libraries.
    let root = root
        .map(|it| it.parent().filter(|_| it.ends_with("src")).unwrap_or(it))
        .filter(|it| it.components().count() > 2);
    let trees = BTreeSet::from_iter([directory, build].into_iter().chain(root));
    let found = trees
        .iter()
        .flat_map(|tree| [".ld", ".lds"].map(|it| files_ending(tree, it).unwrap_or_default()))
        .flatten();
    let libraries = map
        .inputs
        .iter()
        .flat_map(|input| Path::new(input).ancestors())
        .map(|it| it.join("picolibc.ld"));
    let all = BTreeSet::from_iter(found.chain(libraries).flat_map(|script| script.canonicalize()));
    let may_be = |script: &PathBuf| {
        let text = String::from_utf8_lossy(&std::fs::read(script).unwrap_or_default()).into_owned();
        text.contains("INCLUDE") || map.regions.iter().all(|region| text.contains(region))
    };
    let mut scripts = Vec::from_iter(all.into_iter().filter(may_be));
    let near = |script: &Path, to: &Path| {
        script.components().zip(to.components()).take_while(|(a, b)| a == b).count()
    };
    let nearness = |script: &PathBuf| {
        sources.iter().map(|it| near(script, it)).chain([near(script, directory)]).max()
    };
    scripts.sort_by_cached_key(|script| std::cmp::Reverse(nearness(script)));
    scripts.truncate(MOST_SCRIPTS);
    scripts
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const TEXT: &str = "Memory Configuration\n\nName Origin Length\nROM 0x0 0x400 xr\n*default* 0x0 0xff\n\n\
        Linker script and memory map\n\n   0x160   top = 0x160\nLOAD my a.o\nSTART GROUP\nLOAD libc.a\nEND GROUP\n\
        .text  0x0  0x20\n .text.f  0x0  0x20 my a.o\n.a_long_name\n   0x20  0x4\nOUTPUT(app.elf elf32-littlearm)\nLOAD linker stubs\n";

    #[test]
    fn a_map_reads_the_same_as_windows_saves_it() {
        let map = Map::parse(TEXT).unwrap();
        assert_eq!(
            map.words.join("|"),
            "--defsym=top=0x160|my a.o|--start-group|libc.a|--end-group|-o|app.elf"
        );
        assert_eq!(
            Vec::from_iter(&map.sections),
            [&(".a_long_name".into(), 32, 4), &(".text".into(), 0, 32)]
        );
        assert_eq!(map.regions, ["ROM"]);
        assert_eq!(Map::parse(&format!("\u{feff}{}", TEXT.replace('\n', "\r\n"))).unwrap(), map);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_damaged_map_has_inputs_or_is_refused(at in 0..TEXT.len(), cut in 0..40usize, more in "[ \n(é=A-Z0-9x]{0,6}") {
            let text = [&TEXT[..at], &more, &TEXT[TEXT.len().min(at + cut)..]].concat();
            match Map::parse(&text) {
                Ok(map) => prop_assert!(!map.inputs.is_empty()),
                Err(error) => prop_assert!(error.to_string().starts_with("it ")),
            }
        }
    }
}
