//! Outlives the signals that would end this process, so that it can clean up after its child.

use super::cannot_start;
use anyhow::{Context, Result};
use auspex_corpus::process;
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::*;
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};

const FATAL: [i32; 10] =
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGVTALRM, SIGPROF];
/// `SI_KERNEL`. Such an interrupt comes from the terminal, which sends it to the child too.
const FROM_KERNEL: i32 = 0x80;

pub struct Supervisor {
    signals: SignalsInfo<WithRawSiginfo>,
    /// The latest fatal signal.
    pub caught: Option<i32>,
}

/// A bit for each, from signal 1. Catching one would undo `nohup` for the child.
fn ignored_signals() -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    Ok(u64::from_str_radix(mask.context("/proc/self/status has no SigIgn")?.trim(), 16)?)
}

impl Supervisor {
    pub fn new() -> Result<Supervisor> {
        let ignored = ignored_signals()?;
        let watched = FATAL.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
        Ok(Supervisor { signals: SignalsInfo::new(watched.chain([SIGCHLD]))?, caught: None })
    }

    /// Passes fatal signals on to the child, and waits for it whatever it makes of them.
    pub fn run(&mut self, command: &mut Command) -> Result<ExitStatus> {
        process::announce(command);
        let mut child = command.spawn().map_err(|cause| cannot_start(command, cause))?;
        loop {
            for signal in self.signals.wait().filter(|signal| signal.si_signo != SIGCHLD) {
                self.caught = Some(signal.si_signo);
                let is_key = matches!(signal.si_signo, SIGINT | SIGQUIT);
                if !(is_key && signal.si_code == FROM_KERNEL) {
                    let signal = Signal::from_named_raw(signal.si_signo).expect("it is in FATAL");
                    // A child that has become another user's may refuse it.
                    _ = kill_process(Pid::from_child(&child), signal);
                }
            }
            if let Some(status) = child.try_wait()? {
                // A signal to the whole group may have ended the child first.
                let late = self.signals.pending().map(|signal| signal.si_signo);
                self.caught = late.filter(|&signal| signal != SIGCHLD).last().or(self.caught);
                return Ok(status);
            }
        }
    }

    /// Ends this process as the child ended.
    pub fn exit_like(status: ExitStatus) -> ! {
        if let Some(signal @ (SIGHUP | SIGINT | SIGTERM)) = status.signal() {
            // A shell stops its script only if the command really died of the interrupt.
            _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        std::process::exit(status.code().unwrap_or(128 + status.signal().unwrap_or_default()))
    }
}
