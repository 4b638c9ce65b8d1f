//! The plugin's half of `auspex bisect`: each departure from stock asks here before it is made.
//!
//! Trial compiles do not ask. A search so finds the same plan in every build of a bisection, and
//! only the real compile leaves parts of that plan out.

mod choices;

use super::Session;
use super::logbook::place_of;
use anyhow::{Context, Result};
use auspex_llvm::{Host, Instruction, Module, Value, plugin};
use auspex_policy::bisect::{
    Decision, Event, Group, Kept, Orders, Pipeline, Record, Remedy, Stage, Unit, VARIABLE,
};
use auspex_policy::files::{digest, write_whole};
use auspex_policy::patterns::Functions;
pub use choices::*;
use rustc_hash::FxHashSet;
use std::path::Path;

pub struct Bisection {
    orders: Orders,
    allowed: FxHashSet<Group>,
    pub excluded: Functions,
}

impl Bisection {
    /// `None` outside a bisection.
    pub fn from_environment() -> Result<Option<Bisection>> {
        let path = std::env::var_os(VARIABLE).filter(|path| !path.is_empty());
        let Some(path) = path else { return Ok(None) };
        let orders = Orders::read(path.as_ref())?;
        let names = orders.remedies.iter().flat_map(|remedy| match remedy {
            Remedy::Exclude(names) => names.clone(),
            Remedy::Disable(_) => Vec::new(),
        });
        let excluded = Functions::parse(&Vec::from_iter(names).join(","))?;
        Ok(Some(Bisection { allowed: orders.allowed.iter().cloned().collect(), excluded, orders }))
    }
}

pub fn gate(session: &Session) -> Option<&Bisection> {
    session.environment.bisection.as_ref().filter(|_| !session.is_trial())
}

/// Notes that the plugin has run on this module.
pub fn open(session: &mut Session, module: Module, pipeline: plugin::Pipeline) -> Result<()> {
    let Some(Bisection { orders, .. }) = gate(session) else { return Ok(()) };
    let Some(folder) = &orders.folder else { return Ok(()) };
    let file = file_name(module);
    let kept = orders.keep.contains(&file).then(|| keep(session, module, folder)).transpose()?;
    let bitcode = kept.as_ref().map(|kept| kept.bitcode.as_str().into());
    // ThinLTO's cache must neither answer for this build nor hand its objects to a later one.
    module.add_note("auspex.bisect", folder.as_os_str().as_encoded_bytes());
    let plugin::Pipeline { stage, speed_level, size_level, .. } = pipeline;
    let stage = match stage {
        plugin::Stage::Compile => Stage::Compile,
        plugin::Stage::ThinLink => Stage::ThinLink,
        plugin::Stage::FullLink => Stage::FullLink,
    };
    let pipeline = Pipeline { stage, speed_level, size_level };
    Record::append(folder, &Event::Unit(Unit { file, pipeline, kept }))?;
    session.kept_bitcode = bitcode;
    Ok(())
}

fn keep(session: &Session, module: Module, folder: &Path) -> Result<Kept> {
    let bytes = module.to_bitcode();
    let command = std::fs::read("/proc/self/cmdline").context("cannot read the command line")?;
    let bitcode = format!("{}.bc", &digest(&[&bytes, &command])[..16]);
    write_whole(&folder.join(&bitcode), &bytes)?;
    let command = String::from_utf8_lossy(&command);
    Ok(Kept {
        bitcode,
        command: command.split_terminator('\0').map(String::from).collect(),
        directory: std::env::current_dir()?,
        plugin: Host::plugin_file(),
        is_position_independent: module.is_position_independent(),
        settings: session.settings().given.clone(),
    })
}

/// Whether the choice may be made. It is described only during a bisection.
pub fn admits<'ir>(
    session: &Session,
    policy: &str,
    module: Module<'ir>,
    choice: impl FnOnce() -> Choice<'ir>,
) -> Result<bool> {
    let Some(Bisection { orders, allowed, .. }) = gate(session) else { return Ok(true) };
    let Choice { step, site, name, text, remedy, replay } = choice();
    let holder =
        |site: Value<'ir>| site.as_function().or(site.as_instruction().map(Instruction::function));
    let function = site.and_then(holder).map(name_of).unwrap_or_default();
    let group = Group { step, names: vec![file_name(module), function, name] };
    let is_allowed = (0..=Group::DEPTH).any(|depth| allowed.contains(&group.cut_to(depth)))
        && !orders.remedies.contains(&remedy);
    if let Some(folder) = orders.folder.as_ref().filter(|_| is_allowed) {
        let (place, bitcode) =
            (site.and_then(place_of), session.kept_bitcode.as_deref().map(String::from));
        let decision =
            Decision { group, policy: policy.into(), text, place, remedy, replay, bitcode };
        Record::append(folder, &Event::Decision(decision))?;
    }
    Ok(is_allowed)
}

fn file_name(module: Module) -> String {
    module.source_file().rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
}
