//! One project, compiled and linked under each of several setups.

use super::{Lab, Linking, Object, Setup, Shelf, linked_program, roots};
use anyhow::Result;
use auspex_corpus::{Module, Project};
use rayon::prelude::*;

pub struct Builds<'a> {
    /// Those that compile under every setup, in the order of the link.
    pub modules: Vec<&'a Module>,
    /// By setup, then by module. With LTO they are bitcode, and stock's native objects follow.
    pub objects: Vec<Vec<Object>>,
    /// By setup.
    pub programs: Vec<Vec<u8>>,
}

impl<'a> Builds<'a> {
    /// `adapt` gives a setup as one module is compiled under it. `None` if no module compiles.
    pub fn of(
        lab: &Lab,
        project: &'a Project,
        setups: &[Setup],
        lto: bool,
        adapt: impl Fn(&Module, &Setup) -> Setup + Sync,
    ) -> Result<Option<Builds<'a>>> {
        let mut compiles = setups.to_vec();
        if lto {
            compiles = setups
                .iter()
                .map(|setup| setup.clone().flags(&["-emit-llvm-bc", "-flto=full"]))
                .collect();
            // Native objects say which symbols the link must keep.
            compiles.push(Setup::default());
        }
        let shelf = Shelf::new()?;
        let compile = |module| {
            compiles
                .par_iter()
                .map(|setup| {
                    lab.object(module, &adapt(module, setup))?.map(|it| shelf.put(&it)).transpose()
                })
                .collect::<Result<Option<Vec<_>>>>()
        };
        let compiled: Vec<_> = project.modules.par_iter().map(compile).collect::<Result<_>>()?;

        let mut objects = vec![Vec::new(); compiles.len()];
        let mut modules = Vec::new();
        for (module, versions) in project.modules.iter().zip(compiled) {
            let Some(versions) = versions else { continue };
            modules.push(module);
            objects.iter_mut().zip(versions).for_each(|(list, object)| list.push(object));
        }
        if modules.is_empty() {
            return Ok(None);
        }
        let roots = objects.get(setups.len()).map(|native| roots(native)).transpose()?;
        let linking = roots.as_deref().map_or(Linking::Plain, |roots| Linking::Careful { roots });
        let link =
            |(setup, objects): (_, &Vec<_>)| linked_program(&lab.compiler, objects, setup, linking);
        let programs = setups.par_iter().zip(&objects).map(link).collect::<Result<_>>()?;
        Ok(Some(Builds { modules, objects, programs }))
    }
}
