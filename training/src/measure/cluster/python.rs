//! A Python process that runs one of our scripts beside Ray, under the precautions of `guard.py`.

use anyhow::{Context, Result};
use auspex_corpus::process;
use rustix::fs::{MemfdFlags, memfd_create};
use std::ffi::OsStr;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

const GUARD: &str = include_str!("guard.py");
const CONFINE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/confine.so"));
const TIME_TO_LEAVE: Duration = Duration::from_secs(10);

pub struct Script<'a> {
    pub name: &'static str,
    pub source: &'static str,
    pub arguments: &'a [&'a OsStr],
    /// On any address but 127.0.0.1, Ray needs `confine.c`.
    pub leaves_loopback: bool,
}

/// It stops, with the Ray that it started, when its input is closed: so also if we are killed.
pub struct Python {
    child: Child,
    /// Each process of Ray's opens it when it starts.
    _library: Option<File>,
}

impl Script<'_> {
    pub fn start(&self) -> Result<(Python, ChildStdin, ChildStdout)> {
        let mut python = Command::new("python3");
        python
            .args(["-c", &self.loader()])
            .args(self.arguments)
            // The user's folder may hold Python files with any names.
            .env("PYTHONSAFEPATH", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Out of the reach of Ctrl-C, which would cut its cleaning short.
            .process_group(0);
        let library = self.leaves_loopback.then(|| preload(&mut python)).transpose()?;
        let mut child = process::spawn(&mut python)
            .context("Ray needs a python3 on PATH, with the package 'ray'")?;
        let mut input = child.stdin.take().expect("it was asked for");
        let output = child.stdout.take().expect("it was asked for");
        let python = Python { child, _library: library };
        input
            .write_all([GUARD, self.source].concat().as_bytes())
            .with_context(|| format!("python3 ended before it ran {}", self.name))?;
        Ok((python, input, output))
    }

    /// From the input, as Ray would put a script's folder on the path of every machine's workers.
    fn loader(&self) -> String {
        let code = |name, source: &str| {
            format!("compile(sys.stdin.buffer.read({}), '{name}', 'exec')", source.len())
        };
        format!(
            "import sys; sys.modules['guard'] = type(sys)('guard'); \
             exec({}, vars(sys.modules['guard'])); exec({})",
            code("guard.py", GUARD),
            code(self.name, self.source)
        )
    }
}

/// From memory: a temporary folder may forbid code, or have a name that `LD_PRELOAD` cannot hold.
fn preload(python: &mut Command) -> Result<File> {
    let library = memfd_create("auspex-confine", MemfdFlags::CLOEXEC).map_err(std::io::Error::from);
    let library = library.map(File::from).and_then(|mut it| it.write_all(CONFINE).map(|()| it));
    let library = library.context("cannot load the library that confines Ray's sockets")?;
    let mut libraries = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    libraries.push(format!(" /proc/{}/fd/{}", std::process::id(), library.as_raw_fd()));
    python.env("LD_PRELOAD", libraries);
    Ok(library)
}

impl Python {
    pub fn kill(&mut self) {
        _ = self.child.kill();
    }
}

impl Drop for Python {
    fn drop(&mut self) {
        let deadline = Instant::now() + TIME_TO_LEAVE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
        self.kill();
        _ = self.child.wait();
    }
}
