//! Summaries of measurements.

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    libm::exp(mean(values.map(libm::log)))
}

/// The choice with the highest rating, and the last of them in a tie.
pub fn best<T>(choices: impl IntoIterator<Item = T>, rating: impl Fn(&T) -> f64) -> Option<T> {
    let rated = choices.into_iter().map(|choice| (rating(&choice), choice));
    rated.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, choice)| choice)
}

/// One of the values, never a blend of two. Not a number if there are no values.
pub fn quantile(values: &[f64], share: f64) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted.get((share * values.len() as f64) as usize).copied().unwrap_or(f64::NAN)
}

/// Of an even count, midway between the middle two.
pub fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}
