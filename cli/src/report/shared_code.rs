//! Charges the code that functions share to those functions.
//!
//! An outliner numbers its helpers as it goes, so two builds' namesakes have nothing in common.

use super::code::Usage;
use super::names::is_shared;
use super::program::{Program, Symbol};
use std::collections::{BTreeSet, HashMap};

/// Each of a helper's uses pays the same. `usage` has one for each symbol, or is empty.
pub fn charge(program: &mut Program, usage: &[Usage]) {
    let mut users = vec![Vec::new(); program.symbols.len()];
    for (user, Usage { calls, helpers, .. }) in usage.iter().enumerate() {
        let used = calls.iter().map(|call| &call.0).chain(helpers);
        used.for_each(|&helper| users[helper].push(user));
    }
    let symbols = &program.symbols;
    let by_name = HashMap::<&str, usize>::from_iter(symbols.iter().map(|it| &*it.name).zip(0..));
    let mut shares = Vec::new();
    for (helper, symbol) in symbols.iter().enumerate().filter(|(_, it)| is_shared(&it.name)) {
        let mut payers = payers(helper, symbols, &users);
        if payers.is_empty() {
            // Where code is not read, the name still says whose code it first was.
            let origin = symbol.name.split('.').next().filter(|name| !is_shared(name));
            payers.extend(origin.and_then(|name| by_name.get(name)));
        }
        let count = payers.len() as u64;
        let share = |rank: u64| symbol.bytes / count + u64::from(rank < symbol.bytes % count);
        shares.extend((0..).zip(payers).map(|(rank, payer)| (payer, share(rank))));
        if count == 0 {
            program.unused_shared_bytes += symbol.bytes;
        }
    }
    shares.into_iter().for_each(|(payer, bytes)| program.symbols[payer].bytes += bytes);
    program.symbols.retain(|symbol| !is_shared(&symbol.name));
}

/// One for each use, also by way of other helpers. By name, so that the odd bytes go to the same.
fn payers(helper: usize, symbols: &[Symbol], users: &[Vec<usize>]) -> Vec<usize> {
    let (mut waiting, mut seen, mut payers) = (vec![helper], BTreeSet::from([helper]), Vec::new());
    while let Some(helper) = waiting.pop() {
        for &user in &users[helper] {
            match is_shared(&symbols[user].name) {
                true => waiting.extend(seen.insert(user).then_some(user)),
                false => payers.push(user),
            }
        }
    }
    payers.sort_by_key(|&payer| &symbols[payer].name);
    payers
}
