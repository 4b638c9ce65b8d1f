//! Turns Intel's hardware prefetchers off, and back to how they were.
//!
//! The old bits go in a journal before any register changes, so that they outlive a `SIGKILL`.

use anyhow::{Context, Result, bail, ensure};
use auspex_policy::numa::ALL_PREFETCHERS;
use serde::{Deserialize, Serialize};
use std::fs::{File, TryLockError};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// `MSR_MISC_FEATURE_CONTROL`. Bits 0 to 3 turn off the L2 streamer, the L2 adjacent-line, the L1
/// next-line and the L1 stride prefetcher.
pub const REGISTER: u64 = 0x1a4;
/// The Xeons of family 6 that have all four, from Westmere to Granite Rapids. Atom cores and Xeon
/// Phi use the bits in other ways.
const MODELS: [u32; 11] = [0x2c, 0x2f, 0x2d, 0x3e, 0x3f, 0x4f, 0x55, 0x6a, 0x8f, 0xcf, 0xad];
/// `/run` is emptied by a restart, as the registers are reset.
const JOURNAL: &str = "run/auspex-prefetchers.json";
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Journal {
    version: u32,
    /// Each CPU's bits before the change.
    saved: Vec<(u32, u8)>,
}

/// The sole right to change the prefetchers. Dropping it restores them.
pub struct Control {
    root: PathBuf,
    journal: File,
    saved: Vec<(u32, u8)>,
}

pub fn check_processor(root: &Path) -> Result<()> {
    let path = root.join("proc/cpuinfo");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read '{}'", path.display()))?;
    let field = |name: &str| {
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("unknown", |(_, value)| value.trim())
    };
    let [vendor, family, model] = ["vendor_id", "cpu family", "model"].map(field);
    let is_listed = model.parse().is_ok_and(|model| MODELS.contains(&model));
    ensure!(
        vendor == "GenuineIntel" && family == "6" && is_listed,
        "the prefetchers of this processor ({vendor}, family {family}, model {model}) are not \
         known; leave out --prefetchers"
    );
    Ok(())
}

impl Control {
    /// First undoes what a killed run left behind.
    pub fn take(root: &Path) -> Result<Control> {
        check_processor(root)?;
        let path = root.join(JOURNAL);
        let opened =
            File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let journal = opened.with_context(|| {
            format!("cannot open '{}'; changing prefetchers needs root", path.display())
        })?;
        match journal.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another auspex is controlling the prefetchers"),
            other => other?,
        }
        let saved = left_behind(&std::io::read_to_string(&journal)?)
            .with_context(|| format!("cannot use '{}'", path.display()))?;
        let mut control = Control { root: root.into(), journal, saved };
        if !control.saved.is_empty() {
            control.restore()?;
            eprintln!("restored the prefetchers that a killed run had changed");
        }
        Ok(control)
    }

    pub fn set(&mut self, cpus: &[u32], mask: u8) -> Result<()> {
        self.restore()?;
        // All are read first, since the threads of a core share one register.
        let read = |&cpu: &u32| Ok((cpu, self.register(cpu)?.read()? as u8 & ALL_PREFETCHERS));
        let saved: Vec<(u32, u8)> = cpus.iter().map(read).collect::<Result<_>>()?;
        let entry = serde_json::to_vec(&Journal { version: VERSION, saved: saved.clone() })?;
        self.journal.write_all_at(&entry, 0).context("cannot note the prefetchers' state")?;
        self.saved = saved;
        cpus.iter().try_for_each(|&cpu| self.register(cpu)?.set(mask))
    }

    /// One CPU that fails does not stop the others, and the journal then stays.
    pub fn restore(&mut self) -> Result<()> {
        let saved = std::mem::take(&mut self.saved);
        let outcomes: Vec<_> =
            saved.iter().map(|&(cpu, old)| self.register(cpu)?.set(old)).collect();
        outcomes.into_iter().collect::<Result<()>>().context(
            "cannot restore the prefetchers; try again with `auspex launch --restore-prefetchers`",
        )?;
        if !saved.is_empty() {
            self.journal.set_len(0)?;
        }
        Ok(())
    }

    fn register(&self, cpu: u32) -> Result<Register> {
        let path = self.root.join(format!("dev/cpu/{cpu}/msr"));
        let device = File::options().read(true).write(true).open(&path).with_context(|| {
            format!("cannot open '{}', which needs root and `modprobe msr`", path.display())
        })?;
        Ok(Register { path, device })
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        if let Err(error) = self.restore() {
            eprintln!("error: {error:#}");
        }
    }
}

fn left_behind(text: &str) -> Result<Vec<(u32, u8)>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let Journal { version, saved } = serde_json::from_str(text)?;
    ensure!(version == VERSION, "it is version {version}, and this release reads {VERSION}");
    Ok(saved)
}

struct Register {
    path: PathBuf,
    device: File,
}

impl Register {
    fn read(&self) -> Result<u64> {
        let mut bytes = [0; 8];
        let read = self.device.read_exact_at(&mut bytes, REGISTER);
        read.with_context(|| format!("cannot read the register in '{}'", self.path.display()))?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// Keeps all other bits.
    fn set(&self, mask: u8) -> Result<()> {
        let (old, path) = (self.read()?, self.path.display());
        let new = old & !u64::from(ALL_PREFETCHERS) | u64::from(mask & ALL_PREFETCHERS);
        if new != old {
            let written = self.device.write_all_at(&new.to_le_bytes(), REGISTER);
            written.with_context(|| format!("cannot write the register in '{path}'"))?;
            ensure!(self.read()? == new, "'{path}' ignores writes, as in a virtual machine");
        }
        Ok(())
    }
}
