//! Orders functions so that many calls are within the reach of a short one.
//!
//! In each sweep some functions move to where most of their callers and callees lie, and the sweep
//! is kept if it helps. Several calls that are still far from one callee share a *hop* to it.

use crate::random::Random;

/// Of a short call. Sizes are known only before the linker shrinks them, so it errs on neither side.
const REACH: i32 = 2100;
const SAVED_BY_CALL: i32 = 2;
const HOP_BYTES: i32 = 4;
const SWEEPS: usize = 60;
/// A function that moves parts other calls from their callees, by about one for so many bytes.
const BYTES_PER_LOST_CALL: i32 = 128;

pub struct Call {
    pub caller: usize,
    pub offset: i32,
    /// A number past the last function stands for code that lies elsewhere.
    pub callee: usize,
    pub may_hop: bool,
}

#[derive(Debug, PartialEq)]
pub struct Hop {
    /// The function that it follows.
    pub after: usize,
    pub calls: Vec<usize>,
}

pub struct Layout {
    pub order: Vec<usize>,
    pub hops: Vec<Hop>,
    pub saved_bytes: i32,
    starts: Vec<i32>,
}

/// The first function stays first.
pub fn arrange(sizes: &[i32], calls: &[Call]) -> Layout {
    let mut ties = vec![Vec::new(); sizes.len()];
    for call in calls.iter().filter(|it| it.callee < sizes.len() && it.callee != it.caller) {
        ties[call.callee].push((call.caller, call.offset));
        ties[call.caller].push((call.callee, -call.offset));
    }
    let mut best = Layout::of((0..sizes.len()).collect(), sizes, calls);
    let mut random = Random::new(1);
    for share in [0.5, 0.25, 0.1].into_iter().cycle().take(SWEEPS) {
        let mut wishes = best.starts.clone();
        for function in (1..sizes.len()).filter(|_| random.uniform() < share) {
            let places = ties[function].iter().map(|&(other, offset)| best.starts[other] + offset);
            let wish = better_start(wishes[function], sizes[function], places.collect());
            wishes[function] = wish.unwrap_or(wishes[function]).max(1);
        }
        let mut order = best.order.clone();
        order.sort_by_key(|&function| wishes[function]);
        let next = Layout::of(order, sizes, calls);
        if next.saved_bytes > best.saved_bytes {
            best = next;
        }
    }
    best
}

/// The middle of the most `places` that one function can reach.
fn better_start(start: i32, bytes: i32, mut places: Vec<i32>) -> Option<i32> {
    places.sort();
    let reached = places.iter().filter(|&place| (place - start).abs() < REACH).count();
    let from = |first: usize| {
        let end = places.partition_point(|&place| place < places[first] + REACH * 9 / 5);
        (end - first, (places[first] + places[end - 1]) / 2)
    };
    let (most, middle) = (0..places.len()).map(from).max()?;
    ((most as i32 - reached as i32) * BYTES_PER_LOST_CALL > bytes - 64).then_some(middle)
}

impl Layout {
    fn of(order: Vec<usize>, sizes: &[i32], calls: &[Call]) -> Layout {
        let (mut starts, mut ends) = (vec![0; sizes.len()], Vec::new());
        for &function in &order {
            starts[function] = ends.last().copied().unwrap_or(0);
            ends.push(starts[function] + sizes[function]);
        }
        let (mut saved_bytes, mut far) = (0, Vec::new());
        for (index, call) in calls.iter().enumerate() {
            let place = starts[call.caller] + call.offset;
            if starts.get(call.callee).is_some_and(|start| (start - place).abs() < REACH) {
                saved_bytes += SAVED_BY_CALL;
            } else if call.may_hop {
                far.push((call.callee, place, index));
            }
        }
        far.sort();
        let mut hops = Vec::new();
        for mut rest in far.chunk_by(|one, other| one.0 == other.0) {
            while let Some(&(_, first, _)) = rest.first() {
                let gap = ends.partition_point(|&end| end < first + REACH * 9 / 10).max(1) - 1;
                let is_reached = |(_, place, _): &&(_, i32, _)| (place - ends[gap]).abs() < REACH;
                let count = rest.iter().take_while(is_reached).count();
                let gain = SAVED_BY_CALL * count as i32 - HOP_BYTES;
                let (served, later) = rest.split_at(if gain > 0 { count } else { 1 });
                if gain > 0 {
                    let calls = served.iter().map(|&(.., index)| index).collect();
                    hops.push(Hop { after: order[gap], calls });
                    saved_bytes += gain;
                }
                rest = later;
            }
        }
        Layout { order, hops, saved_bytes, starts }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(caller: usize, callee: usize) -> Call {
        Call { caller, offset: 10, callee, may_hop: true }
    }

    #[test]
    fn a_small_callee_moves_to_its_callers() {
        let layout = arrange(&[100, 100, 9000, 20], &[call(0, 3), call(1, 3)]);
        assert_eq!((layout.order[0], layout.order[3], layout.saved_bytes), (0, 2, 4));
    }

    #[test]
    fn a_hop_needs_three_calls_that_may_take_it() {
        let bound = || Call { may_hop: false, ..call(0, 7) };
        assert_eq!(arrange(&[100], &[call(0, 7), call(0, 7), call(0, 8), bound()]).hops, []);
        let hops = arrange(&[100], &[call(0, 7), bound(), call(0, 7), call(0, 7)]).hops;
        assert_eq!(hops, [Hop { after: 0, calls: vec![0, 2, 3] }]);
    }

    #[test]
    fn any_calls_get_each_function_once_and_hops_to_one_callee_each() {
        let mut random = Random::new(2);
        let mut below = |bound| random.below(bound);
        let sizes = Vec::from_iter((0..200).map(|_| 12 + below(400) as i32));
        let calls = Vec::from_iter((0..3000).map(|_| call(below(200), 160 + below(50))));
        let Layout { mut order, hops, .. } = arrange(&sizes, &calls);
        assert!(order[0] == 0 && !order.is_sorted() && hops.len() > 50);
        order.sort();
        assert_eq!(order, Vec::from_iter(0..200));
        for hop in hops {
            assert!(hop.calls.iter().all(|&it| calls[it].callee == calls[hop.calls[0]].callee));
        }
    }
}
