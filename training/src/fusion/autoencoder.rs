//! A denoising autoencoder of code vectors, of which the model keeps the encoder.

use super::LAYERS;
use crate::fit::dense::{flat, product};
use crate::fit::descent::{Decay, descend, falling, zeros_like};
use auspex_policy::fusion::weights::{CODE, Dense, Matrix, SEED};
use auspex_policy::random::Random;
use ndarray::Axis;

const STEPS: usize = 3000;
const BATCH: usize = 32;
const RATE: f32 = 5e-3;
/// The share of inputs that are swapped for another vector's.
const SWAPPED: f32 = 0.1;
/// Keeps the encoder's weights within the exact range when the vectors are all alike.
const MIN_SPREAD: f32 = 0.2;

/// Each row is a vector, and there must be at least one.
pub fn learn(vectors: Matrix, random: &mut Random) -> Matrix {
    let count = vectors.nrows() as f32;
    let mean = product(&vec![1.0 / count; vectors.nrows()], &vectors);
    let centred = vectors - &mean;
    let squares = centred.outer_iter().map(|vector| LAYERS.dot(flat(&vector), flat(&vector)));
    let spread = (squares.sum::<f32>() / count / SEED as f32).sqrt().max(MIN_SPREAD);

    // The encoder takes over the standardising, so that it reads vectors as they come.
    let mut encoder = train(&(centred / spread), random).swap_remove(0);
    encoder.slice_axis_mut(Axis(0), (..SEED).into()).mapv_inplace(|weight| weight / spread);
    let biases = LAYERS.sums(&encoder, flat(&-mean));
    encoder.biases_mut().assign(&biases);
    encoder
}

/// The encoder and the decoder.
fn train(vectors: &Matrix, random: &mut Random) -> Vec<Matrix> {
    let mut layers = vec![Matrix::zeros((SEED + 1, CODE)), Matrix::zeros((CODE + 1, SEED))];
    layers.iter_mut().for_each(|layer| layer.randomise(0.1, random));
    layers[0].biases_mut().fill(1.0);
    descend(&mut layers, Decay::None, falling(RATE, STEPS), |layers, _| {
        let mut slopes = zeros_like(layers);
        for _ in 0..BATCH {
            let clean = vectors.row(random.below(vectors.nrows()));
            let noisy: [f32; SEED] =
                std::array::from_fn(|index| match random.uniform() < SWAPPED {
                    true => vectors[[random.below(vectors.nrows()), index]],
                    false => clean[index],
                });
            LAYERS.add_gradient(layers.iter().zip(&mut slopes), &noisy, 0, |made| made - clean);
        }
        slopes
    });
    layers
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vectors_that_vary_in_few_ways_come_back_from_their_codes() {
        let random = &mut Random::new(1);
        let (mut basis, mut mixtures) = (Matrix::zeros((4, SEED)), Matrix::zeros((200, 4)));
        basis.randomise(0.5, random);
        mixtures.randomise(1.0, random);
        let vectors = mixtures.dot(&basis);
        let (layers, unseen) =
            (train(&vectors.slice_axis(Axis(0), (1..).into()).to_owned(), random), vectors.row(0));
        let code = LAYERS.activated(LAYERS.sums(&layers[0], flat(&unseen)));
        let miss = LAYERS.sums(&layers[1], flat(&code)) - unseen;
        assert!(miss.dot(&miss) < 0.05 * unseen.dot(&unseen));
    }
}
