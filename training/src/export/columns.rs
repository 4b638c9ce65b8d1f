//! The keys of each policy's log, as columns.

use auspex_policy::schema::Schema;
use auspex_policy::{POLICIES, Policy, Trainer};
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Flag,
    Integer,
    Real,
    /// A list or an object, as its text.
    Json,
}

#[derive(Clone, Copy)]
pub struct Column {
    /// With `/` between the keys of nested objects.
    pub key: &'static str,
    pub kind: Kind,
    pub is_optional: bool,
}

pub struct Layout {
    pub schema: &'static Schema,
    own: &'static [Column],
}

const fn required(key: &'static str, kind: Kind) -> Column {
    Column { key, kind, is_optional: false }
}

const fn optional(key: &'static str, kind: Kind) -> Column {
    Column { key, kind, is_optional: true }
}

/// Which log a line is from.
const ORIGIN: [Column; 3] =
    [required("log", Kind::Text), required("module", Kind::Text), required("phase", Kind::Text)];

const CALL: &[Column] = &[
    required("caller", Kind::Text),
    required("callee", Kind::Text),
    required("ordinal", Kind::Integer),
    required("stock", Kind::Flag),
    required("decision", Kind::Flag),
    required("by", Kind::Text),
    optional("score", Kind::Real),
    optional("saved", Kind::Integer),
    optional("at/file", Kind::Text),
    optional("at/line", Kind::Integer),
    optional("at/column", Kind::Integer),
];

const HEAT: &[Column] = &[
    required("function", Kind::Text),
    optional("block", Kind::Integer),
    required("instructions", Kind::Integer),
    required("bytes", Kind::Integer),
    required("heat", Kind::Real),
    required("by", Kind::Text),
    optional("at/file", Kind::Text),
    optional("at/line", Kind::Integer),
    optional("at/column", Kind::Integer),
];

const ACTION: &[Column] = &[
    required("function", Kind::Text),
    required("action", Kind::Text),
    required("rule", Kind::Flag),
    required("decision", Kind::Flag),
    required("by", Kind::Text),
    optional("score", Kind::Real),
    optional("saved", Kind::Integer),
    optional("toll", Kind::Integer),
    optional("effect", Kind::Json),
    optional("predicted_bytes", Kind::Integer),
    optional("bytes", Kind::Integer),
    optional("touches", Kind::Json),
    optional("swing", Kind::Real),
    optional("advice", Kind::Json),
    optional("tries", Kind::Json),
    optional("at/file", Kind::Text),
    optional("at/line", Kind::Integer),
    optional("at/column", Kind::Integer),
];

const OPENMP_REGION: &[Column] = &[
    required("name", Kind::Text),
    required("graph", Kind::Json),
    optional("work", Kind::Real),
    required("work_is_bounded", Kind::Flag),
    required("is_balanced", Kind::Flag),
    required("allowed/serial", Kind::Flag),
    required("allowed/schedules", Kind::Flag),
    required("allowed/smaller_teams", Kind::Flag),
];

const KERNEL: &[Column] = &[
    required("name", Kind::Text),
    optional("required_group", Kind::Integer),
    required("written", Kind::Json),
    required("work", Kind::Json),
    required("graph", Kind::Json),
];

const NUMA_REGION: &[Column] = &[
    required("name", Kind::Text),
    required("symbol", Kind::Text),
    required("place", Kind::Text),
    required("graph", Kind::Json),
];

impl Column {
    pub fn name(&self) -> String {
        self.key.replace('/', "_")
    }
}

impl Layout {
    pub fn all() -> impl Iterator<Item = Layout> {
        POLICIES.iter().map(|Policy { schema, trainer, .. }| {
            let own = match trainer {
                Trainer::Calls => CALL,
                Trainer::Actions | Trainer::Offers | Trainer::Exponents | Trainer::Effects => {
                    ACTION
                }
                Trainer::Counts => HEAT,
                Trainer::Schedules => OPENMP_REGION,
                Trainer::Devices => KERNEL,
                Trainer::Placements => NUMA_REGION,
            };
            Layout { schema, own }
        })
    }

    pub fn columns(&self) -> impl Iterator<Item = &'static Column> + use<> {
        ORIGIN.iter().chain(self.own)
    }

    pub fn position(&self, key: &str) -> Option<usize> {
        self.columns().position(|column| column.key == key)
    }

    /// `NAME`, if `file` is `NAME.POLICY.jsonl`.
    pub fn log_name(&self, file: &Path) -> Option<String> {
        let suffix = format!(".{}.jsonl", self.schema.policy);
        file.file_name()?.to_string_lossy().strip_suffix(&suffix).map(str::to_owned)
    }
}
