//! What the policy does for profiles: it builds every legal version of a region for a recorder to
//! choose from, and later looks up what was recorded.

use super::analysis::Analysis;
use super::launch::{Launch, full_team};
use super::site::Site;
use super::{guard, link};
use crate::session::Session;
use anyhow::Result;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Function, Value};
use auspex_policy::openmp::profile::{Match, fingerprint};
use auspex_policy::openmp::{Config, Region, SCHEMA, Schedule};
use auspex_policy::timings::Row;
use std::collections::BTreeSet;

/// In the mask that a survey passes to the sweep's recorder, beside a bit for each schedule.
const SMALLER_TEAMS: i64 = 1 << 8;

pub fn is_asked(session: &Session) -> bool {
    let settings = session.settings();
    settings.survey == Some(SCHEMA.policy) || settings.record.is_some()
}

/// Has the link take over a region, as a rebuild will, and gives the copy that is kept for it.
pub fn put_off<'ir>(session: &Session, site: &Site<'ir>) -> Option<Function<'ir>> {
    let (settings, cores) = (session.settings(), session.environment.machine.cores);
    (session.awaits_link && settings.enables(SCHEMA.policy)).then_some(())?;
    link::put_off(site, &Launch::of(site, settings.reassociate, cores).err()?)
}

impl Launch<'_, '_> {
    /// Lets a recorder pick the schedule of each call, and time it.
    pub fn survey(&self, region: &Region, analysis: &Analysis) -> Result<()> {
        let allowed = region.allowed;
        let is_allowed = |&schedule: &Schedule| allowed.includes(Config::new(schedule, 1));
        let schedules: BTreeSet<Schedule> = Schedule::ALL.into_iter().filter(is_allowed).collect();
        let mask = schedules.iter().map(|&schedule| 1 << schedule as i64).sum::<i64>()
            + if allowed.smaller_teams { SMALLER_TEAMS } else { 0 };
        let full_teams = schedules.iter().map(|&schedule| Config::new(schedule, 1));
        let folded = allowed.smaller_teams.then_some(Config::new(Schedule::Default, 2));
        let entries = self.prepare(full_teams.chain(folded).collect(), analysis)?;
        let (out, rest) = Builder::splitting(self.site.fork);
        let captures: Vec<Value> = self.site.captures().collect();
        let estimate = guard::write(analysis, &out, &captures);
        let unmoved =
            mask & (1 << Schedule::Default as i64 | 1 << Schedule::Serial as i64 | SMALLER_TEAMS);
        let may_move = guard::write_independence(analysis, &out, &captures);
        let mask = out.select(may_move, out.integer(32, mask), out.integer(32, unmoved));
        let label = out.text(&format!("{}@{}", region.name, fingerprint(region)));
        let arguments = [label, estimate.work, estimate.trips, mask];
        // The recorder makes a team smaller by `omp_set_num_threads`.
        let team = full_team(&out);
        let picked =
            out.call_library("__auspex_region_begin", Some(out.integer_type(32)), &arguments);
        for schedule in schedules {
            let is_it = out.compare(LLVMIntEQ, picked, out.integer(32, schedule as i64));
            out.when(is_it, || match schedule {
                Schedule::Default => self.start_folding(&out, team, &entries),
                _ => self.start(&out, Config::new(schedule, 1), &entries),
            });
        }
        out.call_library("__auspex_region_end", None, &[]);
        out.jump(rest);
        self.site.fork.erase();
        Ok(())
    }

    /// The rows of the profile that can be trusted. A remark tells of any that cannot.
    pub fn profile(&self, session: &Session, region: &Region) -> Vec<Row> {
        let found = Match::of(region, session.environment.profile_of(&region.name));
        if let Some(doubt) = found.doubt {
            self.site.fork.remark(c"auspex-openmp", false, &format!("auspex openmp: {doubt}"));
        }
        found.rows
    }
}
