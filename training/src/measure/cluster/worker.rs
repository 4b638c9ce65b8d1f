//! `auspex worker`: checks its tools against the driver's, then compiles one job after another.

use super::frame::{Frame, Kind};
use super::toolchain::Toolchain;
use crate::measure::{Compiler, Job};
use anyhow::{Context, Result};
use std::io::{Read, Write};

pub fn work(mut requests: impl Read, mut answers: impl Write) -> Result<()> {
    let failure = |id, kind, error| Frame { id, kind, body: format!("{error:#}").into_bytes() };
    let Some(Frame { id, body, .. }) = Frame::read(&mut requests)? else { return Ok(()) };
    let compiler = match compiler_like(&body) {
        Ok(compiler) => compiler,
        Err(refusal) => return Ok(failure(id, Kind::Fatal, refusal).write(&mut answers)?),
    };
    Frame::data(id, Vec::new()).write(&mut answers)?;
    while let Some(Frame { id, body, .. }) = Frame::read(&mut requests)? {
        let answer = match compile(&compiler, &body) {
            Ok(compiled) => Frame::data(id, compiled),
            Err(error) => failure(id, Kind::Failed, error),
        };
        answer.write(&mut answers)?;
    }
    Ok(())
}

fn compiler_like(toolchain: &[u8]) -> Result<Compiler> {
    let driver: Toolchain = postcard::from_bytes(toolchain).context("cannot read the greeting")?;
    // Where the adapter puts it.
    driver.reproduce(std::env::current_exe()?.with_file_name("libauspex.so"))
}

fn compile(compiler: &Compiler, job: &[u8]) -> Result<Vec<u8>> {
    let mut job: Job = postcard::from_bytes(job).context("cannot read the job")?;
    let inputs = tempfile::tempdir().context("cannot create a temporary folder")?;
    job.unpack(inputs.path())?;
    Ok(postcard::to_stdvec(&job.run(compiler)?)?)
}
