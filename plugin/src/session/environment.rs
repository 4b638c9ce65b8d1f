//! The settings, checked against the file system, and all that they name.
//! This is the only state that modules share.

use super::bisect::Bisection;
use anyhow::{Context, Result, anyhow, ensure};
use auspex_llvm::Host;
use auspex_policy::link::{Orders, Plan};
use auspex_policy::machine::Machine;
use auspex_policy::models::Models;
use auspex_policy::timings::{self, Row};
use auspex_policy::{diagnostics, frozen, settings::Settings};
use once_cell::sync::OnceCell;
use std::sync::Arc;

pub struct Environment {
    pub settings: Settings,
    /// Some of the settings came with the name of a pass.
    pub has_parameters: bool,
    pub models: Arc<Models>,
    pub machine: Machine,
    /// Only under the linker driver.
    pub orders: Option<Orders>,
    /// What a link follows.
    pub plan: Option<Plan>,
    pub(super) bisection: Option<Bisection>,
    profile: Vec<Row>,
}

impl Environment {
    pub(super) fn of_process() -> Result<Arc<Environment>> {
        static SHARED: OnceCell<Arc<Environment>> = OnceCell::new();
        SHARED.get_or_try_init(|| Environment::with_parameters("")).cloned()
    }

    /// Finds every mistake now, so that it shows whatever the module holds.
    pub(super) fn with_parameters(parameters: &str) -> Result<Arc<Environment>> {
        diagnostics::start()?;
        let (bisection, plugin) = (Bisection::from_environment()?, Host::plugin_file());
        let mut settings = frozen::settings_of(&plugin)?.with_parameters(parameters)?;
        let orders = Orders::from_environment()?;
        let Orders { plan, trial, .. } = orders.clone().unwrap_or_default();
        settings.log = trial.or(settings.log);
        let plan = plan.as_ref().or(settings.plan.as_ref()).map(|it| Plan::read(it)).transpose()?;
        log::info!("'{}' has the settings {:?}", plugin.display(), settings.given);
        let models = Arc::new(Models::open(settings.models.as_deref())?);
        for (kind, folder) in [("log", &settings.log), ("advice", &settings.advice)] {
            let Some(folder) = folder else { continue };
            let probe =
                std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
            let cause = probe.map_err(|error| anyhow!(error.kind()));
            cause.with_context(|| {
                format!("cannot write to the {kind} folder '{}'", folder.display())
            })?;
        }
        if let Some(path) = &settings.replay {
            ensure!(path.exists(), "there is no file or folder '{}' to replay", path.display());
        }
        let machine = settings.machine.as_deref().map_or(Ok(Machine::generic()), Machine::read)?;
        let profile = settings.profile.as_deref().map_or(Ok(Vec::new()), timings::read_profile)?;
        let has_parameters = !parameters.is_empty();
        Ok(Arc::new(Environment {
            settings,
            has_parameters,
            models,
            machine,
            orders,
            plan,
            bisection,
            profile,
        }))
    }

    pub fn profile_of(&self, region: &str) -> Vec<Row> {
        self.profile.iter().filter(|row| row.region == region).cloned().collect()
    }
}
