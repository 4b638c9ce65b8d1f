//! The configurations that a model chooses among.

use super::dataset::{Case, Dataset};
use super::simulator::DEFAULT;
use super::space;
use crate::statistics::best;
use auspex_policy::numa::{Config, Menu, Origin, probes};

/// A probe comes early if it helps any region, since a profile then leaves no doubt about it.
/// So does the best single configuration, which a model that knows little can fall back on.
pub fn covering(dataset: &Dataset, cases: &[&Case], most: usize) -> Menu {
    let gain = |case: &&Case, config| case.speedups.get(&config).map_or(0.0, |&it| libm::log(it));
    let helps = |&probe: &_| cases.iter().any(|case| gain(case, probe) > 0.0);
    let useful = probes(dataset.default).into_iter().filter(helps);
    let total = |&config: &Config| cases.iter().map(|case| libm::log(case.speedup(config))).sum();
    let single = best(dataset.configs.iter().copied(), total);
    let mut first = Vec::from_iter([dataset.default].into_iter().chain(useful));
    first.extend(single.filter(|config| !first.contains(config)));
    Menu::new(space::covering(first, &dataset.configs, cases, gain, most), dataset.origin)
}

pub fn untrained() -> Menu {
    let [one_node, hyperthreads, balanced] = probes(DEFAULT);
    let configs = vec![DEFAULT, Config { prefetchers: 3, ..one_node }, hyperthreads, balanced];
    Menu::new(configs, Origin::Untrained)
}
