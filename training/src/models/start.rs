//! The model that training starts from.

use anyhow::{Context, Result};
use auspex_policy::Policy;
use std::path::PathBuf;

pub enum Start {
    /// New weights, for a policy that has no model yet.
    Embedded,
    Folder(PathBuf),
    /// New weights that decide as stock or the plain rule does.
    Stock,
}

impl Start {
    /// The model's bytes with its weights, unless those are to be new.
    pub fn read<Weights>(
        &self,
        policy: &Policy,
        weights_of: impl FnOnce(&[u8]) -> Result<Weights>,
    ) -> Result<Option<(Vec<u8>, Weights)>> {
        let with_weights = |bytes: Vec<u8>| weights_of(&bytes).map(|weights| (bytes, weights));
        match self {
            Start::Embedded => policy.embedded_model.map(Vec::from).map(with_weights).transpose(),
            Start::Folder(folder) => {
                let file = folder.join(policy.schema.model_file_name());
                let read = with_weights(policy.model_bytes(Some(folder))?);
                read.map(Some).with_context(|| format!("cannot use the model '{}'", file.display()))
            }
            Start::Stock => Ok(None),
        }
    }
}
