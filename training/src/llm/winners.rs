//! The lists that beat the embedded model, as logs to train on and as a file to replay.

use super::trials::Trials;
use super::unit::{Bench, Function, replay_text};
use crate::measure::{Linking, Setup, Size, link};
use crate::table::plain;
use anyhow::Result;
use auspex_corpus::{Module, Project, Split};
use auspex_policy::files::{back_up, create_folder, digest, held_by, write_whole};
use auspex_policy::log::{Action, Log};
use auspex_policy::replay::GivenAction;
use auspex_policy::tune::{SCHEMA, Set};
use rayon::prelude::*;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::Path;

pub struct Winners<'a> {
    project: &'a Project,
    output: &'a Path,
    /// The lines that give each function its list.
    replays: BTreeMap<String, Vec<GivenAction>>,
}

/// A project as it is really built, without and with its replay file.
#[derive(Serialize)]
pub struct Confirmation {
    pub project: String,
    pub replay: String,
    pub winners: usize,
    pub embedded_bytes: u64,
    pub replayed_bytes: u64,
    /// The bytes of each module's object under the replay.
    objects: BTreeMap<String, u64>,
}

impl<'a> Winners<'a> {
    pub fn new(project: &'a Project, output: &'a Path) -> Winners<'a> {
        Winners { project, output, replays: BTreeMap::new() }
    }

    pub fn add(&mut self, trials: &mut Trials, won: &[(&Function, Set)]) -> Result<()> {
        // A model that learnt from a test project could no longer be judged on it.
        if !won.is_empty() && self.project.split != Some(Split::Test) {
            self.write_log(trials, won)?;
        }
        for (function, list) in won {
            let given = |line: &Action| GivenAction {
                function: Some(function.name.clone()),
                action: line.action.clone(),
                decision: list.contains(place(line)),
            };
            self.replays.insert(function.name.clone(), function.lines.iter().map(given).collect());
        }
        Ok(())
    }

    /// The trainer learns the bytes of single actions. So each action that the winner or the
    /// embedded model takes is measured against the rest of the winning list.
    fn write_log(&self, trials: &mut Trials, won: &[(&Function, Set)]) -> Result<()> {
        trials.measure(won.iter().map(|&(function, list)| {
            let disputed = list.union(function.chosen).indices();
            (function, disputed.flat_map(|index| [list.with(index), list.cleared(index)]).collect())
        }))?;
        let mut lines = Vec::new();
        for &(function, list) in won {
            let bytes = |list| trials.bytes(function, list);
            lines.extend(function.lines.iter().map(|line| {
                let index = place(line);
                let sizes = bytes(list.cleared(index)).zip(bytes(list.with(index)));
                Action {
                    decision: list.contains(index),
                    by: "llm".into(),
                    saved: sizes.map(|(without, with)| without as i32 - with as i32),
                    bytes: bytes(Set::default()).filter(|_| line.features.is_some()),
                    ..line.clone()
                }
            }));
        }
        let (folder, module) = (self.output.join("logs"), &trials.unit.module.name);
        create_folder(&folder)?;
        let stem = module.rsplit('/').next().unwrap_or_default();
        let file = format!("{stem}-{}.tune.jsonl", &digest(&[module.as_bytes()])[..16]);
        Log::new(&SCHEMA, module, "last", lines).write(&folder.join(file))
    }

    /// Writes the replay file. It knows functions only by name, and a real build shares code
    /// between them, so the winners of a module that grows are dropped.
    pub fn confirm(mut self, bench: &Bench) -> Result<Option<Confirmation>> {
        let name = format!("{}.replay.jsonl", self.project.name.replace('/', "_"));
        let file = std::path::absolute(self.output.join(name))?;
        if self.replays.is_empty() {
            return write_replay(&file, "").map(|()| None);
        }
        let build = |modules: &[&Module], setup: &Setup| -> Result<Vec<Option<Vec<u8>>>> {
            modules.par_iter().map(|module| bench.lab.object(module, setup)).collect()
        };
        let all: Vec<&Module> = self.project.modules.iter().collect();
        let built = all.iter().zip(build(&all, &bench.plugin)?);
        let (modules, before): (Vec<&Module>, Vec<Vec<u8>>) =
            built.filter_map(|(&module, object)| Some((module, object?))).unzip();
        let bytes = |object: &[u8]| Size::of(object).map(Size::total);

        let (text, after) = loop {
            let (text, count) =
                (replay_text(self.replays.values().flatten().cloned())?, self.replays.len());
            let after = build(&modules, &bench.replaying(&text)?)?;
            for ((module, before), after) in modules.iter().zip(&before).zip(&after) {
                if after.as_deref().map(bytes).transpose()?.unwrap_or(u64::MAX) > bytes(before)? {
                    self.drop_those_in(bench, module)?;
                }
            }
            if self.replays.len() == count {
                let objects =
                    modules.iter().zip(after).map(|(module, it)| bench.compiled(module, it));
                break (text, objects.collect::<Result<Vec<_>>>()?);
            }
        };
        write_replay(&file, &text)?;
        let linked = |objects| link(&bench.lab.compiler, objects, &bench.plugin, Linking::Plain);
        let sized =
            |(module, object): (&&Module, &Vec<u8>)| Ok((module.name.clone(), bytes(object)?));
        Ok(Some(Confirmation {
            project: self.project.name.clone(),
            replay: file.display().to_string(),
            winners: self.replays.len(),
            embedded_bytes: linked(&before)?.total(),
            replayed_bytes: linked(&after)?.total(),
            objects: modules.iter().zip(&after).map(sized).collect::<Result<_>>()?,
        }))
    }

    fn drop_those_in(&mut self, bench: &Bench, module: &Module) -> Result<()> {
        eprintln!(
            "warning: {} is worse in a real build, so its winners are not replayed",
            plain(&module.name)
        );
        for function in bench.functions(module)? {
            self.replays.remove(&function.name);
        }
        Ok(())
    }
}

/// The earlier file may be what a build relies on, with the user's own lines.
fn write_replay(file: &Path, text: &str) -> Result<()> {
    if held_by(file)?.is_some_and(|old| old != text.as_bytes()) {
        back_up(file)?;
    }
    write_whole(file, text.as_bytes())
}

fn place(line: &Action) -> usize {
    Set::named([&*line.action]).indices().next().expect("a function has only listed actions")
}
