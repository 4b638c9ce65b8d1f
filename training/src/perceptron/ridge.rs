//! A perceptron of one layer, by ridge regression. It suits labels that are mostly noise.

use super::{Example, Perceptron, Scaler};
use crate::fit::dense::{add_outer_product, flat};
use auspex_policy::fusion::weights::Matrix;
use auspex_policy::schema::Schema;

impl Perceptron {
    /// Each example comes with its weight, and its errors must be those of a squared loss. `penalty` is
    /// the weight of examples that would halve a slope; the biases have none.
    pub fn by_ridge<E: Example>(
        schema: &'static Schema,
        scaler: Scaler,
        examples: &[(E, f32)],
        penalty: f32,
    ) -> Perceptron {
        let (count, zeros) = (schema.names.len() + 1, vec![0.0; schema.outputs.len()]);
        // The normal equations, with their right-hand sides beside them.
        let mut system = Matrix::zeros((count, count + zeros.len()));
        for (example, weight) in examples {
            let inputs = [flat(&scaler.standardised(example.inputs())), &[1.0]].concat();
            let targets = example.errors(&zeros).into_iter().map(|error| -error);
            let row = Vec::from_iter(inputs.iter().copied().chain(targets).map(|it| weight * it));
            add_outer_product(&mut system, &inputs, &row);
        }
        for pivot in 0..count {
            system[(pivot, pivot)] += if pivot + 1 < count { penalty } else { f32::MIN_POSITIVE };
        }
        // It is positive definite, so no rows need trading.
        for pivot in 0..count {
            let unit = &system.row(pivot) / system[(pivot, pivot)];
            for mut row in system.rows_mut() {
                let factor = row[pivot];
                row.scaled_add(-factor, &unit);
            }
            system.row_mut(pivot).assign(&unit);
        }
        let weights = system.slice_axis(ndarray::Axis(1), (count..).into());
        Perceptron { schema, scaler, layers: vec![weights.as_standard_layout().into_owned()] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::regalloc::SCHEMA;

    struct Line(Box<[i16]>);

    impl Example for Line {
        fn inputs(&self) -> &[i16] {
            &self.0
        }

        fn errors(&self, scores: &[f32]) -> Vec<f32> {
            scores.iter().map(|score| score - 1.0 - f32::from(self.0[0]) / 10.0).collect()
        }
    }

    #[test]
    fn it_finds_a_line_and_a_penalty_flattens_it() {
        let line = |at: i16| {
            Line((0..SCHEMA.names.len()).map(|it| if it == 0 { at } else { 3 }).collect())
        };
        let scaler = Scaler::of(&SCHEMA, &[line(0), line(40)]);
        for (penalty, expected) in [(1e-3, 5.0), (2.0, 4.0)] {
            let fitted = Perceptron::by_ridge(
                &SCHEMA,
                scaler.clone(),
                &[(line(0), 1.0), (line(40), 1.0)],
                penalty,
            );
            assert!((fitted.scores(&line(40).0)[7] - expected).abs() < 0.01);
        }
    }
}
