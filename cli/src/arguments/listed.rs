//! A number in a list between commas, where `1,024` must not pass for 1 and 24.

use anyhow::{Result, ensure};
use std::str::FromStr;

pub fn number<T: FromStr<Err = std::num::ParseIntError>>(text: &str) -> Result<T> {
    ensure!(
        text == "0" || !text.starts_with('0'),
        "commas separate numbers, and mark no thousands"
    );
    Ok(text.parse()?)
}

pub fn number_in<const LEAST: u64, const MOST: u64>(text: &str) -> Result<u64> {
    let number = number(text)?;
    ensure!((LEAST..=MOST).contains(&number), "{number} is not in {LEAST}..={MOST}");
    Ok(number)
}
