//! The linker that `auspex flags --link` selects: this command, under lld's names.
//!
//! At `verify` and `search` it first runs the user's own link under several plans, into temporary
//! files. Then, at every effort, it becomes lld with the user's arguments. So each file, message and
//! exit code is lld's own.

pub mod arguments;
pub mod lld;
mod rustc;
pub mod scripts;
mod search;
mod trials;
mod versions;

use anyhow::{Context, Result};
use auspex_policy::diagnostics;
use auspex_policy::frozen::{self, FROZEN_PLUGIN};
use auspex_policy::link::Plan;
use auspex_policy::settings::{Effort, Goal, Settings};
use lld::{Flavour, Lld};
use std::convert::Infallible;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use trials::Trials;

/// rustc infers nothing from this name, and so calls it as it would the target's usual linker.
pub const FOR_RUSTC: &str = "auspex-linker";
pub const NAMES: [&str; 3] = [Flavour::Elf.name(), Flavour::Wasm.name(), FOR_RUSTC];
/// Added to the name of the output.
const PLAN_SUFFIX: &str = ".auspex-plan.json";

/// `None` where this process is the ordinary command.
pub fn run_if_named() -> Option<Result<Infallible>> {
    let mut arguments = std::env::args_os();
    let own = PathBuf::from(arguments.next()?);
    let name = NAMES.into_iter().find(|name| own.ends_with(name))?;
    Some(run(name, arguments.collect()))
}

fn run(name: &str, mut arguments: Vec<OsString>) -> Result<Infallible> {
    diagnostics::start()?;
    let own = std::env::current_exe()?;
    let folder = own.parent().context("the linker lies in no folder")?;
    let plugin = folder.with_file_name(FROZEN_PLUGIN);
    let settings = frozen::settings_of(&plugin)?;
    if name == FOR_RUSTC && settings.goal != Goal::Smallest {
        arguments = rustc::without_second_optimising(arguments);
    }
    let flavour = match &arguments[..] {
        [option, flavour, ..] if option == "-flavor" => {
            let flavour = if flavour == "wasm" { Flavour::Wasm } else { Flavour::Elf };
            arguments.drain(..2);
            flavour
        }
        _ if name == FOR_RUSTC => return rustc::through_cc(folder, &arguments),
        _ if name == Flavour::Wasm.name() => Flavour::Wasm,
        _ => Flavour::Elf,
    };
    let lld = Lld::new(flavour, plugin, arguments)?;
    lld.arguments.inputs().try_for_each(|file| versions::check(&file))?;
    lld.link(choose_plan(&lld, &settings, &lld.arguments.output())?.as_ref())
}

/// `None` leaves all to the models. A search saves its plan beside `output`.
pub fn choose_plan(lld: &Lld, settings: &Settings, output: &Path) -> Result<Option<Plan>> {
    if settings.effort == Effort::Predict || !settings.enables_size() {
        return Ok(None);
    }
    let plan = search::best_plan(&mut Trials::new(lld, settings), settings)?;
    if let Some(plan) = plan.as_ref().filter(|_| settings.effort == Effort::Search) {
        save(plan, output)?;
    }
    Ok(plan)
}

/// Not beside a device such as `/dev/null`, nor where the link itself will fail to write.
fn save(plan: &Plan, output: &Path) -> Result<()> {
    let is_special = output == Path::new("-") || output.metadata().is_ok_and(|it| !it.is_file());
    let has_folder = std::path::absolute(output)?.parent().is_some_and(Path::is_dir);
    if is_special || !has_folder {
        return Ok(());
    }
    plan.write(OsString::from_iter([output.as_os_str(), PLAN_SUFFIX.as_ref()]).as_ref())
}
