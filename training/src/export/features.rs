//! The features of an export: those that its logs name, whichever releases wrote them.

use anyhow::Result;
use auspex_policy::files::digest;
use auspex_policy::log::Header;
use auspex_policy::schema::Schema;
use auspex_policy::signature::owned;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Features {
    pub names: Vec<String>,
    /// Stands for the names.
    pub hash: String,
    /// Those of the names that some log lacks.
    pub partial: Vec<String>,
}

impl Features {
    pub fn of(logs: &[&PathBuf], today: &Schema) -> Result<Features> {
        let header = |log: &&PathBuf| Header::read(log, today).map(|it| (it.features, it.schema));
        let mut hashes: BTreeMap<_, _> = logs.iter().map(header).collect::<Result<_>>()?;
        let names = match Vec::from_iter(hashes.keys())[..] {
            [only] => only.clone(),
            ref lists => union(lists, today),
        };
        let is_partial = |name: &&String| hashes.keys().any(|list| !list.contains(name));
        let partial = names.iter().filter(is_partial).cloned().collect();
        let hash = hashes.remove(&names);
        let hash = hash.unwrap_or_else(|| digest(&[names.join(" ").as_bytes()])[..16].to_owned());
        Ok(Features { names, hash, partial })
    }
}

/// In today's order, and then those that no longer exist.
fn union(lists: &[&Vec<String>], today: &Schema) -> Vec<String> {
    let mut names = owned(today.names);
    names.retain(|name| lists.iter().any(|list| list.contains(name)));
    for name in lists.iter().copied().flatten() {
        if !names.contains(name) {
            names.push(name.clone());
        }
    }
    names
}
