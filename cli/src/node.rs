//! `auspex node`: a machine's part of the cluster for `--ray`.

use crate::arguments::ray::{host_and_port, own_address};
use anyhow::Result;
use auspex_training::measure::cluster::{Node, Role};
use std::net::Ipv4Addr;

#[derive(clap::Args)]
pub struct Options {
    /// The IPv4 address of this machine that the others reach. Nothing listens on any other
    #[arg(long, value_name = "ADDRESS", value_parser = own_address)]
    listen: Ipv4Addr,
    /// The head's port
    #[arg(long, default_value_t = 6379, conflicts_with = "join", value_parser = clap::value_parser!(u16).range(1024..))]
    port: u16,
    /// Join this head [default: be the head]
    #[arg(long, value_name = "HOST:PORT", value_parser = host_and_port)]
    join: Option<String>,
    /// How many compiles to run at once [default: one for each core]
    #[arg(long, value_name = "N")]
    cpus: Option<u16>,
}

pub fn run(options: &Options) -> Result<()> {
    let role = match &options.join {
        Some(head) => Role::Joins { head },
        None => Role::Head { port: options.port },
    };
    let cpus = options.cpus.map_or_else(rayon::current_num_threads, usize::from);
    Node { address: options.listen, role, cpus }.run()
}
