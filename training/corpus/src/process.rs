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
        if let Some(step) = crashed_step(&messages) {
            bail!("{program} crashed ({status}): {step}");
        }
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

/// The innermost entry of the numbered list that LLVM's tools print when they crash.
fn crashed_step(messages: &str) -> Option<&str> {
    let (_, dump) = messages.split_once("Stack dump:\n")?;
    dump.lines().map_while(|line| Some(line.split_once(".\t")?.1)).last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_reported_by_the_step_that_crashed() {
        let dump = "PLEASE submit a bug report\nStack dump:\n0.\tProgram arguments: a.c\n\
            1.\tRunning pass 'Selection' on function '@f'\n #0 0x7f\n";
        let mut tool = Command::new("sh");
        tool.args(["-c", "printf %s \"$0\" >&2; exit 139", dump]);
        assert_eq!(
            run(&mut tool, TIME_LIMIT).unwrap_err().to_string(),
            "sh crashed (exit status: 139): Running pass 'Selection' on function '@f'"
        );
    }
}
