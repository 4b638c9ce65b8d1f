//! Sample timings of one region, summed up for the model.

use super::{Region, Schedule};
use crate::files::digest;
use crate::timings::{Row, SLICES, Shape};

/// Interrupts and page faults can make any call take nearly this long on one thread.
const SHORT_CALL_NS: f64 = 250_000.0;
/// Calls of one size are alike if none takes more than so many times the usual.
const SPREAD: f64 = 4.0;
/// A sample speaks for amounts of work up to this factor from its own.
pub const REACH: f64 = 4.0;

/// The sizes at which a region was timed.
#[derive(Clone, Debug, Default)]
pub struct Profile(pub Vec<Sample>);

#[derive(Clone, Debug)]
pub struct Sample {
    pub work: f64,
    pub trips: f64,
    /// The full team.
    pub threads: u32,
    /// By [`Schedule`], on the full team. The default's is always there.
    pub ns: [Option<f64>; Schedule::ALL.len()],
    pub shape: Option<Shape>,
    /// One thread's time for the longest call, if that was watched for.
    pub longest_ns: Option<f64>,
}

/// What a profile has on a region.
pub struct Match {
    pub rows: Vec<Row>,
    /// Why some rows with its name are not among those.
    pub doubt: Option<&'static str>,
}

/// Tells a region from its namesakes in other programs, and from what it was before an edit. It
/// starts with a letter, so that no spreadsheet takes it for a number.
pub fn fingerprint(region: &Region) -> String {
    // With `-g`, clang converts the captures elsewhere, and may add a jump.
    let nodes = region.graph.nodes.iter().filter(|node| node.token != "br");
    let mut nodes = Vec::from_iter(nodes.map(|node| (&node.token, &node.type_name)));
    nodes.sort();
    let code = serde_json::to_vec(&(nodes, &region.features, region.work));
    format!("x{}", &digest(&[&code.expect("it is plain data")])[..12])
}

/// The name and the fingerprint in `NAME@FINGERPRINT`, by which a recorder knows a region.
pub fn split_label(label: &str) -> (&str, &str) {
    label.rsplit_once('@').filter(|(_, code)| !code.contains('#')).unwrap_or((label, ""))
}

impl Match {
    /// `rows` are those with the region's name.
    pub fn of(region: &Region, mut rows: Vec<Row>) -> Match {
        let (code, count) = (fingerprint(region), rows.len());
        rows.retain(|row| row.code.is_empty() || row.code == code);
        if rows.is_empty() && count > 0 {
            return Match { rows, doubt: Some("its profile is of other code, and is not used") };
        }
        // Only the profile stands between such a region and a serial run of its longest call.
        let (mut erratic, count) = (Profile::of(&rows).0, rows.len());
        erratic.retain(|sample| !region.work_is_bounded && sample.is_erratic());
        rows.retain(|row| erratic.iter().all(|sample| sample.distance(row.work) > REACH));
        let doubt = "its profile is not used at sizes where some calls were far longer than most";
        Match { doubt: (rows.len() < count).then_some(doubt), rows }
    }
}

impl Profile {
    /// Leaves out sizes at which the default has no time to compare with.
    pub fn of<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Profile {
        let mut rows: Vec<&Row> = rows.into_iter().collect();
        rows.sort_by(|a, b| a.work.total_cmp(&b.work));
        Profile(rows.chunk_by(|a, b| a.work == b.work).filter_map(Sample::of).collect())
    }

    pub fn nearest(&self, work: f64) -> Option<&Sample> {
        self.0.iter().min_by(|a, b| a.distance(work).total_cmp(&b.distance(work)))
    }
}

impl Sample {
    fn of(rows: &[&Row]) -> Option<Sample> {
        let timed = || rows.iter().filter(|row| row.ns.is_some());
        let defaults = timed().filter(|row| row.schedule == Schedule::Default);
        let &&Row { work, trips, threads, shape, .. } = defaults.max_by_key(|row| row.threads)?;
        let time = |schedule| {
            let team = if schedule == Schedule::Serial { 1 } else { threads };
            timed().rfind(|row| row.schedule == schedule && row.threads == team)?.ns
        };
        // A long call on a team may have kept all of it busy. A short one's noise would add up.
        let on_one_thread = |row: &&Row| {
            row.longest_ns
                .map(|ns| if ns > SHORT_CALL_NS { ns * f64::from(row.threads) } else { ns })
        };
        let longest = |is_serial: bool| {
            let rows = rows.iter().filter(|row| (row.schedule == Schedule::Serial) == is_serial);
            rows.filter_map(on_one_thread).reduce(f64::max)
        };
        let longest_ns = longest(true).or_else(|| longest(false));
        Some(Sample { work, trips, threads, ns: Schedule::ALL.map(time), shape, longest_ns })
    }

    /// The ratio of the larger work to the smaller.
    pub fn distance(&self, work: f64) -> f64 {
        let ratio = work.max(1.0) / self.work.max(1.0);
        ratio.max(1.0 / ratio)
    }

    pub fn default_ns(&self) -> f64 {
        self.ns[Schedule::Default as usize].expect("a sample has the default's time")
    }

    /// Without a serial copy, the most that one thread could take.
    pub fn serial_ns(&self) -> f64 {
        self.ns[Schedule::Serial as usize].unwrap_or(self.default_ns() * f64::from(self.threads))
    }

    /// The most that any call of this size is known to take on one thread.
    pub fn longest_serial_ns(&self) -> f64 {
        self.serial_ns().max(self.longest_ns.unwrap_or_default())
    }

    /// Whether its work says little about the length of a call.
    pub fn is_erratic(&self) -> bool {
        self.longest_serial_ns() > SHORT_CALL_NS.max(SPREAD * self.serial_ns())
    }

    pub fn speedup(&self, schedule: Schedule) -> Option<f64> {
        self.ns[schedule as usize].map(|ns| self.default_ns() / ns)
    }

    /// The longest of so many equal blocks of iterations over their mean.
    pub fn imbalance(&self, blocks: u32) -> f64 {
        let Some(shape) = &self.shape else { return 1.0 };
        let sum = |slices: &[u16]| slices.iter().map(|&share| f64::from(share)).sum::<f64>();
        let width = SLICES >> blocks.clamp(1, SLICES as u32).ilog2();
        let longest = shape.chunks(width).map(sum).fold(0.0, f64::max);
        (longest * (SLICES / width) as f64 / sum(shape)).max(1.0)
    }
}
