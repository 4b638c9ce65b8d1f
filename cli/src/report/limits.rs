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
    /// Exit with 3 if the Auspex build, or the only program, is larger than this: 180224, 0x2c000 or 176K
    #[arg(long, value_name = "BYTES", requires = "first", value_parser = parse_bytes)]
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
            None => {
                let (sign, amount) =
                    text.strip_prefix('-').map_or((1, text), |amount| (-1, amount));
                let bytes = parse_bytes(amount).ok().and_then(|bytes| i64::try_from(bytes).ok());
                bytes.map(|bytes| Growth::Bytes(sign * bytes))
            }
        };
        growth.context("expected whole bytes such as 512 or 2K, or a share such as 0.5%")
    }
}

/// As in a linker script, `K` is 1024 bytes, however it is spelt.
fn parse_bytes(text: &str) -> Result<u64> {
    let text = text.trim().to_ascii_lowercase();
    let in_units = || {
        let (amount, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit: u64 = match unit {
            "" | "b" => 1,
            "k" | "kb" | "kib" => 1 << 10,
            "m" | "mb" | "mib" => 1 << 20,
            "g" | "gb" | "gib" => 1 << 30,
            _ => return None,
        };
        let (amount, whole) = (amount.trim_end(), |it: &str| it.parse::<u64>().ok());
        // A point in a count of bytes may group thousands.
        let Some((ones, fraction)) = amount.split_once('.').filter(|_| unit > 1) else {
            return whole(amount)?.checked_mul(unit);
        };
        Some(
            whole(&format!("{ones}{fraction}"))?.checked_mul(unit)?
                / 10u64.checked_pow(fraction.len().try_into().ok()?)?,
        )
    };
    let bytes =
        text.strip_prefix("0x").map_or_else(in_units, |it| u64::from_str_radix(it, 16).ok());
    bytes.context("expected bytes, as in 180224, 0x2c000, 176K or 1.5M")
}

impl Options {
    pub fn compares(&self) -> bool {
        self.max_growth.is_some()
    }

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
            let whose = if total.0.len() > 1 { "Auspex build" } else { "program" };
            format!("the {whose} has {size} bytes, {} past --max-size {most}", size - most)
        });
        let given = [self.max_growth.map(|_| "--max-growth"), self.max_size.map(|_| "--max-size")];
        let given = Vec::from_iter(given.into_iter().flatten()).join(" and ");
        let doubts = doubts.iter().filter(|_| !given.is_empty());
        let unchecked = doubts.map(|doubt| format!("{given} cannot be checked: {}", plain(doubt)));
        growth.into_iter().chain(size).chain(unchecked).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::parse_bytes;

    #[test]
    fn sizes_are_read_as_linker_scripts_and_data_sheets_write_them() {
        for text in ["180224", "0x2C000", "176K", "176 KiB", "176kB", "0.171875M"] {
            assert_eq!(parse_bytes(text).unwrap(), 180_224, "{text}");
        }
        for text in ["", "K", "-1K", "180.224", "180,224", "1e3", "176Q", "99999999999G", "é"] {
            assert!(parse_bytes(text).is_err(), "{text}");
        }
    }
}
