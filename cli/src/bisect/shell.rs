//! Runs one of the user's commands, and stops all that it has started when it hangs.

use anyhow::{Context, Result, bail};
use auspex_corpus::process;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::fmt;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(5);
/// Ninja and others run their jobs in groups of their own, and need a moment to end them.
const GRACE: Duration = Duration::from_secs(2);

pub struct Shell {
    is_interrupted: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
pub enum Ending {
    Exited(ExitStatus),
    Hung(Duration),
}

impl Ending {
    pub fn failed(self) -> bool {
        !matches!(self, Ending::Exited(status) if status.success())
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ending::Exited(status) if status.success() => write!(out, "passes"),
            Ending::Exited(status) => write!(out, "fails ({status})"),
            Ending::Hung(limit) => write!(out, "hangs (stopped after {limit:.1?})"),
        }
    }
}

impl Shell {
    /// The terminal does not reach a command in a group of its own, so its signals are passed on.
    pub fn new() -> Result<Shell> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, is_interrupted.clone())?;
        }
        Ok(Shell { is_interrupted })
    }

    /// All of the command's output goes to `log`.
    pub fn run(
        &self,
        command: &mut Command,
        limit: Option<Duration>,
        log: &Path,
    ) -> Result<Ending> {
        let output =
            File::create(log).with_context(|| format!("cannot write '{}'", log.display()))?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output).process_group(0);
        let (mut child, start) =
            (process::spawn(command).context("cannot run /bin/sh")?, Instant::now());
        loop {
            if self.is_interrupted.load(Ordering::Relaxed) {
                stop(&mut child)?;
                bail!("interrupted");
            }
            if let Some(status) = child.try_wait()? {
                return Ok(Ending::Exited(status));
            }
            if let Some(limit) = limit.filter(|&limit| start.elapsed() > limit) {
                return stop(&mut child).map(|()| Ending::Hung(limit));
            }
            std::thread::sleep(POLL);
        }
    }
}

fn stop(leader: &mut Child) -> Result<()> {
    let group = Pid::from_child(leader);
    // The group may be gone already.
    let signal = |signal| _ = kill_process_group(group, signal);
    signal(Signal::TERM);
    let start = Instant::now();
    while leader.try_wait()?.is_none() && start.elapsed() < GRACE {
        std::thread::sleep(POLL);
    }
    signal(Signal::KILL);
    Ok(leader.wait().map(drop)?)
}
