//! One way to run on a NUMA machine, and its name in a table.

use anyhow::{Context, Error, Result, ensure};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

const FORM: &str = "THREADS_NODES_PAGENODES_MAPPING_HYPERTHREADS_PREFETCHERS_PAGES";
pub const ALL_PREFETCHERS: u8 = 0b1111;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Config {
    pub threads: u32,
    /// The nodes that share the threads, and those that share the pages.
    pub nodes: u32,
    pub page_nodes: u32,
    pub mapping: Mapping,
    /// Whether each core is filled before the next is used.
    pub hyperthreads: bool,
    /// A set bit turns one off, as in Intel's register.
    pub prefetchers: u8,
    pub pages: Pages,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mapping {
    /// Neighbouring threads share a node.
    Compact,
    /// Threads go to the nodes in turn.
    Scatter,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pages {
    /// Near the threads that use them.
    Local,
    /// Spread evenly over the nodes.
    Balanced,
    /// Where they were first touched.
    FirstTouch,
}

const MAPPINGS: [(Mapping, &str); 2] =
    [(Mapping::Compact, "compact"), (Mapping::Scatter, "scatter")];
const PAGES: [(Pages, &str); 3] =
    [(Pages::Local, "loc"), (Pages::Balanced, "bal"), (Pages::FirstTouch, "ori")];

impl Config {
    /// One thread on each core, and all else as the system has it.
    pub const fn plain(cores: u32, nodes: u32) -> Config {
        Config {
            threads: cores,
            nodes,
            page_nodes: nodes,
            mapping: Mapping::Compact,
            hyperthreads: false,
            prefetchers: 0,
            pages: Pages::Local,
        }
    }

    /// Its threads for each core of its nodes, on the machine whose default is `default`.
    pub fn load(self, default: Config) -> f64 {
        let per_node = |it: Config| f64::from(it.threads) / f64::from(it.nodes);
        per_node(self) / per_node(default)
    }

    /// The same load on the same share of the nodes, from one machine's default to another's.
    pub fn scaled(self, from: Config, to: Config) -> Config {
        let share = |nodes: u32| (nodes * to.nodes).div_ceil(from.nodes).min(to.nodes);
        let (nodes, page_nodes) = (share(self.nodes), share(self.page_nodes));
        let cores = f64::from(to.threads * nodes) / f64::from(to.nodes);
        let threads = ((self.load(from) * cores).round() as u32).max(nodes);
        Config { threads, nodes, page_nodes, ..self }
    }

    pub fn in_words(&self) -> String {
        let pages = match self.pages {
            Pages::Local => "local",
            Pages::Balanced => "interleaved",
            Pages::FirstTouch => "first-touch",
        };
        format!(
            "{} on {}, {} mapping{}, {pages} pages on {}, prefetcher mask {}",
            counted(self.threads, "thread"),
            counted(self.nodes, "node"),
            MAPPINGS[self.mapping as usize].1,
            if self.hyperthreads { " on hyperthreads" } else { "" },
            counted(self.page_nodes, "node"),
            self.prefetchers,
        )
    }
}

pub fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for Config {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Config { threads, nodes, page_nodes, prefetchers, .. } = self;
        let (mapping, pages) = (MAPPINGS[self.mapping as usize].1, PAGES[self.pages as usize].1);
        let hyperthreads = u8::from(self.hyperthreads);
        write!(out, "{threads}_{nodes}_{page_nodes}_{mapping}_{hyperthreads}_{prefetchers}_{pages}")
    }
}

fn parse(name: &str) -> Result<Config> {
    fn word<T: Copy>(text: &str, words: &[(T, &str)]) -> Result<T> {
        let found = words.iter().find(|(_, word)| word.eq_ignore_ascii_case(text));
        let expected = || words.iter().map(|&(_, word)| word).collect::<Vec<_>>().join(" or ");
        Ok(found.with_context(|| format!("'{text}' is not {}", expected()))?.0)
    }
    let number = |text: &str, least: u32, most: u32| {
        let number = text.parse().ok().filter(|number| (least..=most).contains(number));
        number.with_context(|| format!("'{text}' is not a number from {least} to {most}"))
    };
    let parts: Option<[&str; 7]> = name.split('_').collect::<Vec<_>>().try_into().ok();
    let [threads, nodes, page_nodes, mapping, hyperthreads, prefetchers, pages] =
        parts.with_context(|| format!("expected {FORM}"))?;
    let config = Config {
        threads: number(threads, 1, 1 << 16)?,
        nodes: number(nodes, 1, 1 << 10)?,
        page_nodes: number(page_nodes, 1, 1 << 10)?,
        mapping: word(mapping, &MAPPINGS)?,
        hyperthreads: number(hyperthreads, 0, 1)? == 1,
        prefetchers: number(prefetchers, 0, ALL_PREFETCHERS.into())? as u8,
        pages: word(pages, &PAGES)?,
    };
    ensure!(config.threads >= config.nodes, "it has fewer threads than nodes");
    Ok(config)
}

impl FromStr for Config {
    type Err = Error;

    fn from_str(name: &str) -> Result<Config> {
        parse(name).map_err(|cause| anyhow::anyhow!("'{name}' is no configuration: {cause}"))
    }
}

impl From<Config> for String {
    fn from(config: Config) -> String {
        config.to_string()
    }
}

impl TryFrom<String> for Config {
    type Error = Error;

    fn try_from(name: String) -> Result<Config> {
        name.parse()
    }
}
