//! Narrows the decisions of a failing build down to a few that fail by themselves.
//!
//! It goes from steps to files, functions and single decisions. Each stage starts from the
//! decisions of the last build that failed, because leaving some out gives rise to others. Only
//! failures are relied on, so a failure that is missed costs builds and not the result.

use anyhow::Result;
use auspex_policy::bisect::Group;
use std::collections::HashSet;

/// Builds with only these decisions allowed. If that fails, gives those that were taken.
pub trait Probe: FnMut(&[Group]) -> Result<Option<Vec<Group>>> {}
impl<Closure: FnMut(&[Group]) -> Result<Option<Vec<Group>>>> Probe for Closure {}

struct Search<Build> {
    build: Build,
    /// In the last build that failed.
    taken: Vec<Group>,
}

/// `taken` fail together, and nothing fails without any.
pub fn narrow(taken: Vec<Group>, build: impl Probe) -> Result<Vec<Group>> {
    let mut search = Search { build, taken };
    let steps = search.parts(0, |_| true);
    let mut suspects = search.needed(&[], steps)?;
    while let Some(at) = suspects.iter().position(|group| group.names.len() < Group::DEPTH) {
        let wide = suspects.remove(at);
        let parts = search.parts(wide.names.len() + 1, |group| wide.holds(group));
        let needed = search.needed(&suspects, parts)?;
        suspects.splice(at..at, needed);
    }
    Ok(suspects)
}

/// Drops each suspect without which the others still fail.
pub fn prune(mut suspects: Vec<Group>, mut build: impl Probe) -> Result<Vec<Group>> {
    for at in (0..suspects.len()).rev() {
        let others = [&suspects[..at], &suspects[at + 1..]].concat();
        if !others.is_empty() && build(&others)?.is_some() {
            suspects = others;
        }
    }
    Ok(suspects)
}

impl<Build: Probe> Search<Build> {
    /// By step and file, whichever a parallel build reached first, and then as they were taken.
    fn parts(&self, depth: usize, is_wanted: impl Fn(&Group) -> bool) -> Vec<Group> {
        let mut seen = HashSet::new();
        let parts = self.taken.iter().filter(|it| is_wanted(it)).map(|it| it.cut_to(depth));
        let mut parts: Vec<Group> = parts.filter(|part| seen.insert(part.clone())).collect();
        parts.sort_by_cached_key(|part| part.cut_to(1));
        parts
    }

    fn fails(&mut self, allowed: &[&[Group]]) -> Result<bool> {
        let Some(taken) = (self.build)(&allowed.concat())? else { return Ok(false) };
        self.taken = taken;
        Ok(true)
    }

    /// The candidates that it takes to fail beside `others`. The shortest start of the list that
    /// fails ends in one of them, and any more come before that one.
    fn needed(&mut self, others: &[Group], mut candidates: Vec<Group>) -> Result<Vec<Group>> {
        let mut needed = Vec::new();
        while !candidates.is_empty() && (needed.is_empty() || !self.fails(&[others, &needed])?) {
            let (mut passing, mut failing) = (0, candidates.len());
            while failing - passing > 1 {
                let middle = passing.midpoint(failing);
                match self.fails(&[others, &needed, &candidates[..middle]])? {
                    true => failing = middle,
                    false => passing = middle,
                }
            }
            candidates.truncate(failing);
            needed.splice(..0, candidates.pop());
        }
        Ok(needed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use auspex_policy::random::Random;

    /// 6 steps in 16 files of 16 functions, with 4 decisions each.
    fn decisions() -> Vec<Group> {
        let names =
            |index: usize| [index / 64, index / 4 % 16, index % 4].map(|it| format!("{it:02}"));
        let of_step = |group: Group| {
            (0..1024).map(move |index| Group { step: group.step, names: names(index).into() })
        };
        Group::everything().into_iter().flat_map(of_step).collect()
    }

    fn taken(all: &[Group], allowed: &[Group]) -> Vec<Group> {
        all.iter().filter(|it| allowed.iter().any(|group| group.holds(it))).cloned().collect()
    }

    fn culprits(count: usize, random: &mut Random) -> Vec<Group> {
        let mut culprits = decisions();
        random.shuffle(&mut culprits);
        culprits.truncate(count);
        culprits.sort();
        culprits
    }

    #[test]
    fn each_culprit_costs_about_a_binary_search() {
        let (all, mut random) = (decisions(), Random::new(1));
        for count in [1, 1, 1, 2, 2, 3] {
            let (culprits, mut builds) = (culprits(count, &mut random), 0);
            let build = |allowed: &[Group]| {
                builds += 1;
                Ok(Some(taken(&all, allowed)).filter(|it| culprits.iter().all(|c| it.contains(c))))
            };
            assert_eq!(narrow(all.clone(), build).unwrap(), culprits);
            assert!(builds <= 17 * count, "{builds} builds for {count}");
        }
    }

    #[test]
    fn missed_failures_only_add_suspects_that_pruning_drops() {
        let (all, mut random) = (decisions(), Random::new(2));
        let mut extra = 0;
        for _ in 0..8 {
            let culprit = culprits(1, &mut random);
            let exact = |allowed: &[Group]| {
                Ok(Some(taken(&all, allowed)).filter(|it| it.contains(&culprit[0])))
            };
            let flaky =
                |allowed: &[Group]| if random.uniform() < 0.3 { Ok(None) } else { exact(allowed) };
            let suspects = narrow(all.clone(), flaky).unwrap();
            extra += suspects.len() - 1;
            assert_eq!(prune(suspects, exact).unwrap(), culprit);
        }
        assert!(extra > 0);
    }

    #[test]
    fn a_decision_that_changes_its_name_with_earlier_ones_is_found_alone() {
        let all = decisions();
        let (earlier, renamed, plain) = (&all[2048], &all[4096], &all[4097]);
        let build = |allowed: &[Group]| {
            let mut taken = taken(&all, allowed);
            let (real, absent) =
                if taken.contains(earlier) { (renamed, plain) } else { (plain, renamed) };
            taken.retain(|it| it != absent);
            Ok(Some(taken).filter(|taken| taken.contains(real)))
        };
        let start = build(&Group::everything()).unwrap().unwrap();
        assert_eq!(narrow(start, build).unwrap(), std::slice::from_ref(plain));
    }
}
