//! Sums of products of unknown integers, with exact arithmetic.

use std::collections::BTreeMap;
use std::ops::{Add, Neg, Sub};

/// A guard computes in 64 bits. These limits leave room for that, and bound the time of a proof.
pub const MAX_TERM: i128 = 1 << 57;
const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    /// The worksharing loop's iterations beyond two, which is never negative.
    Spare,
    /// The same in every iteration.
    Fixed(usize),
    /// The worksharing loop's index, from zero.
    Index,
    /// Any other instruction, by its place in the function.
    Varying(usize),
}

/// Each product's factors are sorted, and no coefficient is zero.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(BTreeMap<Vec<Unknown>, i128>);

impl Polynomial {
    pub fn number(number: impl Into<i128>) -> Self {
        Polynomial::default().with(Vec::new(), number.into())
    }

    pub fn of(unknown: Unknown) -> Self {
        Polynomial::default().with(vec![unknown], 1)
    }

    fn with(mut self, mut factors: Vec<Unknown>, times: i128) -> Self {
        factors.sort_unstable();
        let sum = self.0.remove(&factors).unwrap_or(0) + times;
        self.0.extend((sum != 0).then_some((factors, sum)));
        self
    }

    pub fn terms(&self) -> impl Iterator<Item = (&[Unknown], i128)> {
        self.0.iter().map(|(factors, &times)| (&factors[..], times))
    }

    pub fn unknowns(&self) -> impl Iterator<Item = Unknown> {
        self.0.keys().flatten().copied()
    }

    pub fn constant(&self) -> i128 {
        self.0.get(&[][..]).copied().unwrap_or(0)
    }

    pub fn without_constant(&self) -> Self {
        self.clone() - Polynomial::number(self.constant())
    }

    pub fn is_small(&self) -> bool {
        let is_small = |(factors, times): (&[Unknown], i128)| {
            factors.len() <= MAX_DEGREE && times.abs() <= 2 * MAX_TERM
        };
        self.0.len() <= MAX_TERMS && self.terms().all(is_small)
    }

    /// None if it grows too large.
    pub fn times(&self, other: &Polynomial) -> Option<Self> {
        (self.is_small() && other.is_small()).then_some(())?;
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        let product = pairs.fold(Polynomial::default(), |sum, (left, right)| {
            sum.with([left.0, right.0].concat(), left.1 * right.1)
        });
        product.is_small().then_some(product)
    }

    /// As `factor * unknown + rest`. None if it holds a higher power.
    pub fn split(&self, unknown: Unknown) -> Option<(Self, Self)> {
        let (mut factor, mut rest) = (Polynomial::default(), Polynomial::default());
        for (factors, times) in self.terms() {
            let others: Vec<Unknown> =
                factors.iter().copied().filter(|&it| it != unknown).collect();
            match factors.len() - others.len() {
                0 => rest = rest.with(others, times),
                1 => factor = factor.with(others, times),
                _ => return None,
            }
        }
        Some((factor, rest))
    }

    pub fn replace(&self, unknown: Unknown, with: &Polynomial) -> Option<Self> {
        let (factor, rest) = self.split(unknown)?;
        Some(factor.times(with)? + rest)
    }

    /// Whether it is positive where all its unknowns are large.
    pub fn looks_positive(&self) -> bool {
        self.terms().max_by_key(|(factors, _)| factors.len()).is_none_or(|(_, times)| times > 0)
    }

    pub fn is_never_negative(&self) -> bool {
        let is_spare = |&unknown: &Unknown| unknown == Unknown::Spare;
        self.terms().all(|(factors, times)| times > 0 && factors.iter().all(is_spare))
    }

    pub fn is_always_negative(&self) -> bool {
        (-self.clone() - Polynomial::number(1)).is_never_negative()
    }

    pub fn at(&self, value: impl Fn(Unknown) -> i128) -> i128 {
        let term = |(factors, times): (&[Unknown], i128)| {
            factors.iter().fold(times, |product, &factor| product.saturating_mul(value(factor)))
        };
        self.terms().map(term).fold(0, i128::saturating_add)
    }
}

impl Add for Polynomial {
    type Output = Polynomial;

    fn add(self, other: Polynomial) -> Polynomial {
        other.0.into_iter().fold(self, |sum, (factors, times)| sum.with(factors, times))
    }
}

impl Neg for Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        Polynomial(self.0.into_iter().map(|(factors, times)| (factors, -times)).collect())
    }
}

impl Sub for Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Polynomial) -> Polynomial {
        other.0.into_iter().fold(self, |sum, (factors, times)| sum.with(factors, -times))
    }
}
