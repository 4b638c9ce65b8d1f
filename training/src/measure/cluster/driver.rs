//! Hands jobs from many threads to the adapter, and each answer to the thread that waits for it.

use super::frame::{Frame, Kind};
use super::python::{Python, Script};
use super::threads;
use super::toolchain::Toolchain;
use crate::measure::{Compiled, Compiler, Job};
use anyhow::{Context, Result, anyhow, bail};
use std::collections::HashMap;
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

/// Ray itself would try an address for many minutes.
const TIME_TO_JOIN: Duration = Duration::from_secs(30);
const TIME_TO_START: Duration = Duration::from_secs(300);

pub struct Cluster {
    /// Dropped first, which tells the adapter to stop.
    requests: Mutex<ChildStdin>,
    adapter: Python,
    waiting: Arc<Mutex<Waiting>>,
}

#[derive(Default)]
struct Waiting {
    requests: u64,
    by_id: HashMap<u64, Sender<Frame>>,
    /// Why no more answers will come.
    end: Option<String>,
}

impl Cluster {
    /// Returns once every node has accepted `compiler`.
    pub fn join(address: &str, compiler: &Compiler) -> Result<Cluster> {
        let (own_cores, auspex) =
            (threads::reserve_own_cores()?.to_string(), std::env::current_exe()?);
        let script = Script {
            name: "adapter.py",
            source: include_str!("adapter.py"),
            arguments: &[
                address.as_ref(),
                own_cores.as_ref(),
                auspex.as_ref(),
                compiler.plugin.as_ref(),
            ],
            leaves_loopback: address != "local",
        };
        let (adapter, requests, answers) = script.start()?;
        let mut cluster =
            Cluster { requests: Mutex::new(requests), adapter, waiting: Arc::default() };
        let waiting = cluster.waiting.clone();
        std::thread::spawn(move || deliver(answers, &waiting));

        let toolchain = postcard::to_stdvec(&Toolchain::of(compiler)?)?;
        let limit = if address == "local" { TIME_TO_START } else { TIME_TO_JOIN };
        cluster
            .greet(Vec::new(), limit)
            .with_context(|| format!("cannot use Ray at '{address}'"))?;
        let cpus = cluster.greet(toolchain, TIME_TO_START).context("cannot start Ray's workers")?;
        log::info!("Ray at '{address}' has {} CPUs", cpus.text());
        threads::widen_for(cpus.text().parse()?)?;
        Ok(cluster)
    }

    /// The inner error is about this job alone, and may be the fault of a worker.
    pub fn compile(&self, job: &Job) -> Result<Result<Compiled>> {
        let answer = self.send(postcard::to_stdvec(job)?).recv().map_err(|_| self.end())?;
        Ok(match answer.kind {
            Kind::Data => Ok(postcard::from_bytes(&answer.body)?),
            _ => Err(anyhow!(answer.text())),
        })
    }

    fn greet(&mut self, body: Vec<u8>, limit: Duration) -> Result<Frame> {
        match self.send(body).recv_timeout(limit) {
            Ok(answer) => Ok(answer),
            Err(RecvTimeoutError::Disconnected) => Err(self.end()),
            Err(RecvTimeoutError::Timeout) => {
                self.adapter.kill();
                bail!("it did not answer in {limit:?}")
            }
        }
    }

    fn send(&self, body: Vec<u8>) -> Receiver<Frame> {
        let (sender, receiver) = mpsc::channel();
        let mut waiting = self.waiting.lock().expect("no thread panics");
        if waiting.end.is_none() {
            waiting.requests += 1;
            let request = Frame::data(waiting.requests, body);
            waiting.by_id.insert(request.id, sender);
            drop(waiting);
            // This fails only if the adapter has ended, and then its last answer says why.
            _ = request.write(&mut *self.requests.lock().expect("no thread panics"));
        }
        receiver
    }

    fn end(&self) -> anyhow::Error {
        anyhow!(self.waiting.lock().expect("no thread panics").end.clone().unwrap_or_default())
    }
}

fn deliver(mut answers: ChildStdout, waiting: &Mutex<Waiting>) {
    let end = loop {
        match Frame::read(&mut answers) {
            Ok(Some(answer)) if answer.kind == Kind::Fatal => break answer.text(),
            Ok(Some(answer)) => {
                let sender = waiting.lock().expect("no thread panics").by_id.remove(&answer.id);
                _ = sender.map(|sender| sender.send(answer));
            }
            Ok(None) => break "lost the connection to Ray; the same command resumes".to_owned(),
            Err(_) => break "python3 printed something that is not the adapter's".to_owned(),
        }
    };
    let mut waiting = waiting.lock().expect("no thread panics");
    waiting.end = Some(end);
    waiting.by_id.clear();
}
