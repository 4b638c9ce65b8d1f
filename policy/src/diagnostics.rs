//! What the plugin and the command say about their own work, on stderr and only when asked.

use anyhow::{Result, anyhow};
use env_filter::FilteredLog;
use log::{Log, Metadata, Record};
use std::io::Write;

/// Holds a filter such as `info` or `auspex::effort=debug`.
pub const VARIABLE: &str = "AUSPEX_TRACE";

struct Stderr;

impl Log for Stderr {
    fn enabled(&self, metadata: &Metadata) -> bool {
        // tract writes hundreds of lines for each model that it loads.
        metadata.target().starts_with("auspex")
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        // In one write, so that the lines of parallel compiles stay whole.
        let line = format!("[{} {}] {}\n", record.level(), record.target(), record.args());
        std::io::stderr().write_all(line.as_bytes()).ok();
    }

    fn flush(&self) {}
}

/// The first call in a process stands.
pub fn start() -> Result<()> {
    let Some(text) = std::env::var_os(VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(());
    };
    let mut builder = env_filter::Builder::new();
    builder.try_parse(&text.to_string_lossy()).map_err(|error| anyhow!("{VARIABLE}: {error}"))?;
    let filter = builder.build();
    let most_detailed = filter.filter();
    if log::set_logger(Box::leak(Box::new(FilteredLog::new(Stderr, filter)))).is_ok() {
        log::set_max_level(most_detailed);
    }
    Ok(())
}
