//! What a command may change on a NUMA machine.

use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct SystemOptions {
    /// Let configurations turn hardware prefetchers off. Needs root and a known Intel Xeon
    #[arg(long)]
    pub prefetchers: bool,
    /// Where to find proc/cpuinfo, dev/cpu/N/msr and run/
    #[arg(long, value_name = "DIR", default_value = "/")]
    pub system_root: PathBuf,
}
