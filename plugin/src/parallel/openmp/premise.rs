//! What a proof leaves for the guard to test: inequalities over values that the loop never changes.

use super::layout::Parallel;
use super::polynomial::{MAX_TERM, Polynomial, Unknown};
use auspex_llvm::Opcode::*;
use auspex_llvm::Predicate::*;
use auspex_llvm::{Builder, Value};
use std::collections::{BTreeMap, BTreeSet};

/// Holds if, in one of its alternatives, no sum is negative.
pub type Clause = Vec<Vec<Polynomial>>;

/// Holds if the loop has two iterations or more, and every clause holds.
#[derive(Clone)]
pub struct Premise<'ir> {
    pub parallel: Parallel<'ir>,
    pub clauses: BTreeSet<Clause>,
    /// What each [`Unknown::Fixed`] stands for.
    pub fixed: Vec<Value<'ir>>,
}

impl<'ir> Premise<'ir> {
    pub fn sums(&self) -> impl Iterator<Item = &Polynomial> {
        self.clauses.iter().flatten().flatten()
    }

    /// The values of the sketch that a guard has to compute.
    pub fn inputs(&self) -> impl Iterator<Item = Value<'ir>> {
        self.limits().into_keys().filter_map(|unknown| match unknown {
            Unknown::Fixed(place) => Some(self.fixed[place]),
            _ => None,
        })
    }

    /// Whether it holds for some everyday sizes, with all arrays far apart. Otherwise a guard
    /// would only ever fall back.
    pub fn is_plausible(&self, last_index: &Polynomial) -> bool {
        let holds = |(odd_one, size): (Option<usize>, i128)| {
            let fixed = |unknown| match unknown {
                Unknown::Fixed(place) if self.fixed[place].is_pointer() => {
                    (place as i128 + 1) << 44
                }
                Unknown::Fixed(place) if Some(place) == odd_one => size,
                _ => 64,
            };
            let spare = (last_index.at(fixed) - 1).max(0);
            let value = |unknown| if unknown == Unknown::Spare { spare } else { fixed(unknown) };
            let holds = |sums: &Vec<Polynomial>| sums.iter().all(|sum| sum.at(value) >= 0);
            self.clauses.iter().all(|clause| clause.iter().any(holds))
        };
        let odd = (0..self.fixed.len()).flat_map(|place| [2, 4096].map(|it| (Some(place), it)));
        odd.chain([(None, 0)]).any(holds)
    }

    /// For each unknown, the bits that it may have for no sum to overflow.
    fn limits(&self) -> BTreeMap<Unknown, u32> {
        let mut limits = BTreeMap::new();
        for (factors, times) in self.sums().flat_map(Polynomial::terms) {
            for &factor in factors {
                let bits = (2 * MAX_TERM / times.abs()).ilog2() / factors.len() as u32;
                limits.entry(factor).and_modify(|it: &mut u32| *it = bits.min(*it)).or_insert(bits);
            }
        }
        limits
    }

    /// `input` gives the guard's copy of a value of the sketch.
    pub fn write<'to>(
        &self,
        out: &Builder<'to>,
        trips: Value<'to>,
        mut input: impl FnMut(Value<'ir>) -> Value<'to>,
    ) -> Value<'to> {
        let number = |number: i128| out.integer(64, number as i64);
        let both = |left, right| out.binary(LLVMAnd, left, right);
        let spare = out.binary(LLVMSub, trips, number(2));
        let (mut holds, mut values) = (out.compare(LLVMIntSGE, spare, number(0)), BTreeMap::new());
        for (unknown, bits) in self.limits() {
            let value = match unknown {
                Unknown::Fixed(place) => out.resize(input(self.fixed[place]), 64, true),
                _ => spare,
            };
            let shifted = out.binary(LLVMAdd, value, number(1 << bits));
            holds = both(holds, out.compare(LLVMIntULT, shifted, number(2 << bits)));
            values.insert(unknown, value);
        }
        let term = |(factors, times): (&[Unknown], i128)| {
            let factors = factors.iter().map(|factor| values[factor]);
            factors.fold(number(times), |product, factor| out.binary(LLVMMul, product, factor))
        };
        let is_not_negative = |sum: &Polynomial| {
            let add = |sum, term| out.binary(LLVMAdd, sum, term);
            out.compare(LLVMIntSGE, sum.terms().map(term).fold(number(0), add), number(0))
        };
        let all =
            |sums: &Vec<Polynomial>| sums.iter().map(is_not_negative).fold(out.integer(1, 1), both);
        let any = |clause: &Clause| {
            clause.iter().map(all).fold(out.integer(1, 0), |any, it| out.binary(LLVMOr, any, it))
        };
        self.clauses.iter().map(any).fold(holds, both)
    }
}
