//! Judges a model by the linked size of whole projects.

use crate::measure::{self, Lab, Linking, Setup};
use anyhow::{Result, ensure};
use auspex_corpus::{Module, Project};
use rayon::prelude::*;

pub struct Judge<'a> {
    /// Each project's modules that stock clang compiles, with their stock objects.
    projects: Vec<Vec<(&'a Module, Vec<u8>)>>,
    stock_bytes: Vec<u64>,
}

fn linked_bytes(lab: &Lab, objects: &[Vec<u8>]) -> Result<u64> {
    Ok(measure::link(&lab.compiler, objects, &Setup::default(), Linking::Plain)?.total())
}

impl<'a> Judge<'a> {
    pub fn new(lab: &Lab, projects: &[&'a Project]) -> Result<Judge<'a>> {
        let compile =
            |module| Ok(lab.object(module, &Setup::default())?.map(|object| (module, object)));
        let compile_all = |project: &&'a Project| {
            project.modules.par_iter().map(compile).filter_map(Result::transpose).collect()
        };
        let mut projects: Vec<Vec<_>> =
            projects.par_iter().map(compile_all).collect::<Result<_>>()?;
        projects.retain(|modules| !modules.is_empty());
        ensure!(!projects.is_empty(), "no module of the corpus compiles");
        let link = |modules: &Vec<(_, Vec<u8>)>| {
            linked_bytes(lab, &modules.iter().map(|(_, object)| object.clone()).collect::<Vec<_>>())
        };
        Ok(Judge { stock_bytes: projects.par_iter().map(link).collect::<Result<_>>()?, projects })
    }

    /// Over stock. A module that fails with the plugin counts at its stock size.
    pub fn saved_percent(&self, lab: &Lab, setup: &Setup) -> Result<f64> {
        let failed = lab.failures();
        let compile = |(module, stock): &(&Module, Vec<u8>)| {
            let object =
                if failed.contains_key(&module.name) { None } else { lab.object(module, setup)? };
            Ok(object.unwrap_or_else(|| stock.clone()))
        };
        let link = |modules: &Vec<_>| {
            linked_bytes(lab, &modules.par_iter().map(compile).collect::<Result<Vec<_>>>()?)
        };
        let bytes: Vec<u64> = self.projects.par_iter().map(link).collect::<Result<_>>()?;
        Ok(measure::saved_percent(self.stock_bytes.iter().copied().zip(bytes)))
    }
}
