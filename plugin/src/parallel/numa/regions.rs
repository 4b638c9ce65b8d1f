//! Describes every parallel region of a module, from a copy of it.

use super::context::Context;
use super::features;
use crate::analysis::graph;
use crate::parallel::openmp::{site, sketch};
use anyhow::{Context as _, Result};
use auspex_llvm::{Function, Host, Instruction, Module};
use auspex_policy::numa::region::octaves;
use auspex_policy::numa::{Features, Region};

/// The field of libomp's `ident_t` that says where a region is.
const PLACE_FIELD: usize = 4;

pub struct Root<'ir> {
    name: String,
    pub outlined: Function<'ir>,
    pub fork: Option<Instruction<'ir>>,
}

pub fn forked(module: Module) -> Vec<Root> {
    let sites = site::find(module).into_iter();
    sites.map(|it| Root { name: it.name, outlined: it.outlined, fork: Some(it.fork) }).collect()
}

/// In IR that was cut out of a program, as by `llvm-extract`, a region has lost its fork.
pub fn extracted(module: Module) -> Vec<Root> {
    let is_region = |function: &Function| {
        let name = function.display_name();
        name.contains("omp_outlined") && !name.contains("_debug__") && !name.contains("reduction")
    };
    let regions = module.definitions().filter(is_region);
    regions.map(|it| Root { name: it.display_name().into(), outlined: it, fork: None }).collect()
}

pub fn describe(host: &Host, module: Module, roots: &[Root]) -> Result<Vec<Region>> {
    let mut draft = host.draft(module, &module.to_bitcode()).context("cannot copy the module")?;
    sketch::draw(&mut draft, &Vec::from_iter(roots.iter().map(|root| root.outlined.name())));
    let context = Context::of(module);
    let region = |root: &Root| {
        // An outlined function without a name cannot be found in the copy.
        let sketch = draft.module().function(root.outlined.name());
        let holder = root.fork.map(Instruction::function);
        let siblings = roots.iter().filter(|it| it.fork.map(Instruction::function) == holder);
        let features = Features {
            loops_around: root.fork.map_or(0, |fork| context.loops_around(fork)) as i32,
            siblings: octaves(siblings.count() as f64),
            ..sketch.map(features::of).unwrap_or_default()
        };
        Region {
            name: root.name.clone(),
            symbol: root.outlined.display_name().into(),
            place: root.fork.and_then(place).unwrap_or_default(),
            graph: sketch.and_then(graph::of).unwrap_or_default(),
            features: features.to_vec(),
        }
    };
    Ok(roots.iter().map(region).collect())
}

fn place(fork: Instruction) -> Option<String> {
    let location = fork.arguments().next().filter(|it| it.as_symbol().is_some())?;
    let string = location.operands().next()?.operands().nth(PLACE_FIELD)?;
    let printed = String::from_utf8(string.operands().next()?.number_text()?).ok()?;
    unescape(printed.split_once("c\"")?.1.strip_suffix("\\00\"")?)
}

/// LLVM prints a backslash as two, and any odd byte as a backslash and two hexadecimal digits.
fn unescape(mut text: &str) -> Option<String> {
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = match escape.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(escape.get(..2)?, 16).ok()?, 2),
        };
        bytes.push(byte);
        text = &escape[length..];
    }
    bytes.extend(text.bytes());
    Some(String::from_utf8_lossy(&bytes).into())
}
