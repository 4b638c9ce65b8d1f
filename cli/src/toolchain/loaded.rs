//! The objects that GNU ld loads for a link, by its own account.

use super::linker::GnuLink;
use crate::archives::{members, thin_members};
use crate::link::arguments::Arguments;
use anyhow::{Context, Result};
use auspex_corpus::process;
use object::{File, Object, ObjectSection};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

/// An object that was compiled for LTO has its bitcode there, beside its code.
const BITCODE: &str = ".llvm.lto";

pub struct Loaded {
    /// The object itself, or its archive.
    pub file: String,
    /// In a thin archive, its resolved path.
    pub member: Option<String>,
    /// The file that the linker says it read.
    spelling: String,
    pub bytes: Vec<u8>,
    /// The command line names its file, and no other input has its name.
    pub is_replaceable: bool,
}

/// What the files on a command line hold, whether or not the link needs it.
#[derive(Default)]
pub struct Survey {
    pub has_clangs: bool,
    pub has_bitcode: bool,
}

fn section<'a>(object: &'a [u8], name: &str) -> Option<&'a [u8]> {
    File::parse(object).ok()?.section_by_name(name)?.data().ok()
}

/// Each member, with its archive.
fn in_thin_archives(arguments: &Arguments) -> BTreeMap<PathBuf, PathBuf> {
    let of = |archive: PathBuf| {
        let members = thin_members(&archive, &std::fs::read(&archive).ok()?)?;
        Some(members.into_iter().map(move |member| (member, archive.clone())))
    };
    arguments.inputs().filter_map(of).flatten().collect()
}

impl Survey {
    pub fn of(arguments: &Arguments) -> Survey {
        let mut survey = Survey::default();
        // GCC names each of its libraries several times.
        let mut waiting = BTreeSet::from_iter(arguments.inputs());
        let mut seen = BTreeSet::new();
        while let Some(file) = waiting.pop_first() {
            let Ok(bytes) = std::fs::read(&file) else { continue };
            let held = thin_members(&file, &bytes).into_iter().flatten();
            waiting.extend(held.filter(|member| seen.insert(member.clone())));
            for (_, object) in members(&bytes).unwrap_or(vec![(String::new(), &bytes)]) {
                let maker = section(object, ".comment").unwrap_or_default();
                survey.has_clangs |= memchr::memmem::find(maker, b"clang").is_some();
                survey.has_bitcode |= section(object, BITCODE).is_some();
            }
        }
        survey.has_clangs |= survey.has_bitcode;
        survey
    }
}

impl Loaded {
    pub fn bitcode(&self) -> Option<&[u8]> {
        section(&self.bytes, BITCODE)
    }

    /// Each way in which a script can name it.
    pub fn names(&self) -> Vec<String> {
        let file = &self.file;
        match &self.member {
            None => vec![file.clone(), format!(":{file}")],
            Some(member) => {
                vec![
                    file.clone(),
                    self.spelling.clone(),
                    member.clone(),
                    format!("{file}:"),
                    format!("{file}:{member}"),
                ]
            }
        }
    }
}

/// Links the objects' own code into `scratch`, with each input traced. It need not fit its memory.
pub fn by(link: &GnuLink, scratch: &Path) -> Result<Vec<Loaded>> {
    let mut linker = Command::new(&link.program);
    linker.args(link.arguments.for_trial()).args(["--trace", "--trace", "--noinhibit-exec", "-o"]);
    let trace = process::ask(linker.arg(scratch.join("traced")))?.output;
    let named = Vec::from_iter(link.arguments.inputs().flat_map(|file| file.canonicalize()));
    let thin = in_thin_archives(&link.arguments);
    let (mut loaded, mut contents) = (Vec::new(), BTreeMap::<&str, Vec<u8>>::new());
    for (file, member) in trace.lines().map(file_and_member).filter(|it| Path::new(it.0).is_file())
    {
        if !contents.contains_key(file) {
            let bytes = std::fs::read(file).with_context(|| format!("cannot read '{file}'"))?;
            contents.insert(file, bytes);
        }
        let bytes = &contents[file];
        let objects = match member {
            None => vec![(String::new(), &bytes[..])],
            Some(name) => members(bytes).into_iter().flatten().filter(|it| it.0 == name).collect(),
        };
        // The linker names only the member of a thin archive.
        let path = Path::new(file).canonicalize()?;
        let archive = thin.get(&path).filter(|_| !named.contains(&path));
        let is_replaceable = objects.len() == 1 && (named.contains(&path) || archive.is_some());
        let (spelling, text) = (file, |path: &Path| path.display().to_string());
        let (file, member) = match archive {
            Some(archive) => (text(archive), Some(text(&path))),
            None => (file.to_owned(), member.map(String::from)),
        };
        let objects = objects.into_iter().filter(|(_, bytes)| bytes.starts_with(b"\x7fELF"));
        loaded.extend(objects.map(|(_, bytes)| Loaded {
            file: file.clone(),
            member: member.clone(),
            spelling: spelling.into(),
            bytes: bytes.to_vec(),
            is_replaceable,
        }));
    }
    Ok(loaded)
}

/// A member is `(ARCHIVE)NAME`, or in some releases `ARCHIVE(NAME)`.
fn file_and_member(line: &str) -> (&str, Option<&str>) {
    let first = || line.strip_prefix('(')?.rsplit_once(')');
    let last = || line.strip_suffix(')')?.rsplit_once('(');
    first().or_else(last).map_or((line, None), |(file, member)| (file, Some(member)))
}
