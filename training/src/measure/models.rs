//! The models that a measurement gives the plugin.

use super::Setup;
use anyhow::{Result, ensure};
use auspex_policy::model::Model;
use auspex_policy::schema::{SIZE_POLICIES, Schema};
use std::path::Path;
use std::sync::Arc;

/// The model in `folder`, once it is seen to load, or else the embedded one.
pub fn model_in(folder: Option<&Path>, schema: &Schema) -> Result<Arc<[u8]>> {
    let Some(folder) = folder else { return Ok(schema.embedded_model.into()) };
    let file = folder.join(schema.model_file_name());
    Model::from_file(&file, schema)?;
    Ok(std::fs::read(file)?.into())
}

/// The plugin, with whichever size policies' models `folder` holds.
pub fn models_in(folder: Option<&Path>) -> Result<Setup> {
    let mut setup = Setup::plugin();
    let Some(folder) = folder else { return Ok(setup) };
    for schema in SIZE_POLICIES {
        if folder.join(schema.model_file_name()).symlink_metadata().is_ok() {
            setup = setup.model(schema, model_in(Some(folder), schema)?);
        }
    }
    ensure!(
        !setup.models.is_empty(),
        "'{}' holds no inline.onnx, tune.onnx or merge.onnx",
        folder.display()
    );
    Ok(setup)
}
