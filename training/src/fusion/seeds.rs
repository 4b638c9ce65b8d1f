//! IR2Vec's seed embeddings, by TransE: a word plus a relation should land near the word that it
//! stands in that relation to.

use super::LAYERS;
use crate::fit::dense::flat;
use crate::fit::descent::falling;
use auspex_policy::fusion::graph::{Flow, Graph, Kind};
use auspex_policy::fusion::views::{WORDS, words};
use auspex_policy::fusion::weights::{Dense, Matrix, SEED};
use auspex_policy::random::Random;
use ndarray::{ArrayRef1, ArrayViewMut1};
use std::collections::BTreeMap;

const TYPE_OF: usize = 0;
const NEXT: usize = 1;
const FIRST_OPERAND: usize = 2;
const OPERANDS: usize = 3;

const STEPS: usize = 200_000;
const RATE: f32 = 0.02;
const MARGIN: f32 = 1.0;
/// Seeds are learned at length 1, and stretched to use the range of an activation.
const LENGTH: f32 = 12.0;

/// Head, relation and tail.
type Triple = (usize, usize, usize);

/// Each as often as the root of its count, so that loads and stores do not drown the rest.
fn triples(graphs: &[Graph]) -> Vec<Triple> {
    let mut counts: BTreeMap<Triple, usize> = BTreeMap::new();
    let mut count = |triple| *counts.entry(triple).or_default() += 1;
    for graph in graphs {
        let words: Vec<[usize; 2]> = graph.nodes.iter().map(words).collect();
        let is_instruction = |node: u32| graph.nodes[node as usize].kind == Kind::Instruction;
        words.iter().for_each(|&[token, type_name]| count((token, TYPE_OF, type_name)));
        for edge in &graph.edges {
            let (from, to) = (words[edge.from as usize][0], words[edge.to as usize][0]);
            let operand = FIRST_OPERAND + (edge.position as usize).min(OPERANDS - 1);
            match edge.flow {
                Flow::Control => count((from, NEXT, to)),
                Flow::Data if is_instruction(edge.to) => count((to, operand, from)),
                Flow::Data | Flow::Call => {}
            }
        }
    }
    let repeated = |(triple, count): (Triple, usize)| std::iter::repeat_n(triple, count.isqrt());
    counts.into_iter().flat_map(repeated).collect()
}

fn square(row: &ArrayRef1<f32>) -> f32 {
    LAYERS.dot(flat(row), flat(row))
}

fn normalise(mut row: ArrayViewMut1<f32>) {
    let length = square(&row).sqrt();
    row /= length;
}

pub fn learn(graphs: &[Graph], random: &mut Random) -> Matrix {
    let triples = triples(graphs);
    let mut seeds = Matrix::zeros((WORDS, SEED));
    let mut relations = Matrix::zeros((FIRST_OPERAND + OPERANDS, SEED));
    seeds.randomise(1.0, random);
    seeds.outer_iter_mut().for_each(normalise);
    for (step, rate) in falling(RATE, if triples.is_empty() { 0 } else { STEPS }).enumerate() {
        let (head, relation, tail) = triples[random.below(triples.len())];
        let other = random.below(WORDS);
        let corrupted = if step % 2 == 0 { (other, tail) } else { (head, other) };
        let pairs = [(head, tail), corrupted];
        let miss = |(head, tail)| &relations.row(relation) + &seeds.row(head) - seeds.row(tail);
        let [real, fake] = pairs.map(miss);
        if square(&real) + MARGIN > square(&fake) {
            for ((head, tail), miss, rate) in [(pairs[0], real, -rate), (pairs[1], fake, rate)] {
                relations.row_mut(relation).scaled_add(rate, &miss);
                seeds.row_mut(head).scaled_add(rate, &miss);
                seeds.row_mut(tail).scaled_add(-rate, &miss);
            }
            [head, tail, other].into_iter().for_each(|word| normalise(seeds.row_mut(word)));
        }
    }
    seeds * LENGTH
}
