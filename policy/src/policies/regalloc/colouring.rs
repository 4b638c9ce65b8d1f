//! Recolours a function's values, so that more of its instructions have a short form, and more
//! of its runs echo others.
//!
//! A move gives one value a colour that an instruction wishes for. The values in its way take a
//! free colour or the one that it left, and so on. A move is undone if it costs bytes.

use super::echoes::{Colours, Echoes, Run};
use crate::random::Random;
use std::ops::Range;

pub const ANY: u32 = u32::MAX;

/// Scores count in these parts of a byte.
const PER_BYTE: i32 = 16;
/// The price of changing a value's colour, so that a move that gains nothing is not made.
const CHANGE: i32 = 1;
/// The colourings that a run tries to follow in one sweep.
const TRIES: usize = 2;
/// No echoes make up for a move that costs more.
const MAX_LOSS: i32 = 8 * PER_BYTE;
const SWEEPS: usize = 8;
const MAX_VALUES_IN_MOVE: usize = 200;
/// Steps of the search, so that its time grows no faster than the function.
const WORK_PER_SAVING: usize = 2000;

/// A short encoding, and the registers that it takes.
#[derive(Clone, Copy)]
pub struct Form {
    /// For each operand, one bit for each colour that it may have.
    pub colours: [u32; 3],
    /// The operand that must have the colour of the first.
    pub tie: usize,
}

/// The bytes that an instruction loses if it has any of these forms.
pub struct Saving {
    bytes: u8,
    count: u8,
    values: [u32; 3],
    forms: &'static [Form],
}

#[derive(Default)]
pub struct Problem {
    colours: Vec<u8>,
    segments: Vec<(Range<i32>, u32)>,
    pub savings: Vec<Saving>,
    /// Those whose shape the module has more than once, the longest first.
    pub runs: Vec<Run>,
}

impl Form {
    pub const fn within(colours: u32) -> Form {
        Form::tied(colours, 0)
    }

    pub const fn tied(colours: u32, tie: usize) -> Form {
        Form { colours: [colours; 3], tie }
    }
}

impl Saving {
    /// For up to three values.
    pub fn of(bytes: u8, values: &[u32], forms: &'static [Form]) -> Saving {
        let mut all = [0; 3];
        all[..values.len()].copy_from_slice(values);
        Saving { bytes, count: values.len() as u8, values: all, forms }
    }

    fn values(&self) -> &[u32] {
        &self.values[..self.count.into()]
    }

    fn holds(&self, colours: &[u8]) -> bool {
        let colour = |operand: usize| colours[self.values[operand] as usize];
        self.forms.iter().any(|form| {
            colour(0) == colour(form.tie)
                && (0..self.count.into()).all(|it| form.colours[it] >> colour(it) & 1 == 1)
        })
    }
}

impl Problem {
    /// A value with no segments keeps its colour.
    pub fn add_value(&mut self, colour: u8, segments: Vec<Range<i32>>) -> u32 {
        let value = self.colours.len() as u32;
        self.colours.push(colour);
        self.segments.extend(segments.into_iter().map(|segment| (segment, value)));
        value
    }

    pub fn colours(&self) -> &[u8] {
        &self.colours
    }

    /// The bytes saved, and the new colour of each value that gets one. No value gets a colour of
    /// `unwanted` that none has now.
    pub fn solve(
        mut self,
        unwanted: u32,
        allows: impl Fn(u32, u8) -> bool,
        echoes: &mut Echoes,
    ) -> (i32, Vec<(u32, u8)>) {
        self.segments.sort_by_key(|(segment, _)| segment.start);
        let mut search = Search::new(&self, unwanted, &allows, echoes);
        search.run();
        for (run, &colours) in self.runs.iter().zip(&search.counted) {
            search.echoes.remove(run, colours);
        }
        let changes =
            (0..).zip(&search.colours).filter(|&(it, &new)| new != self.colours[it as usize]);
        match search.score > 0 {
            true => {
                (search.score / PER_BYTE, changes.map(|(value, &colour)| (value, colour)).collect())
            }
            false => (0, Vec::new()),
        }
    }

    fn neighbours(&self) -> Vec<Vec<u32>> {
        let mut neighbours = vec![Vec::new(); self.colours.len()];
        let mut live: Vec<(i32, u32)> = Vec::new();
        for (segment, value) in &self.segments {
            live.retain(|&(end, _)| end > segment.start);
            for &(_, other) in &live {
                neighbours[*value as usize].push(other);
                neighbours[other as usize].push(*value);
            }
            live.push((segment.end, *value));
        }
        for list in &mut neighbours {
            list.sort_unstable();
            list.dedup();
        }
        neighbours
    }
}

struct Search<'a> {
    problem: &'a Problem,
    allows: &'a dyn Fn(u32, u8) -> bool,
    neighbours: Vec<Vec<u32>>,
    /// The savings that each value is in.
    uses: Vec<Vec<u32>>,
    /// For each value, the colours not yet refused, and those that were asked about.
    open: Vec<(u32, u32)>,
    colours: Vec<u8>,
    held: Vec<bool>,
    score: i32,
    /// The values that the present move has changed, with their old colours.
    trail: Vec<(u32, u8)>,
    is_moved: Vec<bool>,
    waiting: Vec<(u32, u8)>,
    /// So many of the first that wait are wishes, which go before any other colour for their values.
    pinned: usize,
    work: usize,
    random: Random,
    echoes: &'a mut Echoes,
    /// The runs that each value is in.
    runs: Vec<Vec<u32>>,
    /// The colours under which `echoes` has each run, and those that the present move replaced.
    counted: Vec<Colours>,
    recounted: Vec<(u32, Colours)>,
}

impl<'a> Search<'a> {
    fn new(
        problem: &'a Problem,
        unwanted: u32,
        allows: &'a dyn Fn(u32, u8) -> bool,
        echoes: &'a mut Echoes,
    ) -> Self {
        let count = problem.colours.len();
        let mut runs = vec![Vec::new(); count];
        let counted = Vec::from_iter(problem.runs.iter().map(|run| run.colours(&problem.colours)));
        for ((index, run), &colours) in (0..).zip(&problem.runs).zip(&counted) {
            run.values.iter().for_each(|&value| runs[value as usize].push(index));
            echoes.add(run, colours);
            echoes.offer(run, colours);
        }
        runs.iter_mut().for_each(Vec::dedup);
        let mut uses = vec![Vec::new(); count];
        for (index, saving) in (0..).zip(&problem.savings) {
            saving.values().iter().for_each(|&value| uses[value as usize].push(index));
        }
        let live = problem.segments.iter().map(|&(_, value)| value as usize);
        let wanted = live.clone().fold(!unwanted, |all, value| all | 1 << problem.colours[value]);
        let mut open: Vec<_> = problem.colours.iter().map(|it| (1 << it, 1 << it)).collect();
        live.for_each(|value| open[value].0 = wanted);
        Search {
            problem,
            allows,
            neighbours: problem.neighbours(),
            uses,
            open,
            colours: problem.colours.clone(),
            held: problem.savings.iter().map(|saving| saving.holds(&problem.colours)).collect(),
            score: 0,
            trail: Vec::new(),
            is_moved: vec![false; count],
            waiting: Vec::new(),
            pinned: 0,
            work: 0,
            random: Random::new(0),
            echoes,
            runs,
            counted,
            recounted: Vec::new(),
        }
    }

    fn run(&mut self) {
        let savings = &self.problem.savings;
        let most_work = WORK_PER_SAVING * (savings.len() + self.problem.runs.len() / 4);
        for sweep in 0..SWEEPS {
            for (index, saving) in savings.iter().enumerate() {
                if !self.held[index] && self.work < most_work {
                    let drags = self.random.below(4) != 0;
                    self.attempt(|search| search.grant(saving, drags));
                }
            }
            for index in (0..self.problem.runs.len()).filter(|_| sweep % 2 == 0) {
                if self.work < most_work {
                    self.follow_others(index);
                }
            }
        }
    }

    /// Tries to give a run the colours of others of its shape that are at least as common.
    fn follow_others(&mut self, index: usize) {
        let (run, mut tries) = (&self.problem.runs[index], 0);
        for model in self.echoes.models(run).into_iter().flatten() {
            let own = self.counted[index];
            if tries == TRIES || self.echoes.copies(run, model) < self.echoes.copies(run, own) {
                break;
            }
            if model != own && run.wishes(model).all(|(value, colour)| self.may_have(value, colour))
            {
                tries += 1;
                let drags = self.random.below(4) != 0;
                self.attempt(|search| search.echo(run, model, drags));
            }
        }
    }

    /// Keeps a move unless it fails or costs bytes.
    fn attempt(&mut self, change: impl FnOnce(&mut Self) -> bool) {
        let before = self.score;
        let gain = (change(self) && self.score + MAX_LOSS >= before).then(|| self.recount());
        let gain = gain.filter(|gain| self.score + gain >= before);
        self.score += gain.unwrap_or(0);
        self.settle(gain.is_some());
    }

    /// Gives the run these colours, all at once, as its values may have to trade places.
    fn echo(&mut self, run: &Run, model: Colours, drags: bool) -> bool {
        self.waiting.clear();
        self.waiting.extend(run.wishes(model).filter(|&(it, to)| self.colours[it as usize] != to));
        self.pinned = self.waiting.len();
        self.flush(drags) && run.colours(&self.colours) == model
    }

    /// What the present move gains in echoes.
    fn recount(&mut self) -> i32 {
        let mut gain = 0;
        for &(value, _) in &self.trail {
            self.work += self.runs[value as usize].len();
            for &index in &self.runs[value as usize] {
                let run = &self.problem.runs[index as usize];
                let new = run.colours(&self.colours);
                let old = std::mem::replace(&mut self.counted[index as usize], new);
                if new != old {
                    gain += self.echoes.add(run, new) - self.echoes.remove(run, old);
                    self.recounted.push((index, old));
                }
            }
        }
        gain
    }

    fn may_have(&mut self, value: u32, colour: u8) -> bool {
        let ((open, asked), bit) = (&mut self.open[value as usize], 1 << colour);
        if *open & !*asked & bit != 0 && !(self.allows)(value, colour) {
            *open &= !bit;
        }
        *asked |= bit;
        *open & bit != 0
    }

    /// One of `colours` that the value may have, drawn evenly.
    fn draw(&mut self, value: u32, colours: u32) -> Option<u8> {
        loop {
            let mut left = colours & self.open[value as usize].0;
            (left != 0).then_some(())?;
            (0..self.random.below(left.count_ones() as usize)).for_each(|_| left &= left - 1);
            let colour = left.trailing_zeros() as u8;
            if self.may_have(value, colour) {
                return Some(colour);
            }
        }
    }

    fn free(&mut self, value: u32) -> u32 {
        let neighbours = &self.neighbours[value as usize];
        self.work += neighbours.len();
        !neighbours.iter().fold(0, |taken, &other| taken | 1 << self.colours[other as usize])
    }

    /// Moves values until the instruction has one of its forms. False if that cannot be done.
    fn grant(&mut self, saving: &Saving, drags: bool) -> bool {
        let form = saving.forms[self.random.below(saving.forms.len())];
        let has = |search: &Self, value: u32| search.colours[value as usize];
        let pair = [saving.values[0], saving.values[form.tie]];
        if has(self, pair[0]) != has(self, pair[1]) {
            let side = self.random.below(2);
            let movable = |side: &usize| {
                self.open[pair[*side] as usize].0 >> has(self, pair[1 - side]) & 1 == 1
            };
            let Some(side) = [side, 1 - side].into_iter().find(movable) else { return false };
            if !self.shift(pair[side], has(self, pair[1 - side]), drags) {
                return false;
            }
        }
        for (&value, colours) in saving.values().iter().zip(form.colours) {
            if colours >> has(self, value) & 1 == 0 {
                let free = self.free(value);
                let colour = self.draw(value, colours & free).or_else(|| self.draw(value, colours));
                if !colour.is_some_and(|colour| self.shift(value, colour, drags)) {
                    return false;
                }
            }
        }
        true
    }

    /// With `drags`, a value takes along those that it shares a register with to good effect.
    fn shift(&mut self, first: u32, colour: u8, drags: bool) -> bool {
        if self.is_moved[first as usize] || !self.may_have(first, colour) {
            return false;
        }
        self.waiting.clear();
        self.waiting.push((first, colour));
        self.pinned = 0;
        self.flush(drags)
    }

    fn flush(&mut self, drags: bool) -> bool {
        while let Some((value, to)) = self.waiting.pop() {
            self.pinned = self.pinned.min(self.waiting.len());
            let wish = self.waiting[..self.pinned].iter().find(|it| it.0 == value);
            let (from, to) = (self.colours[value as usize], wish.map_or(to, |it| it.1));
            if self.is_moved[value as usize] {
                continue;
            }
            if self.trail.len() >= MAX_VALUES_IN_MOVE {
                return false;
            }
            if drags {
                self.drag(value, to);
            }
            self.trail.push((value, from));
            self.is_moved[value as usize] = true;
            self.paint(value, to);
            self.work += self.neighbours[value as usize].len();
            for index in 0..self.neighbours[value as usize].len() {
                let other = self.neighbours[value as usize][index];
                if self.colours[other as usize] == to {
                    let wish =
                        self.waiting[..self.pinned].iter().find(|it| it.0 == other).map(|it| it.1);
                    let refuge = (!self.is_moved[other as usize])
                        .then(|| wish.or_else(|| self.refuge(other, from)));
                    let Some(Some(refuge)) = refuge else { return false };
                    self.waiting.push((other, refuge));
                }
            }
        }
        true
    }

    fn drag(&mut self, value: u32, to: u8) {
        let (from, problem) = (self.colours[value as usize], self.problem);
        for index in 0..self.uses[value as usize].len() {
            let index = self.uses[value as usize][index] as usize;
            let (saving, is_held) = (&problem.savings[index], self.held[index]);
            for form in saving.forms.iter().filter(|form| is_held && form.tie != 0) {
                let pair = [saving.values[0], saving.values[form.tie]];
                let Some(side) = pair.iter().position(|&it| it == value) else { continue };
                let other = pair[1 - side];
                if other != value
                    && self.colours[other as usize] == from
                    && self.may_have(other, to)
                {
                    self.waiting.push((other, to));
                }
            }
        }
    }

    /// Where an evicted value goes: to the colour that was left, or to one that is free.
    fn refuge(&mut self, value: u32, left: u8) -> Option<u8> {
        let swaps = self.may_have(value, left);
        if swaps && self.random.below(2) == 0 {
            return Some(left);
        }
        let free = self.free(value);
        let liked = self.liked(value);
        self.draw(value, free & liked).or(swaps.then_some(left)).or_else(|| self.draw(value, free))
    }

    /// The colours that keep the value's instructions as short as they are, ties aside.
    fn liked(&self, value: u32) -> u32 {
        let held = self.uses[value as usize].iter().filter(|&&index| self.held[index as usize]);
        held.fold(ANY, |liked, &index| {
            let saving = &self.problem.savings[index as usize];
            let operand = saving.values.iter().position(|&it| it == value).unwrap_or(0);
            liked & saving.forms[0].colours[operand]
        })
    }

    fn paint(&mut self, value: u32, colour: u8) {
        let original = self.problem.colours[value as usize];
        let old = std::mem::replace(&mut self.colours[value as usize], colour);
        self.score += CHANGE * (i32::from(colour == original) - i32::from(old == original));
        self.work += self.uses[value as usize].len();
        for &index in &self.uses[value as usize] {
            let saving = &self.problem.savings[index as usize];
            let holds = saving.holds(&self.colours);
            let held = std::mem::replace(&mut self.held[index as usize], holds);
            self.score += PER_BYTE * i32::from(saving.bytes) * (i32::from(holds) - i32::from(held));
        }
    }

    fn settle(&mut self, keeps: bool) {
        while let Some((index, old)) = self.recounted.pop() {
            let (run, counted) =
                (&self.problem.runs[index as usize], &mut self.counted[index as usize]);
            if keeps {
                self.echoes.offer(run, *counted);
            } else {
                self.echoes.remove(run, std::mem::replace(counted, old));
                self.echoes.add(run, old);
            }
        }
        while let Some((value, colour)) = self.trail.pop() {
            self.is_moved[value as usize] = false;
            if !keeps {
                self.paint(value, colour);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOW: &[Form] = &[Form::within(0b11)];
    const SAME: &[Form] = &[Form::tied(ANY, 1)];

    fn problem(values: &[(u8, Range<i32>)]) -> Problem {
        let mut problem = Problem::default();
        for (colour, segment) in values {
            problem.add_value(*colour, vec![segment.clone()]);
        }
        problem
    }

    #[test]
    fn a_busy_value_takes_the_low_register_of_an_idle_one() {
        let busy = || {
            let mut problem = problem(&[(0, 0..9), (1, 0..9), (2, 0..9)]);
            problem.savings.extend([0, 0, 1, 2, 2, 2].map(|value| Saving::of(2, &[value], LOW)));
            problem
        };
        assert_eq!(busy().solve(!0, |_, _| true, &mut Echoes::default()).1, [(1, 2), (2, 1)]);
        assert_eq!(busy().solve(!0, |value, _| value != 2, &mut Echoes::default()), (0, vec![]));
    }

    #[test]
    fn no_value_takes_an_unwanted_colour_that_none_has() {
        let lone = || {
            let mut problem = problem(&[(2, 0..9)]);
            problem.savings.push(Saving::of(2, &[0], LOW));
            problem
        };
        assert_eq!(lone().solve(0b01, |_, _| true, &mut Echoes::default()).1, [(0, 1)]);
        assert_eq!(lone().solve(0b11, |_, _| true, &mut Echoes::default()).1, []);
    }

    #[test]
    fn two_values_trade_registers_to_echo_an_earlier_run_and_leave_no_count_behind() {
        let run = || Run { shape: 7, values: vec![0, 1], rewards: [16; 3] };
        let (mut echoes, earlier) = (Echoes::default(), run().colours(&[2, 1]));
        echoes.add(&run(), earlier);
        echoes.offer(&run(), earlier);
        let mut problem = problem(&[(1, 0..9), (2, 0..9)]);
        problem.runs.push(run());
        // Each saving allows some work.
        problem.savings.push(Saving::of(2, &[0, 0], SAME));
        assert_eq!(problem.solve(!0, |_, _| true, &mut echoes).1, [(0, 2), (1, 1)]);
        assert_eq!(echoes.copies(&run(), earlier), 1);
    }

    #[test]
    fn random_problems_get_legal_colours_that_save_what_is_claimed() {
        let (mut random, mut improved) = (Random::new(7), 0);
        for _ in 0..300 {
            let (mut values, mut ends) = (Vec::new(), [0; 6]);
            for _ in 0..30 {
                let colour = random.below(6);
                let start = ends[colour] + random.below(4) as i32;
                ends[colour] = start + 1 + random.below(12) as i32;
                values.push((colour as u8, start..ends[colour]));
            }
            let wishes = Vec::from_iter((0..40).map(|_| [0; 3].map(|_| random.below(30) as u32)));
            let saving = |&[one, other, kind]: &[u32; 3]| {
                Saving::of(2, &[one, other], if kind % 2 == 0 { LOW } else { SAME })
            };
            let allows = |value: u32, colour: u8| !(value + u32::from(colour)).is_multiple_of(5);
            let mut problem = problem(&values);
            problem.savings.extend(wishes.iter().map(saving));
            let run = |values: &[u32; 3]| Run { shape: 0, values: values.into(), rewards: [0; 3] };
            problem.runs.extend(wishes[..8].iter().map(run));
            let mut colours = problem.colours.clone();
            let saved = |colours: &[u8]| {
                2 * wishes.iter().filter(|wish| saving(wish).holds(colours)).count() as i32
            };
            let before = saved(&colours);
            let (claimed, changes) = problem.solve(!0, allows, &mut Echoes::default());
            for &(value, colour) in &changes {
                assert!(allows(value, colour));
                colours[value as usize] = colour;
            }
            for (one, (_, span)) in values.iter().enumerate() {
                for (other, (_, rival)) in values[..one].iter().enumerate() {
                    let overlap = span.start < rival.end && rival.start < span.end;
                    assert!(!overlap || colours[one] != colours[other]);
                }
            }
            assert!(saved(&colours) - before >= claimed);
            improved += usize::from(claimed > 0);
        }
        assert!(improved > 200, "{improved}");
    }
}
