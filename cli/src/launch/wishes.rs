//! What the user's own variables say about threads, which no advice overrules.

use auspex_policy::numa::Config;
use auspex_training::host::placement::RIVALS;

pub const TEAM: &str = "OMP_NUM_THREADS";
const LIMITS: [&str; 3] = ["OMP_THREAD_LIMIT", "KMP_DEVICE_THREAD_LIMIT", "KMP_ALL_THREADS"];
const BINDINGS: [&str; 2] = ["OMP_PLACES", "OMP_PROC_BIND"];

pub struct Wishes {
    /// The names of those that are set.
    pub names: Vec<&'static str>,
    /// Of the outermost team. 0 for what is no number, which no configuration matches.
    pub team: Option<u32>,
    limit: Option<u32>,
    binds: bool,
}

fn text(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|it| !it.is_empty())
}

fn number(name: &str) -> Option<u32> {
    Some(text(name)?.split(',').next()?.trim().parse().unwrap_or(0))
}

impl Wishes {
    pub fn from_environment() -> Wishes {
        let bindings = || BINDINGS.into_iter().chain(RIVALS);
        let all = [TEAM].into_iter().chain(LIMITS).chain(bindings());
        Wishes {
            names: all.filter(|name| text(name).is_some()).collect(),
            team: number(TEAM),
            limit: LIMITS.into_iter().filter_map(number).min(),
            binds: bindings().any(|name| text(name).is_some()),
        }
    }

    /// Whether its threads may be set and bound.
    pub fn admit(&self, config: Config) -> bool {
        !self.binds
            && self.team.is_none_or(|team| team == config.threads)
            && self.limit.is_none_or(|limit| limit >= config.threads)
    }

    /// Whether advice may choose it. Under the user's own binding, only the pages are left to place.
    pub fn allow(&self, config: Config, default: Config) -> bool {
        let keeps_threads = Config { pages: default.pages, ..config } == default;
        let unbound = Wishes { binds: false, names: Vec::new(), ..*self };
        self.admit(config) || (keeps_threads && unbound.admit(config))
    }
}
