//! The log of one module: JSON Lines, a header and then one line per decision.

mod lines;

pub use lines::{Action, Decision, Place, Placed, host_of};

use crate::LLVM_VERSION;
use crate::files::write_whole;
use crate::format::{Format, without_byte_order_mark};
use crate::schema::Schema;
use crate::signature::{owned, picked, places};
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

const FORMAT: Format = Format { name: "auspex-log", version: 1 };

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: String,
    pub version: u32,
    pub policy: String,
    pub schema: String,
    /// The major version that wrote it, which the first release did not record.
    pub llvm: Option<String>,
    pub module: String,
    /// Which of the host's runs this is, in LLVM's words.
    pub phase: String,
    /// How many lines follow, so that a file cut at a line's end is noticed.
    pub decisions: usize,
    pub features: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Log<Line = Decision> {
    /// As it was written.
    pub header: Header,
    /// Their features are those that the reader asked for. One that the header does not name is 0.
    pub decisions: Vec<Line>,
}

impl Header {
    /// Reads no further into the log.
    pub fn read(path: &Path, schema: &Schema) -> Result<Header> {
        let read = || {
            let mut lines = BufReader::new(File::open(path)?).lines();
            let is_blank = |line: &str| without_byte_order_mark(line).trim().is_empty();
            let first = lines.find(|line| !line.as_deref().is_ok_and(is_blank));
            Header::parse(without_byte_order_mark(&first.context("it is empty")??), schema)
        };
        read().with_context(|| cannot_read(path))
    }

    fn parse(line: &str, schema: &Schema) -> Result<Header> {
        check_version(line)?;
        let header: Header = serde_json::from_str(line).context("its first line is no header")?;
        ensure!(
            header.policy == schema.policy,
            "it has feature schema {}, not {}: it is a log of {}",
            header.schema,
            schema.hash(),
            header.policy
        );
        let mut seen = HashSet::new();
        if let Some(name) = header.features.iter().find(|&name| !seen.insert(name)) {
            bail!("it names the feature {name:?} twice");
        }
        Ok(header)
    }
}

impl<Line: Serialize + DeserializeOwned> Log<Line> {
    pub fn new(schema: &Schema, module: &str, phase: &str, decisions: Vec<Line>) -> Self {
        let header = Header {
            format: FORMAT.name.into(),
            version: FORMAT.version,
            policy: schema.policy.into(),
            schema: schema.hash(),
            llvm: Some(LLVM_VERSION.into()),
            module: module.into(),
            phase: phase.into(),
            decisions: decisions.len(),
            features: owned(schema.names),
        };
        Log { header, decisions }
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut bytes = serde_json::to_vec(&self.header)?;
        for decision in &self.decisions {
            bytes.push(b'\n');
            serde_json::to_writer(&mut bytes, decision)?;
        }
        bytes.push(b'\n');
        write_whole(path, &bytes)
    }

    /// With today's features.
    pub fn read(path: &Path, schema: &Schema) -> Result<Self> {
        Log::read_with(path, schema, schema.names)
    }

    /// With the features `names`, which need not exist today.
    pub fn read_with(path: &Path, schema: &Schema, names: &[&str]) -> Result<Self> {
        let read = || Log::parse_with(&std::fs::read_to_string(path)?, schema, names);
        read().with_context(|| cannot_read(path))
    }

    pub fn parse(text: &str, schema: &Schema) -> Result<Self> {
        Log::parse_with(text, schema, schema.names)
    }

    fn parse_with(text: &str, schema: &Schema, names: &[&str]) -> Result<Self> {
        let mut lines = numbered_lines(text);
        let header = Header::parse(lines.next().context("it is empty")?.1, schema)?;
        let moved = (header.features != names).then(|| places(names, &header.features));
        let parse_line = |line: &str| match &moved {
            Some(places) => parse_moved(line, places, header.features.len()),
            None => Ok(serde_json::from_str(line)?),
        };
        let parse = |(number, line)| parse_line(line).with_context(|| format!("line {number}"));
        let decisions: Vec<Line> = lines.map(parse).collect::<Result<_>>()?;
        let (found, promised) = (decisions.len(), header.decisions);
        ensure!(found == promised, "it has {found} of its {promised} decisions");
        Ok(Log { header, decisions })
    }
}

fn cannot_read(path: &Path) -> String {
    format!("cannot read the log '{}'", path.display())
}

/// A line whose features, of which it has `expected`, are at other `places` than the reader's.
fn parse_moved<Line: DeserializeOwned>(
    line: &str,
    places: &[Option<usize>],
    expected: usize,
) -> Result<Line> {
    let mut line: Value = serde_json::from_str(line)?;
    if let Some(features) = line.get_mut("features").filter(|it| !it.is_null()) {
        let stored = Vec::<i32>::deserialize(&*features).context("'features'")?;
        ensure!(stored.len() == expected, "it has {} features, not {expected}", stored.len());
        *features = picked(&stored, places, 0).into();
    }
    Ok(serde_json::from_value(line)?)
}

/// The lines that are not blank, counted from 1.
pub(crate) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(without_byte_order_mark(text).lines()).filter(|(_, line)| !line.trim().is_empty())
}

/// Whether `line` is a log's header; an error if it is one from a later release.
pub(crate) fn check_version(line: &str) -> Result<bool> {
    FORMAT.stamps(line)
}
