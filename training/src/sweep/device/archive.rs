//! The folder that sweeps add to: the training table, every device's times, and the IR.

use crate::sweep::folder::{add_bitcode, lock};
use anyhow::Result;
use auspex_policy::device::table::{Labels, VERSION, check_version};
use auspex_policy::files::create_folder;
use auspex_policy::table::{self, Cells, Update};
use std::path::Path;

const TRAINING: &str = "device.csv";
const EVERY_DEVICE: &str = "all-devices.csv";
const LAUNCH_COLUMNS: [&str; 6] = ["version", "program", "kernel", "n", "transfer", "wgsize"];
const TRAINING_COLUMNS: [&str; 6] =
    ["runtime_cpu", "runtime_gpu", "ir_file", "origin", "cpu", "gpu"];
const DEVICE_COLUMNS: [&str; 5] = ["device", "kind", "name", "runtime", "noise"];
/// The last of each table. One that lacks it gains it with the first row that needs it.
const KEPT: &str = "kept";
const FRACTIONS: [&str; 4] = ["runtime_cpu", "runtime_gpu", "runtime", "noise"];
/// With the devices, so that times from another machine or a simulation are never just replaced.
const KEY: [&str; 9] = ["kernel", "n", "wgsize", KEPT, "origin", "cpu", "gpu", "device", "name"];

/// One launch on every device.
pub struct Measurement {
    pub kernel: String,
    pub size: u64,
    pub transfer: u64,
    pub kept: u64,
    pub group: u64,
    /// Milliseconds and their noise. `None` for a failed run.
    pub times: Vec<Option<(f64, f64)>>,
}

/// The launches of the kernels in one module of a program.
pub struct Part<'a> {
    /// Of its file in `ir/`.
    pub stem: &'a str,
    pub bitcode: &'a [u8],
    pub measured: &'a [Measurement],
}

pub struct Archive<'a> {
    pub folder: &'a Path,
    pub origin: Labels,
    /// Each device's kind and name.
    pub devices: Vec<(&'a str, &'a str)>,
    /// The devices of the training table's two columns.
    pub pair: [Option<usize>; 2],
}

fn cell(number: Option<f64>) -> String {
    number.map(|number| format!("{number:.6}")).unwrap_or_default()
}

impl Archive<'_> {
    /// Finds a table that could not be added to before any time is spent.
    pub fn check(&self) -> Result<()> {
        create_folder(&self.folder.join("ir"))?;
        self.ir_files(TRAINING, &TRAINING_COLUMNS)?;
        self.ir_files(EVERY_DEVICE, &DEVICE_COLUMNS).map(drop)
    }

    /// Replaces what the folder has of this program, and tells how many rows that was.
    pub fn add(&self, program: &str, parts: &[Part]) -> Result<usize> {
        let _lock = lock(self.folder)?;
        let earlier = self.ir_files(TRAINING, &TRAINING_COLUMNS)?;
        let is_outdated = |name: &String| {
            let mut users = earlier.iter().filter(|(_, file)| file == name).peekable();
            users.peek().is_some() && users.all(|(user, _)| user == program)
        };
        let mut launches = Vec::new();
        let mut written = Vec::new();
        for part in parts {
            let is_free = |name: &String| is_outdated(name) && !written.contains(name);
            let ir_file = add_bitcode(self.folder, part.stem, part.bitcode, is_free)?;
            launches.extend(part.measured.iter().map(|launch| (launch, ir_file.clone())));
            written.push(ir_file);
        }
        let [cpu, gpu] = self.pair.map(|device| device.map_or("", |it| self.devices[it].1));
        let (mut training, mut every_device) = (Vec::new(), Vec::new());
        for (Measurement { kernel, size, transfer, kept, group, times }, ir_file) in launches {
            let mut launch = vec![VERSION.to_string(), program.into(), kernel.clone()];
            launch.extend([size, transfer, group].map(u64::to_string));
            let kept = [if *kept == 0 { String::new() } else { kept.to_string() }];
            let pair = self.pair.map(|device| cell(device.and_then(|it| Some(times[it]?.0))));
            let rest = [&ir_file, self.origin.name(), cpu, gpu].map(String::from);
            training.push([&launch[..], &pair, &rest, &kept].concat());
            for (index, (&(kind, name), time)) in self.devices.iter().zip(times).enumerate() {
                let (ms, noise) = time.unzip();
                let own = [index.to_string(), kind.into(), name.into(), cell(ms), cell(noise)];
                every_device.push([&launch[..], &own, &kept].concat());
            }
        }
        self.replace(EVERY_DEVICE, &DEVICE_COLUMNS, every_device)?;
        self.replace(TRAINING, &TRAINING_COLUMNS, training)
    }

    /// The program and the IR of each row, once all of the table is seen to be readable.
    fn ir_files(&self, file: &str, own_columns: &[&str]) -> Result<Vec<(String, String)>> {
        let (path, columns) = (self.folder.join(file), [&LAUNCH_COLUMNS, own_columns].concat());
        if !path.exists() {
            return Ok(Vec::new());
        }
        table::read(&path, &columns, |cells: &Cells| {
            check_version(cells)?;
            for column in FRACTIONS.iter().filter(|column| columns.contains(column)) {
                cells.optional_number(column)?;
            }
            Ok((cells.text("program").into(), cells.text("ir_file").into()))
        })
    }

    fn replace(
        &self,
        file: &str,
        own_columns: &[&str],
        mut rows: Vec<Vec<String>>,
    ) -> Result<usize> {
        let path = self.folder.join(file);
        let has_column = |cells: &Cells| Ok(cells.columns().iter().any(|it| it == KEPT));
        let mut columns = [&LAUNCH_COLUMNS, own_columns].concat();
        if rows.iter().any(|row| !row[columns.len()].is_empty())
            || path.exists() && table::read(&path, &columns, has_column)?.contains(&true)
        {
            columns.push(KEPT);
        }
        rows.iter_mut().for_each(|row| row.truncate(columns.len()));
        let columns = &columns;
        let key = &Vec::from_iter(KEY.into_iter().filter(|column| columns.contains(column)));
        let update = Update { columns, owner: &["program"], key, fractions: &FRACTIONS, rows };
        update.apply(&path)
    }
}
