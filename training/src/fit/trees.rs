//! Extremely randomised regression trees, on weighted examples with any number of targets.

use super::dense::{add_row, flat};
use auspex_policy::random::Random;
use ndarray::{Array1, Array2};
use rayon::prelude::*;

pub struct Example {
    pub inputs: Vec<f32>,
    /// `None` where the answer is unknown.
    pub targets: Vec<Option<f32>>,
    pub weight: f32,
}

pub struct Forest(pub Vec<Tree>);

pub enum Tree {
    Leaf(Vec<f32>),
    /// An input above the cut leads to the second side.
    Split {
        input: usize,
        cut: f32,
        sides: Box<[Tree; 2]>,
    },
}

pub struct Growth {
    pub trees: u64,
    pub max_depth: usize,
    pub min_examples_to_split: usize,
    /// Targets that are this close to their mean need no split.
    pub tolerance: Option<f32>,
    pub cuts: Cuts,
}

/// The random cuts of which a split takes the best.
pub enum Cuts {
    /// This many, each anywhere in the range of any input.
    Anywhere(usize),
    /// At whole numbers, in half of the inputs. Each mention here gives an input another chance.
    Whole { favoured: Vec<usize> },
}

struct Grower<'a> {
    growth: &'a Growth,
    examples: &'a [Example],
    /// A row for each input, and a column for each example.
    inputs: Array2<f32>,
    /// A row for each example: each target times its weight, then that weight.
    moments: Array2<f32>,
}

impl Forest {
    /// There must be at least one example.
    pub fn grow(examples: &[Example], growth: &Growth, random: &Random) -> Forest {
        let (count, targets) = (examples.len(), examples[0].targets.len());
        let input = |(input, example): (usize, usize)| examples[example].inputs[input];
        let moment = |(example, column): (usize, usize)| {
            let Example { targets, weight, .. } = &examples[example];
            targets[column / 2].map_or(0.0, |target| [weight * target, *weight][column % 2])
        };
        let inputs = Array2::from_shape_fn((examples[0].inputs.len(), count), input);
        let moments = Array2::from_shape_fn((count, 2 * targets), moment);
        let (grower, zeros) = (Grower { growth, examples, inputs, moments }, vec![0.0; targets]);
        let tree = |index| grower.tree((0..count).collect(), &zeros, 0, &mut random.stream(index));
        Forest((0..growth.trees).into_par_iter().map(tree).collect())
    }

    /// Each target's mean over the trees, and its standard deviation.
    pub fn predict(&self, inputs: &[f32]) -> (Array1<f32>, Array1<f32>) {
        let leaves: Vec<&[f32]> = self.0.iter().map(|tree| tree.leaf(inputs)).collect();
        let mean = |value: &dyn Fn(usize, f32) -> f32| {
            let sum = |target| leaves.iter().map(|leaf| value(target, leaf[target])).sum::<f32>();
            Array1::from_shape_fn(leaves[0].len(), sum) / leaves.len() as f32
        };
        let means = mean(&|_, value| value);
        let variances = mean(&|target, value| (value - means[target]) * (value - means[target]));
        (means, variances.sqrt())
    }
}

impl Tree {
    fn leaf(&self, inputs: &[f32]) -> &[f32] {
        match self {
            Tree::Leaf(means) => means,
            Tree::Split { input, cut, sides } => {
                sides[usize::from(inputs[*input] > *cut)].leaf(inputs)
            }
        }
    }
}

impl Grower<'_> {
    /// A target that no member has keeps the value `above` it in the tree.
    fn tree(&self, members: Vec<usize>, above: &[f32], depth: usize, random: &mut Random) -> Tree {
        let Growth { max_depth, min_examples_to_split, tolerance, .. } = *self.growth;
        let mut totals = vec![0.0; 4 * above.len()];
        let mean = |(&[sum, weight], &above): (&[f32; 2], &f32)| {
            if weight > 0.0 { sum / weight } else { above }
        };
        let [all, _] = self.add_up(&members, |_| false, &mut totals);
        let means: Vec<f32> = all.iter().zip(above).map(mean).collect();
        let is_settled = tolerance.is_some_and(|tolerance| {
            let targets =
                members.iter().flat_map(|&it| self.examples[it].targets.iter().zip(&means));
            targets
                .filter_map(|(target, mean)| Some((*target)? - mean))
                .all(|it| it.abs() <= tolerance)
        });
        if is_settled || depth == max_depth || members.len() < min_examples_to_split {
            return Tree::Leaf(means);
        }
        let rated = |(input, cut): (usize, f32)| {
            let values = self.values(input);
            let sides = self.add_up(&members, |member| values[member] > cut, &mut totals);
            (explained(sides[0]) + explained(sides[1]), input, cut)
        };
        let cuts = self.cuts(&members, random).into_iter().map(rated);
        let Some((_, input, cut)) = cuts.max_by(|a, b| a.0.total_cmp(&b.0)) else {
            return Tree::Leaf(means);
        };
        let (high, low) = members.into_iter().partition(|&it| self.inputs[[input, it]] > cut);
        let sides = Box::new([low, high].map(|side| self.tree(side, &means, depth + 1, random)));
        Tree::Split { input, cut, sides }
    }

    fn values(&self, input: usize) -> &[f32] {
        self.inputs.row(input).to_slice().expect("arrays are stored row by row")
    }

    /// The sum and the weight of each target, on each side. `totals` has room for them.
    fn add_up<'t>(
        &self,
        members: &[usize],
        is_high: impl Fn(usize) -> bool,
        totals: &'t mut [f32],
    ) -> [&'t [[f32; 2]]; 2] {
        let (moments, width) = (flat(&self.moments), self.moments.ncols());
        totals.fill(0.0);
        for &member in members {
            let side = &mut totals[usize::from(is_high(member)) * width..][..width];
            add_row(side, &moments[member * width..], 1.0);
        }
        <[_; 2]>::from(totals.split_at(width)).map(|side| side.as_chunks().0)
    }

    fn cuts(&self, members: &[usize], random: &mut Random) -> Vec<(usize, f32)> {
        let width = self.inputs.nrows();
        let range = |input| {
            let values = self.values(input);
            let widen = |(low, high): (f32, f32), it: f32| {
                (if it < low { it } else { low }, if it > high { it } else { high })
            };
            members.iter().map(|&member| values[member]).fold((f32::MAX, f32::MIN), widen)
        };
        match &self.growth.cuts {
            Cuts::Anywhere(count) => {
                let cut = |_| {
                    let input = random.below(width);
                    let (low, high) = range(input);
                    Some((input, low + (high - low) * random.uniform())).filter(|it| it.1 < high)
                };
                (0..2 * width).filter_map(cut).take(*count).collect()
            }
            Cuts::Whole { favoured } => {
                let mut inputs = Vec::from_iter((0..width).chain(favoured.iter().copied()));
                random.shuffle(&mut inputs);
                let cut = |&input: &usize| {
                    let (low, high) = range(input);
                    (low < high).then(|| (input, low + random.below((high - low) as usize) as f32))
                };
                inputs.iter().filter_map(cut).take(inputs.len().div_ceil(2)).collect()
            }
        }
    }
}

/// The squared error that predicting the means removes.
fn explained(totals: &[[f32; 2]]) -> f32 {
    totals.iter().map(|&[sum, weight]| if weight > 0.0 { sum * sum / weight } else { 0.0 }).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_is_found_beside_a_useless_input_and_missing_targets() {
        let mut random = Random::new(1);
        let example = |index| {
            let inputs = vec![random.below(100) as f32, random.below(100) as f32];
            let targets = vec![(index % 3 > 0).then_some(f32::from(inputs[1] > 50.0))];
            Example { inputs, targets, weight: 1.0 }
        };
        let examples = Vec::from_iter((0..600).map(example));
        for cuts in [Cuts::Anywhere(24), Cuts::Whole { favoured: vec![1] }] {
            let tolerance = Some(0.1);
            let growth =
                Growth { trees: 16, max_depth: 18, min_examples_to_split: 4, tolerance, cuts };
            let forest = Forest::grow(&examples, &growth, &random);
            assert!(forest.predict(&[50.0, 30.0]).0[0] < 0.05);
            assert!(forest.predict(&[50.0, 70.0]).0[0] > 0.95);
        }
    }
}
