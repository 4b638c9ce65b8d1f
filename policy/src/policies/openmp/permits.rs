//! Which choices plain code lets the model make, as far as that is known when compiling. The
//! plugin's guard tests the rest: a true bound on the work, and the pages that the loop may touch.

use super::ladder::{Ladder, MAX_WORK};
use super::profile::REACH;
use super::{Config, Schedule};

impl Ladder<'_> {
    pub fn permits(&self, config: Config, work: f64) -> bool {
        let Ladder { region, machine, profile } = self;
        let is_measured =
            profile.nearest(work).is_some_and(|sample| sample.distance(work) <= REACH);
        let is_known = region.work_is_bounded || is_measured;
        config == Config::DEFAULT
            || region.allowed.includes(config)
                && config.exists_on(machine.cores)
                && (is_known || config.threads(machine.cores) == machine.cores)
                && (work <= MAX_WORK || config.schedule != Schedule::Serial)
                && self.keeps_first_touch(config)
    }

    /// Chunks gain little on a balanced loop, which may be what spreads an array's pages over the
    /// nodes. The generic machine may have several.
    fn keeps_first_touch(&self, config: Config) -> bool {
        let has_one_node = self.machine.numa_nodes == 1 && !self.machine.is_generic();
        has_one_node || !self.region.is_balanced || config.schedule.chunks_per_thread().is_none()
    }
}
