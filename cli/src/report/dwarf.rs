//! What a linked program's unwind tables and debug information say about each address.

use anyhow::Result;
use gimli::{BaseAddresses, CieOrFde, Dwarf, DwarfSections, EhFrame, EndianSlice};
use gimli::{RunTimeEndian, UnwindSection};
use object::{File, Object, ObjectSection};
use std::collections::HashMap;

/// The field that starts a record of `.eh_frame`, and that the record's length leaves out.
const LENGTH_BYTES: u64 = 4;
/// Linkers move the ranges of discarded code to 0, or to 1 where 0 would end a list.
const DISCARDED: u64 = 1;

fn endian(file: &File) -> RunTimeEndian {
    if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big }
}

/// The bytes of each function's record in `.eh_frame`, by the function's address.
pub fn frame_bytes(file: &File) -> Result<HashMap<u64, u64>> {
    let mut sizes = HashMap::new();
    let Some(section) = file.section_by_name(".eh_frame") else { return Ok(sizes) };
    let mut frames = EhFrame::new(section.data()?, endian(file));
    frames.set_address_size(if file.is_64() { 8 } else { 4 });
    let bases = BaseAddresses::default().set_eh_frame(section.address());
    let mut entries = frames.entries(&bases);
    while let Some(entry) = entries.next()? {
        if let CieOrFde::Fde(partial) = entry {
            let frame = partial.parse(EhFrame::cie_from_offset)?;
            sizes.insert(frame.initial_address(), LENGTH_BYTES + frame.entry_len() as u64);
        }
    }
    Ok(sizes)
}

/// The source file that was compiled into each range of code.
pub struct Sources {
    names: Vec<String>,
    /// A start, an end and an index into `names`, in order.
    ranges: Vec<(u64, u64, usize)>,
}

impl Sources {
    pub fn of(file: &File) -> Result<Sources> {
        let sections = DwarfSections::load(|id| {
            let section = file.section_by_name(id.name());
            section.map_or(Ok(Default::default()), |section| section.uncompressed_data())
        })?;
        let dwarf: Dwarf<_> = sections.borrow(|data| EndianSlice::new(data, endian(file)));
        let (mut names, mut ranges, mut headers) = (Vec::new(), Vec::new(), dwarf.units());
        while let Some(header) = headers.next()? {
            let unit = dwarf.unit(header)?;
            let Some(name) = unit.name else { continue };
            let mut covered = dwarf.unit_ranges(&unit)?;
            while let Some(range) = covered.next()? {
                if range.begin > DISCARDED {
                    ranges.push((range.begin, range.end, names.len()));
                }
            }
            names.push(name.to_string_lossy().into_owned());
        }
        ranges.sort_unstable();
        Ok(Sources { names, ranges })
    }

    pub fn at(&self, address: u64) -> Option<&str> {
        let started = self.ranges.partition_point(|&(start, ..)| start <= address);
        let &(_, end, name) = self.ranges[..started].last()?;
        (address < end).then(|| self.names[name].as_str())
    }
}
