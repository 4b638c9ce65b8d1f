//! Learns `heat` from the counts that surveyed programs wrote.

use super::Subject;
use crate::folders::files_ending;
use crate::perceptron::{Example, inputs};
use anyhow::{Context, Result, ensure};
use auspex_policy::heat::{COUNTS_EXTENSION, Line, MOST_PREDICTED, SCHEMA};
use auspex_policy::log::Log;
use auspex_policy::model::Scorer;
use auspex_policy::random::Random;
use auspex_policy::schema::Schema;
use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

pub struct Heat;

pub struct Block {
    features: Vec<i32>,
    instructions: f64,
    bytes: f64,
    heat: f64,
}

pub struct Sample {
    inputs: Box<[i16]>,
    heat: f32,
    weight: f32,
}

/// The shares of a program's bytes that are judged.
const HOTTEST: [f64; 2] = [0.05, 0.10];

impl Example for Sample {
    fn inputs(&self) -> &[i16] {
        &self.inputs
    }

    /// Of Tweedie's deviance with the power 1.5. Its best answer is the mean, which tolls need, and unlike Poisson's it
    /// is not ruled by the few hottest loops.
    fn errors(&self, scores: &[f32]) -> Vec<f32> {
        let predicted = libm::expf(scores[0].clamp(-6.0, 6.0));
        let slope = (predicted - self.heat) / predicted.sqrt();
        vec![self.weight * slope]
    }
}

impl Subject for Heat {
    const SCHEMA: &'static Schema = &SCHEMA;
    #[rustfmt::skip]
    const COLUMNS: &'static [&'static str] = &[
        "Model, 10%", "Model, 5%", "Static, 10%", "Static, 5%", "With calls, 10%", "With calls, 5%",
        "Loop depth, 10%", "Loop depth, 5%",
    ];
    const RULE: (usize, &'static str) = (4, "% of the run in the hottest tenth of the bytes");
    const CAPTION: &'static str = "This is the share of the executed instructions that lies in the 10% \
        and the 5% of the bytes that each calls hottest. \"Static\" is LLVM's estimate, and \"with \
        calls\" the same carried down the calls.";
    const DRAWS: usize = 400_000;
    type Row = Block;
    type Sample = Sample;

    fn read(folder: &Path) -> Result<Vec<Block>> {
        // The linker keeps one copy of an inline function, and the counters of the others stay zero.
        let mut functions: BTreeMap<(String, usize), Vec<(Line, f64)>> = BTreeMap::new();
        let is_shared = SCHEMA.index_of("is_shared");
        let logs = files_ending(folder, ".heat.jsonl")?;
        for (module, log) in logs.iter().filter(|log| log.parent() == Some(folder)).enumerate() {
            for blocks in counted(log)?.chunk_by(|one, next| one.0.function == next.0.function) {
                let first = &blocks[0].0;
                let is_copy = first.features.as_ref().is_some_and(|it| it[is_shared] == 1);
                let key = (first.function.clone(), if is_copy { 0 } else { module + 1 });
                let kept = functions.entry(key).or_default();
                if kept.first().is_none_or(|entry| entry.1 < blocks[0].1) {
                    *kept = blocks.to_vec();
                }
            }
        }
        let block = |(line, heat): (Line, f64)| {
            let (instructions, bytes) = (line.instructions.into(), line.bytes.into());
            Some(Block { features: line.features?, instructions, bytes, heat })
        };
        let mut blocks = Vec::from_iter(functions.into_values().flatten().filter_map(block));
        let executed: f64 = blocks.iter().map(|it| it.heat * it.instructions).sum();
        let mean = executed / blocks.iter().map(|it| it.instructions).sum::<f64>();
        ensure!(
            blocks.is_empty() || executed > 0.0,
            "no counts were written: run the program, and let it exit"
        );
        blocks.iter_mut().for_each(|block| block.heat /= mean);
        Ok(blocks)
    }

    /// By their bytes. Hot blocks are few, so they are drawn more often and weigh less.
    fn draw(blocks: &[Block], count: usize, random: &mut Random) -> Vec<Sample> {
        let taught = |block: &Block| (block.heat as f32).min(MOST_PREDICTED);
        let boost = |block: &Block| 1.0 + taught(block).sqrt();
        let ends = Vec::from_iter(blocks.iter().scan(0.0, |sum, block| {
            *sum += (block.bytes + 1.0) * f64::from(boost(block));
            Some(*sum)
        }));
        let mut draw = |_| {
            let point = f64::from(random.uniform()) * ends[ends.len() - 1];
            let block = &blocks[ends.partition_point(|&end| end < point)];
            Sample {
                inputs: inputs(&block.features),
                heat: taught(block),
                weight: 1.0 / boost(block),
            }
        };
        (0..count).map(&mut draw).collect()
    }

    fn judge(blocks: &[Block], scorer: &mut Scorer) -> Result<Vec<f64>> {
        let scores = blocks.iter().map(|block| scorer.score(&block.features));
        let by_feature = |name| {
            let index = SCHEMA.index_of(name);
            Vec::from_iter(blocks.iter().map(|block| block.features[index] as f32))
        };
        let baselines = ["frequency", "frequency_in_module", "loop_depth"].map(by_feature);
        let rankings = [scores.collect::<Result<_>>()?].into_iter().chain(baselines);
        let shares =
            |ranks: Vec<f32>| HOTTEST.into_iter().rev().map(move |it| share(blocks, &ranks, it));
        Ok(rankings.flat_map(shares).collect())
    }
}

/// Each block of a survey's log, with its runs. There are none for a module that was never loaded.
fn counted(log: &Path) -> Result<Vec<(Line, f64)>> {
    let mut lines = Log::<Line>::read(log, &SCHEMA)?.decisions;
    lines.retain(|line| line.block.is_some());
    let file = log.with_extension(COUNTS_EXTENSION);
    let bytes = match std::fs::read(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read.with_context(|| format!("cannot read '{}'", file.display()))?,
    };
    ensure!(
        bytes.len().is_multiple_of(8 * lines.len()),
        "'{}' is cut short, or is from another build",
        file.display()
    );
    let mut runs = vec![0.0; lines.len()];
    for (place, count) in bytes.as_chunks().0.iter().enumerate() {
        runs[place % lines.len()] += u64::from_le_bytes(*count) as f64;
    }
    Ok(lines.into_iter().zip(runs).collect())
}

/// Of the executed instructions, in this share of the bytes. Blocks of one rank count in part.
fn share(blocks: &[Block], ranks: &[f32], of_bytes: f64) -> f64 {
    let mut order = Vec::from_iter(ranks.iter().zip(blocks));
    order.sort_by(|one, other| other.0.total_cmp(one.0));
    let total = |tied: &[(&f32, &Block)], part: fn(&Block) -> f64| {
        tied.iter().map(|it| part(it.1)).sum::<f64>()
    };
    let (bytes, executed) = (|it: &Block| it.bytes, |it: &Block| it.heat * it.instructions);
    let (mut left, mut found) = (of_bytes * total(&order, bytes), 0.0);
    for tied in order.chunk_by(|one, next| one.0 == next.0) {
        found += total(tied, executed) * (left / total(tied, bytes).max(1e-9)).clamp(0.0, 1.0);
        left -= total(tied, bytes);
    }
    found / total(&order, executed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tie_gives_no_credit_for_the_order_within_it() {
        let block = |heat| Block { features: Vec::new(), instructions: 1.0, bytes: 10.0, heat };
        let blocks = [9.0, 1.0, 0.0, 0.0].map(block);
        assert_eq!(share(&blocks, &[3.0, 2.0, 1.0, 1.0], 0.25), 0.9);
        assert_eq!(share(&blocks, &[3.0, 3.0, 1.0, 1.0], 0.25), 0.5);
        assert_eq!(share(&blocks, &[0.0; 4], 0.25), 0.25);
    }
}
