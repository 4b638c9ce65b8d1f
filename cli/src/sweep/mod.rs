//! `auspex sweep`: times a program under every setting, and adds the times to a table.

pub mod device;
pub mod numa;
pub mod openmp;
pub mod surveyed;

use anyhow::{Context, Result};

/// The arguments of each run. With no `--input` there is one run, without any.
fn split_inputs(inputs: &[String]) -> Result<Vec<Vec<String>>> {
    let split = |input: &String| {
        shlex::split(input).with_context(|| format!("--input has an unclosed quote: {input}"))
    };
    if inputs.is_empty() { Ok(vec![Vec::new()]) } else { inputs.iter().map(split).collect() }
}
