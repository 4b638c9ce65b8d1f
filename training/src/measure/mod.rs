//! Ground truth: the real compiler and linker, driven through the same plugin that users load.

mod builds;
pub mod cluster;
mod compiler;
mod job;
mod lab;
mod link;
mod models;
mod setup;
mod shelf;

pub use auspex_policy::search::Measurement;
pub use auspex_policy::sizes::Size;
pub use builds::Builds;
pub use cluster::on_own_cores;
pub use compiler::{Compiled, Compiler};
pub use job::Job;
pub use lab::{Lab, SEARCH_COST, Searched, survey_cost};
pub use link::{Linking, duplicate_definition, link, linked_program, roots};
pub use models::models_in;
pub use setup::Setup;
pub use shelf::{Object, Shelf};

/// The geometric mean of `after / before`, as a percentage saved.
pub fn saved_percent(sizes: impl IntoIterator<Item = (u64, u64)>) -> f64 {
    let logs: Vec<f64> = sizes
        .into_iter()
        .map(|(before, after)| libm::log(after.max(1) as f64 / before.max(1) as f64))
        .collect();
    100.0 * (1.0 - libm::exp(logs.iter().sum::<f64>() / logs.len().max(1) as f64))
}

#[cfg(test)]
mod tests {
    #[test]
    fn savings_are_averaged_as_ratios() {
        assert!((super::saved_percent([(100, 25), (7000, 7000)]) - 50.0).abs() < 1e-9);
        assert!(super::saved_percent([(100, 50), (100, 200)]).abs() < 1e-9);
    }
}
