//! Sorts pieces of code that differ only in constants into groups that can share one body.

use rustc_hash::FxHashMap;
use std::hash::Hash;

/// How often a group may be split, which bounds the work on each piece.
const MAX_SPLITS: u32 = 6;

/// Groups of items with equal keys, in order of first appearance.
pub fn group_by<Item, Key: Eq + Hash>(
    items: impl IntoIterator<Item = Item>,
    mut key: impl FnMut(&Item) -> Key,
) -> Vec<Vec<Item>> {
    let mut positions = FxHashMap::default();
    let mut groups: Vec<Vec<Item>> = Vec::new();
    for item in items {
        let position = *positions.entry(key(&item)).or_insert(groups.len());
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(item);
    }
    groups
}

/// Which slots become parameters. Slots that agree in every row share one.
pub struct Binding {
    pub parameter_of_slot: Vec<Option<usize>>,
    pub slot_of_parameter: Vec<usize>,
}

impl Binding {
    /// Each row has the constants of one piece. `must_pass` can ask for one that never differs.
    pub fn of<Cell: Copy + Eq + Hash>(rows: &[&[Cell]], must_pass: impl Fn(Cell) -> bool) -> Self {
        let mut parameters = FxHashMap::default();
        let mut slot_of_parameter = Vec::new();
        let bind = |slot: usize| {
            (differs(rows, slot) || must_pass(rows[0][slot])).then(|| {
                let column: Vec<Cell> = rows.iter().map(|row| row[slot]).collect();
                *parameters.entry(column).or_insert_with(|| {
                    slot_of_parameter.push(slot);
                    slot_of_parameter.len() - 1
                })
            })
        };
        let parameter_of_slot = (0..rows[0].len()).map(bind).collect();
        Binding { parameter_of_slot, slot_of_parameter }
    }
}

fn differs<Cell: Eq>(rows: &[&[Cell]], slot: usize) -> bool {
    rows.iter().any(|row| row[slot] != rows[0][slot])
}

/// Disjoint groups, each with its worth, that together are worth the most. It compares one group
/// of all the pieces with the groups that agree on the slot with the fewest values.
pub fn best<'row, Piece: Copy, Cell: Copy + Eq + Hash + 'row>(
    pieces: Vec<Piece>,
    row: &impl Fn(Piece) -> &'row [Cell],
    worth: &impl Fn(&[Piece]) -> Option<i32>,
) -> Vec<(Vec<Piece>, i32)> {
    split(pieces, row, worth, MAX_SPLITS)
}

fn split<'row, Piece: Copy, Cell: Copy + Eq + Hash + 'row>(
    pieces: Vec<Piece>,
    row: &impl Fn(Piece) -> &'row [Cell],
    worth: &impl Fn(&[Piece]) -> Option<i32>,
    splits_left: u32,
) -> Vec<(Vec<Piece>, i32)> {
    if pieces.len() < 2 {
        return Vec::new();
    }
    let mut apart = Vec::new();
    if splits_left > 0 && pieces.len() > 2 {
        let rows: Vec<&[Cell]> = pieces.iter().map(|&piece| row(piece)).collect();
        let parts = (0..rows[0].len())
            .filter(|&slot| differs(&rows, slot))
            .take(16)
            .map(|slot| group_by(pieces.iter().copied(), |&piece| row(piece)[slot]))
            .min_by_key(Vec::len);
        for part in parts.into_iter().flatten() {
            apart.extend(split(part, row, worth, splits_left - 1));
        }
    }
    match worth(&pieces) {
        Some(whole) if whole > apart.iter().map(|(_, worth)| worth).sum() => vec![(pieces, whole)],
        _ => apart,
    }
}
