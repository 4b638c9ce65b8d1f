//! How a model fares beside its plain rule, on projects that it did not learn from.

use crate::statistics::{margin_of_error, mean};
use std::collections::BTreeMap;

#[derive(Clone)]
pub struct Standing {
    /// What the figures are, as in "% of linked size saved". Higher is better.
    pub(super) measure: &'static str,
    /// The model's figure and the rule's, for each project.
    pairs: Vec<[f64; 2]>,
}

/// The builds of one project are named like `lua` and `lua@lto`.
pub fn family(name: &str) -> &str {
    name.split_once('@').map_or(name, |(family, _)| family)
}

impl Standing {
    /// Each row is a name, with the model's figure and the rule's. Rows of one project are not
    /// independent, so they count once, by their mean.
    pub fn of<'a>(
        measure: &'static str,
        rows: impl IntoIterator<Item = (&'a str, [f64; 2])>,
    ) -> Standing {
        let mut projects: BTreeMap<&str, Vec<[f64; 2]>> = BTreeMap::new();
        rows.into_iter()
            .for_each(|(name, pair)| projects.entry(family(name)).or_default().push(pair));
        let means = |rows: Vec<[f64; 2]>| [0, 1].map(|side| mean(rows.iter().map(|it| it[side])));
        Standing { measure, pairs: projects.into_values().map(means).collect() }
    }

    /// With another model, judged on the same projects, in the rule's place.
    pub fn over(&self, other: &Standing) -> Standing {
        let pairs = self.pairs.iter().zip(&other.pairs).map(|(own, other)| [own[0], other[0]]);
        Standing { measure: self.measure, pairs: pairs.collect() }
    }

    fn gains(&self) -> Vec<f64> {
        self.pairs.iter().map(|[model, rule]| model - rule).collect()
    }

    pub fn figure(&self) -> f64 {
        mean(self.pairs.iter().map(|[model, _]| *model))
    }

    pub fn gain(&self) -> f64 {
        mean(self.gains().into_iter())
    }

    /// As in "+0.31 ± 0.12".
    pub fn gain_with_interval(&self) -> String {
        let margin = margin_of_error(&self.gains()).map(|margin| format!(" ± {margin:.2}"));
        format!("{:+.2}{}", self.gain(), margin.unwrap_or_default())
    }

    /// The lines of a card. `others` are the standings of the next seeds.
    pub fn facts(&self, others: &[Standing]) -> Vec<(&'static str, String)> {
        let [model, rule] = [0, 1].map(|side| mean(self.pairs.iter().map(|pair| pair[side])));
        let (measure, count) = (self.measure, self.pairs.len());
        let gain = self.gain_with_interval();
        let mut facts = vec![
            ("Figure", format!("{model:.2}{measure}, where the plain rule has {rule:.2}")),
            ("Over the rule", format!("{gain} points (95% interval over {count} unseen projects)")),
        ];
        let gains = Vec::from_iter([self].into_iter().chain(others).map(Standing::gain));
        let [low, high] =
            [f64::min, f64::max].map(|pick| gains.iter().copied().fold(gains[0], pick));
        if !others.is_empty() {
            let each = Vec::from_iter(gains.iter().map(|gain| format!("{gain:+.2}"))).join(", ");
            facts.push(("Seeds", format!("{each}: a spread of {:.2} points", high - low)));
        }
        facts.push(("Beats the rule", if low > 0.0 { "yes" } else { "no" }.into()));
        facts
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn standing(gains: [f64; 3]) -> Standing {
        Standing::of("%", ["a", "a@thumb", "b"].into_iter().zip(gains.map(|it| [5.0 + it, 5.0])))
    }

    #[test]
    fn the_builds_of_a_project_count_once() {
        assert_eq!(standing([1.0, 3.0, 4.0]).gain_with_interval(), "+3.00 ± 12.71");
    }

    #[test]
    fn a_model_beats_its_rule_only_under_every_seed() {
        let (good, poor) = (standing([1.0; 3]), standing([1.0, 1.0, -1.5]));
        let verdict = |others: &[Standing]| good.facts(others).pop().unwrap().1;
        assert_eq!([verdict(&[]), verdict(&[good.clone(), poor.clone()])], ["yes", "no"]);
        assert_eq!(good.facts(&[poor])[2].1, "+1.00, -0.25: a spread of 1.25 points");
    }
}
