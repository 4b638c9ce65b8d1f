//! The best team for kinds of loop that both AATune's table and ours have.

use super::published::{PAIR_FORK_NS, Times, Trend, plain_static};
use crate::openmp::simulator::{Sharing, Workload, machines};
use crate::statistics::quantile;
use auspex_policy::random::Random;
use std::collections::BTreeMap;

/// A loop that moves this many bytes a nanosecond does little else.
const STREAMING: f64 = 5.0;
const SHORT_SECONDS: f64 = 1e-4;

struct Kind {
    name: &'static str,
    /// By a kernel's name and its seconds on the fewest threads.
    is_published: fn(&str, f64) -> bool,
    is_ours: fn(&Workload) -> bool,
}

const KINDS: [Kind; 3] = [
    Kind {
        name: "Short loops",
        is_published: |_, seconds| seconds < SHORT_SECONDS,
        is_ours: |loop_| !loop_.has_atomics,
    },
    Kind {
        name: "Streams",
        is_published: |name, _| name.starts_with("STREAM"),
        is_ours: |loop_| loop_.data.streamed_bytes > STREAMING * loop_.serial_ns,
    },
    Kind {
        name: "Long products",
        is_published: |name, seconds| name.contains("mm_kernel") && seconds > 1.0,
        is_ours: |loop_| loop_.data.streamed_bytes < 0.01 * loop_.serial_ns && !loop_.has_atomics,
    },
];
/// The value of `OMP_PROC_BIND`, and whether it packs the threads.
const BINDINGS: [(&str, bool); 2] = [("false", false), ("close", true)];

/// The team with the best median speedup over the last, and that speedup. A row has each team's time.
fn best(teams: &[u32], rows: &[Vec<f64>]) -> (f64, f64) {
    let gain = |index: usize| {
        quantile(&Vec::from_iter(rows.iter().map(|row| row[teams.len() - 1] / row[index])), 0.5)
    };
    let gains = teams.iter().enumerate().map(|(index, &team)| (f64::from(team), gain(index)));
    gains.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are teams")
}

/// `published` is by kernel and binding. Our loops are grown to the published ones' median time.
pub fn compare(
    published: &BTreeMap<Vec<String>, Times>,
    teams: &[u32],
    workloads: &[Workload],
) -> Vec<Trend> {
    let (mut best_teams, mut gains, mut random) = (Vec::new(), Vec::new(), Random::new(0));
    for (kind, (binding, is_packed)) in KINDS.iter().flat_map(|it| BINDINGS.map(|by| (it, by))) {
        let row = |(key, times): (&Vec<String>, &Times)| {
            let time = |&team| times.get(&(plain_static(), team)).copied();
            let row: Vec<f64> = teams.iter().map(time).collect::<Option<_>>()?;
            (key[1] == binding && (kind.is_published)(&key[0], row[0])).then_some(row)
        };
        let theirs: Vec<Vec<f64>> = published.iter().filter_map(row).collect();
        if theirs.is_empty() || !workloads.iter().any(kind.is_ours) {
            continue;
        }
        let seconds = quantile(&Vec::from_iter(theirs.iter().map(|row| row[0])), 0.5);
        let simulate = |workload: &Workload| {
            let mut machine = machines::drawn(teams[teams.len() - 1], PAIR_FORK_NS, &mut random);
            if is_packed {
                machines::time_teams(&mut machine, true, &mut random);
            }
            let workload = workload.grown(1e9 * seconds * f64::from(teams[0]) / workload.serial_ns);
            teams.iter().map(|&team| workload.ns_shared(&machine, Sharing::Blocks, team)).collect()
        };
        let ours = Vec::from_iter(workloads.iter().filter(|it| (kind.is_ours)(it)).map(simulate));
        let both = [&theirs, &ours].map(|rows| best(teams, rows));
        let name = format!("{}, OMP_PROC_BIND={binding}", kind.name);
        best_teams.push((name.clone(), both.map(|best| best.0)));
        gains.push((name, both.map(|best| best.1)));
    }
    if best_teams.is_empty() {
        return Vec::new();
    }
    vec![Trend::of("Best team".into(), best_teams), Trend::of("Its speedup over all".into(), gains)]
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_best_team_is_the_median_loops() {
        let rows = [vec![4.0, 2.0, 6.0], vec![4.0, 2.0, 4.0], vec![1.0, 9.0, 9.0]];
        assert_eq!(super::best(&[2, 4, 8], &rows), (4.0, 2.0));
    }
}
