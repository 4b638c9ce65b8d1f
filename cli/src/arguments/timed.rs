//! The subcommands for the policies that learn from run times, one for each kind of trainer.

use auspex_policy::{POLICIES, Policy, Trainer};
use clap::{Args, Subcommand};

#[derive(Subcommand)]
pub enum Timed<Schedules: Args, Devices: Args, Placements: Args, Surveyed: Args> {
    #[command(name = row(Trainer::Counts).name, about = row(Trainer::Counts).summary)]
    Counts(Surveyed),
    #[command(name = row(Trainer::Effects).name, about = row(Trainer::Effects).summary)]
    Effects(Surveyed),
    #[command(name = row(Trainer::Schedules).name, about = row(Trainer::Schedules).summary)]
    Schedules(Schedules),
    #[command(name = row(Trainer::Devices).name, about = row(Trainer::Devices).summary)]
    Devices(Devices),
    #[command(name = row(Trainer::Placements).name, about = row(Trainer::Placements).summary)]
    Placements(Placements),
}

pub fn row(trainer: Trainer) -> &'static Policy {
    POLICIES.iter().find(|policy| policy.trainer == trainer).expect("each trainer has a row")
}
