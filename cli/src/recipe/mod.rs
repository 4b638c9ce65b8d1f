//! The links and archives of a build, which `compile_commands.json` leaves out.
//!
//! They are read from shell commands: Ninja's, CMake's, or a log. None of those is run by a shell.

mod shell;

use crate::toolchain::is_linker;
use anyhow::{Context, Result, ensure};
use auspex_corpus::command::database::resolve;
use auspex_corpus::command::{Invocation, Mode};
use auspex_corpus::process;
use auspex_policy::format::without_byte_order_mark;
use auspex_training::folders::files_ending;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default)]
pub struct Recipe {
    pub links: Vec<Invocation>,
    /// The members of each. All paths are resolved.
    pub archives: BTreeMap<PathBuf, Vec<PathBuf>>,
}

/// `None` for a command that makes none.
pub fn object_of(compile: &Invocation) -> Option<PathBuf> {
    let by_default = || {
        Some(
            Path::new(Path::new(compile.line.inputs().next()?.first()).file_name()?)
                .with_extension("o"),
        )
    };
    let object = compile.line.output().map(PathBuf::from).or_else(by_default)?;
    (compile.line.mode() == Mode::Object).then(|| resolve(&compile.directory, &object))
}

impl Recipe {
    /// Empty unless Ninja or CMake's makefiles build it.
    pub fn of_build(build: &Path) -> Recipe {
        #[derive(Deserialize)]
        struct Edge {
            directory: PathBuf,
            command: String,
        }
        let mut recipe = Recipe::default();
        if build.join("build.ninja").exists() {
            let listing =
                process::ask(Command::new("ninja").current_dir(build).args(["-t", "compdb", "-x"]));
            let edges =
                listing.ok().and_then(|it| serde_json::from_str::<Vec<Edge>>(&it.output).ok());
            edges.iter().flatten().for_each(|edge| recipe.read(&edge.command, &edge.directory));
        } else if build.join("CMakeCache.txt").exists() {
            for file in files_ending(build, ".dir/link.txt").unwrap_or_default() {
                let (text, folder) = (std::fs::read_to_string(&file), file.ancestors().nth(3));
                recipe.read(&text.unwrap_or_default(), folder.unwrap_or(build));
            }
        }
        recipe
    }

    /// `text` is a command, or names a file of them.
    pub fn given(text: &str, build: &Path, compiles: &[Invocation]) -> Result<Recipe> {
        let is_file = Path::new(text).exists() || !text.trim().contains(char::is_whitespace);
        let read =
            || std::fs::read(text).with_context(|| format!("cannot read the commands in '{text}'"));
        let commands =
            if is_file { String::from_utf8_lossy(&read()?).into_owned() } else { text.into() };
        // A command does not say where it ran, and that is where its inputs are.
        let objects = BTreeSet::from_iter(compiles.iter().filter_map(object_of));
        let mut folders = Vec::from_iter(compiles.iter().map(|compile| &*compile.directory));
        folders.dedup();
        let in_folder = |folder: &Path| {
            let mut recipe = Recipe::default();
            recipe.read(&commands, folder);
            recipe
        };
        let found = |recipe: &Recipe| {
            let inputs = recipe.links.iter().flat_map(|link| {
                link.line.inputs().map(|it| resolve(&link.directory, it.first().as_ref()))
            });
            inputs.filter(|file| objects.contains(file) || file.exists()).count()
        };
        let recipe = folders
            .into_iter()
            .take(16)
            .chain([build])
            .map(in_folder)
            .max_by_key(found)
            .expect("there is a folder");
        let needs_shell = |link: &Invocation| link.line.has(shell::SUBSTITUTION);
        ensure!(
            !recipe.links.iter().any(needs_shell),
            "the link takes its inputs from $(...), which is not run here; give --map, or the expanded command"
        );
        ensure!(
            !recipe.links.is_empty(),
            "--link holds no command that links a program, or its response file is gone"
        );
        Ok(recipe)
    }

    fn read(&mut self, text: &str, start: &Path) {
        let text = without_byte_order_mark(text).replace("\r\n", "\n").replace("\\\n", " ");
        let mut entered = vec![start.to_owned()];
        for line in text.lines() {
            if let Some((_, folder)) = line.split_once(": Entering directory ") {
                entered.push(start.join(folder.trim().trim_matches(['\'', '`'])));
            } else if line.contains(": Leaving directory ") && entered.len() > 1 {
                entered.pop();
            }
            let mut folder = entered.last().expect("the start stays").clone();
            for words in shell::commands_in(line) {
                match &words[..] {
                    [cd, other] if cd == "cd" => folder.push(other),
                    _ => self.add(&words, &folder),
                }
            }
        }
    }

    fn add(&mut self, words: &[String], folder: &Path) {
        let Ok(invocation) = Invocation::parse(&expanded(words, folder), folder) else { return };
        let (tool, line) = (&invocation.tool, &invocation.line);
        if tool.is_one_of(&["ar"]) {
            let words = line.words();
            let mut words = words.iter().filter(|word| !word.starts_with("--"));
            let adds = words.next().is_some_and(|keys| keys.contains(['r', 'q']));
            let mut files =
                words.filter(|it| !it.starts_with('-')).map(|it| resolve(folder, it.as_ref()));
            if let Some(archive) = files.next().filter(|_| adds) {
                let members = self.archives.entry(archive).or_default();
                let new = Vec::from_iter(files.filter(|file| !members.contains(file)));
                members.extend(new);
            }
        } else if (tool.is_compiler() && line.mode() == Mode::Link
            || is_linker(tool)
            || tool.is_one_of(&["ld.lld"]))
            && line.inputs().next().is_some()
            && !line.has("-r")
        {
            let output =
                |link: &Invocation| link.directory.join(link.line.output().unwrap_or("a.out"));
            self.links.retain(|earlier| output(earlier) != output(&invocation));
            self.links.push(invocation);
        }
    }
}

/// With the files that each pattern names, as a shell would have it.
fn expanded(words: &[String], folder: &Path) -> Vec<String> {
    let start = glob::Pattern::escape(&folder.to_string_lossy());
    let of = |word: &String| {
        let pattern =
            (word.contains('*') && !word.starts_with('-')).then(|| Path::new(&start).join(word));
        let files = pattern
            .and_then(|it| glob::glob(&it.to_string_lossy()).ok())
            .into_iter()
            .flatten()
            .flatten();
        let files = Vec::from_iter(files.map(|file| file.display().to_string()));
        if files.is_empty() { vec![word.clone()] } else { files }
    };
    words.iter().flat_map(of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const LOG: &str = "echo gcc a.o -o echoed\nmake[1]: Entering directory '/absent/lib'\n\
        x-gcc -c c.c\n[2/3] : && x-ar qc libx.a c.o 'd e.o' && :\nmake[1]: Leaving directory '/absent/lib'\n\
        cd out; ccache x-gcc a.o \\\n  -lx -o app 2>&1 | tee log\nit's done\n";

    fn summary(log: &str) -> String {
        let mut recipe = Recipe::default();
        recipe.read(log, "/absent".as_ref());
        let links = recipe.links.iter().map(|it| (&it.directory, it.line.words().join(" ")));
        format!("{:?} {:?}", Vec::from_iter(links), recipe.archives)
    }

    #[test]
    fn a_log_gives_its_links_and_archives_however_it_was_saved() {
        let expected = r#"[("/absent/out", "a.o -lx -o app")] {"/absent/lib/libx.a": ["/absent/lib/c.o", "/absent/lib/d e.o"]}"#;
        assert_eq!(summary(LOG), expected);
        assert_eq!(summary(&format!("\u{feff}{}", LOG.replace('\n', "\r\n"))), expected);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn noise_after_a_log_changes_nothing(noise in "([\\[\\]'\"\\\\;&|>é= \n]|cd|ar|-o|: Leaving directory ){0,20}") {
            prop_assert_eq!(summary(&format!("{LOG}{noise}")), summary(LOG));
        }
    }
}
