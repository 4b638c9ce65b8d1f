//! One function's search over the actions of `tune`.

use crate::log::Action;
use crate::replay::Replay;
use crate::schema::bytes_per_score;
use crate::tune::{ACTIONS, Scope, Set};
use std::collections::{BTreeMap, VecDeque};

/// In scores, for an action whose swing no model gives.
const USUAL_SWING: f32 = 0.7;

pub struct Climb {
    pub legal: Set,
    pub first: Set,
    pub best: Set,
    /// With none of the actions that the model scores.
    pub plain: Set,
    /// The actions to toggle, in turn. At first the model's likeliest gain leads.
    pub queue: VecDeque<usize>,
    pub sizes: BTreeMap<Set, u64>,
    tolls: BTreeMap<usize, u32>,
    pub(super) hopes: BTreeMap<usize, Hope>,
}

/// What is expected of one action, in bytes.
pub(super) struct Hope {
    /// Of taking it, less its toll.
    pub gain: f32,
    /// The size of the change, whichever way.
    pub swing: f32,
    /// From 1 down to 0: how much of its effect no trial has shown yet.
    pub doubt: f32,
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
        let usual_swing = USUAL_SWING * bytes_per_score(&[bytes as i32]);
        let hope = |line: &&Action| {
            let swing = line.swing.unwrap_or(usual_swing);
            // Where the model is silent, the rule is taken to be right by a little.
            let by_rule = if line.rule { 0.5 } else { -0.5 } * swing;
            let gain = line.score.filter(|it| it.is_normal()).unwrap_or(by_rule) - line.toll as f32;
            Some((index(line)?, Hope { gain, swing, doubt: 1.0 }))
        };
        Climb {
            legal: open.iter().copied().filter_map(index).collect(),
            first: best,
            best,
            plain: best.retain(|action| action.scope == Scope::Unscored),
            hopes: open.iter().filter_map(hope).collect(),
            queue: open.into_iter().filter_map(index).collect(),
            sizes: [(best, bytes)].into(),
            tolls: lines.iter().filter_map(|line| Some((index(line)?, line.toll))).collect(),
        }
    }

    pub fn bytes(&self) -> u64 {
        self.sizes[&self.best]
    }

    /// Its bytes and its tolls, if it has been measured.
    pub fn weight(&self, set: Set) -> Option<u64> {
        let tolls = set.indices().filter_map(|index| self.tolls.get(&index));
        Some(tolls.fold(*self.sizes.get(&set)?, |sum, &toll| sum.saturating_add(toll.into())))
    }

    /// A set that differs from the best in one action, and has not been measured.
    pub fn neighbour(&mut self) -> Option<Set> {
        (0..self.queue.len()).find_map(|_| {
            let set = self.best.toggled(self.queue[0]);
            self.queue.rotate_left(1);
            (!self.sizes.contains_key(&set)).then_some(set)
        })
    }

    /// The best set with every other change that gained on its own, unless that has been measured.
    pub fn combined(&self) -> Option<Set> {
        let mut set = self.best;
        for &from in self.sizes.keys() {
            let gains = |&index: &usize| {
                self.weight(from.toggled(index)).is_some_and(|it| Some(it) < self.weight(from))
            };
            for index in self.legal.indices().filter(gains) {
                set = if from.contains(index) { set.cleared(index) } else { set.with(index) };
            }
        }
        (!self.sizes.contains_key(&set)).then_some(set)
    }

    pub fn give(&self, plan: &mut Replay, function: &str, set: Set) {
        for index in self.legal.indices() {
            plan.give(function, ACTIONS[index].name, set.contains(index));
        }
    }
}
