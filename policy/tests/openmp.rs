//! What plain code guarantees about a plan, whatever the model says.

mod support;

use auspex_policy::fusion::graph::MAX_NODES;
use auspex_policy::load::Trained;
use auspex_policy::machine::Machine;
use auspex_policy::openmp::inputs::DESIGN;
use auspex_policy::openmp::ladder::{Ladder, MAX_WORK};
use auspex_policy::openmp::{
    Allowed, Config, Plan, Profile, Region, SCHEMA, Schedule, Tuner, untrained,
};
use auspex_policy::random::Random;
use auspex_policy::timings::Row;
use ndarray::Array2;
use std::collections::BTreeSet;

const CHOICES: usize = Config::CHOICES.len();

fn machine(cores: u32, numa_nodes: u32) -> Machine {
    let mut machine = Machine::generic();
    (machine.cores, machine.numa_nodes) = (cores, numa_nodes);
    machine
}

/// Those of 40 random models, each for a random region after `change`.
fn random_plans(machine: &Machine, profile: &[Row], change: impl Fn(&mut Region)) -> Vec<Plan> {
    let plan = |seed| {
        let random = &mut Random::new(seed);
        let tuner = Tuner::parse(&untrained::random(random).to_onnx(&DESIGN), &SCHEMA).unwrap();
        let mut region = support::region(30, random);
        change(&mut region);
        tuner.plan(&region, machine, profile).unwrap()
    };
    (0..40).map(plan).collect()
}

fn configs(plans: &[Plan]) -> BTreeSet<Config> {
    plans.iter().flat_map(Plan::configs).collect()
}

fn keeps_team(config: &Config) -> bool {
    config.threads(16) == 16
}

/// The plan for the expected and the pessimistic score that `serial` gives each amount of work.
fn plan_for(serial: impl Fn(f64) -> (f32, f32)) -> Plan {
    let region = &support::region(3, &mut Random::new(0));
    let ladder = Ladder { region, machine: &Machine::generic(), profile: &Profile::default() };
    let row = |work| {
        let mut row = [-1.0; 2 * CHOICES];
        (row[0], row[CHOICES]) = serial(work);
        row
    };
    ladder.plan(Array2::from(Vec::from_iter(ladder.rungs().into_iter().map(row))).view())
}

#[test]
fn random_models_make_every_choice_in_a_few_rising_steps() {
    let plans = random_plans(&machine(64, 1), &[], |_| {});
    assert_eq!(configs(&plans).len(), CHOICES + 1);
    for plan in &plans {
        assert!(plan.below.len() < 4 && plan.below.is_sorted_by(|a, b| a.0 < b.0), "{plan:?}");
        assert_ne!(plan.at(1.01 * MAX_WORK), Config::SERIAL, "{plan:?}");
    }
    let bounds = plans.iter().flat_map(|plan| &plan.below).map(|step| step.0.log10() as u32);
    assert!(BTreeSet::from_iter(bounds).is_superset(&(2..7).collect()));
}

#[test]
fn only_what_is_allowed_and_exists_is_chosen() {
    for bits in 0..8 {
        let [serial, schedules, smaller_teams] = [1, 2, 4].map(|bit| bits & bit != 0);
        let allowed = Allowed { serial, schedules, smaller_teams };
        let chosen = configs(&random_plans(&machine(4, 1), &[], |region| region.allowed = allowed));
        assert!(chosen.iter().all(|&config| allowed.includes(config) && config.exists_on(4)));
    }
}

#[test]
fn known_work_gets_one_choice() {
    let plans = random_plans(&machine(16, 1), &[], |region| region.work = Some(1e3));
    assert!(
        plans.iter().all(|plan| plan.below.is_empty()) && !configs(&plans).iter().all(keeps_team)
    );
    let plans = random_plans(&machine(16, 1), &[], |region| region.work = Some(1e12));
    assert!(!configs(&plans).contains(&Config::SERIAL));
}

#[test]
fn unbounded_work_keeps_its_team_except_near_a_profile() {
    let unbounded = |region: &mut Region| region.work_is_bounded = false;
    assert!(configs(&random_plans(&machine(16, 1), &[], unbounded)).iter().all(keeps_team));
    let timed = Row {
        program: "a".into(),
        ir_file: "a.bc".into(),
        region: "a.c:f#0".into(),
        machine: String::new(),
        work: 1e4,
        trips: 100.0,
        threads: 16,
        schedule: Schedule::Default,
        ns: Some(3000.0),
        noise: 0.0,
        samples: 7,
        shape: None,
        longest_ns: None,
        code: String::new(),
    };
    let plans = random_plans(&machine(16, 1), &[timed], unbounded);
    assert!(plans.iter().any(|plan| !keeps_team(&plan.at(1e4))));
    assert!(plans.iter().all(|plan| keeps_team(&plan.at(1e3)) && keeps_team(&plan.at(1e5))));
}

#[test]
fn a_balanced_loop_keeps_its_blocks_on_several_nodes() {
    let has_chunks = |nodes| {
        let plans = random_plans(&machine(16, nodes), &[], |region| region.is_balanced = true);
        configs(&plans).iter().any(|config| config.schedule.chunks_per_thread().is_some())
    };
    assert!(has_chunks(1) && !has_chunks(2));
}

#[test]
fn a_graph_past_the_limit_gets_the_default() {
    let always = Tuner::parse(&untrained::constant(1.0).to_onnx(&DESIGN), &SCHEMA).unwrap();
    let plan =
        |nodes| always.plan(&support::region(nodes, &mut Random::new(0)), &machine(16, 1), &[]);
    assert!(plan(MAX_NODES).unwrap().configs().all(|config| config != Config::DEFAULT));
    assert_eq!(plan(MAX_NODES + 1).unwrap(), Plan::always(Config::DEFAULT));
}

#[test]
fn a_threshold_lies_where_the_model_stops_being_sure() {
    let plan = plan_for(|work| (2.0, if work < 5000.0 { 1.0 } else { -0.1 }));
    assert_eq!(plan.configs().collect::<Vec<_>>(), [Config::SERIAL, Config::DEFAULT]);
    assert!((4500.0..5500.0).contains(&plan.below[0].0), "{plan:?}");
}

#[test]
fn doubt_a_slight_gain_or_no_number_keeps_the_default() {
    for scores in [(3.0, -0.1), (0.05, 0.05), (f32::NAN, f32::NAN)] {
        assert_eq!(plan_for(|_| scores), Plan::always(Config::DEFAULT));
    }
}
