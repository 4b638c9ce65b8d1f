//! The user's own link under a plan, into a temporary folder, and what it gave.

use super::lld::{Finisher, Flavour, Lld, quoted, response};
use crate::compressed;
use anyhow::{Context, Result};
use auspex_corpus::{process, progress};
use auspex_policy::link::{Orders, PRINTS, Plan, Prints};
use auspex_policy::log::{Action, Decision, Log};
use auspex_policy::schema::Schema;
use auspex_policy::search::Measurement;
use auspex_policy::settings::{Effort, Settings};
use auspex_policy::{Policy, Trainer, inline, sizes, tune};
use auspex_training::folders::files_ending;
use rayon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use std::path::Path;
use std::time::Duration;

/// The user set no limit on their link, and a limit would let the clock choose the plan.
const FOR_EVER: Duration = Duration::from_secs(u32::MAX as u64);
/// Stock, the models, and the models with stock inlining.
const LINKS_TO_VERIFY: usize = 3;

pub struct Trials<'a> {
    lld: &'a Lld,
    /// How many links the budget still allows.
    pub left: usize,
    minimises_compressed: bool,
    progress: progress::ProgressBar,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Sharing {
    Allowed,
    /// Each function's size is then its own.
    None,
    /// As with `-Oz`, even in code that was compiled with `-Os`.
    AtMinimumSize,
}

pub struct Outcome {
    /// The linker made an image only when told to overlook its errors, as for one that is too large.
    pub has_errors: bool,
    /// The bytes that are to be minimised.
    pub cost: u64,
    /// The image, its functions, and the calls that were decided.
    pub measured: Measurement,
    pub offers: Vec<Action>,
    /// Those of `tune`.
    pub actions: Vec<Action>,
    /// Empty if the link had no bitcode to optimise.
    pub prints: Prints,
}

impl Outcome {
    /// Lower is better.
    pub fn rank(&self) -> (bool, u64) {
        (self.has_errors, self.cost)
    }
}

impl<'a> Trials<'a> {
    pub fn new(lld: &'a Lld, settings: &Settings) -> Trials<'a> {
        let left = match settings.effort {
            Effort::Search => settings.budget() as usize,
            _ => LINKS_TO_VERIFY,
        };
        Trials {
            lld,
            left,
            minimises_compressed: settings.minimises_compressed,
            progress: progress::bar(left, "links"),
        }
    }

    /// On all cores. A link that gives no image has no outcome.
    pub fn run(&mut self, plans: &[Plan], sharing: Sharing) -> Result<Vec<Option<Outcome>>> {
        self.left = self.left.saturating_sub(plans.len());
        let link = |plan| self.link(plan, sharing).inspect(|_| self.progress.inc(1));
        plans.par_iter().with_max_len(1).map(link).collect()
    }

    pub fn one(&mut self, plan: &Plan, sharing: Sharing) -> Result<Option<Outcome>> {
        Ok(self.run(std::slice::from_ref(plan), sharing)?.remove(0))
    }

    fn link(&self, plan: &Plan, sharing: Sharing) -> Result<Option<Outcome>> {
        let scratch = tempfile::tempdir().context("cannot create a temporary folder")?;
        let [plan_file, arguments, image, logs] =
            ["plan.json", "arguments", "image", "logs"].map(|name| scratch.path().join(name));
        let (mut plan, is_independent) = (plan.clone(), sharing == Sharing::None);
        if is_independent {
            plan.as_stock.extend(makers_of_offers().map(|policy| policy.name.into()));
            plan.given.untie();
        }
        plan.write(&plan_file)?;
        std::fs::write(&arguments, quoted(self.lld.arguments.for_trial())?)?;
        std::fs::create_dir(&logs)?;
        let (plan, trial) = (Some(plan_file), Some(logs.clone()));
        let mut command = self.lld.command(Orders {
            plan,
            trial,
            is_independent,
            at_minimum_size: sharing == Sharing::AtMinimumSize,
            ..Orders::default()
        })?;
        command.env_remove("LLD_REPRODUCE").arg(response(&arguments));
        command.args(["--threads=1", "--no-demangle"]);
        if is_independent && self.lld.flavour == Flavour::Elf {
            command.arg("--icf=none");
        }
        if let Some(finisher) = &self.lld.finisher {
            let object = scratch.path().join(Finisher::OBJECT_FILE);
            process::capture(Finisher::stop_at(&object, &mut command), FOR_EVER)?;
            command = finisher.command(&object, finisher.arguments.for_trial());
        }
        command.arg("-o").arg(&image);
        let has_errors = !process::capture(&mut command, FOR_EVER)?.0.success();
        if has_errors {
            process::capture(command.args(["--noinhibit-exec", "--no-fatal-warnings"]), FOR_EVER)?;
        }
        let image = std::fs::read(image).unwrap_or_default();
        let Ok(bytes) = sizes::image_bytes(&image) else { return Ok(None) };
        let cost = if self.minimises_compressed { compressed::bytes(&image)? } else { bytes };
        log::debug!("a trial link has {bytes} bytes, and costs {cost}; errors: {has_errors}");
        let decisions = lines(&logs, &inline::SCHEMA, |line: &Decision| line.caller.clone())?;
        let actions = |schema| lines(&logs, schema, |line: &Action| line.function.clone());
        let offers = makers_of_offers().map(|policy| actions(policy.schema));
        Ok(Some(Outcome {
            has_errors,
            cost,
            measured: Measurement { bytes, functions: sizes::function_sizes(&image)?, decisions },
            offers: offers.collect::<Result<Vec<_>>>()?.concat(),
            actions: actions(&tune::SCHEMA)?,
            prints: prints(&logs)?,
        }))
    }
}

fn makers_of_offers() -> impl Iterator<Item = &'static Policy> {
    Policy::in_order().filter(|policy| policy.trainer == Trainer::Offers)
}

/// Those of all modules, in an order that does not depend on the names of their files.
fn lines<Line>(folder: &Path, schema: &Schema, name: fn(&Line) -> String) -> Result<Vec<Line>>
where
    Line: Serialize + DeserializeOwned,
{
    let files = files_ending(folder, &format!(".{}.jsonl", schema.policy))?;
    let logs = files.iter().map(|file| Ok(Log::<Line>::read(file, schema)?.decisions));
    let mut logs = logs.collect::<Result<Vec<_>>>()?;
    logs.sort_by_cached_key(|lines| Vec::from_iter(lines.iter().map(name)));
    Ok(logs.into_iter().flatten().collect())
}

fn prints(folder: &Path) -> Result<Prints> {
    let mut all = Prints::new();
    for file in files_ending(folder, PRINTS)? {
        for (name, prints) in serde_json::from_slice::<Prints>(&std::fs::read(file)?)? {
            all.entry(name).or_default().extend(prints);
        }
    }
    Ok(all)
}
