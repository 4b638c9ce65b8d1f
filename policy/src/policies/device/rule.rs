//! A kernel's choice of device at each transfer size, for one class of work-group sizes.

use serde::{Deserialize, Serialize};

/// Stands for a work-group size of 0, which leaves it to the runtime.
pub const UNKNOWN_GROUP: u64 = 256;
/// Where each class of work-group sizes starts.
pub const GROUP_CLASSES: [u64; 20] =
    [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024];
/// Transfers are told apart in quarters of an octave, from 64 bytes to 64 GiB.
pub const RUNGS: usize = 120;
const LOWEST_RUNG: u64 = 64;
/// A launch cost can favour one device at first, and bandwidth the same one in the end.
const MAX_CROSSOVERS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Device {
    Cpu,
    Gpu,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// For the smallest transfers.
    pub first: Device,
    /// The bytes from which the other device takes over, rising.
    pub crossovers: Vec<u64>,
}

/// The start of the class that this work-group size is in.
pub fn group_class(group: u64) -> u64 {
    let group = if group == 0 { UNKNOWN_GROUP } else { group };
    GROUP_CLASSES[GROUP_CLASSES.partition_point(|&start| start <= group) - 1]
}

/// The bytes at which a rung starts. The first also stands for all below it.
pub fn rung_start(rung: usize) -> u64 {
    (LOWEST_RUNG / 4 * (4 + rung as u64 % 4)) << (rung / 4)
}

pub fn rung_of(bytes: u64) -> usize {
    (1..RUNGS).take_while(|&rung| rung_start(rung) <= bytes).count()
}

impl Device {
    pub fn other(self) -> Device {
        if self == Device::Cpu { Device::Gpu } else { Device::Cpu }
    }

    pub fn name(self) -> &'static str {
        if self == Device::Cpu { "CPU" } else { "GPU" }
    }
}

impl Rule {
    pub fn always(device: Device) -> Rule {
        Rule { first: device, crossovers: Vec::new() }
    }

    /// The rule with few crossovers that agrees best with a score for each rung. Scores above zero
    /// favour the GPU. Ties go to fewer crossovers, and then to the CPU.
    pub fn fitted(scores: &[f32]) -> Rule {
        let starts = |_| [Device::Cpu, Device::Gpu].map(|first| (0.0, Rule::always(first)));
        // The best so far with each number of crossovers, and each first device.
        let mut best: [[(f32, Rule); 2]; MAX_CROSSOVERS + 1] = std::array::from_fn(starts);
        best[1..].as_flattened_mut().iter_mut().for_each(|(gain, _)| *gain = f32::NEG_INFINITY);
        for (rung, score) in scores.iter().enumerate() {
            for count in (1..=MAX_CROSSOVERS).rev().filter(|_| rung > 0) {
                let fewer = best[count - 1].clone();
                for (kept, (gain, mut rule)) in best[count].iter_mut().zip(fewer) {
                    if gain > kept.0 {
                        rule.crossovers.push(rung_start(rung));
                        *kept = (gain, rule);
                    }
                }
            }
            for (gain, rule) in best.as_flattened_mut() {
                *gain += if rule.device(u64::MAX) == Device::Gpu { *score } else { 0.0 };
            }
        }
        let better =
            |kept: (f32, Rule), next: (f32, Rule)| if next.0 > kept.0 { next } else { kept };
        best.into_iter().flatten().reduce(better).expect("there are rules").1
    }

    pub fn device(&self, bytes: u64) -> Device {
        let passed = self.crossovers.iter().filter(|&&crossover| crossover <= bytes);
        passed.fold(self.first, |device, _| device.other())
    }
}

/// The alternate form is for a launch that does not copy all of its bytes.
impl std::fmt::Display for Rule {
    fn fmt(&self, text: &mut std::fmt::Formatter) -> std::fmt::Result {
        let first = self.first.name();
        let Some(&lowest) = self.crossovers.first() else {
            return write!(text, "no crossover: {first} at every size");
        };
        let counted = if text.alternate() { "mapped" } else { "transferred" };
        write!(text, "crossover at {lowest} bytes {counted}: {first} below")?;
        write!(text, ", {} from there", self.first.other().name())?;
        let later =
            |&bytes: &u64| write!(text, ", {} from {bytes} bytes", self.device(bytes).name());
        self.crossovers[1..].iter().try_for_each(later)
    }
}
