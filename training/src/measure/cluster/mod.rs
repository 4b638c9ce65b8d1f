//! `--ray`: compiles on a Ray cluster. See `docs/reference/cluster.md`.
//!
//! ```text
//! Lab -> Cluster -> adapter.py -> Ray task -> `auspex worker` -> clang
//! ```
//!
//! `auspex node` runs `node.py` on each machine. Both scripts reach Ray through `guard.py`.
//!
//! The cluster only ever saves the driver work. A compile that gives no object there, for whatever
//! reason, is run by the driver, so that the same modules are skipped with and without Ray.

mod driver;
mod frame;
mod node;
mod python;
mod threads;
mod toolchain;
mod worker;

pub use driver::Cluster;
pub use node::{Node, Role};
pub use threads::on_own_cores;
pub use worker::work;
