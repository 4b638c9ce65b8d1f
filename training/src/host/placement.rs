//! A configuration on a real topology: a CPU for each thread, and a memory policy.

use super::topology::{NEEDS_HWLOC, Node, Topology};
use anyhow::{Result, anyhow, ensure};
use auspex_policy::numa::{Config, Mapping, Pages};
use std::ffi::OsString;
use std::process::Command;

const BINDER: &str = "hwloc-bind";
/// libomp lets these override or narrow the standard variables.
pub const RIVALS: [&str; 4] =
    ["KMP_AFFINITY", "KMP_HW_SUBSET", "KMP_PLACE_THREADS", "GOMP_CPU_AFFINITY"];

pub struct Placement {
    /// In the order of the threads.
    pub cpus: Vec<u32>,
    /// hwloc's name for the policy, and its nodes. `None` leaves the system's own.
    memory: Option<(&'static str, Vec<u32>)>,
}

/// A node's CPUs, in the order in which threads get them.
fn seats(node: &Node, hyperthreads: bool) -> Vec<u32> {
    let mut seats: Vec<(usize, u32)> =
        node.cores.iter().flat_map(|core| core.iter().copied().enumerate()).collect();
    if !hyperthreads {
        seats.sort_by_key(|&(sibling, _)| sibling);
    }
    seats.into_iter().map(|(_, cpu)| cpu).collect()
}

impl Placement {
    pub fn of(config: Config, topology: &Topology) -> Result<Placement> {
        let (wanted, all) = (config.nodes.max(config.page_nodes), topology.nodes.len() as u32);
        ensure!(wanted <= all, "{config} needs {wanted} nodes, and there are {all}");
        let room = topology.cpus(config.nodes);
        ensure!(config.threads <= room, "{config} has more threads than its nodes' {room} CPUs");

        // Each node fills at the pace of its cores, as a job may have more of one than of another.
        let mut seated = Vec::new();
        for (index, node) in topology.nodes[..config.nodes as usize].iter().enumerate() {
            for (turn, cpu) in seats(node, config.hyperthreads).into_iter().enumerate() {
                seated.push((turn as f64 / node.cores.len() as f64, index, cpu));
            }
        }
        seated.sort_by(|a, b| a.0.total_cmp(&b.0));
        seated.truncate(config.threads as usize);
        if config.mapping == Mapping::Compact {
            seated.sort_by_key(|&(_, node, _)| node);
        }

        let numbers = |count: u32| topology.nodes[..count as usize].iter().map(|it| it.number);
        let memory = match config.pages {
            // Only under its own policy does the kernel move pages to the threads that use them.
            Pages::Local if config.page_nodes == all => None,
            Pages::Local => Some(("bind", numbers(config.page_nodes).collect())),
            Pages::Balanced => Some(("interleave", numbers(config.page_nodes).collect())),
            Pages::FirstTouch => Some(("firsttouch", Vec::new())),
        };
        Ok(Placement { cpus: seated.into_iter().map(|(.., cpu)| cpu).collect(), memory })
    }

    /// `words` are a program and its arguments. It leaves the threads to the environment.
    pub fn memory_command(&self, words: &[OsString]) -> Command {
        let mut binder: Vec<OsString> = Vec::new();
        if let Some((policy, nodes)) = &self.memory {
            binder
                .extend([BINDER, "--physical", "--mempolicy", policy, "--membind"].map(Into::into));
            binder.extend(nodes.iter().map(|node| format!("node:{node}").into()));
            // hwloc allows first touch only on the whole machine.
            binder.extend(nodes.is_empty().then(|| "all".into()));
            binder.push("--".into());
        }
        command_of(&[&binder, words].concat())
    }

    /// It overrides whatever the environment says about threads.
    pub fn command(&self, words: &[OsString]) -> Command {
        let mut command = self.memory_command(words);
        let places: Vec<String> = self.cpus.iter().map(|cpu| format!("{{{cpu}}}")).collect();
        command.env("OMP_NUM_THREADS", self.cpus.len().to_string());
        command.env("OMP_PLACES", places.join(",")).env("OMP_PROC_BIND", "close");
        for rival in RIVALS.into_iter().filter(|rival| std::env::var_os(rival).is_some()) {
            command.env_remove(rival);
        }
        command
    }
}

pub fn command_of(words: &[OsString]) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

pub fn cannot_start(command: &Command, cause: std::io::Error) -> anyhow::Error {
    let program = command.get_program();
    let hint = if program == BINDER { format!("; {NEEDS_HWLOC}") } else { String::new() };
    anyhow!("cannot run '{}': {cause}{hint}", program.display())
}
