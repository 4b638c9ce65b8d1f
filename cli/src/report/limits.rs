//! The sizes past which the command fails, for a user's CI.

use super::comparison::Bytes;
use anyhow::{Context, Result};
use auspex_training::table::plain;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Exit with 3 if Auspex adds more than these bytes, or this share as in 1%; -5% demands a saving
    #[arg(long, value_name = "LIMIT", requires = "first", allow_hyphen_values = true, value_parser = Growth::parse)]
    max_growth: Option<Growth>,
    /// Exit with 3 if the Auspex build is larger than this
    #[arg(long, value_name = "BYTES", requires = "first")]
    max_size: Option<u64>,
}

#[derive(Clone, Copy)]
enum Growth {
    Bytes(i64),
    Percent(f64),
}

impl Growth {
    fn parse(text: &str) -> Result<Growth> {
        let growth = match text.strip_suffix('%') {
            Some(number) => {
                number.parse().ok().filter(|it: &f64| it.is_finite()).map(Growth::Percent)
            }
            None => text.parse().ok().map(Growth::Bytes),
        };
        growth.context("expected whole bytes such as 512, or a share such as 0.5%")
    }
}

impl Options {
    /// A sentence for each. No limit is met while there are `doubts` about the total.
    pub fn exceeded(&self, total: &Bytes, doubts: &[String]) -> Vec<String> {
        let (change, size, share) = (total.change(), total.auspex(), total.percent(total.change()));
        let growth = self.max_growth.and_then(|limit| match limit {
            Growth::Bytes(most) => (change > most).then(|| most.to_string()),
            Growth::Percent(most) => (share > most).then(|| format!("{most}%")),
        });
        let growth = growth.map(|limit| {
            format!(
                "the size changed by {change:+} bytes ({share:+.2}%), past --max-growth {limit}"
            )
        });
        let size = self.max_size.filter(|&most| size > most).map(|most| {
            format!("the Auspex build has {size} bytes, {} past --max-size {most}", size - most)
        });
        let given = [self.max_growth.map(|_| "--max-growth"), self.max_size.map(|_| "--max-size")];
        let given = Vec::from_iter(given.into_iter().flatten()).join(" and ");
        let doubts = doubts.iter().filter(|_| !given.is_empty());
        let unchecked = doubts.map(|doubt| format!("{given} cannot be checked: {}", plain(doubt)));
        growth.into_iter().chain(size).chain(unchecked).collect()
    }
}
