//! Makes a corpus from a build folder's `compile_commands.json`.

use crate::command::database::{self, Entry};
use crate::command::{Changes, Translation, Translator};
use crate::driver::{Clang, NO_CODE, PRECOMPILED_HEADER};
use crate::layout::{self, Description, Origin, ProjectEntry};
use crate::{Extraction, process, progress};
use anyhow::{Result, bail};
use indicatif::ParallelProgressIterator;
use rayon::prelude::*;
use std::collections::{BTreeMap, HashSet};
use std::path::{Component, Path, PathBuf};

const DUPLICATE: &str = "a duplicate of an earlier entry";

/// Writes to `output` a corpus of what `build` compiles. The tree need only be configured.
pub fn extract(build: &Path, output: &Path) -> Result<Extraction> {
    extract_with(&Clang::find()?, build, output)
}

/// The same, with source lines in the bitcode. Clang tracks them for any remark, and unlike `-g`,
/// that leaves code generation as it is.
pub fn extract_with_lines(build: &Path, output: &Path) -> Result<Extraction> {
    let mut clang = Clang::find()?;
    clang.front_end_flags = &["-Rpass=auspex"];
    extract_with(&clang, build, output)
}

struct Job<'a> {
    name: String,
    entry: &'a Entry,
    translation: Translation,
}

fn extract_with(clang: &Clang, build: &Path, output: &Path) -> Result<Extraction> {
    let database = database::locate(build);
    let entries = database::read(&database)?;
    let root = common_folder(&entries);
    let (jobs, mut skipped) = plan(&entries, &root);

    let earlier = Description::replaced_in(output, Origin::Build)?;
    jobs.iter().try_for_each(|job| layout::check_module_is_ours(output, &job.name, &earlier))?;

    // A file that does not compile is skipped, but a corpus that cannot be written is an error.
    let run = |job: &Job| match process::unless_disk_is_full(
        clang.compile_in_place(&job.translation.arguments, &job.entry.directory),
    )? {
        Ok(module) => layout::write_module(output, &job.name, &module).map(|()| Ok(module.dropped)),
        Err(reason) => Ok(Err(format!("{reason:#}"))),
    };
    let bar = progress::bar(jobs.len(), "files");
    let outcomes: Vec<_> = jobs.par_iter().progress_with(bar).map(run).collect::<Result<_>>()?;

    let (mut modules, mut by_module, mut changes) =
        (Vec::new(), BTreeMap::new(), Changes::default());
    for (job, outcome) in jobs.into_iter().zip(outcomes) {
        match outcome {
            Ok(dropped) => {
                changes.add(job.translation.changes);
                changes.dropped.extend(dropped);
                by_module.insert(job.name.clone(), job.entry.clone());
                modules.push(job.name);
            }
            Err(reason) => skipped.push((job.entry.file.display().to_string(), reason)),
        }
    }
    if modules.is_empty() {
        let reasons = skipped.iter().take(5).map(|(file, reason)| format!("\n  {file}: {reason}"));
        bail!(
            "the corpus would be empty: {} has {} entries, and none gave a module{}",
            database.display(),
            entries.len(),
            reasons.collect::<String>()
        );
    }
    let count = modules.len();
    let has_code = |reason: &str| ![DUPLICATE, PRECOMPILED_HEADER, NO_CODE].contains(&reason);
    let left_out = skipped.iter().filter(|(_, reason)| has_code(reason)).cloned().collect();
    Description::new(vec![ProjectEntry::of_user(&root, modules)], left_out).write(output)?;
    Ok(Extraction { modules: count, skipped, entries: by_module, changes })
}

/// One job for each distinct command, and the entries that got none, with the reason.
fn plan<'a>(entries: &'a [Entry], root: &Path) -> (Vec<Job<'a>>, Vec<(String, String)>) {
    let (mut jobs, mut skipped) = (Vec::new(), Vec::new());
    let (mut commands, mut names) = (HashSet::new(), HashSet::new());
    let translator = Translator::default();
    // Without outputs, so that entries which differ only in them count as duplicates.
    let translate = |entry: &Entry| translator.for_clang(&entry.invocation()?.without_outputs()?);
    for entry in entries {
        let mut skip = |reason| skipped.push((entry.file.display().to_string(), reason));
        match translate(entry) {
            Err(reason) => skip(format!("{reason:#}")),
            Ok(it) if !commands.insert((&entry.directory, it.arguments.clone())) => {
                skip(DUPLICATE.into());
            }
            Ok(translation) => jobs.push(Job {
                name: unique_name(entry.file.strip_prefix(root).unwrap_or(&entry.file), &mut names),
                entry,
                translation,
            }),
        }
    }
    (jobs, skipped)
}

/// The deepest folder that holds every source file.
fn common_folder(entries: &[Entry]) -> PathBuf {
    let folders = entries.first().into_iter().flat_map(|entry| entry.file.ancestors().skip(1));
    let mut common = folders.filter(|folder| entries.iter().all(|e| e.file.starts_with(folder)));
    common.next().unwrap_or(Path::new("/")).to_owned()
}

/// The source's path, kept inside the corpus, and numbered if it is compiled in several ways.
fn unique_name(source: &Path, taken: &mut HashSet<String>) -> String {
    let inside: PathBuf =
        source.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let plain = inside.display().to_string();
    let mut name = plain.clone();
    let mut number = 1;
    while !taken.insert(name.clone()) {
        number += 1;
        name = format!("{plain}.{number}");
    }
    name
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs, process::Command, time::Duration};

    #[test]
    fn a_compile_that_hangs_is_stopped_and_reported() {
        let tree = tempfile::tempdir().unwrap();
        let path = |name| tree.path().join(name);
        // Opening a pipe that nobody writes blocks for ever.
        Command::new("mkfifo").arg(path("pipe.h")).status().unwrap();
        fs::write(path("a.c"), "#include \"pipe.h\"").unwrap();
        let database = r#"[{ "directory": ".", "file": "a.c", "command": "cc -c a.c" }]"#;
        fs::write(path("compile_commands.json"), database).unwrap();
        let mut clang = Clang::find().unwrap();
        clang.time_limit = Duration::from_secs(1);
        let error = extract_with(&clang, tree.path(), &path("corpus")).unwrap_err();
        assert!(error.to_string().contains("did not finish"), "{error}");
    }
}
