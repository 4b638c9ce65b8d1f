//! Dense layers, forwards and backwards. A layer has a row for each input, then a row of biases.

use auspex_policy::fusion::weights::Matrix;
use ndarray::{Array, Array1, ArrayRef, Dimension};

/// How a family of models does its arithmetic. The order of a sum shows in the weights that a seed
/// gives, so each family keeps its own. A dot product is summed in `LANES` interleaved parts.
pub struct Layers<const LANES: usize> {
    /// The largest activation.
    pub ceiling: f32,
    /// Whether a sum starts with the bias, or ends with it.
    pub starts_with_bias: bool,
}

pub fn flat<D: Dimension>(array: &ArrayRef<f32, D>) -> &[f32] {
    array.as_slice().expect("arrays are stored row by row")
}

pub fn flat_mut<D: Dimension>(array: &mut ArrayRef<f32, D>) -> &mut [f32] {
    array.as_slice_mut().expect("arrays are stored row by row")
}

/// For the innermost loops, whose rows are too short to repay `scaled_add`'s checks of layout.
pub fn add_row(sums: &mut [f32], row: &[f32], scale: f32) {
    sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += scale * value);
}

/// `sums` plus the product of `inputs` and as many rows of `matrix`.
pub fn plus_product(mut sums: Array1<f32>, inputs: &[f32], matrix: &Matrix) -> Array1<f32> {
    let (totals, rows) = (flat_mut(&mut sums), flat(matrix).chunks_exact(matrix.ncols()));
    for (row, &input) in rows.zip(inputs).filter(|(_, input)| **input != 0.0) {
        add_row(totals, row, input);
    }
    sums
}

pub fn product(inputs: &[f32], matrix: &Matrix) -> Array1<f32> {
    plus_product(Array1::zeros(matrix.ncols()), inputs, matrix)
}

/// Adds `errors` to each row of `matrix`, scaled by that row's input.
pub fn add_outer_product(matrix: &mut Matrix, inputs: &[f32], errors: &[f32]) {
    let rows = flat_mut(matrix).chunks_exact_mut(errors.len());
    for (row, &input) in rows.zip(inputs).filter(|(_, input)| **input != 0.0) {
        add_row(row, errors, input);
    }
}

impl<const LANES: usize> Layers<LANES> {
    pub fn dot(&self, left: &[f32], right: &[f32]) -> f32 {
        let ((left, left_rest), (right, right_rest)) =
            (left.as_chunks::<LANES>(), right.as_chunks::<LANES>());
        let mut lanes = [0.0; LANES];
        for (left, right) in left.iter().zip(right) {
            (0..LANES).for_each(|lane| lanes[lane] += left[lane] * right[lane]);
        }
        let rest: f32 = left_rest.iter().zip(right_rest).map(|(left, right)| left * right).sum();
        lanes.iter().sum::<f32>() + rest
    }

    pub fn sums(&self, layer: &Matrix, inputs: &[f32]) -> Array1<f32> {
        let biases = layer.row(inputs.len());
        match self.starts_with_bias {
            true => plus_product(biases.to_owned(), inputs, layer),
            false => product(inputs, layer) + biases,
        }
    }

    pub fn activated<D: Dimension>(&self, sums: Array<f32, D>) -> Array<f32, D> {
        sums.mapv_into(|sum| sum.clamp(0.0, self.ceiling))
    }

    /// Whether a change in its sum changes an activation.
    pub fn is_live(&self, activation: f32) -> bool {
        activation > 0.0 && activation < self.ceiling
    }

    /// Adds a loss's gradient to the slopes that come with each layer. `loss` turns the last layer's
    /// sums into their errors. Returns the errors of the sums behind the first `activations` inputs.
    pub fn add_gradient<'a>(
        &self,
        mut layers: impl ExactSizeIterator<Item = (&'a Matrix, &'a mut Matrix)>,
        inputs: &[f32],
        activations: usize,
        loss: impl FnOnce(Array1<f32>) -> Array1<f32>,
    ) -> Array1<f32> {
        let (layer, slopes) = layers.next().expect("there is a layer");
        let sums = self.sums(layer, inputs);
        let errors = match layers.len() {
            0 => loss(sums),
            _ => self.add_gradient(layers, flat(&self.activated(sums)), layer.ncols(), loss),
        };
        if flat(&errors).iter().all(|&error| error == 0.0) {
            return Array1::zeros(activations);
        }
        slopes.row_mut(inputs.len()).scaled_add(1.0, &errors);
        let errors = flat(&errors);
        add_outer_product(slopes, inputs, errors);
        let blame = |(row, &input)| if self.is_live(input) { self.dot(row, errors) } else { 0.0 };
        flat(layer).chunks_exact(errors.len()).zip(&inputs[..activations]).map(blame).collect()
    }
}
