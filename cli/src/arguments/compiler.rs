//! The compiler and the plugin that a command measures with.

use super::ray::RayOption;
use anyhow::Result;
use auspex_corpus::llvm_tool;
use auspex_training::measure::Compiler;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct CompilerOptions {
    /// The plugin to load [default: the one installed with this command]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// The clang to run [default: the one for the plugin's LLVM]
    #[arg(long, value_name = "FILE")]
    clang: Option<PathBuf>,
    /// Skip a module whose compile takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[command(flatten)]
    ray: RayOption,
}

impl CompilerOptions {
    pub fn open(&self) -> Result<Compiler> {
        let clang = self.clang.clone().map_or_else(|| llvm_tool("clang"), Ok)?;
        let plugin = crate::plugin::find(self.plugin.as_deref())?;
        let mut compiler = Compiler::at(clang, plugin, Duration::from_secs(self.timeout))?;
        compiler.is_clang_chosen = self.clang.is_some();
        compiler.ray = self.ray.address.clone();
        Ok(compiler)
    }
}
