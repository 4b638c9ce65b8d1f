//! The model that each policy follows: the user's, or else the embedded one.

use crate::load::Trained;
use crate::model::Model;
use crate::policies::{POLICIES, Policy, Trainer, device, numa, openmp};
use anyhow::{Result, ensure};
use once_cell::sync::OnceCell;
use std::any::Any;
use std::collections::BTreeMap;
use std::path::Path;

type Loaded = Option<Box<dyn Any + Send + Sync>>;

/// Shared between threads.
pub struct Models {
    loaded: BTreeMap<&'static str, OnceCell<Loaded>>,
    /// The policies that have a model of the user's.
    given: Vec<&'static str>,
}

impl Models {
    /// Loads the user's now, so that a mistake shows whatever a module holds.
    pub fn open(folder: Option<&Path>) -> Result<Models> {
        if let Some(folder) = folder {
            ensure!(folder.is_dir(), "there is no models folder '{}'", folder.display());
        }
        let mut models = Models { loaded: BTreeMap::new(), given: Vec::new() };
        for policy in POLICIES {
            let model = match folder.and_then(|folder| policy.model_file(folder)) {
                Some(file) => load(policy, Some(&file))?.into(),
                None => OnceCell::new(),
            };
            models.given.extend(model.get().map(|_| policy.name));
            models.loaded.insert(policy.name, model);
        }
        Ok(models)
    }

    pub(crate) fn is_given(&self, policy: &Policy) -> bool {
        self.given.contains(&policy.name)
    }

    pub(crate) fn of<M: Trained>(&self, policy: &Policy) -> Result<Option<&M>> {
        let model = self.loaded[policy.name].get_or_try_init(|| load(policy, None))?;
        Ok(model.as_ref().map(|it| it.downcast_ref().expect("a policy asks its own kind of model")))
    }
}

fn load(policy: &Policy, file: Option<&Path>) -> Result<Loaded> {
    let source = file.map_or("the embedded model".into(), Path::to_string_lossy);
    log::debug!("{}: loading {source}", policy.name);
    match policy.trainer {
        Trainer::Calls
        | Trainer::Actions
        | Trainer::Offers
        | Trainer::Exponents
        | Trainer::Counts
        | Trainer::Effects => load_as::<Model>(policy, file),
        Trainer::Schedules => load_as::<openmp::Tuner>(policy, file),
        Trainer::Devices => load_as::<device::Advisor>(policy, file),
        Trainer::Placements => load_as::<numa::Advisor>(policy, file),
    }
}

fn load_as<M: Trained>(policy: &Policy, file: Option<&Path>) -> Result<Loaded> {
    let model: Option<M> = match file {
        Some(file) => Some(policy.load_file(file)?),
        None => policy.load_embedded()?,
    };
    Ok(model.map(|model| Box::new(model) as _))
}
