//! The fusion model in real numbers, and its gradient. The vector view is learned apart.

use super::propagation::Propagation;
use super::{LAYERS, Question, Subject};
use crate::fit::dense::{flat, product};
use auspex_policy::fusion::UNIT;
use auspex_policy::fusion::weights::{STATE, SUMMARY, Weights};
use ndarray::Array1;

/// The inputs of the summary that come from the graph.
const POOLED: usize = 2 * STATE;

/// Adds the gradient of the questions' mean loss to `slopes`. Each input of the summary is
/// multiplied by its `gain`.
pub fn add_gradient(
    weights: &Weights,
    slopes: &mut Weights,
    subject: &impl Subject,
    questions: &[Question],
    gains: &Array1<f32>,
) {
    let (views, facts) = subject.code();
    let sees_graph = gains.iter().take(POOLED).any(|&gain| gain != 0.0);
    let graph = sees_graph.then(|| Propagation::of(weights, views));
    let mut known = graph.as_ref().map_or_else(|| vec![0.0; POOLED], |it| it.pooled(views));
    let vector = product(flat(&views.words), &weights.seeds);
    known.extend(LAYERS.activated(LAYERS.sums(&weights.encoder, flat(&vector))));
    known.extend(facts.iter().map(|fact| fact / UNIT));
    let known = Array1::from(known) * gains;

    let mut summary_errors = Array1::zeros(SUMMARY);
    let answer_all = |sums| {
        let summary = LAYERS.activated(sums);
        for Question { query, targets } in questions {
            let query = query.iter().map(|input| input / UNIT);
            let inputs = Vec::from_iter(flat(&summary).iter().copied().chain(query));
            let layers = [&weights.fused, &weights.hidden, &weights.scores].into_iter();
            let layers = layers.zip([&mut slopes.fused, &mut slopes.hidden, &mut slopes.scores]);
            let loss = |scores: Array1<f32>| {
                Array1::from(subject.errors(flat(&scores), targets)) / questions.len() as f32
            };
            summary_errors += &LAYERS.add_gradient(layers, &inputs, SUMMARY, loss);
        }
        summary_errors.clone()
    };
    let summary = [(&weights.summary, &mut slopes.summary)].into_iter();
    LAYERS.add_gradient(summary, flat(&known), 0, answer_all);

    if let Some(graph) = graph {
        let blame =
            |row| gains[row] * LAYERS.dot(flat(&weights.summary.row(row)), flat(&summary_errors));
        graph.add_gradient(weights, slopes, views, &Vec::from_iter((0..POOLED).map(blame)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::fusion::Model;
    use auspex_policy::fusion::graph::{Edge, Flow, Graph, Kind, Node};
    use auspex_policy::fusion::views::Views;
    use auspex_policy::openmp::inputs::DESIGN;
    use auspex_policy::random::Random;
    use std::sync::OnceLock;

    /// Its loss is half the sum of the squared scores, which it keeps.
    struct Chain(Views, Vec<f32>, OnceLock<Vec<f32>>);

    impl Subject for Chain {
        fn code(&self) -> (&Views, &[f32]) {
            (&self.0, &self.1)
        }

        fn questions(&self, _: &mut Random) -> Vec<Question> {
            vec![Question { query: vec![40.0; DESIGN.query.len()], targets: Vec::new() }]
        }

        fn errors(&self, scores: &[f32], _: &[Option<f32>]) -> Vec<f32> {
            self.2.get_or_init(|| scores.to_vec()).clone()
        }
    }

    fn chain() -> Chain {
        let node = |index: u32| Node {
            kind: Kind::Instruction,
            token: ["load", "fmul", "store", "br"][index as usize % 4].into(),
            type_name: "double".into(),
            depth: index as u8 % 3,
            frequency: index.into(),
        };
        let flow = |from: u32| [Flow::Control, Flow::Data, Flow::Call][from as usize % 3];
        let edge = |from| Edge { flow: flow(from), from, to: from + 1, position: 0 };
        let graph =
            Graph { nodes: (0..12).map(node).collect(), edges: (0..11).map(edge).collect() };
        Chain(Views::of(&graph).unwrap(), vec![20.0; DESIGN.facts], OnceLock::new())
    }

    fn scores_and_slopes(weights: &Weights) -> (Vec<f32>, Weights) {
        let (mut slopes, gains) =
            (Weights::zero(&DESIGN), Array1::ones(weights.summary.nrows() - 1));
        let chain = chain();
        add_gradient(weights, &mut slopes, &chain, &chain.questions(&mut Random::new(0)), &gains);
        (chain.2.into_inner().unwrap(), slopes)
    }

    #[test]
    fn the_exported_model_scores_as_the_trained_one() {
        let weights = Weights::random(&DESIGN, &mut Random::new(1));
        let model = Model::parse(&weights.to_onnx(&DESIGN), &DESIGN).unwrap();
        let query = ndarray::Array2::from_elem((1, DESIGN.query.len()), 40.0);
        let exported = model.scores(&chain().0, &chain().1, query.view()).unwrap();
        for (exported, trained) in exported.iter().zip(scores_and_slopes(&weights).0) {
            assert!((exported - trained).abs() < 0.04, "{exported} against {trained}");
        }
    }

    #[test]
    fn each_part_of_the_gradient_matches_finite_differences() {
        let weights = Weights::random(&DESIGN, &mut Random::new(2));
        let slopes = scores_and_slopes(&weights).1;
        let lengths = slopes.parts().map(|part| part.pow2().sum().sqrt());
        assert_eq!(lengths.iter().filter(|&&length| length == 0.0).count(), 2, "the vector view");
        for (part, length) in lengths.into_iter().enumerate().filter(|(_, length)| *length > 0.0) {
            let loss = |step: f32| {
                let mut moved = weights.clone();
                moved.parts_mut()[part].scaled_add(step / length, slopes.parts()[part]);
                let scores = scores_and_slopes(&moved).0;
                LAYERS.dot(&scores, &scores) / 2.0
            };
            let slope = (loss(1e-3) - loss(-1e-3)) / 2e-3;
            assert!((slope / length - 1.0).abs() < 0.03, "part {part}: {slope} against {length}");
        }
    }
}
