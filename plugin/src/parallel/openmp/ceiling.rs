//! A true upper bound on the work of a worksharing loop, which only a guard can put a number to.
//!
//! The estimate samples a few iterations, and may miss the long ones. Here each length is taken at
//! its worst: a counter in it is replaced by its first or last value, whichever gives more.
//!
//!     for (j = 0; j < m; j++) for (k = j; k < i; k++)      at most  m  times  (trips - 1)
//!
//! Where that fails, as for `length[i]`, the guard adds up the iterations one by one.

use super::cost;
use super::layout::Parallel;
use super::length::{Length, Measurer};
use super::memory::Memory;
use super::nest::Nest;
use crate::analysis::flow::closure;
use crate::analysis::linear::{Linear, Term};
use auspex_llvm::{Block, Opcode, Value};

/// Keeps a guard short.
const MAX_REPLACEMENTS: u32 = 10;

/// No less than some number, in every iteration.
pub enum Most<'ir> {
    /// Of the index, and of values that never change. In a tally they may follow the index.
    Sum(Linear<'ir>),
    Lesser(Box<[Most<'ir>; 2]>),
    Greater(Box<[Most<'ir>; 2]>),
}

/// A loop runs at most `distance / step` times, rounded up.
pub struct Passes<'ir> {
    pub distance: Most<'ir>,
    pub step: Linear<'ir>,
    /// Of one pass, without the loops inside.
    pub work: f64,
    pub inner: Vec<Passes<'ir>>,
}

pub struct Ceiling<'ir> {
    /// None where the loop has the same count in every pass of the common loops around it.
    pub last_index: Option<Most<'ir>>,
    pub work: f64,
    pub inner: Vec<Passes<'ir>>,
    pub is_tallied: bool,
}

struct Finder<'a, 'ir> {
    measurer: &'a Measurer<'a, 'ir>,
    memory: &'a Memory<'a, 'ir>,
    parallel: Parallel<'ir>,
    is_tallied: bool,
}

impl<'ir> Ceiling<'ir> {
    pub fn of(
        measurer: &Measurer<'_, 'ir>,
        memory: &Memory<'_, 'ir>,
        parallel: Parallel<'ir>,
        nest: &Nest<'ir>,
    ) -> Option<Self> {
        [false, true].into_iter().find_map(|is_tallied| {
            let finder = Finder { measurer, memory, parallel, is_tallied };
            let last = parallel.last_index();
            measurer.foresight.can_tell(last).then_some(())?;
            let last_index = match finder.is_fixed(last) {
                true => None,
                false if is_tallied => return None,
                false => {
                    Some(finder.most(measurer.slopes.linear(last), parallel.start.block(), 0)?)
                }
            };
            Some(Ceiling {
                last_index,
                work: worst_work(nest),
                inner: finder.inside(nest)?,
                is_tallied,
            })
        })
    }
}

fn worst_work(nest: &Nest) -> f64 {
    let extra = nest.steps.iter().map(|step| {
        let dearer = cost::worst(step.instruction) - cost::throughput(step.instruction).1;
        step.work / step.share - step.work + dearer
    });
    nest.own_work() + extra.sum::<f64>()
}

fn number<'ir>(constant: i64) -> Linear<'ir> {
    Linear { constant, terms: Vec::new() }
}

impl<'ir> Finder<'_, 'ir> {
    fn inside(&self, nest: &Nest<'ir>) -> Option<Vec<Passes<'ir>>> {
        let passes = |nest: &Nest<'ir>| {
            let (distance, step) = race(&nest.length)?;
            step.terms.iter().all(|term| self.is_fixed(term.value)).then_some(())?;
            let distance = self.most(distance, nest.block, 0)?;
            Some(Passes { distance, step, work: worst_work(nest), inner: self.inside(nest)? })
        };
        nest.inner.iter().map(passes).collect()
    }

    fn is_fixed(&self, value: Value<'ir>) -> bool {
        let flow = self.measurer.flow;
        let inputs = |it: Value<'ir>| match it.as_instruction() {
            Some(_) if flow.carrier(it).is_none() => it.operands().collect(),
            _ => Vec::new(),
        };
        let is_steady =
            |it| flow.carrier(it).is_none() || (self.is_tallied && it == self.parallel.index);
        self.measurer.foresight.can_tell(value)
            && closure([value], inputs).into_iter().all(is_steady)
    }

    /// The latest value goes first, so that what it is made of can cancel. `at` uses the sum.
    fn most(&self, sum: Linear<'ir>, at: Block<'ir>, depth: u32) -> Option<Most<'ir>> {
        let varies = |it: &&Term<'ir>| it.value != self.parallel.index && !self.is_fixed(it.value);
        let place = |term: &&Term<'ir>| term.value.as_instruction().map(|it| self.memory.place(it));
        let Some(&term) = sum.terms.iter().filter(varies).max_by_key(place) else {
            return Some(Most::Sum(sum));
        };
        (depth < MAX_REPLACEMENTS).then_some(())?;
        let (value, rises) = (term.value.as_instruction()?, term.times > 0);
        let rest = sum.plus(-1, &Linear { constant: 0, terms: vec![term] });
        let with = |other: Linear<'ir>, cost| {
            self.most(rest.clone().plus(term.times, &other), at, depth + cost)
        };
        let input =
            |place| Linear::of(self.measurer.slopes.module, value.operand(place), term.is_signed);
        let either = |places: [usize; 2], is_lesser: bool| match (
            places.map(|place| with(input(place), 3)),
            is_lesser,
        ) {
            ([Some(first), Some(second)], true) => Some(Most::Lesser([first, second].into())),
            ([Some(first), Some(second)], false) => Some(Most::Greater([first, second].into())),
            ([first, second], _) => first.or(second).filter(|_| is_lesser),
        };
        match (value.opcode(), value.intrinsic_stem().unwrap_or_default()) {
            (Opcode::LLVMPHI, _) => with(self.counter(*value, rises, at)?, 1),
            (_, b"smin") => either([0, 1], rises),
            (_, b"smax") => either([0, 1], !rises),
            (_, b"umin") if !term.is_signed => either([0, 1], rises),
            (_, b"umax") if !term.is_signed => either([0, 1], !rises),
            (Opcode::LLVMSelect, _) => either([1, 2], false),
            (Opcode::LLVMTrunc, _) if value.keeps_signed_value() => with(input(0), 1),
            (Opcode::LLVMURem | Opcode::LLVMAnd, _) if value.operand(1).as_i64()? >= 0 => {
                with(if rises { input(1) } else { number(0) }, 1)
            }
            (Opcode::LLVMSRem, _) if value.operand(1).as_i64()? >= 0 => {
                with(number(0).plus(if rises { 1 } else { -1 }, &input(1)), 1)
            }
            _ => None,
        }
    }

    /// The greatest or the least value of a loop's counter, within that loop.
    fn counter(
        &self,
        carried: Value<'ir>,
        is_greatest: bool,
        at: Block<'ir>,
    ) -> Option<Linear<'ir>> {
        let Measurer { flow, slopes, .. } = self.measurer;
        let id = flow.carrier(carried).filter(|&id| flow.contains(id, at))?;
        let (induction, (length, _)) = (slopes.induction(carried)?, self.measurer.of_loop(id));
        let (first, own) = (slopes.linear(induction.first), induction.step);
        let race = race(&length).filter(|_| id != self.parallel.id);
        // A loop's own step is positive, or it would not end.
        let ratio =
            race.as_ref().and_then(|(_, step)| match (own.as_constant(), step.as_constant()) {
                (Some(own), Some(step @ 1..)) => (own % step == 0).then(|| own / step),
                _ => [1, -1]
                    .into_iter()
                    .find(|&it| own.clone().plus(-it, step).as_constant() == Some(0)),
            });
        if (own.as_constant().or(ratio)? > 0) != is_greatest {
            return Some(first);
        }
        Some(first.plus(ratio?, &race?.0.plus(1, &number(-1))))
    }
}

/// A distance and a step.
fn race<'ir>(length: &Length<'ir>) -> Option<(Linear<'ir>, Linear<'ir>)> {
    match length {
        &Length::Constant(most) | &Length::Halving(most) => Some((number(most), number(1))),
        Length::Counted { distance, step } => Some((distance.clone(), step.clone())),
        Length::Rows { distance, .. } => Some((distance.clone(), number(1))),
        Length::Unknown => None,
    }
}
