//! Chooses which runs of machine code to share, from their sizes and the tolls on their time.
//!
//! Runs that end alike form a tree, which grows towards their starts. Fragments in the *pool* are
//! labels in one function: they share an unwind entry, and one may be the end of another. The pool
//! names whatever its hosts name, so it serves only hosts that the linker keeps or drops with it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const MAX_STEPS: usize = 32;
/// A choice can make a longer or a shorter fragment cheaper, so all are looked at again.
const SWEEPS: usize = 3;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    Plain,
    /// The halves of a pair that stays together, such as `push 1; pop rax`.
    Opens,
    Closes,
    /// These undo a frame, so their fragment must be jumped to.
    Pop,
    Release,
    /// It ends a fragment as a jump, so the callee returns straight to the host.
    Call,
    Exit,
}

pub struct Piece {
    pub role: Role,
    pub jumped_bytes: i32,
    pub called_bytes: i32,
}

#[derive(Clone, Copy, Default)]
pub struct Step {
    /// `None` for a step that no fragment crosses. The first step is one.
    pub piece: Option<u32>,
    /// The bytes that its host loses with it.
    pub saved: i32,
    /// What the time of one more jump here is worth, in half bytes.
    pub toll: i32,
    pub may_call: bool,
    /// Its host can bear a fragment that has a return of its own.
    pub may_return: bool,
    pub may_pool: bool,
    /// The number of its host, if other modules may define that too, and the linker keeps one.
    pub duplicated: Option<u32>,
}

#[derive(Clone, Copy)]
pub struct Prices {
    pub call: i32,
    pub leave: i32,
    pub function: i32,
}

#[derive(Debug, PartialEq)]
pub struct Fragment {
    pub length: usize,
    /// The last step of each run that it replaces.
    pub ends: Vec<usize>,
    pub is_pooled: bool,
}

struct Node {
    length: usize,
    ends: Vec<usize>,
    /// The same run without its first step.
    parent: Option<usize>,
    bytes: i32,
    may_start: bool,
    /// The pool holds this code, and holds it with nothing before it.
    is_in_pool: bool,
    is_head: bool,
}

struct Chooser<'a> {
    steps: &'a [Step],
    pieces: &'a [Piece],
    prices: Prices,
    /// The sum of `saved` over the steps before each.
    saved_before: Vec<i32>,
    nodes: Vec<Node>,
    /// For each step, the end of the chosen run that holds it.
    owners: Vec<Option<u32>>,
    /// For each such end, its node and whether that is pooled.
    sites: Vec<Option<(u32, bool)>>,
}

impl Role {
    fn may_precede(self, last: Role) -> bool {
        match self {
            Role::Plain | Role::Opens | Role::Closes => true,
            Role::Pop | Role::Release => last == Role::Exit,
            Role::Call | Role::Exit => false,
        }
    }
}

/// The duplicated host that holds all of these runs, if there is one.
pub fn owner(steps: &[Step], mut ends: impl Iterator<Item = usize>) -> Option<u32> {
    let first = steps[ends.next()?].duplicated?;
    ends.all(|end| steps[end].duplicated == Some(first)).then_some(first)
}

/// The longest first.
pub fn choose(steps: &[Step], pieces: &[Piece], prices: Prices) -> Vec<Fragment> {
    let sums = steps.iter().scan(0, |sum, step| {
        *sum += step.saved;
        Some(*sum)
    });
    let mut chooser = Chooser {
        steps,
        pieces,
        prices,
        saved_before: std::iter::once(0).chain(sums).collect(),
        nodes: Vec::new(),
        owners: vec![None; steps.len()],
        sites: vec![None; steps.len()],
    };
    let may_end = |&end: &usize| match chooser.role(end) {
        Some(Role::Exit) => true,
        Some(Role::Call) => steps[end].may_call,
        Some(Role::Plain | Role::Closes) => steps[end].may_call && steps[end].may_return,
        _ => false,
    };
    let ends = (0..steps.len()).filter(may_end).collect();
    chooser.grow(ends, None);
    for _ in 0..SWEEPS {
        chooser.sweep();
    }
    chooser.finish()
}

impl Chooser<'_> {
    fn piece(&self, step: usize) -> Option<&Piece> {
        self.steps[step].piece.map(|piece| &self.pieces[piece as usize])
    }

    fn role(&self, step: usize) -> Option<Role> {
        self.piece(step).map(|piece| piece.role)
    }

    /// Adds a node for each step that comes before `parent` in several of its runs.
    fn grow(&mut self, mut ends: Vec<usize>, parent: Option<usize>) {
        let (steps, pieces, length) =
            (self.steps, self.pieces, parent.map_or(0, |parent| self.nodes[parent].length));
        ends.sort_by_key(|&end| steps[end - length].piece);
        for ends in
            ends.chunk_by(|&one, &other| steps[one - length].piece == steps[other - length].piece)
        {
            let (Some(first), Some(last)) = (steps[ends[0] - length].piece, self.role(ends[0]))
            else {
                continue;
            };
            let first = &pieces[first as usize];
            if ends.len() < 2 || (length > 0 && !first.role.may_precede(last)) {
                continue;
            }
            let leave = if matches!(last, Role::Call | Role::Exit) { 0 } else { self.prices.leave };
            let bytes = parent.map_or(leave, |parent| self.nodes[parent].bytes);
            self.nodes.push(Node {
                length: length + 1,
                ends: ends.to_vec(),
                parent,
                bytes: bytes
                    + if last == Role::Exit { first.jumped_bytes } else { first.called_bytes },
                may_start: first.role != Role::Closes,
                is_in_pool: false,
                is_head: false,
            });
            if length + 1 < MAX_STEPS {
                self.grow(ends.to_vec(), Some(self.nodes.len() - 1));
            }
        }
    }

    /// In half bytes: a duplicated host is as likely to be dropped as kept.
    fn gain(&self, end: usize, length: usize) -> i32 {
        let bytes =
            self.saved_before[end + 1] - self.saved_before[end + 1 - length] - self.prices.call;
        let jumps = if matches!(self.role(end), Some(Role::Call | Role::Exit)) { 1 } else { 2 };
        (if self.steps[end].duplicated.is_some() { bytes } else { 2 * bytes })
            - jumps * self.steps[end].toll
    }

    /// The runs that the node can still take, each with what that gains.
    fn open_ends(&self, node: &Node, is_pooled: bool) -> impl Iterator<Item = (usize, i32)> {
        let mut free_from = 0;
        node.ends.iter().filter_map(move |&end| {
            let start = end + 1 - node.length;
            let held = self.sites[end]
                .map_or(0, |(other, _)| self.gain(end, self.nodes[other as usize].length));
            let gain = self.gain(end, node.length) - held;
            let is_open = gain > 0
                && start >= free_from
                && (!is_pooled || self.steps[end].may_pool)
                && self.owners[start..=end].iter().flatten().all(|&owner| owner as usize == end);
            is_open.then(|| {
                free_from = end + 1;
                (end, gain)
            })
        })
    }

    fn lineage(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |&node| self.nodes[node].parent)
    }

    /// In half bytes. One that has an owner is dropped with it.
    fn function_price(&self, node: &Node, ends: impl Iterator<Item = usize>) -> i32 {
        (node.bytes + self.prices.function) * if owner(self.steps, ends).is_some() { 1 } else { 2 }
    }

    fn worth(&self, index: usize, is_pooled: bool) -> i32 {
        let node = &self.nodes[index];
        let gain: i32 = self.open_ends(node, is_pooled).map(|(_, gain)| gain).sum();
        let head = || self.lineage(index).map(|it| &self.nodes[it]).find(|it| it.is_head);
        gain - match is_pooled {
            true if node.is_in_pool => 0,
            true => 2 * (node.bytes - head().map_or(0, |head| head.bytes)),
            false => self.function_price(node, self.open_ends(node, false).map(|(end, _)| end)),
        }
    }

    fn best(&self, index: usize) -> Option<(i32, Reverse<usize>, bool)> {
        self.nodes[index].may_start.then_some(())?;
        let (worth, is_pooled) =
            (self.worth(index, true), true).max((self.worth(index, false), false));
        (worth > 0).then_some((worth, Reverse(index), is_pooled))
    }

    fn sweep(&mut self) {
        let mut waiting: BinaryHeap<_> =
            (0..self.nodes.len()).filter_map(|index| self.best(index)).collect();
        while let Some((promised, Reverse(index), _)) = waiting.pop() {
            match self.best(index) {
                Some((worth, _, is_pooled)) if worth >= promised => self.take(index, is_pooled),
                less => waiting.extend(less),
            }
        }
    }

    fn take(&mut self, index: usize, is_pooled: bool) {
        let length = self.nodes[index].length;
        for (end, _) in self.open_ends(&self.nodes[index], is_pooled).collect::<Vec<_>>() {
            self.owners[end + 1 - length..=end].fill(Some(end as u32));
            self.sites[end] = Some((index as u32, is_pooled));
        }
        if is_pooled && !self.nodes[index].is_in_pool {
            for shorter in self.lineage(index).collect::<Vec<_>>() {
                (self.nodes[shorter].is_in_pool, self.nodes[shorter].is_head) =
                    (true, shorter == index);
            }
        }
    }

    /// Leaves out the functions that no longer pay, now that longer fragments have some of their runs.
    fn finish(self) -> Vec<Fragment> {
        let mut sites: Vec<_> =
            self.sites.iter().enumerate().filter_map(|(end, site)| Some(((*site)?, end))).collect();
        sites.sort();
        let heads = self.nodes.iter().filter(|node| node.is_head);
        let mut pool_worth =
            -2 * (self.prices.function + heads.map(|node| node.bytes).sum::<i32>());
        let mut fragments = Vec::new();
        for sites in sites.chunk_by(|one, other| one.0 == other.0) {
            let (node, is_pooled) = (&self.nodes[sites[0].0.0 as usize], sites[0].0.1);
            let ends: Vec<usize> = sites.iter().map(|&(_, end)| end).collect();
            let gain: i32 = ends.iter().map(|&end| self.gain(end, node.length)).sum();
            pool_worth += if is_pooled { gain } else { 0 };
            if is_pooled || gain > self.function_price(node, ends.iter().copied()) {
                fragments.push(Fragment { length: node.length, ends, is_pooled });
            }
        }
        fragments.retain(|fragment| !fragment.is_pooled || pool_worth > 0);
        fragments.sort_by_key(|fragment| Reverse(fragment.length));
        fragments
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRICES: Prices = Prices { call: 5, leave: 1, function: 0 };

    /// `a` to `d` are plain, `[]` loads a constant, `p` pops, `C` calls, `R` returns; a space stays.
    fn chosen(code: &str, prices: Prices, blank: Step) -> Vec<String> {
        use Role::*;
        let roles = [Plain, Plain, Plain, Plain, Opens, Closes, Pop, Call, Exit];
        let bytes = |role| if role == Call { 5 } else { 4 };
        let pieces =
            roles.map(|role| Piece { role, jumped_bytes: bytes(role), called_bytes: bytes(role) });
        let step = |letter| {
            let piece = "abcd[]pCR".find(letter);
            Step {
                piece: piece.map(|it| it as u32),
                saved: piece.map_or(0, |it| pieces[it].jumped_bytes),
                ..blank
            }
        };
        let code = format!(" {code}");
        let choice = choose(&code.chars().map(step).collect::<Vec<_>>(), &pieces, prices);
        let mut used = vec![false; code.len()];
        let describe = |Fragment { length, ends, .. }: Fragment| {
            let text = |end: usize| &code[end + 1 - length..=end];
            for &end in &ends {
                assert_eq!(text(end), text(ends[0]));
                assert!(
                    used[end + 1 - length..=end]
                        .iter_mut()
                        .all(|used| !std::mem::replace(used, true))
                );
            }
            format!("{}*{}", text(ends[0]), ends.len())
        };
        choice.into_iter().map(describe).collect()
    }

    fn free() -> Step {
        Step { may_call: true, may_return: true, may_pool: true, ..Step::default() }
    }

    #[test]
    fn the_end_of_a_pooled_fragment_is_free() {
        assert_eq!(chosen("abC abC abC dbC", PRICES, free()), ["abC*3", "bC*1"]);
        assert_eq!(
            chosen("abC abC abC dbC", PRICES, Step { may_pool: false, ..free() }),
            ["abC*3"]
        );
    }

    #[test]
    fn a_fragment_must_pay_for_its_unwind_entry() {
        assert_eq!(chosen("abC abC abC", Prices { function: 28, ..PRICES }, free()), [""; 0]);
    }

    #[test]
    fn a_hot_run_is_shared_only_if_it_outweighs_its_jumps() {
        let code = "abcd abcd abcd abcd dcbC dcbC dcbC dcbC";
        assert_eq!(chosen(code, PRICES, Step { toll: 11, ..free() }), ["dcbC*4"]);
        assert_eq!(chosen(code, PRICES, Step { toll: 24, ..free() }), [""; 0]);
    }

    #[test]
    fn a_host_that_may_not_call_shares_only_its_exits() {
        let code = "abcd abcd abcd appR appR appR";
        assert_eq!(chosen(code, PRICES, Step { may_call: false, ..free() }), ["appR*3"]);
    }

    #[test]
    fn a_host_whose_returns_are_hardened_gets_no_new_return() {
        let code = "abcd abcd abcd dcbC dcbC dcbC";
        assert_eq!(chosen(code, PRICES, Step { may_return: false, ..free() }), ["dcbC*3"]);
    }

    #[test]
    fn any_code_gets_disjoint_fragments_that_keep_the_stack_whole() {
        let mut random = crate::random::Random::new(1);
        let mut count = 0;
        for _ in 0..50 {
            let mut words = ["a", "a", "b", "ab", "[]", "p", "C", "R ", " "].repeat(40);
            random.shuffle(&mut words);
            for fragment in chosen(&words.concat(), PRICES, free()) {
                let text = fragment.split('*').next().unwrap();
                let body = text.replace("[]", "a");
                assert!(
                    !body.contains([' ', '[', ']']) && !body[..body.len() - 1].contains(['C', 'R']),
                    "{text}"
                );
                assert!(!text.contains('p') || text.ends_with('R'), "{text}");
                count += 1;
            }
        }
        assert!(count > 100);
    }
}
