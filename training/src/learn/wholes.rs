//! Projects as a link sees them: one module, in which all is local that only the project uses.

use super::workshop::Workshop;
use anyhow::Result;
use auspex_corpus::{Module, Project, llvm_tool, process};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// One project in this many is learnt whole.
const EVERY: usize = 4;

/// The projects to learn from, some of them whole. Their bitcode is written to `folder`.
pub fn among(workshop: &Workshop, folder: &Path) -> Result<Vec<Project>> {
    let choose = |(number, &project): (usize, &&Project)| {
        if number % EVERY != 0 || project.modules.len() < 2 {
            return Ok(project.clone());
        }
        // Two definitions of one name, say, leave it as it is.
        let bitcode = folder.join(format!("{number}.bc"));
        let linked = process::unless_disk_is_full(link(project, &bitcode))?;
        let name = format!("{} as a whole", project.name);
        let modules = vec![Module { name, bitcode, ..project.modules[0].clone() }];
        Ok(linked.map_or_else(|_| project.clone(), |()| Project { modules, ..project.clone() }))
    };
    workshop.projects.par_iter().enumerate().map(choose).collect()
}

fn link(project: &Project, output: &Path) -> Result<()> {
    let files = || project.modules.iter().map(|module| &module.bitcode);
    let symbols = |which: &str| -> Result<BTreeSet<String>> {
        let mut nm = Command::new(llvm_tool("llvm-nm")?);
        nm.args(["--extern-only", "--no-weak", "--just-symbol-name", which]).args(files());
        let listing = process::output(&mut nm)?.stdout;
        let names = String::from_utf8_lossy(&listing).into_owned();
        Ok(names
            .lines()
            .filter(|it| !it.is_empty() && !it.ends_with(".bc:"))
            .map(String::from)
            .collect())
    };
    let (defined, used) = (symbols("--defined-only")?, symbols("--undefined-only")?);
    let roots = output.with_extension("roots");
    std::fs::write(
        &roots,
        String::from_iter(defined.difference(&used).map(|it| format!("{it}\n"))),
    )?;
    let mut link = Command::new(llvm_tool("llvm-link")?);
    process::run(link.args(files()).arg("-o").arg(output), process::TIME_LIMIT)?;
    let mut opt = Command::new(llvm_tool("opt")?);
    opt.args(["-passes=internalize,globaldce", "-internalize-public-api-file"]).arg(roots);
    process::run(opt.arg(output).arg("-o").arg(output), process::TIME_LIMIT)
}
