//! `auspex node`: makes this machine the head or a node of a cluster, until the command is stopped.

use super::python::Script;
use anyhow::{Context, Result, bail};
use std::ffi::OsStr;
use std::io::read_to_string;
use std::net::{Ipv4Addr, TcpListener};

pub enum Role<'a> {
    Head { port: u16 },
    Joins { head: &'a str },
}

pub struct Node<'a> {
    /// The only one that it listens on.
    pub address: Ipv4Addr,
    pub role: Role<'a>,
    pub cpus: usize,
}

impl Node<'_> {
    /// Returns only if it fails.
    pub fn run(&self) -> Result<()> {
        let Node { address, cpus, .. } = *self;
        let (port, head) = match self.role {
            Role::Head { port } => (port, ""),
            Role::Joins { head } => (0, head),
        };
        // Ray would take a minute to find this out, and not say why.
        TcpListener::bind((address, 0))
            .with_context(|| format!("{address} is not an address of this machine"))?;
        TcpListener::bind((address, port))
            .with_context(|| format!("cannot listen on {address}:{port}; see --port"))?;

        let arguments = [address.to_string(), port.to_string(), head.to_owned(), cpus.to_string()];
        let script = Script {
            name: "node.py",
            source: include_str!("node.py"),
            arguments: &arguments.each_ref().map(OsStr::new),
            leaves_loopback: true,
        };
        let (_python, _open_while_we_live, failure) = script.start()?;
        match read_to_string(failure)?.trim() {
            "" => bail!("the process that ran Ray has ended"),
            reason => bail!("{reason}"),
        }
    }
}
