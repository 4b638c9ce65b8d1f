//! Turns the recorder's bursts into the table's rows.

use crate::statistics::median;
use anyhow::{Result, ensure};
use auspex_policy::openmp::Schedule;
use auspex_policy::openmp::profile::split_label;
use auspex_policy::table;
use auspex_policy::timings::{self, Row, SLICES, Shape};
use std::collections::BTreeMap;
use std::path::Path;

/// Anything shorter is lost in the cost of reading the clock, and would give a shape of noise.
const SHORTEST_SLICE_PS: f64 = 1000.0;

/// The means over a few consecutive calls of one region, run in one way.
pub struct Burst {
    region: String,
    bucket: u32,
    /// How many ways there are to run this region.
    settings: u32,
    cores: u32,
    work: f64,
    trips: f64,
    timed: Timed,
}

enum Timed {
    Calls {
        schedule: Schedule,
        threads: u32,
        ns: f64,
    },
    Slices(Box<[f64; SLICES]>),
    /// Of a whole run's calls under the default. Its work and trips mean nothing.
    Longest {
        ns: f64,
    },
}

pub fn read_bursts(path: &Path) -> Result<Vec<Burst>> {
    let columns = [
        "region", "bucket", "settings", "cores", "schedule", "threads", "work", "trips", "ps",
        "slices",
    ];
    table::read(path, &columns, |cells| {
        let timed = if cells.text("schedule") == "longest" {
            Timed::Longest { ns: cells.number("ps")? / 1000.0 }
        } else if cells.text("slices").is_empty() {
            let (schedule, threads) = (timings::schedule(cells)?, cells.count("threads")?);
            Timed::Calls { schedule, threads, ns: cells.number("ps")? / 1000.0 }
        } else {
            let times = cells.text("slices").split(' ').map(|word| word.parse().ok());
            let times = times.collect::<Option<Vec<f64>>>().and_then(|times| times.try_into().ok());
            Timed::Slices(times.ok_or_else(|| cells.mistake("slices", "a time for each slice"))?)
        };
        Ok(Burst {
            region: cells.required_text("region")?.into(),
            bucket: cells.count("bucket")?,
            settings: cells.count("settings")?,
            cores: cells.count("cores")?,
            work: cells.number("work")?,
            trips: cells.number("trips")?,
            timed,
        })
    })
}

/// The default team, which all of `bursts` must share. There is at least one.
pub fn cores(bursts: &[Burst]) -> Result<u32> {
    let cores = bursts[0].cores;
    ensure!(
        bursts.iter().all(|burst| burst.cores == cores),
        "its ranks have teams of several sizes, or the sweep was resumed with another number of \
         threads; set OMP_NUM_THREADS, empty its results/ and run it again"
    );
    Ok(cores)
}

/// Sorted by region and work. The rows name no program or files.
pub fn summarise(bursts: &[Burst], repeats: u32) -> Result<Vec<Row>> {
    let mut buckets: BTreeMap<_, Vec<&Burst>> = BTreeMap::new();
    for burst in bursts {
        buckets.entry((&burst.region, burst.bucket)).or_default().push(burst);
    }
    let sizes: Vec<Vec<Row>> = buckets.values().filter_map(|bursts| rows_of(bursts)).collect();
    let advice = "a larger --max-runs gives them more";
    ensure!(!sizes.is_empty(), "the regions had too few calls to try every setting; {advice}");
    let is_thin = |rows: &&Vec<Row>| rows.iter().any(|row| row.samples < repeats);
    let (missing, thin) = (buckets.len() - sizes.len(), sizes.iter().filter(is_thin).count());
    if missing + thin > 0 {
        eprintln!(
            "warning: of {} sizes of regions, {missing} are left out and {thin} have fewer than \
             {repeats} samples, for want of calls; {advice}",
            buckets.len()
        );
    }
    Ok(sizes.concat())
}

/// `None` unless every setting was timed, as the best of only some would be a false label.
fn rows_of(bursts: &[&Burst]) -> Option<Vec<Row>> {
    let turns = || bursts.iter().filter(|burst| !matches!(burst.timed, Timed::Longest { .. }));
    let settings = turns().next()?.settings;
    let work = median(turns().map(|burst| burst.work)).round();
    let trips = median(turns().map(|burst| burst.trips)).round();
    let mut times: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    let (mut slices, mut longest_ns) = (Vec::new(), None);
    for burst in bursts {
        match &burst.timed {
            // The calls in a bucket can differ by a fifth in work, which is more than most gains.
            &Timed::Calls { schedule, threads, ns } => {
                times.entry((schedule, threads)).or_default().push(ns * work / burst.work);
            }
            Timed::Slices(times) => slices.push(&**times),
            Timed::Longest { ns } => longest_ns = Some(ns.round().max(longest_ns.unwrap_or(0.0))),
        }
    }
    if times.len() < settings as usize {
        return None;
    }
    let full_team = *times.keys().rfind(|(schedule, _)| *schedule == Schedule::Default)?;
    let (region, code) = split_label(&bursts[0].region);
    let row = |(&(schedule, threads), times): (_, &Vec<f64>)| {
        let ns = median(times.iter().copied());
        let noise = median(times.iter().map(|time| (time - ns).abs())) / ns;
        Row {
            program: String::new(),
            ir_file: String::new(),
            region: region.into(),
            machine: String::new(),
            work,
            trips,
            threads,
            schedule,
            ns: Some((ns * 10.0).round() / 10.0),
            noise: (noise * 1000.0).round() / 1000.0,
            samples: times.len() as u32,
            shape: shape_of(&slices).filter(|_| (schedule, threads) == full_team),
            longest_ns: longest_ns.filter(|_| (schedule, threads) == full_team),
            code: code.into(),
        }
    };
    Some(times.iter().map(row).collect())
}

fn shape_of(bursts: &[&[f64; SLICES]]) -> Option<Shape> {
    if bursts.is_empty() {
        return None;
    }
    let times: [f64; SLICES] = std::array::from_fn(|slice| {
        median(bursts.iter().map(|times| times[slice])).max(SHORTEST_SLICE_PS)
    });
    let total: f64 = times.iter().sum();
    Some(times.map(|time| (1000.0 * time / total).round() as u16))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn burst(bucket: u32, work: f64, timed: Timed) -> Burst {
        Burst { region: "a.c:f#0".into(), bucket, settings: 2, cores: 4, work, trips: 10.0, timed }
    }

    fn calls(bucket: u32, work: f64, threads: u32, ns: f64) -> Burst {
        burst(bucket, work, Timed::Calls { schedule: Schedule::Default, threads, ns })
    }

    #[test]
    fn a_row_is_the_median_at_the_buckets_work() {
        let rising = std::array::from_fn(|slice| if slice < 16 { 1e4 } else { 3e4 });
        let mut disturbed = rising;
        disturbed[0] = 9e6;
        let mut bursts = vec![
            calls(0, 100.0, 4, 45.0),
            calls(0, 110.0, 4, 55.0),
            calls(0, 100.0, 4, 7000.0),
            calls(0, 100.0, 2, 80.0),
        ];
        bursts.extend(
            [rising, disturbed, rising].map(|times| burst(0, 100.0, Timed::Slices(times.into()))),
        );
        let [half, full] = &summarise(&bursts, 1).unwrap()[..] else { panic!("two settings") };
        assert_eq!((full.work, full.ns, full.noise, full.samples), (100.0, Some(50.0), 0.1, 3));
        assert_eq!(full.shape.map(|shape| (shape[0], shape[31])), Some((16, 47)));
        assert_eq!((half.threads, half.ns, half.shape), (2, Some(80.0), None));
    }

    #[test]
    fn a_loop_too_quick_for_the_clock_is_flat() {
        let mut times = [0.0; SLICES];
        assert_eq!(shape_of(&[&times]), Some([31; SLICES]));
        times[7] = 200.0;
        assert_eq!(shape_of(&[&times]), Some([31; SLICES]));
    }

    #[test]
    fn a_size_that_lacks_a_setting_is_left_out() {
        let bursts = [calls(0, 1.0, 4, 5.0), calls(4, 2.0, 4, 5.0), calls(4, 2.0, 2, 5.0)];
        let works: Vec<_> = summarise(&bursts, 1).unwrap().iter().map(|row| row.work).collect();
        assert_eq!(works, [2.0, 2.0]);
    }
}
