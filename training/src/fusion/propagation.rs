//! The graph view: rounds of messages between nodes, pooled at the end. Forwards and backwards.

use super::LAYERS;
use crate::fit::dense::{add_outer_product, add_row, flat, flat_mut, product};
use auspex_policy::fusion::views::{RELATIONS, Views};
use auspex_policy::fusion::weights::{Matrix, STATE, Weights};

/// With its width known, the compiler keeps it in registers.
type State = [f32; STATE];

/// A row for each node's state: before the first round, and after each.
pub struct Propagation(Vec<Matrix>);

fn states(matrix: &Matrix) -> &[State] {
    flat(matrix).as_chunks().0
}

fn states_mut(matrix: &mut Matrix) -> &mut [State] {
    flat_mut(matrix).as_chunks_mut().0
}

/// The sender and the relation of each message to a node.
fn heard(views: &Views, node: usize) -> impl Iterator<Item = (usize, usize)> {
    let messages = views.messages.row(node).into_iter().take_while(|&&message| message != 0);
    messages.map(|message| (message / RELATIONS, message % RELATIONS))
}

/// `add` gives each node its sums.
fn activations(views: &Views, add: impl Fn(usize, &mut State)) -> Matrix {
    let sums = |node| {
        let mut sums = [0.0; STATE];
        add(node, &mut sums);
        sums
    };
    LAYERS.activated(Vec::from_iter((0..views.symbols.nrows()).map(sums)).into())
}

fn silence_dead(errors: &mut Matrix, states: &Matrix) {
    errors.zip_mut_with(states, |it, &state| *it = if LAYERS.is_live(state) { *it } else { 0.0 });
}

impl Propagation {
    pub fn of(weights: &Weights, views: &Views) -> Propagation {
        let table = states(&weights.symbols);
        let mut rounds = vec![activations(views, |node, sums| {
            views.symbols.row(node).into_iter().for_each(|&it| add_row(sums, &table[it], 1.0));
        })];
        for (index, round) in weights.messages.iter().enumerate() {
            let (before, rows) = (states(&rounds[index]), states(round).as_chunks::<RELATIONS>().0);
            rounds.push(activations(views, |node, sums| {
                for (sender, relation) in heard(views, node) {
                    for (row, &value) in rows.iter().zip(&before[sender]) {
                        add_row(sums, &row[relation], value);
                    }
                }
            }));
        }
        Propagation(rounds)
    }

    pub fn pooled(&self, views: &Views) -> Vec<f32> {
        let last = &self.0[self.0.len() - 1];
        views.pools.outer_iter().flat_map(|shares| product(flat(&shares), last)).collect()
    }

    /// `pool_errors` are those of [`Propagation::pooled`].
    pub fn add_gradient(
        &self,
        weights: &Weights,
        slopes: &mut Weights,
        views: &Views,
        pool_errors: &[f32],
    ) {
        let mut errors = Matrix::zeros(self.0[0].dim());
        for (shares, pool_errors) in views.pools.outer_iter().zip(pool_errors.chunks(STATE)) {
            add_outer_product(&mut errors, flat(&shares), pool_errors);
        }
        for (index, round) in weights.messages.iter().enumerate().rev() {
            silence_dead(&mut errors, &self.0[index + 1]);
            let mut earlier = Matrix::zeros(errors.dim());
            let (before, blames) = (states(&self.0[index]), states_mut(&mut earlier));
            let (round, slopes) = (states(round), states_mut(&mut slopes.messages[index]));
            let nodes = states(&errors).iter().enumerate();
            for (node, error) in nodes.filter(|(_, error)| **error != [0.0; STATE]) {
                for (sender, relation) in heard(views, node) {
                    for (row, &value) in before[sender].iter().enumerate() {
                        if value != 0.0 {
                            let place = row * RELATIONS + relation;
                            add_row(&mut slopes[place], error, value);
                            blames[sender][row] += LAYERS.dot(&round[place], error);
                        }
                    }
                }
            }
            errors = earlier;
        }
        silence_dead(&mut errors, &self.0[0]);
        let table = states_mut(&mut slopes.symbols);
        for (symbols, error) in views.symbols.outer_iter().zip(states(&errors)).skip(1) {
            symbols.into_iter().for_each(|&symbol| add_row(&mut table[symbol], error, 1.0));
        }
    }
}
