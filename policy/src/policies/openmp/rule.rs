//! The plain rule that the model has to beat: serial below one amount of work.

use super::{Config, Plan, Region};
use crate::machine::Machine;

/// Serial while the time that the other cores would save is less than a fork.
pub fn work_threshold(region: &Region, machine: &Machine) -> Plan {
    if !region.allowed.serial || !region.work_is_bounded {
        return Plan::always(Config::DEFAULT);
    }
    let plan =
        Plan { below: vec![(break_even(machine), Config::SERIAL)], otherwise: Config::DEFAULT };
    region.work.map(|work| Plan::always(plan.at(work))).unwrap_or(plan)
}

/// The work at which the other cores save just the time of a fork.
pub fn break_even(machine: &Machine) -> f64 {
    let saved_share = 1.0 - 1.0 / f64::from(machine.cores.max(2));
    4.0 * machine.fork_ns / machine.cycle_ns / saved_share
}
