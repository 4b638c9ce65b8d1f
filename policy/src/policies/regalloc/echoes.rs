//! Counts the short runs of instructions in a module that differ only in their registers. Those that
//! get the same registers can be outlined, so each further copy of a run earns a reward.

use rustc_hash::FxHashMap;

/// Five bits for each register operand.
pub type Colours = u128;
pub const MAX_OPERANDS: usize = 25;
/// The colourings of a shape that a run may be asked to follow.
const MAX_MODELS: usize = 6;

pub struct Run {
    /// Stands for all of its instructions, but for their registers.
    pub shape: u64,
    /// Those of its register operands, in order.
    pub values: Vec<u32>,
    /// For the second copy, the third, and each later one, in the scores of a colouring.
    pub rewards: [i32; 3],
}

#[derive(Default)]
pub struct Echoes {
    copies: FxHashMap<(u64, Colours), u32>,
    /// The commonest colourings of each shape.
    models: FxHashMap<u64, Vec<Colours>>,
}

impl Run {
    pub fn colours(&self, of_values: &[u8]) -> Colours {
        self.values.iter().rfold(0, |all, &it| all << 5 | Colours::from(of_values[it as usize]))
    }

    /// Each operand's value, with its colour in `colours`.
    pub fn wishes(&self, colours: Colours) -> impl Iterator<Item = (u32, u8)> {
        (0..).zip(&self.values).map(move |(at, &value)| (value, (colours >> (5 * at)) as u8 & 31))
    }

    fn reward(&self, other_copies: u32) -> i32 {
        other_copies.checked_sub(1).map_or(0, |index| self.rewards[index.min(2) as usize])
    }
}

impl Echoes {
    pub fn knows(&self, shape: u64) -> bool {
        self.models.contains_key(&shape)
    }

    pub fn copies(&self, run: &Run, colours: Colours) -> u32 {
        self.copies.get(&(run.shape, colours)).copied().unwrap_or(0)
    }

    /// The reward that it earns.
    pub fn add(&mut self, run: &Run, colours: Colours) -> i32 {
        let copies = self.copies.entry((run.shape, colours)).or_default();
        *copies += 1;
        run.reward(*copies - 1)
    }

    /// The reward that is lost.
    pub fn remove(&mut self, run: &Run, colours: Colours) -> i32 {
        let copies = self.copies.entry((run.shape, colours)).or_default();
        *copies -= 1;
        run.reward(*copies)
    }

    /// Offers a colouring as a model, in place of a rarer one.
    pub fn offer(&mut self, run: &Run, colours: Colours) {
        let copies = |colours: &Colours| self.copies.get(&(run.shape, *colours)).copied();
        let models = self.models.entry(run.shape).or_default();
        models.retain(|&other| other != colours);
        models.insert(0, colours);
        models.sort_by_key(|it| std::cmp::Reverse(copies(it)));
        models.truncate(MAX_MODELS);
    }

    /// The commonest first.
    pub fn models(&self, run: &Run) -> [Option<Colours>; MAX_MODELS] {
        let models = self.models.get(&run.shape);
        std::array::from_fn(|rank| models?.get(rank).copied())
    }
}
