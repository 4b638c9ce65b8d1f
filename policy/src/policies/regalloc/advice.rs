//! Two formulas over the facts of a live range. One scales the weight that LLVM gave it, and the
//! other the length by which LLVM orders it. Each is a product of powers, and advice is the exponents.

use crate::random::Random;
use std::collections::BTreeMap;

/// Those of a range: its length, reads, writes, copies, copies to fixed registers and calls, and
/// whether it outlives a call, can be made again, was split off, and lies in one block.
pub const FACTS: usize = 10;

/// For the weight, and then for the order, in the order of the facts.
#[rustfmt::skip]
pub const TERMS: [&str; 2 * FACTS] = [
    "keep-long", "keep-read", "keep-written", "keep-copied", "keep-passed", "keep-over-calls",
    "keep-over-a-call", "keep-repeatable", "keep-split", "keep-local",
    "first-long", "first-read", "first-written", "first-copied", "first-passed", "first-over-calls",
    "first-over-a-call", "first-repeatable", "first-split", "first-local",
];

/// For each term, the steps that make a difference. A model's scores count in these.
#[rustfmt::skip]
const SPREADS: [f32; 2 * FACTS] = [
    3.0, 5.0, 6.0, 6.0, 6.0, 3.0, 12.0, 16.0, 12.0, 12.0,
    6.0, 8.0, 10.0, 10.0, 10.0, 6.0, 20.0, 24.0, 24.0, 24.0,
];
const STEPS_PER_UNIT: f32 = 16.0;
const MAX_STEPS: i32 = 128;

/// In sixteenths. All zero is LLVM's own advice.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Advice([i32; 2 * FACTS]);

/// As logs and replays hold it. A term that is missing is zero.
pub type NamedAdvice = BTreeMap<String, i32>;

impl Advice {
    /// LLVM weighs a range by its uses for each instruction, but a spill costs bytes for each use, and
    /// the registers with short encodings go to the first ranges.
    pub fn plain_rule() -> Advice {
        Advice::default().with(&[("keep-long", 8), ("first-long", -19), ("first-read", 19)])
    }

    /// Adds these steps. Names that are no terms are dropped.
    pub fn with(mut self, steps: &[(impl AsRef<str>, i32)]) -> Advice {
        for (name, steps) in steps {
            if let Some(term) = TERMS.iter().position(|term| *term == name.as_ref()) {
                self.0[term] = self.0[term].saturating_add(*steps).clamp(-MAX_STEPS, MAX_STEPS);
            }
        }
        self
    }

    pub fn of(named: &NamedAdvice) -> Advice {
        Advice::default().with(&Vec::from_iter(named.iter().map(|(name, &steps)| (name, steps))))
    }

    pub fn named(self) -> NamedAdvice {
        let terms = TERMS.iter().zip(self.0).filter(|&(_, steps)| steps != 0);
        terms.map(|(&name, steps)| (name.to_owned(), steps)).collect()
    }

    /// A term that is newer than the model has no finite score, and stays.
    pub fn moved(self, scores: &[f32]) -> Advice {
        let steps =
            |term: usize| if scores[term].is_finite() { scores[term] * SPREADS[term] } else { 0.0 };
        self.with(&std::array::from_fn::<_, { 2 * FACTS }, _>(|it| {
            (TERMS[it], steps(it).round() as i32)
        }))
    }

    /// The scores that move `from` here.
    pub fn scores_from(self, from: Advice) -> [f32; 2 * FACTS] {
        std::array::from_fn(|term| (self.0[term] - from.0[term]) as f32 / SPREADS[term])
    }

    /// Two that lie about one spread away in each term, on opposite sides.
    pub fn opposites(self, random: &mut Random) -> [Advice; 2] {
        let noise = TERMS.map(|_| random.normal());
        [1.0, -1.0].map(|side| self.moved(&noise.map(|it| side * it)))
    }

    /// Of the factors on the weight and on the length. `facts` are counted in doublings too.
    pub fn doublings(self, facts: [f32; FACTS]) -> [f32; 2] {
        let sum = |steps: &[i32]| {
            steps.iter().zip(facts).map(|(&it, fact)| it as f32 * fact).sum::<f32>()
        };
        [&self.0[..FACTS], &self.0[FACTS..]].map(|steps| sum(steps) / STEPS_PER_UNIT)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_stored_by_name_and_bounded_whatever_the_scores() {
        let scores = [f32::NAN, 1.0, 1e30, f32::NEG_INFINITY].repeat(5);
        let advice = Advice::plain_rule().moved(&scores);
        let named = advice.named();
        assert_eq!(
            [named["keep-long"], named["keep-read"], named["keep-written"]],
            [8, 5, MAX_STEPS]
        );
        assert_eq!(Advice::of(&named), advice);
        assert_eq!(advice.scores_from(Advice::plain_rule())[..2], [0.0, 1.0]);
    }

    #[test]
    fn the_plain_rule_weighs_by_the_root_of_the_length() {
        let mut facts = [0.0; FACTS];
        facts[0] = 6.0;
        assert_eq!(Advice::plain_rule().doublings(facts)[0], 3.0);
    }
}
