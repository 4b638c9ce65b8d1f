//! The nodes, cores and hardware threads that this process may use, as hwloc sees them.

use anyhow::{Context, Result, ensure};
use auspex_corpus::process;
use auspex_policy::numa::Config;
use std::process::Command;

const LISTER: &str = "lstopo-no-graphics";
pub const NEEDS_HWLOC: &str = "it comes with hwloc (on Debian: apt-get install hwloc-nox)";

/// Only nodes that have cores.
pub struct Topology {
    pub nodes: Vec<Node>,
}

pub struct Node {
    /// As the kernel numbers it, like the CPUs.
    pub number: u32,
    /// The CPUs of each core.
    pub cores: Vec<Vec<u32>>,
}

impl Topology {
    pub fn here() -> Result<Topology> {
        Topology::parse(&list("numanode")?, &list("core")?)
            .with_context(|| format!("cannot read what {LISTER} printed"))
    }

    /// Lines are like `NUMANode P#1 (24GB) cpuset=0xcc`.
    pub fn parse(nodes: &str, cores: &str) -> Result<Topology> {
        let mut cores = cores.lines().map(cpus).collect::<Result<Vec<_>>>()?;
        cores.retain(|core| !core.is_empty());
        let mut found = Vec::new();
        for line in nodes.lines() {
            let number =
                line.split([' ', '(']).find_map(|word| word.strip_prefix("P#")?.parse().ok());
            let (number, cpus) = (number.context("a node has no number")?, cpus(line)?);
            // Extra memory, such as HBM, is a later node with the same CPUs.
            let cores: Vec<_> = cores.extract_if(.., |core| cpus.contains(&core[0])).collect();
            found.extend((!cores.is_empty()).then_some(Node { number, cores }));
        }
        ensure!(!found.is_empty(), "no node has a core");
        Ok(Topology { nodes: found })
    }

    pub fn is_numa(&self) -> bool {
        self.nodes.len() > 1
    }

    /// Of the first `nodes`.
    pub fn cores(&self, nodes: u32) -> u32 {
        self.nodes[..nodes as usize].iter().map(|node| node.cores.len() as u32).sum()
    }

    pub fn cpus(&self, nodes: u32) -> u32 {
        self.nodes[..nodes as usize].iter().flat_map(|node| &node.cores).flatten().count() as u32
    }

    pub fn default_config(&self) -> Config {
        let nodes = self.nodes.len() as u32;
        Config::plain(self.cores(nodes), nodes)
    }

    /// `config` is for the machine whose default is `default`, which may have more hyperthreads.
    pub fn fitted(&self, config: Config, default: Config) -> Config {
        let scaled = config.scaled(default, self.default_config());
        Config { threads: scaled.threads.min(self.cpus(scaled.nodes)), ..scaled }
    }
}

fn list(objects: &str) -> Result<String> {
    let mut lister = Command::new(LISTER);
    lister.args(["--restrict", "binding", "--no-io", "--physical", "--cpuset", "--taskset"]);
    let listed = process::output(lister.args(["--only", objects]));
    let listed = listed.with_context(|| format!("cannot run {LISTER}: {NEEDS_HWLOC}"))?;
    let messages = String::from_utf8_lossy(&listed.stderr);
    ensure!(listed.status.success(), "{LISTER} failed: {}", messages.trim());
    Ok(String::from_utf8(listed.stdout)?)
}

fn cpus(line: &str) -> Result<Vec<u32>> {
    let (_, mask) = line.rsplit_once("cpuset=0x").context("a line has no set of CPUs")?;
    let mut cpus = Vec::new();
    for (place, digit) in (0..).zip(mask.trim().chars().rev()) {
        let bits = digit.to_digit(16).context("a set of CPUs is not hexadecimal")?;
        cpus.extend((0..4).filter(|bit| bits >> bit & 1 == 1).map(|bit| 4 * place + bit));
    }
    Ok(cpus)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nodes_without_cores_of_their_own_are_left_out() {
        let nodes = "NUMANode P#0 (8GB) cpuset=0x3\nNUMANode(HBM) P#2 (1GB) cpuset=0x3\n\
            NUMANode P#5 (8GB) cpuset=0x10000000000000004\nNUMANode P#6 (8GB) cpuset=0x0\n";
        let cores = "Core P#0 cpuset=0x1\nCore P#1 cpuset=0x2\nCore P#0 cpuset=0x10000000000000004";
        let found = Topology::parse(nodes, cores).unwrap().nodes;
        let found: Vec<_> = found.into_iter().map(|node| (node.number, node.cores)).collect();
        assert_eq!(found, [(0, vec![vec![0], vec![1]]), (5, vec![vec![2, 64]])]);
    }
}
