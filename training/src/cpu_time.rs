//! The processor time that this process has used, for the cost on a card.

/// `/proc` counts in these, on every Linux.
const TICKS_PER_SECOND: f64 = 100.0;

/// In seconds: its own, and that of the children that have ended.
pub fn used() -> [f64; 2] {
    let status = std::fs::read_to_string("/proc/self/stat").unwrap_or_default();
    // After the command's name, which may hold anything, `utime` is the twelfth field.
    let fields = status.rsplit(')').next().unwrap_or_default().split_whitespace().skip(11);
    let mut ticks = fields.map(|field| field.parse::<f64>().unwrap_or_default());
    [(); 2].map(|()| ticks.by_ref().take(2).sum::<f64>() / TICKS_PER_SECOND)
}
