//! The symbols that grew. A function often grows by taking in a callee that is then gone, so that
//! callee's bytes are set against its growth.

use super::comparison::{Index, Kind, Row};
use super::decisions::Decision;
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

#[derive(Serialize)]
pub struct Regression {
    /// Among the report's symbols.
    pub row: usize,
    pub name: String,
    pub growth_bytes: i64,
    /// The stock bytes of the functions that now live only inside their callers, shared evenly.
    pub absorbed_bytes: i64,
    pub net_bytes: i64,
}

/// A module, and a function in it.
type Function<'a> = (&'a str, &'a str);

/// Among the symbols that both programs have.
pub fn find(rows: &[Row], index: &Index, decisions: &[Decision]) -> Vec<Regression> {
    let absorbed = absorbed(rows, index, decisions);
    let regression = |(number, row): (usize, &Row)| {
        let (growth_bytes, absorbed) = (row.bytes.change(), absorbed.get(&number));
        let absorbed_bytes = absorbed.map_or(0, |bytes| bytes.round() as i64);
        let net_bytes = growth_bytes - absorbed_bytes;
        Regression { row: number, name: row.name.clone(), growth_bytes, absorbed_bytes, net_bytes }
    };
    let grew = |(_, row): &(usize, &Row)| {
        row.kind != Kind::Remainder && row.bytes.baseline() > 0 && row.bytes.change() > 0
    };
    rows.iter().enumerate().filter(grew).map(regression).collect()
}

fn absorbed(rows: &[Row], index: &Index, decisions: &[Decision]) -> HashMap<usize, f64> {
    let mut callers: HashMap<Function, Vec<Function>> = HashMap::new();
    for decision in decisions.iter().filter(|decision| decision.taken) {
        if let Some(callee) = &decision.callee {
            let module = decision.module.as_str();
            callers.entry((module, callee)).or_default().push((module, &decision.symbol));
        }
    }
    let row_of = |&(module, symbol): &Function| index.find(module, symbol);
    let survives = |&row: &usize| rows[row].bytes.auspex() > 0;
    let mut gone: BTreeMap<usize, Vec<Function>> = BTreeMap::new();
    for callee in callers.keys() {
        if let Some(row) = row_of(callee).filter(|row| !survives(row)) {
            gone.entry(row).or_default().push(*callee);
        }
    }

    let mut absorbed = HashMap::new();
    for (row, mut waiting) in gone {
        let (mut hosts, mut seen) = (BTreeSet::new(), HashSet::new());
        while let Some(function) = waiting.pop() {
            for caller in callers.get(&function).into_iter().flatten().filter(|&it| seen.insert(it))
            {
                match row_of(caller).filter(survives) {
                    Some(host) => _ = hosts.insert(host),
                    None => waiting.push(*caller),
                }
            }
        }
        let share = rows[row].bytes.baseline() as f64 / hosts.len() as f64;
        hosts.into_iter().for_each(|host| *absorbed.entry(host).or_default() += share);
    }
    absorbed
}
