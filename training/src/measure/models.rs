//! The models that a measurement gives the plugin.

use super::Setup;
use anyhow::{Context, Result, ensure};
use auspex_policy::model::Model;
use auspex_policy::schema::Schema;
use auspex_policy::{Policy, Trainer, device, numa, openmp};
use std::path::Path;
use std::sync::Arc;

/// The plugin would find the same mistakes, but later, and would name a copy of the file.
pub fn check_model(file: &Path, policy: &Policy) -> Result<()> {
    match policy.trainer {
        Trainer::Schedules => openmp::Tuner::from_file(file).map(drop),
        Trainer::Devices => device::Advisor::from_file(file).map(drop),
        Trainer::Placements => numa::Advisor::from_file(file).map(drop),
        _ => Model::from_file(file, policy.schema).map(drop),
    }
}

/// The model in `folder`, once it is seen to load, or else the embedded one.
pub fn model_in(folder: Option<&Path>, schema: &Schema) -> Result<Arc<[u8]>> {
    let policy = Policy::of(schema);
    let Some(folder) = folder else {
        let missing = || format!("'{}' has no embedded model", policy.name);
        return policy.embedded_model.map(Arc::from).with_context(missing);
    };
    let file = folder.join(schema.model_file_name());
    check_model(&file, policy)?;
    Ok(std::fs::read(file)?.into())
}

/// The plugin, with whichever size policies' models `folder` holds.
pub fn models_in(folder: Option<&Path>) -> Result<Setup> {
    let Some(folder) = folder else { return Ok(Setup::plugin()) };
    let setup = Setup::plugin().with_models_in(folder, Policy::for_size())?;
    let mut names = Vec::from_iter(Policy::for_size().map(|it| it.schema.model_file_name()));
    let last = names.pop().unwrap_or_default();
    ensure!(
        !setup.models.is_empty(),
        "'{}' holds no {} or {last}",
        folder.display(),
        names.join(", ")
    );
    Ok(setup)
}

impl Setup {
    /// A policy whose model `folder` lacks keeps its embedded one.
    pub fn with_models_in(
        mut self,
        folder: &Path,
        policies: impl IntoIterator<Item = &'static Policy>,
    ) -> Result<Setup> {
        for Policy { schema, .. } in policies {
            if folder.join(schema.model_file_name()).symlink_metadata().is_ok() {
                self = self.model(schema, model_in(Some(folder), schema)?);
            }
        }
        Ok(self)
    }
}
