//! The climbs of all the functions of a module. One trial changes something in many of them, and each
//! keeps what made it smaller.
//!
//! Only gains are kept, so a change `X` is worth `E[max(X, 0)]`, which is half of its mean plus half of
//! its mean size. The model predicts both. Each result then corrects what is expected of that
//! function, and of that action in all the others.

use super::climb::{Climb, Hope};
use crate::log::Action;
use crate::random::Random;
use crate::replay::Replay;
use crate::settings::Order;
use crate::sizes::FunctionSize;
use crate::tune::{ACTIONS, Set};
use std::collections::BTreeMap;

/// With few trials left, each changes several actions of a function, so that this many get a turn.
const ACTIONS_TO_REACH: f32 = 10.0;
/// Most changes are zero, so the swings of several add up to more than those of a normal law would.
const NORM: f32 = 1.5;
/// A function sits a trial out if it promises less for each byte than this share of the mean.
const LEAST_PROMISE: f32 = 0.4;
/// What is left of the doubt about an action after a trial among others, and what each action regains
/// once its function has changed.
const DOUBT_IN_COMPANY: f32 = 0.35;
const DOUBT_REGAINED: f32 = 0.1;
/// The bytes of swing that the model's forecasts count for, against those that trials show.
const PRIOR_BYTES: f32 = 20.0;

pub type Tries = BTreeMap<String, Set>;

pub struct Expedition {
    pub climbs: BTreeMap<String, Climb>,
    order: Order,
    of_actions: Vec<Swings>,
    of_functions: BTreeMap<String, Swings>,
}

/// Summed over trials.
#[derive(Clone, Copy, Default)]
struct Swings {
    expected: f32,
    seen: f32,
}

impl Swings {
    fn correction(self) -> f32 {
        (self.seen + PRIOR_BYTES) / (self.expected + PRIOR_BYTES)
    }
}

fn joined(swings: impl IntoIterator<Item = f32>) -> f32 {
    libm::powf(swings.into_iter().map(|it| libm::powf(it, NORM)).sum(), 1.0 / NORM)
}

impl Expedition {
    /// `lines` and `sizes` are those of one compile.
    pub fn of(
        lines: &[Action],
        sizes: &BTreeMap<String, FunctionSize>,
        order: Order,
        seed: u64,
    ) -> Self {
        let mut random = Random::new(seed);
        let mut climb = |lines: &[Action]| {
            let function = &lines[0].function;
            let mut climb = Climb::of(lines, sizes.get(function)?.bytes);
            if order == Order::Random {
                random.shuffle(climb.queue.make_contiguous());
            }
            Some((function.clone(), climb))
        };
        Expedition {
            climbs: lines
                .chunk_by(|one, next| one.function == next.function)
                .filter_map(&mut climb)
                .collect(),
            order,
            of_actions: vec![Swings::default(); ACTIONS.len()],
            of_functions: BTreeMap::new(),
        }
    }

    /// The next trial, of about `trials` that are left. It holds at most `share` of the bytes; without
    /// one, a function costs as much whether it tries something or not.
    pub fn propose(&mut self, trials: f32, share: Option<f32>) -> Tries {
        let mut offers: Vec<(String, Set, f32, f32)> = Vec::new();
        for function in Vec::from_iter(self.climbs.keys().cloned()) {
            let offer = match self.order {
                Order::Learned => {
                    self.bundle(&function, (ACTIONS_TO_REACH / trials).ceil() as usize)
                }
                _ => {
                    self.climbs.get_mut(&function).and_then(Climb::neighbour).map(|set| (set, 0.0))
                }
            };
            let bytes = self.climbs[&function].bytes().max(1) as f32;
            offers.extend(offer.map(|(set, promise)| (function, set, promise / bytes, bytes)));
        }
        if let Some(share) = share {
            let all: f32 = self.climbs.values().map(|climb| climb.bytes() as f32).sum();
            let mean = offers.iter().map(|it| it.2 * it.3).sum::<f32>() / all.max(1.0);
            let mut room = share * all;
            offers.sort_by(|one, other| other.2.total_cmp(&one.2));
            offers.retain(|&(.., promise, bytes)| {
                promise >= LEAST_PROMISE * mean && (bytes <= room).then(|| room -= bytes).is_some()
            });
        }
        for (function, set, ..) in &offers {
            let climb = self.climbs.get_mut(function).expect("it made the offer");
            let changed = climb.best.changes_to(*set);
            let left = if changed.indices().count() == 1 { 0.0 } else { DOUBT_IN_COMPANY };
            changed
                .indices()
                .for_each(|it| _ = climb.hopes.entry(it).and_modify(|it| it.doubt *= left));
        }
        offers.into_iter().map(|(function, set, ..)| (function, set)).collect()
    }

    fn swing(&self, function: &str, action: usize, hope: &Hope) -> f32 {
        let own = self.of_functions.get(function).copied().unwrap_or_default();
        hope.swing * self.of_actions[action].correction() * own.correction()
    }

    /// Up to `most` changes to the function's best set, with the bytes that they promise.
    fn bundle(&self, function: &str, most: usize) -> Option<(Set, f32)> {
        let climb = &self.climbs[function];
        let change = |(&action, hope): (&usize, &Hope)| {
            let swing = self.swing(function, action, hope);
            let gain = if climb.best.contains(action) { -hope.gain } else { hope.gain };
            // No forecast is so sure that a change cannot gain.
            let gain = gain.clamp(-0.9 * swing, swing);
            (action, hope.doubt * gain, hope.doubt * swing)
        };
        let mut changes = Vec::from_iter(climb.hopes.iter().map(change));
        changes.sort_by(|one, other| (other.1 + other.2).total_cmp(&(one.1 + one.2)));
        let (mut set, mut promise, mut taken) = (climb.best, 0.0, Vec::new());
        for (action, gain, swing) in changes {
            let all = || taken.iter().copied().chain([(gain, swing)]);
            let more = (all().map(|it| it.0).sum::<f32>() + joined(all().map(|it| it.1))) / 2.0;
            let is_open = set.contains(action) == climb.best.contains(action);
            if taken.len() < most
                && more > promise
                && is_open
                && !climb.sizes.contains_key(&set.toggled(action))
            {
                (set, promise) = (set.toggled(action), more);
                taken.push((gain, swing));
            }
        }
        (promise > 0.0).then_some((set, promise))
    }

    /// A function that the trial has no size for tries nothing more.
    pub fn learn(&mut self, tries: &Tries, sizes: Option<&BTreeMap<String, FunctionSize>>) {
        for (function, &set) in tries {
            let climb = self.climbs.get_mut(function).expect("it made the try");
            let Some(size) = sizes.and_then(|sizes| sizes.get(function)) else {
                climb.queue.clear();
                climb.hopes.clear();
                continue;
            };
            let (changed, seen) =
                (climb.best.changes_to(set), climb.bytes().abs_diff(size.bytes) as f32);
            let swing = |action: usize| climb.hopes.get(&action).map_or(0.0, |hope| hope.swing);
            let expected = joined(changed.indices().map(swing)).max(0.1);
            let sum: f32 = changed.indices().map(swing).sum();
            // One freak result must not rule all the later trials.
            let seen = seen.min(8.0 * expected);
            let add = |swings: &mut Swings, share: f32| {
                *swings = Swings {
                    expected: swings.expected + share * expected,
                    seen: swings.seen + share * seen,
                };
            };
            changed
                .indices()
                .for_each(|it| add(&mut self.of_actions[it], swing(it) / sum.max(0.1)));
            add(self.of_functions.entry(function.clone()).or_default(), 1.0);

            climb.sizes.insert(set, size.bytes);
            let gains = climb.weight(set) < climb.weight(climb.best);
            for (&action, hope) in &mut climb.hopes {
                match changed.contains(action) {
                    true if seen == 0.0 => hope.doubt = 0.0,
                    false if gains => hope.doubt += DOUBT_REGAINED * (1.0 - hope.doubt),
                    _ => {}
                }
            }
            if gains {
                climb.best = set;
            }
        }
    }

    /// Gives each function what it tries, or else the best that it has found.
    pub fn give(&self, plan: &mut Replay, tries: &Tries) {
        for (function, climb) in &self.climbs {
            climb.give(plan, function, *tries.get(function).unwrap_or(&climb.best));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each function has 100 bytes, and these actions with their swings, and no expected gain.
    fn expedition(functions: &[&str], swings: &[(&str, f32)]) -> Expedition {
        let line = |function: &str, &(action, swing): &(&str, f32)| Action {
            function: function.into(),
            action: action.into(),
            score: Some(1e-3),
            swing: Some(swing),
            ..Action::default()
        };
        let lines = functions.iter().flat_map(|it| swings.iter().map(|swing| line(it, swing)));
        Expedition::of(&Vec::from_iter(lines), &sizes(functions, 100), Order::Learned, 0)
    }

    fn sizes(functions: &[&str], bytes: u64) -> BTreeMap<String, FunctionSize> {
        functions.iter().map(|&it| (it.into(), FunctionSize { bytes, shared: false })).collect()
    }

    #[test]
    fn many_trials_take_one_action_each_and_the_last_takes_several() {
        let swings = [("sink", 1.0), ("hoist", 5.0), ("renumber", 0.0)];
        assert_eq!(expedition(&["f"], &swings).propose(20.0, None)["f"].names(), "hoist");
        assert_eq!(expedition(&["f"], &swings).propose(1.0, None)["f"].names(), "hoist,sink");
    }

    #[test]
    fn an_action_that_changes_nothing_in_some_functions_comes_later_in_the_others() {
        let all = ["a", "b", "c", "d"];
        let mut expedition = expedition(&all, &[("sink", 9.0), ("hoist", 10.0)]);
        let tries = expedition.propose(20.0, Some(0.5));
        assert_eq!(Vec::from_iter(tries.values().map(|set| set.names())), ["hoist"; 2]);
        expedition.learn(&tries, Some(&sizes(&all, 100)));
        assert_eq!(expedition.propose(20.0, None)["d"].names(), "sink");
    }

    #[test]
    fn only_gains_are_kept_and_the_search_ends() {
        let mut expedition = expedition(&["f"], &[("sink", 1.0), ("hoist", 5.0)]);
        for bytes in [90, 95] {
            let tries = expedition.propose(20.0, None);
            expedition.learn(&tries, Some(&sizes(&["f"], bytes)));
        }
        assert_eq!(expedition.climbs["f"].best.names(), "hoist");
        assert!(expedition.propose(20.0, None).is_empty());
    }
}
