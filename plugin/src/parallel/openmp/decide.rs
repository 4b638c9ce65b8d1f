//! Asks for a region's plan, says what became of it, and has it followed.

use super::analysis::Analysis;
use super::launch::Launch;
use super::site::Site;
use super::veto::Veto;
use super::{link, record, remarks};
use crate::session::{Session, bisect};
use anyhow::{Result, ensure};
use auspex_policy::Policy;
use auspex_policy::openmp::{
    Allowed, Config, Plan, Profile, Region, SCHEMA, Tuner, work_threshold,
};
use auspex_policy::timings::Row;

/// For a region that may not change now. Says whether it waits for the link.
pub fn refuse(session: &Session, site: &Site, reason: &str) -> bool {
    if session.awaits_link && !record::is_asked(session) && link::put_off(site, reason).is_some() {
        remarks::left_alone(site, &format!("{reason} until the link"));
        return true;
    }
    remarks::left_alone(site, reason);
    false
}

/// Whether it changed the region.
pub fn act(
    session: &Session,
    launch: &Launch,
    analysis: &Analysis,
    region: &mut Region,
) -> Result<bool> {
    let (machine, site) = (&session.environment.machine, launch.site);
    let (clause, without_clause) = (site.team_clause(), region.allowed);
    if clause.is_some() {
        region.allowed = Allowed { serial: false, smaller_teams: false, ..without_clause };
    }
    if record::is_asked(session) {
        return launch.survey(region, analysis).map(|()| true);
    }
    let rows = launch.profile(session, region);
    let plan = ask(session, region, &rows)?;
    let mut advice = remarks::schedule_advice(launch, region, machine);
    if let Some(clause) = clause.as_ref().filter(|_| remarks::are_wanted(site)) {
        let free = ask(session, &Region { allowed: without_clause, ..region.clone() }, &rows)?;
        advice += &remarks::team_advice(clause, &free, analysis, machine.cores);
    }
    if plan == Plan::always(Config::DEFAULT) && !analysis.settles_auto {
        let reason = match clause {
            Some(clause) if !region.allowed.schedules => {
                format!("it has {}", remarks::clause(&clause))
            }
            Some(clause) => format!(
                "it has {}, and no schedule is sure to beat the default",
                remarks::clause(&clause)
            ),
            _ if region.work_is_bounded => "nothing is sure to beat the default".into(),
            _ => {
                "its work is unknown until it has run, and no schedule is sure to beat the default"
                    .into()
            }
        };
        remarks::left_alone(site, &format!("{reason}{}{advice}", remarks::restraint(analysis)));
        return Ok(false);
    }
    let text = remarks::describe_plan(&plan, analysis, machine.cores);
    let choice = || bisect::region(site.fork, &site.name, &text);
    if !bisect::admits(session, SCHEMA.policy, site.fork.function().module(), choice)? {
        return Ok(false);
    }
    remarks::changed(site, &(text + &advice));
    launch.follow(&plan, analysis, &Veto { machine, profile: &Profile::of(&rows) }).map(|()| true)
}

fn ask(session: &Session, region: &Region, rows: &[Row]) -> Result<Plan> {
    let machine = &session.environment.machine;
    let by_model = |tuner: &Tuner| tuner.plan(region, machine, rows);
    let plan = session.decider(Policy::of(&SCHEMA)).ask(by_model)?;
    let plan = plan.unwrap_or_else(|| work_threshold(region, machine));
    let is_legal =
        |config: Config| region.allowed.includes(config) && config.exists_on(machine.cores);
    ensure!(plan.configs().all(is_legal), "internal error: a plan for {} is illegal", region.name);
    Ok(plan)
}
