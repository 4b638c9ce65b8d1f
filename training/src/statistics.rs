//! Summaries of measurements.

pub fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    values.sum::<f64>() / count
}

pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    libm::exp(mean(values.map(libm::log)))
}

/// Half of the 95% interval of their mean, by Student's distribution. One value has none.
pub fn margin_of_error(values: &[f64]) -> Option<f64> {
    let (middle, freedom) = (mean(values.iter().copied()), values.len().checked_sub(1)?);
    let quantile = match freedom {
        0 => return None,
        1..=3 => [12.706, 4.303, 3.182][freedom - 1],
        // Within a percent of the tables.
        _ => 1.96 + (2.37 + 3.5 / freedom as f64) / freedom as f64,
    };
    let variance =
        values.iter().map(|it| (it - middle) * (it - middle)).sum::<f64>() / freedom as f64;
    Some(quantile * (variance / values.len() as f64).sqrt())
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
