//! Runs a tool with a time limit, and turns its failure into a one-line reason.

use anyhow::{Context, Result, bail};
use std::io::{Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Far more than any front end or download needs, so only a hang reaches it.
pub const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Runs `command` to its end, and returns how it ended and its standard error.
pub fn capture(command: &mut Command, limit: Duration) -> Result<(ExitStatus, String)> {
    let program = command.get_program().display().to_string();
    // A file, because a pipe that nobody reads would block a talkative tool.
    let mut log = tempfile::tempfile().context("cannot create a temporary file")?;
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?)
        .spawn()
        .with_context(|| format!("cannot run {program}"))?;
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        bail!("{program} did not finish in {limit:?}");
    };
    let mut messages = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut messages)?;
    Ok((status, String::from_utf8_lossy(&messages).into_owned()))
}

/// Runs `command`, which must succeed.
pub fn run(command: &mut Command, limit: Duration) -> Result<()> {
    let (status, messages) = capture(command, limit)?;
    if !status.success() {
        let program = command.get_program().display();
        match first_error(&messages).or(messages.lines().next()) {
            Some(error) => bail!("{error}"),
            None => bail!("{program} failed ({status})"),
        }
    }
    Ok(())
}

pub fn first_error(messages: &str) -> Option<&str> {
    messages.lines().find(|line| line.contains("error: ") || line.starts_with("error["))
}
