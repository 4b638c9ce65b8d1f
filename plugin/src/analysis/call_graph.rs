//! The shape of the call graph before inlining: which functions recurse, and how high each sits.

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub recursive: bool,
    pub height: i32,
}

/// Tarjan's algorithm, with its own stack because call chains can be deeper than a thread's.
pub fn positions(callees: &[Vec<FunctionId>]) -> Vec<Position> {
    const UNSEEN: usize = usize::MAX;
    let mut positions: Vec<Option<Position>> = vec![None; callees.len()];
    let mut lowest = vec![UNSEEN; callees.len()];
    let mut open: Vec<usize> = Vec::new();

    for root in 0..callees.len() {
        // Each frame is a function, its place in `open`, and the callees still to visit.
        let mut frames = Vec::new();
        let mut entering = (lowest[root] == UNSEEN).then_some(root);
        loop {
            if let Some(function) = entering.take() {
                lowest[function] = open.len();
                frames.push((function, open.len(), callees[function].iter()));
                open.push(function);
            }
            let Some((function, place, remaining)) = frames.last_mut() else { break };
            entering = remaining.map(|callee| callee.0).find(|&callee| lowest[callee] == UNSEEN);
            if entering.is_some() {
                continue;
            }
            let (function, place) = (*function, *place);
            frames.pop();
            let unfinished =
                callees[function].iter().filter(|callee| positions[callee.0].is_none());
            lowest[function] = unfinished.map(|callee| lowest[callee.0]).fold(place, usize::min);
            if lowest[function] == place {
                let component = open.split_off(place);
                let below = || {
                    component
                        .iter()
                        .flat_map(|&member| &callees[member])
                        .map(|callee| positions[callee.0])
                };
                let position = Position {
                    recursive: below().any(|callee| callee.is_none()),
                    height: below().flatten().map(|callee| callee.height + 1).max().unwrap_or(0),
                };
                component.iter().for_each(|&member| positions[member] = Some(position));
            }
        }
    }
    positions.into_iter().flatten().collect()
}
