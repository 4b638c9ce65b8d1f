//! The pass `auspex-graph`: logs the graph of each function and parallel region, and changes nothing.
//!
//!     opt -load-pass-plugin libauspex.so -passes='auspex-graph<log=graphs>' -disable-output a.bc

use super::openmp;
use crate::analysis::graph;
use crate::session::Session;
use crate::session::logbook::Logbook;
use anyhow::{Result, ensure};
use auspex_llvm::{Function, Host, Module};
use auspex_policy::fusion::graph::{Named, SCHEMA};

pub fn run(session: &Session, host: &Host, module: Module) -> Result<bool> {
    let logbook = Logbook::new(session, &SCHEMA, module, "start")?;
    ensure!(logbook.is_kept(), "auspex-graph needs a folder to write to: auspex-graph<log=FOLDER>");
    let mut graphs = openmp::graphs(host, module)?;
    if let Some(mut draft) = host.draft(module, &module.to_bitcode()) {
        draft.strip_debug_info();
        draft.optimise(Some(openmp::CLEAN_UP));
        let named = |function: Function| {
            Some(Named { name: function.display_name().into_owned(), graph: graph::of(function)? })
        };
        graphs.extend(draft.module().definitions().filter_map(named));
    }
    logbook.write(graphs).map(|()| false)
}
