//! Keeps each reply as it arrives, by the hash of its request.

use super::response::Reply;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

/// Raised when a release refuses responses that the one before took for replies.
const CHECKS: u32 = 1;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, PartialEq)]
pub enum Kept {
    Reply(Reply),
    /// It may be what a server wrote before it failed, or the reply to a part of the prompt.
    Unchecked(Reply),
    Overflow,
}

#[derive(Serialize, Deserialize)]
struct Line {
    request: String,
    /// `None` if the prompt overflowed the server's context.
    reply: Option<Reply>,
    /// Which [`CHECKS`] the response passed.
    #[serde(default)]
    checks: u32,
}

impl Line {
    fn entry(self) -> Option<(String, Kept)> {
        let kept = match self.reply {
            None => Kept::Overflow,
            Some(reply) if self.checks >= CHECKS => Kept::Reply(reply),
            // All that an error, or a limit spent on reasoning, usually left.
            Some(reply) if reply.conclusion().is_empty() => return None,
            Some(reply) => Kept::Unchecked(reply),
        };
        Some((self.request, kept))
    }
}

pub struct Replies {
    path: PathBuf,
    known: HashMap<String, Kept>,
    /// A kill can cut the last line short, and the next must not be joined to it.
    ends_mid_line: bool,
}

impl Replies {
    pub fn open(path: PathBuf) -> Result<Replies> {
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            read => read.with_context(|| format!("cannot read '{}'", path.display()))?,
        };
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let start = b"{\"request\":".iter();
        let is_ours = start.zip(bytes.trim_ascii_start()).all(|(ours, found)| ours == found);
        ensure!(is_ours, "'{}' is not a file of replies, so none is added to it", path.display());
        let lines = bytes.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice::<Line>);
        let known = lines.filter_map(Line::entry).collect();
        Ok(Replies { path, known, ends_mid_line: bytes.last().is_some_and(|&last| last != b'\n') })
    }

    pub fn get(&self, request: &str) -> Option<&Kept> {
        self.known.get(request)
    }

    pub fn keep(&mut self, request: String, reply: Option<Reply>) -> Result<()> {
        let line = Line { request, reply, checks: CHECKS };
        let start = if std::mem::take(&mut self.ends_mid_line) { "\n" } else { "" };
        let text = format!("{start}{}\n", serde_json::to_string(&line)?);
        let file = std::fs::File::options().append(true).create(true).open(&self.path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write '{}'", self.path.display()))?;
        self.known.extend(line.entry());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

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

    #[test]
    fn a_file_saved_on_windows_is_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "\u{feff}{\"request\":\"a\",\"reply\":null}\r\n").unwrap();
        assert_eq!(Replies::open(file.path().to_owned()).unwrap().get("a"), Some(&Kept::Overflow));
    }

    proptest! {
        #![proptest_config(crate::llm::seeded())]

        #[test]
        fn any_file_is_refused_by_name_or_keeps_the_next_reply(
            start in r#"|\{"request":|\{"request":"a","reply":(null|\{"text":"",)\}?\n?"#,
            rest in prop::collection::vec(any::<u8>(), 0..40),
            text in "(?s).{0,20}",
        ) {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, [start.as_bytes(), &rest].concat()).unwrap();
            let open = || Replies::open(file.path().to_owned());
            let reply = Reply { text, is_cut: false };
            match open() {
                Err(error) => prop_assert!(error.to_string().contains("is not a file of replies")),
                Ok(mut replies) => {
                    replies.keep("a".into(), Some(reply.clone())).unwrap();
                    prop_assert_eq!(open().unwrap().known.remove("a"), Some(Kept::Reply(reply)));
                }
            }
        }
    }
}
