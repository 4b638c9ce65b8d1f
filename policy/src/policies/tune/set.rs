//! Sets of actions. Adding an action to one displaces its rivals.

use super::{ACTIONS, Action};

/// A set of actions, by their places in [`ACTIONS`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(u64);

const _: () = assert!(ACTIONS.len() <= u64::BITS as usize);

impl Set {
    pub fn matching(test: impl Fn(&Action) -> bool) -> Set {
        (0..ACTIONS.len()).filter(|&index| test(&ACTIONS[index])).collect()
    }

    /// Names that are not on the list are dropped.
    pub fn named<'a>(names: impl IntoIterator<Item = &'a str>) -> Set {
        let place = |name| ACTIONS.iter().position(|action| action.name == name);
        names.into_iter().filter_map(place).collect()
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, index: usize) -> bool {
        self.0 >> index & 1 == 1
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..ACTIONS.len()).filter(move |&index| self.contains(index))
    }

    pub fn actions(self) -> impl Iterator<Item = &'static Action> {
        self.indices().map(|index| &ACTIONS[index])
    }

    pub fn retain(self, test: impl Fn(&Action) -> bool) -> Set {
        self.indices().filter(|&index| test(&ACTIONS[index])).collect()
    }

    pub fn union(self, other: Set) -> Set {
        Set(self.0 | other.0)
    }

    pub fn without(self, other: Set) -> Set {
        Set(self.0 & !other.0)
    }

    /// Those that are in just one of the two.
    pub fn changes_to(self, other: Set) -> Set {
        Set(self.0 ^ other.0)
    }

    /// Without this action and those that it excludes.
    pub fn cleared(self, index: usize) -> Set {
        let group = ACTIONS[index].group;
        let stays =
            |&other: &usize| other != index && (group.is_empty() || ACTIONS[other].group != group);
        self.indices().filter(stays).collect()
    }

    pub fn with(self, index: usize) -> Set {
        Set(self.cleared(index).0 | 1 << index)
    }

    pub fn toggled(self, index: usize) -> Set {
        if self.contains(index) { self.cleared(index) } else { self.with(index) }
    }

    pub fn names(self) -> String {
        self.actions().map(|action| action.name).collect::<Vec<_>>().join(",")
    }
}

impl FromIterator<usize> for Set {
    fn from_iter<Indices: IntoIterator<Item = usize>>(indices: Indices) -> Set {
        Set(indices.into_iter().fold(0, |bits, index| bits | 1 << index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_displaces_its_rival_and_nothing_else() {
        let cautious = Set::named(["cautious-lsr"]).indices().next().unwrap();
        let set = Set::named(["sink", "no-lsr", "no-such-action"]).toggled(cautious);
        assert_eq!(set.names(), "sink,cautious-lsr");
        assert_eq!(set.toggled(cautious).names(), "sink");
    }
}
