//! How a schedule shares out a loop's iterations.

use auspex_policy::openmp::Schedule;
use auspex_policy::timings::{SLICES, Shape};

/// A cyclic schedule with more rounds than this is taken to balance perfectly.
const MAX_ROUNDS: f64 = 64.0;
/// Threads that take chunks in turn are so alike that a few stand for all.
const CYCLIC_SAMPLES: u32 = 4;

#[derive(Clone)]
pub struct Iterations {
    pub trips: f64,
    /// The share of the work before each slice, and 1.
    before: [f64; SLICES + 1],
}

/// All but the first have a chunk.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Sharing {
    Blocks,
    Cyclic(f64),
    Dynamic(f64),
    Guided(f64),
}

impl Iterations {
    /// Without a shape, all iterations are alike.
    pub fn new(trips: f64, shape: Option<&Shape>) -> Iterations {
        let shape = shape.filter(|shape| **shape != [0; SLICES]).unwrap_or(&[1; SLICES]);
        let total: f64 = shape.iter().map(|&share| f64::from(share)).sum();
        let mut before = [0.0; SLICES + 1];
        for (slice, &share) in shape.iter().enumerate() {
            before[slice + 1] = before[slice] + f64::from(share) / total;
        }
        Iterations { trips: trips.max(1.0), before }
    }

    /// The share of the work in `count` iterations from `first`.
    fn share(&self, first: f64, count: f64) -> f64 {
        let before = |iteration: f64| {
            let place = (iteration / self.trips).min(1.0) * SLICES as f64;
            let slice = (place as usize).min(SLICES - 1);
            self.before[slice]
                + (place - slice as f64) * (self.before[slice + 1] - self.before[slice])
        };
        before(first + count) - before(first)
    }

    /// The share of the heaviest chunk, among one at each slice.
    fn heaviest(&self, chunk: f64) -> f64 {
        let first = |slice| (slice as f64 / SLICES as f64 * self.trips / chunk).floor() * chunk;
        (0..SLICES).map(|slice| self.share(first(slice), chunk)).fold(0.0, f64::max)
    }
}

impl Sharing {
    /// With the chunk that the plugin gives it.
    pub fn of(schedule: Schedule, trips: f64, threads: u32) -> Sharing {
        let Some(chunks) = schedule.chunks_per_thread() else { return Sharing::Blocks };
        let chunk = (trips / f64::from(chunks) / f64::from(threads)).floor().max(1.0);
        match schedule {
            Schedule::Static => Sharing::Cyclic(chunk),
            Schedule::Guided => Sharing::Guided(chunk),
            _ => Sharing::Dynamic(chunk),
        }
    }

    /// Those that get any iterations.
    pub fn busy_threads(self, trips: f64, threads: u32) -> u32 {
        let chunks = match self {
            Sharing::Blocks => trips,
            Sharing::Cyclic(chunk) | Sharing::Dynamic(chunk) | Sharing::Guided(chunk) => {
                (trips / chunk).ceil()
            }
        };
        threads.min(chunks as u32)
    }

    /// How many chunks one thread asks the runtime for, if it asks at all.
    pub fn dispatches(self, trips: f64, threads: u32) -> Option<f64> {
        matches!(self, Sharing::Dynamic(_) | Sharing::Guided(_))
            .then(|| self.chunks(trips, threads))
    }

    /// How many one thread gets.
    pub fn chunks(self, trips: f64, threads: u32) -> f64 {
        let rounds = |chunk: f64| (trips / chunk / f64::from(threads)).ceil();
        match self {
            Sharing::Blocks => 1.0,
            Sharing::Cyclic(chunk) | Sharing::Dynamic(chunk) => rounds(chunk),
            // libomp hands out half of each thread's share of what is left, down to the chunk.
            Sharing::Guided(chunk) => {
                rounds(chunk).min(2.0 + 2.0 * libm::log((rounds(chunk) / 2.0).max(1.0)))
            }
        }
    }

    /// The share of the work that the last thread to finish does.
    pub fn busiest_share(self, iterations: &Iterations, threads: u32) -> f64 {
        let (trips, team) = (iterations.trips, f64::from(threads));
        // Among at most so many threads, evenly from the first to the last.
        let busiest = |samples: u32, share: &dyn Fn(f64) -> f64| {
            let gaps = threads.min(samples) - 1;
            let thread = |sample| f64::from(sample * (threads - 1) / gaps.max(1));
            (0..=gaps).map(thread).map(share).fold(0.0, f64::max)
        };
        // Threads that take chunks as they come finish about half a chunk apart.
        let balanced = |chunk: f64| {
            let spread = 1.0 / team + (1.0 - 1.0 / team) * chunk / trips / 2.0;
            spread.min(1.0).max(iterations.heaviest(chunk))
        };
        match self {
            Sharing::Blocks => {
                let (size, longer) = ((trips / team).floor(), trips % team);
                busiest(SLICES as u32 + 1, &|thread| {
                    let first = thread * size + thread.min(longer);
                    iterations.share(first, size + f64::from(thread < longer))
                })
            }
            Sharing::Cyclic(chunk) => {
                let rounds = (trips / chunk / team).ceil();
                if rounds > MAX_ROUNDS {
                    return 1.0 / team;
                }
                busiest(CYCLIC_SAMPLES, &|thread| {
                    let first = |round| (f64::from(round) * team + thread) * chunk;
                    (0..rounds as u32).map(|round| iterations.share(first(round), chunk)).sum()
                })
            }
            Sharing::Dynamic(chunk) => balanced(chunk),
            Sharing::Guided(chunk) => {
                balanced(chunk).max(iterations.share(0.0, (trips / team / 2.0).floor()))
            }
        }
    }
}
