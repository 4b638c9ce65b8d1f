//! A module as `tune` meets it, after the last inlining, and trial compiles of it.

use super::{passes, text};
use crate::measure::{Lab, Setup};
use anyhow::{Context, Result};
use auspex_corpus::{Module, llvm_tool, process};
use auspex_policy::files::{create_folder, digest, write_whole};
use auspex_policy::log::Action;
use auspex_policy::replay::GivenAction;
use auspex_policy::tune::{SCHEMA, Scope, Set};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;

/// The late actions of each function, by its name. Other functions get none.
pub type Plan = BTreeMap<String, Set>;
pub type Sizes = BTreeMap<String, u64>;

pub struct Bench {
    pub lab: Lab,
    /// The plugin as a user's build has it.
    pub plugin: Setup,
    replays: PathBuf,
    extractor: PathBuf,
}

pub struct Function {
    pub name: String,
    pub instructions: u32,
    pub legal: Set,
    /// What the model of `tune` takes.
    pub chosen: Set,
    /// What the plain rule takes: its target's one list, less what is not legal here.
    pub usual: Set,
    /// Its lines of the log, with the features on the first.
    pub lines: Vec<Action>,
}

pub struct Unit<'a> {
    pub bench: &'a Bench,
    pub module: &'a Module,
    pub functions: Vec<Function>,
    /// With no late action.
    pub sizes: Sizes,
    pub bitcode: Vec<u8>,
}

impl Function {
    fn of(lines: &[Action]) -> Option<Function> {
        let mut features = SCHEMA.names.iter().zip(lines[0].features.as_ref()?);
        let taken = lines.iter().filter(|line| line.decision);
        Some(Function {
            name: lines[0].function.clone(),
            instructions: *features.find(|(name, _)| **name == "instructions")?.1 as u32,
            legal: Set::named(lines.iter().map(|line| &*line.action)).retain(passes::is_late),
            chosen: Set::named(taken.map(|line| &*line.action)),
            usual: Set::named(lines.iter().filter(|line| line.rule).map(|line| &*line.action)),
            lines: lines.to_vec(),
        })
    }

    /// Its entry in a plan, with those of `actions` that are legal for it.
    pub fn under(&self, actions: Set) -> (String, Set) {
        (self.name.clone(), passes::within(actions, self.legal))
    }
}

pub fn replay_text(lines: impl Iterator<Item = GivenAction>) -> Result<String> {
    lines.map(|line| Ok(serde_json::to_string(&line)? + "\n")).collect()
}

impl Bench {
    pub fn new(lab: Lab, plugin: Setup, replays: PathBuf) -> Result<Bench> {
        create_folder(&replays)?;
        let replays = std::path::absolute(replays)?;
        Ok(Bench { lab, plugin, replays, extractor: llvm_tool("llvm-extract")? })
    }

    /// The file is named by its contents, because the lab remembers compiles by their settings.
    pub fn replaying(&self, lines: &str) -> Result<Setup> {
        let file = self.replays.join(digest(&[lines.as_bytes()]));
        write_whole(&file, lines.as_bytes())?;
        Ok(self.plugin.clone().setting("AUSPEX_REPLAY", file.display()))
    }

    /// Those that `tune` may change.
    pub fn functions(&self, module: &Module) -> Result<Vec<Function>> {
        let log = self.compiled(module, self.lab.actions(module, &SCHEMA, &self.plugin)?)?;
        Ok(log
            .chunk_by(|one, next| one.function == next.function)
            .filter_map(Function::of)
            .collect())
    }

    /// Turns a compile that failed into an error with the compiler's reason.
    pub fn compiled<T>(&self, module: &Module, outcome: Option<T>) -> Result<T> {
        outcome.with_context(|| self.lab.failures().remove(&module.name).unwrap_or_default())
    }

    /// Without module-wide actions and outlining, which tie the sizes of functions together.
    fn trial(&self, plan: &Plan) -> Result<Setup> {
        let lines = |function: Option<String>, set: Set, decision| {
            set.actions().map(move |action| GivenAction {
                function: function.clone(),
                action: action.name.into(),
                decision,
            })
        };
        let off = lines(None, Set::matching(|action| action.scope != Scope::Early), false);
        let on = plan.iter().flat_map(|(name, &set)| lines(Some(name.clone()), set, true));
        let setup = self.replaying(&replay_text(off.chain(on))?)?;
        Ok(setup.flags(&["-mllvm", "-enable-machine-outliner=never"]))
    }

    pub fn sizes(&self, module: &Module, plan: &Plan) -> Result<Sizes> {
        let measured = self.compiled(module, self.lab.measure(module, &self.trial(plan)?)?)?;
        Ok(measured.functions.into_iter().map(|(name, size)| (name, size.bytes)).collect())
    }

    pub fn bitcode(&self, module: &Module, plan: &Plan) -> Result<Vec<u8>> {
        let setup = self.trial(plan)?.flags(&["-emit-llvm-bc"]);
        self.compiled(module, self.lab.object(module, &setup)?)
    }

    /// Tidy IR that defines these functions, and declares what they use.
    pub fn extract(&self, bitcode: &[u8], functions: &[&Function]) -> Result<String> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        std::fs::write(scratch.path().join("module.bc"), bitcode)?;
        let mut command = Command::new(&self.extractor);
        command.current_dir(&scratch).args(["-S", "module.bc", "-o", "part.ll"]);
        command.args(functions.iter().map(|function| format!("--func={}", function.name)));
        process::run(&mut command, self.lab.compiler.timeout)?;
        Ok(text::tidy(&std::fs::read_to_string(scratch.path().join("part.ll"))?))
    }
}

impl<'a> Unit<'a> {
    pub fn new(bench: &'a Bench, module: &'a Module, mut functions: Vec<Function>) -> Result<Self> {
        let plan = Plan::new();
        let (sizes, bitcode) =
            rayon::join(|| bench.sizes(module, &plan), || bench.bitcode(module, &plan));
        let (sizes, bitcode) = (sizes?, bitcode?);
        // An object may know a function only by an alias, or by a label from the source.
        functions.retain(|function| sizes.contains_key(&function.name));
        Ok(Unit { bench, module, functions, sizes, bitcode })
    }
}

pub fn total(sizes: &Sizes, functions: &[&Function]) -> Result<u64> {
    let bytes = |function: &&Function| {
        sizes
            .get(&function.name)
            .with_context(|| format!("'{}' is not in the object", function.name))
    };
    functions.iter().map(bytes).sum()
}
