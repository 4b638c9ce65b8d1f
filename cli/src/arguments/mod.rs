//! Arguments that several commands take.

mod compiler;
pub mod listed;
pub mod ray;
mod selection;
mod system;
mod tables;
mod timed;

pub use compiler::CompilerOptions;
pub use selection::Selection;
pub use system::SystemOptions;
pub use tables::{DeviceTable, NumaTable, OpenmpTables};
pub use timed::{Timed, row};

use auspex_policy::Policy;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

pub const EFFORTS: [&str; 3] = ["predict", "verify", "search"];

/// Parses the name of a size policy in the registry.
pub fn size_policy() -> impl TypedValueParser<Value = &'static Policy> {
    policy_among(Policy::for_size())
}

/// The same, or that of one which serves them.
pub fn described_policy() -> impl TypedValueParser<Value = &'static Policy> {
    policy_among(auspex_policy::POLICIES.iter().filter(|it| it.is_for_size() || it.serves_goal()))
}

fn policy_among(
    policies: impl Iterator<Item = &'static Policy>,
) -> impl TypedValueParser<Value = &'static Policy> {
    PossibleValuesParser::new(policies.map(|policy| policy.name))
        .map(|name| Policy::named(&name).expect("it is one of the names"))
}

/// A name, the value that it stands for, and its help, which may be empty.
pub type Choice<T> = (&'static str, T, &'static str);

pub fn one_of<T: Copy + Send + Sync>(
    choices: &'static [Choice<T>],
) -> impl TypedValueParser<Value = T> {
    let listed = choices.iter().map(|&(name, _, help)| match help {
        "" => PossibleValue::new(name),
        _ => PossibleValue::new(name).help(help),
    });
    PossibleValuesParser::new(listed)
        .map(|name| choices.iter().find(|it| it.0 == name).expect("it is one of the names").1)
}
