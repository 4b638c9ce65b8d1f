//! The one way to load a model: from a user's file, from bytes, or the embedded one.

use crate::exactness::{self, Input};
use crate::schema::Schema;
use crate::{Policy, Trainer, device, model, numa, openmp};
use anyhow::{Context, Result};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// A model that is ready to be asked, from any thread.
pub trait Trained: Sized + Send + Sync + 'static {
    /// What the plugin may put in each of the graph's inputs.
    const INPUTS: &[Input];

    fn parse(bytes: &[u8], schema: &Schema) -> Result<Self>;

    /// Runs it once, so that a graph of the wrong shape fails under its file's name.
    fn rehearse(&self) -> Result<()>;

    /// Fails, with the reason, unless the model gives the same scores on every CPU.
    fn check_exact(bytes: &[u8]) -> Result<()> {
        exactness::check(bytes, Self::INPUTS)
    }
}

impl Policy {
    /// A dangling link is a mistake, not a wish for the embedded model.
    pub fn model_file(&self, folder: &Path) -> Option<PathBuf> {
        Some(folder.join(self.schema.model_file_name())).filter(|it| it.symlink_metadata().is_ok())
    }

    /// Warns if the model's scores may depend on the CPU.
    pub fn load_file<M: Trained>(&self, file: &Path) -> Result<M> {
        let load = || {
            let bytes = std::fs::read(file)?;
            let model = self.load_bytes(&bytes)?;
            if let Err(cause) = M::check_exact(&bytes) {
                warn_inexact(file, &cause);
            }
            anyhow::Ok(model)
        };
        log::info!("loading the model '{}'", file.display());
        load().with_context(|| format!("cannot use the model '{}'", file.display()))
    }

    pub fn load_embedded<M: Trained>(&self) -> Result<Option<M>> {
        let model = self.embedded_model.map(|bytes| M::parse(bytes, self.schema));
        model.transpose().context("the embedded model is unusable")
    }

    pub fn load_bytes<M: Trained>(&self, bytes: &[u8]) -> Result<M> {
        let model = M::parse(bytes, self.schema)?;
        model.rehearse().map(|()| model)
    }

    /// The model that `folder` must hold, or without a folder the embedded one.
    pub fn load<M: Trained>(&self, folder: Option<&Path>) -> Result<M> {
        match folder {
            Some(folder) => self.load_file(&folder.join(self.schema.model_file_name())),
            None => self.load_embedded()?.with_context(|| self.has_no_model()),
        }
    }

    /// The bytes of what [`Policy::load`] gives.
    pub fn model_bytes(&self, folder: Option<&Path>) -> Result<Vec<u8>> {
        let Some(folder) = folder else {
            return self.embedded_model.map(Vec::from).with_context(|| self.has_no_model());
        };
        let file = folder.join(self.schema.model_file_name());
        self.check_file(&file)?;
        Ok(std::fs::read(file)?)
    }

    /// Finds what the plugin would find wrong with the file.
    pub fn check_file(&self, file: &Path) -> Result<()> {
        match self.trainer {
            Trainer::Calls
            | Trainer::Actions
            | Trainer::Offers
            | Trainer::Exponents
            | Trainer::Counts
            | Trainer::Effects => self.load_file::<model::Model>(file).map(drop),
            Trainer::Schedules => self.load_file::<openmp::Tuner>(file).map(drop),
            Trainer::Devices => self.load_file::<device::Advisor>(file).map(drop),
            Trainer::Placements => self.load_file::<numa::Advisor>(file).map(drop),
        }
    }

    fn has_no_model(&self) -> String {
        format!("{} has no embedded model", self.name)
    }
}

/// Once for each file. It is not one of LLVM's diagnostics, since `-Werror` makes those errors.
fn warn_inexact(file: &Path, cause: &anyhow::Error) {
    static WARNED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    if WARNED.lock().is_ok_and(|mut warned| warned.insert(file.to_owned())) {
        let line = format!(
            "warning: auspex: the model '{}' is not exact, so another CPU may build other bytes \
             with it: {cause:#}\n",
            file.display()
        );
        // One write keeps the line whole in a parallel build, and a closed stream fails no compile.
        drop(std::io::stderr().write_all(line.as_bytes()));
    }
}
