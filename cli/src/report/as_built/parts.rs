//! The compiles and archives that go into one link.

use crate::archives::{members, thin_members};
use crate::link::arguments::Arguments;
use crate::recipe::{Recipe, object_of};
use crate::toolchain::is_linker;
use anyhow::Result;
use auspex_corpus::command::{Argument, Invocation, Line, database::resolve};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const STRIPPERS: [&str; 5] = ["-s", "--strip-all", "-x", "--discard-all", "--oformat=binary"];

pub enum Member {
    /// Made anew if it is among the objects, and otherwise taken as it is.
    File(PathBuf),
    /// One that only the archive has, by its name.
    Bytes(String, Vec<u8>),
}

/// Files go by their resolved paths.
pub struct Parts {
    link: Invocation,
    pub output: PathBuf,
    pub objects: BTreeMap<PathBuf, Invocation>,
    pub archives: BTreeMap<PathBuf, Vec<Member>>,
}

/// Where a build in `folder` has its own version of a file. A script's patterns still match.
pub fn mirrored(file: &Path, folder: &Path) -> PathBuf {
    folder.join(file.strip_prefix("/").unwrap_or(file))
}

impl Parts {
    pub fn of(link: &Invocation, recipe: &Recipe, compiles: &[Invocation]) -> Parts {
        let made = BTreeMap::from_iter(compiles.iter().filter_map(|it| Some((object_of(it)?, it))));
        let output = resolve(&link.directory, link.line.output().unwrap_or("a.out").as_ref());
        let mut parts = Parts {
            link: link.clone(),
            output,
            objects: BTreeMap::new(),
            archives: BTreeMap::new(),
        };
        let is_known = |file: &Path| recipe.archives.contains_key(file) || file.is_file();
        let mut files = Vec::new();
        with_files_changed(link, &is_known, |file| {
            files.push(file.to_owned());
            None
        });
        for file in files {
            let listed =
                recipe.archives.get(&file).map(|it| it.iter().cloned().map(Member::File).collect());
            let members: Vec<Member> =
                listed.or_else(|| members_on_disk(&file, &made)).unwrap_or_default();
            let held = members
                .iter()
                .filter_map(|it| if let Member::File(file) = it { Some(file) } else { None });
            let objects = Vec::from_iter(
                held.chain([&file]).filter_map(|it| Some((it.clone(), (*made.get(it)?).clone()))),
            );
            if !members.is_empty() && (!objects.is_empty() || !file.exists()) {
                parts.archives.insert(file, members);
            }
            parts.objects.extend(objects);
        }
        // A command that compiles and links is taken apart.
        for source in
            link.line.inputs().filter(|it| it.language().is_some() && !is_linker(&link.tool))
        {
            let object = resolve(&link.directory, source.first().as_ref());
            parts.objects.insert(object, crate::toolchain::wrapper::alone(link, source));
        }
        parts
    }

    pub fn name(&self) -> String {
        self.output.file_name().unwrap_or_default().display().to_string()
    }

    /// The compiles of C and C++.
    pub fn sources(&self) -> impl Iterator<Item = &Invocation> {
        self.objects.values().filter(|it| it.is_c_or_cpp())
    }

    pub fn first_source(&self) -> Option<&Invocation> {
        self.sources().next()
    }

    /// Where a build in `folder` has an object.
    pub fn object_in(&self, object: &Path, folder: &Path) -> PathBuf {
        let is_source = Argument::of(object.to_string_lossy()).language().is_some();
        if is_source {
            mirrored(object, folder).with_added_extension("o")
        } else {
            mirrored(object, folder)
        }
    }

    /// It reads the files in `folder`, keeps its symbols, and has no output.
    pub fn link_in(&self, folder: &Path) -> Result<Invocation> {
        let is_known = |file: &Path| self.archives.contains_key(file) || file.is_file();
        let is_ours =
            |file: &Path| self.objects.contains_key(file) || self.archives.contains_key(file);
        let line = with_files_changed(&self.link, &is_known, |file| {
            is_ours(file).then(|| self.object_in(file, folder))
        });
        if is_linker(&self.link.tool) {
            let words =
                Arguments::of(line.words()).for_trial().map(String::from).collect::<Vec<_>>();
            return Ok(Invocation { line: Line::of(words), ..self.link.clone() });
        }
        let mut line = line.without(|it| {
            it.value_of("-x").is_some()
                || STRIPPERS.contains(&it.value_of("-Xlinker").unwrap_or(it.first()))
        });
        for word in line.0.iter_mut().map(|it| &mut it.words[0]).filter(|it| it.starts_with("-Wl,"))
        {
            *word = Vec::from_iter(
                word.split(',').map(|it| if STRIPPERS.contains(&it) { "-S" } else { it }),
            )
            .join(",");
        }
        Invocation { line, ..self.link.clone() }.without_outputs()
    }
}

/// Shows `change` each file that the link may read. A library is the first that `is_known`.
fn with_files_changed(
    link: &Invocation,
    is_known: &dyn Fn(&Path) -> bool,
    mut change: impl FnMut(&Path) -> Option<PathBuf>,
) -> Line {
    let at = |name: &str| resolve(&link.directory, name.as_ref());
    let folders = Vec::from_iter(link.line.0.iter().filter_map(|argument| argument.value_of("-L")));
    let mut changed = |word: &str| {
        let file = match word.strip_prefix("-l") {
            Some(name) => {
                let name = name.strip_prefix(':').map_or(format!("lib{name}.a"), String::from);
                folders
                    .iter()
                    .map(|folder| at(&format!("{folder}/{name}")))
                    .find(|it| is_known(it))?
            }
            None if word.starts_with('-') => return None,
            None => at(word),
        };
        change(&file).map(|it| it.display().to_string())
    };
    let mut line = link.line.clone();
    for argument in &mut line.0 {
        match &mut argument.words[..] {
            [list] if list.starts_with("-Wl,") => {
                *list = Vec::from_iter(list.split(',').map(|it| changed(it).unwrap_or(it.into())))
                    .join(",")
            }
            [option, name] if option == "-l" => {
                argument.words =
                    changed(&format!("-l{name}")).map_or(argument.words.clone(), |it| vec![it])
            }
            [option, _] if option != "-Xlinker" => {}
            [.., word] => *word = changed(word).unwrap_or(word.clone()),
            [] => {}
        }
    }
    line
}

/// A member is a compile's if that compile's object has its name and, where it still exists, its bytes.
fn members_on_disk(archive: &Path, made: &BTreeMap<PathBuf, &Invocation>) -> Option<Vec<Member>> {
    let bytes = std::fs::read(archive).ok()?;
    if let Some(files) = thin_members(archive, &bytes) {
        return Some(files.into_iter().map(Member::File).collect());
    }
    let member = |(name, bytes): (String, &[u8])| {
        let namesakes = Vec::from_iter(made.keys().filter(|object| object.ends_with(&name)));
        let same = namesakes.iter().find(|it| std::fs::read(it).is_ok_and(|held| held == bytes));
        let is_near =
            |object: &Path| archive.parent().is_some_and(|folder| object.starts_with(folder));
        let gone =
            namesakes.first().filter(|it| namesakes.len() == 1 && !it.exists() && is_near(it));
        same.or(gone)
            .map_or_else(|| Member::Bytes(name, bytes.to_vec()), |&it| Member::File(it.clone()))
    };
    Some(members(&bytes)?.into_iter().map(member).collect())
}
