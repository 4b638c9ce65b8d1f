//! A thread waits for each compile in flight, so the command's thread pool is sized for the cluster.
//! Work that needs the driver's own cores goes to a second pool of the usual size.

use anyhow::{Context, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::{OnceLock, mpsc};

/// One compile runs while the next is on its way.
const IN_FLIGHT_PER_CPU: usize = 2;
const MOST_IN_FLIGHT: usize = 4096;

static OWN_CORES: OnceLock<ThreadPool> = OnceLock::new();

/// Sets aside the pool that rayon would have made, and gives its size.
pub fn reserve_own_cores() -> Result<usize> {
    let pool = ThreadPoolBuilder::new().build().context("cannot start threads")?;
    Ok(OWN_CORES.get_or_init(|| pool).current_num_threads())
}

/// From now on, this thread's parallel iterators run in a pool that can fill `cpus`. The global pool
/// would not do: it may be in use already, and cannot be resized.
pub fn widen_for(cpus: usize) -> Result<()> {
    let threads = (cpus * IN_FLIGHT_PER_CPU).min(MOST_IN_FLIGHT);
    let pool = ThreadPoolBuilder::new().num_threads(threads).use_current_thread().build();
    pool.map(std::mem::forget)
        .with_context(|| format!("cannot start {threads} threads to feed Ray"))
}

/// Runs `work`, and its parallel iterators, on no more threads than this machine has cores.
/// `work` should not wait for the cluster.
pub fn on_own_cores<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some(pool) = OWN_CORES.get().filter(|pool| pool.current_thread_index().is_none()) else {
        return work();
    };
    // Under `install`, this thread would meanwhile take on other compiles, and pile up their results.
    let (sender, receiver) = mpsc::channel();
    let result = pool.in_place_scope(|scope| {
        scope.spawn(move |_| _ = sender.send(work()));
        receiver.recv()
    });
    result.expect("the scope passes a panic on")
}
