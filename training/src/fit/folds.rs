//! Splits of a table into cases to learn from and cases to be judged on.

use auspex_policy::files::digest;
use std::collections::BTreeSet;

pub trait OfProgram {
    fn program(&self) -> &str;
}

/// The cases to learn from, and those to be judged on.
pub type Fold<'a, Case> = (Vec<&'a Case>, Vec<&'a Case>);

pub fn programs<'a, Case: OfProgram>(cases: &[&'a Case]) -> BTreeSet<&'a str> {
    cases.iter().map(|case| case.program()).collect()
}

/// Each case is judged in the fold of its key modulo `count`. A fold that judges none is left out.
pub fn by_key<'a, Case>(cases: &[&'a Case], keys: &[usize], count: usize) -> Vec<Fold<'a, Case>> {
    let fold = |fold| {
        let mut keys = keys.iter();
        cases.iter().partition(|_| keys.next().is_some_and(|key| key % count != fold))
    };
    (0..count).map(fold).filter(|(_, judged): &Fold<Case>| !judged.is_empty()).collect()
}

/// Deals the programs out to the folds, in the order of the digests of their `spelling`.
pub fn by_program<'a, Case: OfProgram>(
    cases: &[&'a Case],
    count: usize,
    spelling: fn(&str) -> String,
) -> Vec<Fold<'a, Case>> {
    let mut programs = Vec::from_iter(programs(cases));
    programs.sort_by_cached_key(|program| digest(&[spelling(program).as_bytes()]));
    let turn = |case: &&Case| programs.iter().take_while(|&&it| it != case.program()).count();
    by_key(cases, &Vec::from_iter(cases.iter().map(turn)), count)
}
