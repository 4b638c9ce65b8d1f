//! The plain rule that the model has to beat: serial below one amount of work.

use super::{Config, Plan, Region};
use crate::machine::Machine;

/// Serial while the time that the other cores would save is less than a fork.
pub fn work_threshold(region: &Region, machine: &Machine) -> Plan {
    if !region.allowed.serial || !region.work_is_bounded {
        return Plan::always(Config::DEFAULT);
    }
    let saved_share = 1.0 - 1.0 / f64::from(machine.cores.max(2));
    let bound = 4.0 * machine.fork_ns / machine.cycle_ns / saved_share;
    let plan = Plan { below: vec![(bound, Config::SERIAL)], otherwise: Config::DEFAULT };
    region.work.map(|work| Plan::always(plan.at(work))).unwrap_or(plan)
}
