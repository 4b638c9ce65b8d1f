//! Judges a model by the linked size of whole projects.

use crate::curve::Round;
use crate::measure::{self, Lab, Linking, Object, Setup, Shelf};
use crate::models::standing::Standing;
use anyhow::{Context, Result, ensure};
use auspex_corpus::{Module, Project};
use rayon::prelude::*;

pub struct Judge<'a> {
    projects: Vec<Stock<'a>>,
}

/// A project's modules that stock clang compiles, and their linked size.
struct Stock<'a> {
    name: &'a str,
    modules: Vec<&'a Module>,
    bytes: u64,
}

fn linked_bytes(lab: &Lab, objects: &[Object]) -> Result<u64> {
    Ok(measure::link(&lab.compiler, objects, &Setup::default(), Linking::Plain)?.total())
}

impl<'a> Stock<'a> {
    /// `None` if no module compiles.
    fn of(lab: &Lab, project: &'a Project) -> Result<Option<Stock<'a>>> {
        let shelf = Shelf::new()?;
        let compile = |module| {
            let object = lab.object(module, &Setup::default())?;
            object.map(|object| Ok((module, shelf.put(&object)?))).transpose()
        };
        let compiled = project.modules.par_iter().map(compile).filter_map(Result::transpose);
        let (modules, objects): (Vec<_>, Vec<_>) = compiled.collect::<Result<_>>()?;
        if modules.is_empty() {
            return Ok(None);
        }
        Ok(Some(Stock { name: &project.name, modules, bytes: linked_bytes(lab, &objects)? }))
    }
}

impl<'a> Judge<'a> {
    pub fn new(lab: &Lab, projects: &[&'a Project]) -> Result<Judge<'a>> {
        let stock = projects.par_iter().map(|project| Stock::of(lab, project));
        let projects: Vec<_> = stock.filter_map(Result::transpose).collect::<Result<_>>()?;
        ensure!(!projects.is_empty(), "no module of the corpus compiles");
        Ok(Judge { projects })
    }

    pub fn round(&self, lab: &Lab, setup: &Setup) -> Result<Round> {
        let saved_percent = measure::saved_percent(self.sizes(lab, setup)?);
        Ok(Round { saved_percent, compiles: lab.spent() })
    }

    /// Of a model's `sizes` beside those of its `rule`.
    pub fn standing(&self, sizes: &[(u64, u64)], rule: &[(u64, u64)]) -> Standing {
        let saved = |pair| measure::saved_percent([pair]);
        let rows = self.projects.iter().zip(sizes.iter().zip(rule));
        Standing::of(
            "% of linked size saved",
            rows.map(|(it, (&own, &rule))| (it.name, [own, rule].map(saved))),
        )
    }

    /// Stock's and this setup's, for each project. A module that fails with the plugin counts at its
    /// stock size.
    pub fn sizes(&self, lab: &Lab, setup: &Setup) -> Result<Vec<(u64, u64)>> {
        let failed = lab.failures();
        let compile = |module: &Module| {
            if !failed.contains_key(&module.name)
                && let Some(object) = lab.object(module, setup)?
            {
                return Ok(object);
            }
            let stock = lab.object_again(module, &Setup::default())?;
            stock.with_context(|| format!("stock clang no longer compiles {}", module.name))
        };
        let sizes = |stock: &Stock| {
            let shelf = Shelf::new()?;
            let objects = stock.modules.par_iter().map(|module| shelf.put(&compile(module)?));
            Ok((stock.bytes, linked_bytes(lab, &objects.collect::<Result<Vec<_>>>()?)?))
        };
        self.projects.par_iter().map(sizes).collect()
    }
}
