//! One function's search over the actions of `tune`, in the order that the model ranks them.

use crate::log::Action;
use crate::replay::Replay;
use crate::tune::{ACTIONS, Scope, Set};
use std::collections::{BTreeMap, VecDeque};

pub struct Climb {
    pub legal: Set,
    pub best: Set,
    /// With none of the actions that the model scores.
    pub plain: Set,
    /// The actions to toggle, in turn.
    pub queue: VecDeque<usize>,
    pub sizes: BTreeMap<Set, u64>,
    tolls: BTreeMap<usize, u32>,
}

impl Climb {
    /// `lines` are the function's, from a compile in which it had `bytes`.
    pub fn of(lines: &[Action], bytes: u64) -> Climb {
        let index = |line: &Action| Set::named([&*line.action]).indices().next();
        let mut open: Vec<&Action> = lines.iter().filter(|line| line.by != "replay").collect();
        let promise =
            |line: &Action| line.score.unwrap_or(0.0) * if line.decision { -1.0 } else { 1.0 };
        open.sort_by(|one, other| promise(other).total_cmp(&promise(one)));
        let best: Set = lines.iter().filter(|line| line.decision).filter_map(index).collect();
        Climb {
            legal: open.iter().copied().filter_map(index).collect(),
            best,
            plain: best.retain(|action| action.scope == Scope::Unscored),
            queue: open.into_iter().filter_map(index).collect(),
            sizes: [(best, bytes)].into(),
            tolls: lines.iter().filter_map(|line| Some((index(line)?, line.toll))).collect(),
        }
    }

    /// Its bytes and its tolls, if it has been measured.
    pub fn weight(&self, set: Set) -> Option<u64> {
        let tolls = set.indices().filter_map(|index| self.tolls.get(&index));
        Some(tolls.fold(*self.sizes.get(&set)?, |sum, &toll| sum.saturating_add(toll.into())))
    }

    /// Makes a measured set the best, if it is.
    pub fn consider(&mut self, set: Set) {
        if self.weight(set) < self.weight(self.best) {
            self.best = set;
        }
    }

    /// A set that differs from the best in one action, and has not been measured.
    pub fn neighbour(&mut self) -> Option<Set> {
        (0..self.queue.len()).find_map(|_| {
            let set = self.best.toggled(self.queue[0]);
            self.queue.rotate_left(1);
            (!self.sizes.contains_key(&set)).then_some(set)
        })
    }

    pub fn give(&self, plan: &mut Replay, function: &str, set: Set) {
        for index in self.legal.indices() {
            plan.give(function, ACTIONS[index].name, set.contains(index));
        }
    }
}
