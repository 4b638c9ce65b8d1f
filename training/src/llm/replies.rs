//! Keeps each reply as it arrives, by the hash of its request.

use super::endpoint::Reply;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
struct Line {
    request: String,
    /// `None` if the prompt overflowed the server's context.
    reply: Option<Reply>,
}

pub struct Replies {
    path: PathBuf,
    known: HashMap<String, Option<Reply>>,
    /// A kill can cut the last line short, and the next must not be joined to it.
    ends_mid_line: bool,
}

impl Replies {
    pub fn open(path: PathBuf) -> Result<Replies> {
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read '{}'", path.display()))?,
        };
        let start = b"{\"request\":".iter();
        let is_ours = start.zip(bytes.trim_ascii_start()).all(|(ours, found)| ours == found);
        ensure!(is_ours, "'{}' is not a file of replies, so none is added to it", path.display());
        let lines = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Line>);
        let known = lines.map(|line| (line.request, line.reply)).collect();
        Ok(Replies { path, known, ends_mid_line: bytes.last().is_some_and(|&last| last != b'\n') })
    }

    pub fn get(&self, request: &str) -> Option<&Option<Reply>> {
        self.known.get(request)
    }

    pub fn keep(&mut self, request: String, reply: Option<Reply>) -> Result<()> {
        let line = Line { request, reply };
        let start = if std::mem::take(&mut self.ends_mid_line) { "\n" } else { "" };
        let text = format!("{start}{}\n", serde_json::to_string(&line)?);
        let file = std::fs::File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write '{}'", self.path.display()))?;
        self.known.insert(line.request, line.reply);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_cut_by_a_kill_costs_no_other() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "{\"request\":\"a\",\"reply\":null}\n{\"request\":\"b\",\"rep")
            .unwrap();
        let open = || Replies::open(file.path().to_owned()).unwrap();
        open().keep("c".into(), None).unwrap();
        assert_eq!(
            ["a", "b", "c"].map(|request| open().get(request).is_some()),
            [true, false, true]
        );
    }
}
