//! The Python process that talks to Ray.

use anyhow::{Context, Result};
use auspex_corpus::process;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

const SOURCE: &str = include_str!("adapter.py");
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);

/// It stops, with the Ray that it started, when its input is closed: so also if the driver is killed.
pub struct Adapter(Child);

impl Adapter {
    pub fn start(
        address: &str,
        plugin: &Path,
        own_cores: usize,
    ) -> Result<(Adapter, ChildStdin, ChildStdout)> {
        let length = SOURCE.len();
        let load = format!(
            "import sys; exec(compile(sys.stdin.buffer.read({length}), 'adapter.py', 'exec'))"
        );
        let mut python = Command::new("python3");
        python
            .args(["-c", &load, address, &own_cores.to_string()])
            .args([&std::env::current_exe()?, plugin])
            // The user's folder may hold Python files with any names.
            .env("PYTHONSAFEPATH", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Out of the reach of Ctrl-C, which would cut its cleaning short.
            .process_group(0);
        let mut child = process::spawn(&mut python)
            .context("--ray needs a python3 on PATH, with the package 'ray'")?;
        let mut input = child.stdin.take().expect("it was asked for");
        let output = child.stdout.take().expect("it was asked for");
        let adapter = Adapter(child);
        input.write_all(SOURCE.as_bytes()).context("python3 ended before it ran the adapter")?;
        Ok((adapter, input, output))
    }

    pub fn kill(&mut self) {
        _ = self.0.kill();
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        let deadline = Instant::now() + TIME_TO_LEAVE;
        while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.kill();
        _ = self.0.wait();
    }
}
