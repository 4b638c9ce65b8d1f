//! The progress bar, which is drawn only on a terminal.

pub use indicatif::ProgressBar;
use indicatif::{ProgressFinish, ProgressStyle};

pub fn bar(length: usize, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} {prefix}, {eta} left")
        .expect("the template is valid");
    ProgressBar::new(length as u64)
        .with_style(style)
        .with_prefix(unit)
        .with_finish(ProgressFinish::AndClear)
}
