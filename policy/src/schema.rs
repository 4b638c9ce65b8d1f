//! What a policy shows its model. A schema is declared once, with [`features!`].

use crate::files::digest;
use crate::signature::{Signature, owned};
use anyhow::{Result, ensure};
use std::ops::Range;

/// A policy's features and actions. Stored files are matched to them by name, so one that changes
/// its meaning takes a new name.
pub struct Schema {
    pub policy: &'static str,
    /// Of the features, in the order in which new logs and models hold them.
    pub names: &'static [&'static str],
    pub descriptions: &'static [&'static str],
    /// For each feature, the name of the group that it starts, or nothing.
    pub headings: &'static [&'static str],
    /// What each of the model's scores is about.
    pub outputs: &'static [&'static str],
    /// What the key `action` of its logs may hold.
    pub actions: &'static [&'static str],
}

impl Schema {
    /// Stands for the names, in each log and each model.
    pub fn hash(&self) -> String {
        let mut text = format!("{} 1 {}", self.policy, self.names.join(" "));
        if self.outputs.len() > 1 {
            text += &format!(" -> {}", self.outputs.join(" "));
        }
        digest(&[text.as_bytes()])[..16].to_owned()
    }

    pub fn signature(&self) -> Signature {
        let [features, outputs, actions] = [self.names, self.outputs, self.actions].map(owned);
        let (hash, policy) = (self.hash(), self.policy.into());
        Signature { hash, policy, features, outputs, actions, ..Default::default() }
    }

    /// Panics unless there is such a feature.
    pub fn index_of(&self, feature: &str) -> usize {
        self.names.iter().position(|&name| name == feature).expect("the feature is declared")
    }

    /// The places of each group's features. Those before the first heading are in none.
    pub fn groups(&self) -> Vec<(&'static str, Range<usize>)> {
        let starts = (0..).zip(self.headings).filter(|(_, heading)| !heading.is_empty());
        let ends = starts.clone().skip(1).map(|(start, _)| start).chain([self.names.len()]);
        starts.zip(ends).map(|((start, &heading), end)| (heading, start..end)).collect()
    }

    pub fn check_features(&self, site: &str, features: &[i32]) -> Result<()> {
        let (found, expected) = (features.len(), self.names.len());
        ensure!(found == expected, "'{site}' has {found} features, not {expected}");
        Ok(())
    }

    pub fn model_file_name(&self) -> String {
        format!("{}.onnx", self.policy)
    }
}

/// The largest magnitude that [`compand`] returns.
pub const MAX_INPUT: i32 = 255;

/// A feature as a model sees it: about `16 * log2(1 + |value|)`, signed, in integer arithmetic.
pub fn compand(value: i32) -> i32 {
    let magnitude = u64::from(value.unsigned_abs()) + 1;
    let octave = magnitude.ilog2();
    let sixteenths = ((magnitude << 4) >> octave) - 16;
    value.signum() * (16 * octave as i32 + sixteenths as i32).min(MAX_INPUT)
}

/// The bytes saved that a score of 1 stands for, in the policies that predict bytes. Their first
/// feature estimates the bytes at stake, and the effect of an action spreads like its root.
pub fn bytes_per_score(features: &[i32]) -> f32 {
    (features[0].max(0) as f32 + 16.0).sqrt() / 4.0
}

/// Declares a `Features` struct of integers, whose doc comments describe them to users too. A
/// heading in brackets starts a group.
macro_rules! features {
    ($($([$heading:literal])? #[doc = $description:literal] $name:ident,)*) => {
        #[derive(Clone, Debug, Default)]
        pub struct Features {
            $(#[doc = $description] pub $name: i32,)*
        }

        impl Features {
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
            pub const DESCRIPTIONS: &[&str] = &[$($description.trim_ascii()),*];
            pub const HEADINGS: &[&str] = &[$(concat!($($heading)?)),*];

            /// Panics unless there is a value for each.
            pub fn from_slice(values: &[i32]) -> Features {
                let [$($name),*] = values.try_into().expect("each feature has a value");
                Features { $($name),* }
            }

            pub fn to_vec(&self) -> Vec<i32> {
                vec![$(self.$name),*]
            }
        }
    };
}
pub(crate) use features;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn companding_is_logarithmic_signed_and_bounded() {
        let values = [0, 1, 2, 3, 7, 100, -100, i32::MAX, i32::MIN];
        assert_eq!(values.map(compand), [0, 16, 24, 32, 48, 105, -105, 255, -255]);
    }

    #[test]
    fn companding_keeps_order() {
        assert!((-70_000..70_000).all(|value| compand(value) <= compand(value + 1)));
    }
}
