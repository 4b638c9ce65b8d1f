//! The speedups that are expected of a region, and the choice for many regions together.

use super::Menu;
use serde::{Deserialize, Serialize};

/// A smaller expected gain is not worth leaving the default for.
const MIN_SPEEDUP: f64 = 1.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forecast {
    /// Over the default, for each configuration of the menu. Predicted ones are cautious.
    pub speedups: Vec<f64>,
    /// By how many thousandths the probes are expected to speed the region up.
    pub profile_gain: i32,
}

impl Forecast {
    /// An index into the menu.
    pub fn best(&self) -> usize {
        best_for_all([(1.0, self)]).0
    }

    pub fn is_worth_profiling(&self, menu: &Menu) -> bool {
        self.profile_gain > menu.profile_above.max(0)
    }
}

/// The index into the menu that gives the least time in all, and its speedup. Each forecast comes
/// with its region's part of the default's time.
pub fn best_for_all<'a>(regions: impl IntoIterator<Item = (f64, &'a Forecast)>) -> (usize, f64) {
    let mut times = Vec::new();
    for (weight, forecast) in regions {
        times.resize(forecast.speedups.len(), 0.0);
        times.iter_mut().zip(&forecast.speedups).for_each(|(time, it)| *time += weight / it);
    }
    let speedups = times.iter().map(|time| times[0] / time).enumerate();
    let worthwhile = speedups.filter(|&(_, speedup)| speedup > MIN_SPEEDUP);
    worthwhile.fold((0, 1.0), |best, next| if next.1 > best.1 { next } else { best })
}
