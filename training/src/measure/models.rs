//! The models that a measurement gives the plugin.

use super::Setup;
use anyhow::{Result, ensure};
use auspex_policy::{POLICIES, Policy};
use std::path::Path;

/// The plugin, with whichever size policies' models `folder` holds.
pub fn models_in(folder: Option<&Path>) -> Result<Setup> {
    let Some(folder) = folder else { return Ok(Setup::plugin()) };
    let policies = POLICIES.iter().filter(|it| it.is_for_size() || it.serves_goal());
    let setup = Setup::plugin().with_models_in(folder, policies)?;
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
        for policy in policies.into_iter().filter(|it| it.model_file(folder).is_some()) {
            // Checked here, since the plugin would name a copy of the file.
            self = self.model(policy.schema, policy.model_bytes(Some(folder))?.into());
        }
        Ok(self)
    }
}
