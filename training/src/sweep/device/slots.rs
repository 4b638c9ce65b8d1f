//! The file in which `recorder.c` leaves the times of one run of a program.

pub const SLOTS: usize = 4096;
/// The latest of a slot's launches.
pub const SAMPLES: usize = 16;
const WORDS: usize = 9 + SAMPLES;
pub const BYTES: usize = SLOTS * WORDS * size_of::<u64>();

/// What both devices know a launch by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size {
    pub region: u64,
    pub iterations: u64,
    /// What it would copy, if nothing were on the device.
    pub bytes: u64,
    pub threads: u64,
}

pub struct Slot {
    pub size: Size,
    pub kept: u64,
    /// It was moved to the host or left out, because it had failed.
    pub is_diverted: bool,
    pub is_running: bool,
    pub is_hung: bool,
    pub ms: Vec<f64>,
}

pub fn parse(file: &[u8]) -> Vec<Slot> {
    let words = Vec::from_iter(file.as_chunks().0.iter().map(|&word| u64::from_ne_bytes(word)));
    let slot = |words: &[u64; WORDS]| {
        let [region, bytes, kept, iterations, threads, way, since, is_hung, launches, ns @ ..] =
            *words;
        // A first launch may load code and allocate, so it counts only if it is the only one.
        let first = usize::from((2..=SAMPLES as u64).contains(&launches));
        let samples = &ns[first..launches.min(SAMPLES as u64) as usize];
        (region != 0).then(|| Slot {
            size: Size { region, iterations, bytes, threads },
            kept,
            is_diverted: way != 0,
            is_running: since != 0,
            is_hung: is_hung != 0,
            ms: samples.iter().map(|&ns| ns.max(1) as f64 / 1e6).collect(),
        })
    };
    words.as_chunks().0.iter().map_while(slot).collect()
}
