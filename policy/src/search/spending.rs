//! Under the goal `balanced`: finds how much `speed` can spend before the code outgrows stock's.

use anyhow::Result;

/// In percent of what the module is expected to earn.
pub const PREDICTED: u32 = 100;
pub const TRIALS: usize = 3;
const MOST: u32 = 400;

/// The most that was seen to fit. `thrifty` is the size with nothing spent, and `measure` gives it
/// for any other percentage, or `None` if that build cannot be used.
pub fn most(
    thrifty: u64,
    stock: u64,
    mut measure: impl FnMut(u32) -> Result<Option<u64>>,
) -> Result<u32> {
    let (mut fits, mut fails, mut next) = (0, MOST + 1, PREDICTED);
    for _ in 0..TRIALS {
        let bytes = measure(next)?;
        *if bytes.is_some_and(|bytes| bytes <= stock) { &mut fits } else { &mut fails } = next;
        // Growth is close to a line through the thrifty size. It aims a little short.
        let aimed = |bytes: u64| {
            u64::from(next) * stock.saturating_sub(thrifty) * 9
                / 10
                / bytes.saturating_sub(thrifty).max(1)
        };
        let aim = bytes.map_or(u64::from(next / 2), aimed).min(MOST.into()) as u32;
        next = if aim >= fails { fits.midpoint(fails) } else { aim };
        if next <= fits {
            break;
        }
    }
    Ok(fits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_just_below_stock() {
        let growing = |step: u64| move |percent| Ok(Some(900 + step * u64::from(percent) / 10));
        assert_eq!(most(900, 1000, growing(40)).unwrap(), 22);
        assert_eq!(most(900, 1000, growing(5)).unwrap(), 180);
    }

    #[test]
    fn what_was_not_seen_to_fit_is_not_spent() {
        assert_eq!(most(900, 1000, |_| Ok(Some(1001))).unwrap(), 0);
        assert_eq!(most(900, 1000, |_| Ok(None)).unwrap(), 0);
    }
}
