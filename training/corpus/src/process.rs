//! Runs a tool with a time limit, and turns its failure into a one-line reason.

use anyhow::{Context, Result, bail};
use auspex_policy::diagnostics;
use rustix::{io::Errno, process::Signal};
use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Read};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

/// Far more than any front end or download needs, so only a hang reaches it.
pub const TIME_LIMIT: Duration = Duration::from_secs(600);

const DISK_IS_FULL: [ErrorKind; 3] =
    [ErrorKind::StorageFull, ErrorKind::QuotaExceeded, ErrorKind::FileTooLarge];
/// As tools print them.
const DISK_ERRORS: [(Errno, &str); 3] = [
    (Errno::NOSPC, "No space left on device"),
    (Errno::DQUOT, "Disk quota exceeded"),
    (Errno::FBIG, "File too large"),
];
/// Ends a process whose file outgrows `ulimit -f`.
const SIGXFSZ: i32 = Signal::XFSZ.as_raw();

/// Tells the diagnostics that `command` is about to start.
pub fn announce(command: &Command) {
    let set =
        command.get_envs().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))));
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsString::from);
    log::debug!("runs {}", Vec::from_iter(set.chain(words)).join(OsStr::new(" ")).display());
}

/// For a process whose messages are read: a plugin in it must not mix its diagnostics into them.
pub fn spawn(command: &mut Command) -> std::io::Result<Child> {
    announce(command);
    command.env_remove(diagnostics::VARIABLE).spawn()
}

/// Asks a tool a question, with no time limit.
pub fn output(command: &mut Command) -> std::io::Result<Output> {
    announce(command);
    command.env_remove(diagnostics::VARIABLE).output()
}

pub struct Reply {
    pub succeeded: bool,
    pub output: String,
    pub messages: String,
}

/// Asks a tool a question in English, which it should answer at once.
pub fn ask(command: &mut Command) -> Result<Reply> {
    const ANSWER_LIMIT: Duration = Duration::from_secs(60);
    let answer = tempfile::NamedTempFile::new().context("cannot create a temporary file")?;
    let (status, messages) = capture_beside(command.stdout(answer.reopen()?), ANSWER_LIMIT)?;
    let output = String::from_utf8_lossy(&std::fs::read(answer.path())?).into_owned();
    Ok(Reply { succeeded: status.success(), output, messages })
}

/// Runs `command` to its end, and returns how it ended and its standard error. It is an error if
/// it fails for want of room on a disk.
pub fn capture(command: &mut Command, limit: Duration) -> Result<(ExitStatus, String)> {
    capture_beside(command.stdout(Stdio::null()), limit)
}

/// The same, wherever its standard output goes.
fn capture_beside(command: &mut Command, limit: Duration) -> Result<(ExitStatus, String)> {
    let program = command.get_program().display().to_string();
    // In English and through a pipe, so that a complaint of a full disk arrives and is understood.
    command.env("LC_ALL", "C").stdin(Stdio::null()).stderr(Stdio::piped());
    let mut child = spawn(command).with_context(|| format!("cannot run {program}"))?;
    let mut pipe = child.stderr.take().expect("it was asked for");
    let reader = std::thread::spawn(move || {
        let mut messages = Vec::new();
        pipe.read_to_end(&mut messages).map(|_| String::from_utf8_lossy(&messages).into_owned())
    });
    let Some(status) = child.wait_timeout(limit)? else {
        child.kill()?;
        child.wait()?;
        bail!("{program} did not finish in {limit:?}");
    };
    let messages = reader.join().expect("reading does not panic")?;
    if !status.success() {
        let complaint =
            if status.signal() == Some(SIGXFSZ) { ": File too large" } else { &messages };
        check_disk(complaint).with_context(|| format!("{program} cannot write its output"))?;
    }
    Ok((status, messages))
}

/// An error if a tool's messages say that a disk is full.
pub fn check_disk(messages: &str) -> std::io::Result<()> {
    // After a colon, since a compiler may also quote a source line that has these words.
    let is_said =
        |text| [": ", ": '"].iter().any(|start| messages.contains(&format!("{start}{text}")));
    let found = DISK_ERRORS.iter().find(|(_, text)| is_said(text));
    found.map_or(Ok(()), |&(code, _)| Err(code.into()))
}

/// For callers that skip an input that fails. A full disk is no fault of the input, and skipping it
/// would change the result, so that is the outer error.
pub fn unless_disk_is_full<T>(outcome: Result<T>) -> Result<Result<T>> {
    let is_full = |cause: &std::io::Error| DISK_IS_FULL.contains(&cause.kind());
    match outcome {
        Err(error) if error.chain().filter_map(|it| it.downcast_ref()).any(is_full) => Err(error),
        _ => Ok(outcome),
    }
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
    // An indented line quotes a source or a command.
    let mut lines = messages.lines().filter(|line| !line.starts_with(' '));
    lines.find(|line| line.contains("error: ") || line.starts_with("error["))
}

pub fn with_end_of_log(message: String, log: &Path) -> String {
    const LINES_SHOWN: usize = 5;
    let output = std::fs::read(log).unwrap_or_default();
    let output = String::from_utf8_lossy(&output);
    let lines = output.lines().skip(output.lines().count().saturating_sub(LINES_SHOWN));
    lines.fold(message, |message, line| format!("{message}\n  | {line}"))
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
    fn a_full_disk_is_told_from_a_bad_input() {
        let is_disk = |script: &str| {
            let folder = tempfile::tempdir().unwrap();
            let mut tool = Command::new("sh");
            let outcome = run(tool.current_dir(&folder).args(["-c", script]), TIME_LIMIT);
            assert!(outcome.is_err(), "{script}");
            unless_disk_is_full(outcome).is_err()
        };
        assert!(is_disk("head -c 1 /dev/zero > /dev/full"));
        assert!(is_disk("ulimit -f 1; exec head -c 9999 /dev/zero > large"));
        assert!(is_disk("echo \"error: cannot open 'a': 'Disk quota exceeded'\" >&2; exit 1"));
        assert!(!is_disk("echo '  3 | puts(\"No space left on device\")' >&2; exit 1"));
    }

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
