//! The runs of a function's instructions that an outliner could share, if their registers agreed.

use super::Part;
use auspex_llvm::machine::{MachineInstruction, Operand};
use auspex_policy::regalloc::echoes::{Echoes, MAX_OPERANDS, Run};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::{Hash, Hasher};

/// For runs of so many instructions, without a call and ending in one: the sixteenths of a byte that
/// a second, a third and each later copy earn. Runs overlap, so a long repeat earns many of these.
const REWARDS: [(usize, [[i32; 3]; 2]); 3] = [
    (4, [[16, 16, 16], [16, 16, 16]]),
    (3, [[0, 8, 16], [8, 16, 16]]),
    (2, [[1, 2, 4], [2, 8, 16]]),
];

/// What the functions so far have left for the later ones of their module.
#[derive(Default)]
pub struct Memory {
    pub echoes: Echoes,
    /// Numbers in place of addresses, which differ from one compile to the next.
    symbols: FxHashMap<u64, usize>,
}

struct Step {
    shape: u64,
    values: Vec<u32>,
    is_copy: bool,
    is_call: bool,
}

/// Those of one function. `None` is what no run passes.
#[derive(Default)]
pub struct Steps(Vec<Option<Step>>);

fn hash_of(parts: impl IntoIterator<Item = impl Hash>) -> u64 {
    let mut hasher = FxHasher::default();
    parts.into_iter().for_each(|part| part.hash(&mut hasher));
    hasher.finish()
}

impl Steps {
    pub fn end_run(&mut self) {
        self.0.push(None);
    }

    /// `parts` are its explicit operands.
    pub fn add(
        &mut self,
        instruction: MachineInstruction,
        name: &str,
        parts: &[Part],
        memory: &mut Memory,
    ) {
        // These mark a call's arguments, and seldom become code.
        if name.contains("ADJCALLSTACK") {
            return;
        }
        let (mut shape, mut values, is_call) =
            (FxHasher::default(), Vec::new(), instruction.is_call());
        name.hash(&mut shape);
        for (part, operand) in parts.iter().zip(instruction.all_operands()) {
            match (part, operand) {
                (Part::Value(value), _) => values.push(*value),
                (_, Some(Operand::Global { symbol, offset, flags })) => {
                    let count = memory.symbols.len();
                    let number = *memory.symbols.entry(hash_of([symbol])).or_insert(count);
                    (number, offset, flags).hash(&mut shape)
                }
                (_, Some(operand)) if operand.as_value().is_none() => operand.hash(&mut shape),
                (_, None) if is_call || instruction.slot().is_some() => {
                    instruction.slot().hash(&mut shape)
                }
                // A block, a literal in a pool, or a register that is not a general one.
                _ => return self.end_run(),
            }
        }
        let is_copy = name == "COPY" && values.len() == 2;
        self.0.push(Some(Step { shape: shape.finish(), values, is_copy, is_call }));
    }

    /// Under these colours, which make some copies vanish.
    fn runs(&self, colours: &[u8]) -> Vec<Run> {
        let colour = |step: &Step, side: usize| colours[step.values[side] as usize];
        let vanishes = |step: &Step| step.is_copy && colour(step, 0) == colour(step, 1);
        let steps = self.0.iter().map(Option::as_ref).filter(|it| !it.is_some_and(vanishes));
        let (steps, mut runs) = (Vec::from_iter(steps), Vec::new());
        for (length, rewards) in REWARDS {
            for window in steps.windows(length) {
                let (Some(last), inner) = (window[length - 1], &window[..length - 1]) else {
                    continue;
                };
                if inner.iter().any(|step| step.is_none_or(|step| step.is_call)) {
                    continue;
                }
                let steps = || window.iter().flatten();
                let values = Vec::from_iter(steps().flat_map(|step| &step.values).copied());
                if (1..=MAX_OPERANDS).contains(&values.len()) {
                    let shape = hash_of(steps().map(|step| step.shape));
                    runs.push(Run { shape, values, rewards: rewards[usize::from(last.is_call)] });
                }
            }
        }
        runs
    }
}

impl Memory {
    /// The runs that have the shape of another, the longest first.
    pub fn with_echoes(&self, steps: &Steps, colours: &[u8]) -> Vec<Run> {
        let (mut runs, mut counts) = (steps.runs(colours), FxHashMap::<u64, u32>::default());
        runs.iter().for_each(|run| *counts.entry(run.shape).or_default() += 1);
        runs.retain(|run| counts[&run.shape] > 1 || self.echoes.knows(run.shape));
        runs
    }

    /// Once the function's colours are final.
    pub fn keep(&mut self, steps: &Steps, colours: &[u8]) {
        for run in steps.runs(colours) {
            let colours = run.colours(colours);
            self.echoes.add(&run, colours);
            self.echoes.offer(&run, colours);
        }
    }
}
