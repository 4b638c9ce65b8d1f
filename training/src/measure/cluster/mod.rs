//! `--ray`: compiles on a Ray cluster. See `docs/reference/cluster.md`.
//!
//! ```text
//! Lab -> Cluster -> adapter.py -> Ray task -> `auspex worker` -> clang
//! ```
//!
//! The cluster only ever saves the driver work. A compile that gives no object there, for whatever
//! reason, is run by the driver, so that the same modules are skipped with and without Ray.

mod adapter;
mod driver;
mod frame;
mod threads;
mod toolchain;
mod worker;

pub use driver::Cluster;
pub use threads::on_own_cores;
pub use worker::work;
