//! Finds the source file of each symbol of a linked program.

use super::decisions::Decision;
use super::names::file_name;
use super::program::{Program, Unit};
use std::collections::{HashMap, VecDeque};

/// Exact, where the inputs of the link are at hand: each module's name and object, in order.
pub fn from_objects(program: &mut Program, objects: &[(&str, Program)]) {
    let mut private: HashMap<&str, VecDeque<&str>> = HashMap::new();
    let mut public: HashMap<&str, (&str, bool)> = HashMap::new();
    for (module, object) in objects {
        for symbol in &object.symbols {
            if symbol.is_private {
                private.entry(&symbol.name).or_default().push_back(module);
                continue;
            }
            // The linker keeps the first strong definition, or else the first weak one.
            let kept = public.entry(&symbol.name).or_insert((module, symbol.is_weak));
            if kept.1 && !symbol.is_weak {
                *kept = (module, false);
            }
        }
    }
    for symbol in &mut program.symbols {
        let namesakes = private.get_mut(symbol.name.as_str()).filter(|_| symbol.is_private);
        let module = namesakes.and_then(VecDeque::pop_front);
        let module = module.or_else(|| Some(public.get(symbol.name.as_str())?.0));
        symbol.file = module.map(str::to_owned);
    }
}

/// Fills in the file of each public symbol that one of these objects defines.
pub fn from_definitions(program: &mut Program, objects: &[(String, Program)]) {
    let mut definitions = Vec::from_iter(
        objects.iter().flat_map(|(file, object)| object.symbols.iter().map(move |it| (it, file))),
    );
    // The last one counts, and the linker keeps the first strong one.
    definitions.sort_by_key(|(symbol, _)| (symbol.is_private, symbol.is_weak));
    let files =
        HashMap::<_, _>::from_iter(definitions.iter().rev().map(|(it, file)| (&it.name, *file)));
    for symbol in program.symbols.iter_mut().filter(|it| it.file.is_none() && !it.is_private) {
        symbol.file = files.get(&symbol.name).map(|&file| file.clone());
    }
}

/// Fills in what debug information left open.
pub fn from_logs(program: &mut Program, decisions: &[Decision]) {
    let mut modules: HashMap<&str, Vec<&str>> = HashMap::new();
    for decision in decisions {
        let known = modules.entry(&decision.symbol).or_default();
        if known.last() != Some(&decision.module.as_str()) {
            known.push(&decision.module);
        }
    }
    for symbol in program.symbols.iter_mut().filter(|symbol| symbol.file.is_none()) {
        let mut logged = modules.get(symbol.name.as_str()).cloned().unwrap_or_default();
        logged.retain(|file| symbol.unit.as_ref().is_none_or(|unit| unit.may_be(file)));
        logged.sort_unstable();
        logged.dedup();
        if logged.len() == 1 || symbol.unit.is_none() {
            symbol.file = logged.first().map(|&file| file.to_owned());
        }
    }
}

/// For each symbol of an input but no file: the path that the input's other symbols have, or the
/// only known path with the input's name, or else that name.
pub fn from_units(symbols: &mut [(Option<&Unit>, Option<String>)]) {
    let (mut by_unit, mut by_name) = (HashMap::new(), HashMap::new());
    for (unit, file) in symbols.iter() {
        let Some(file) = file else { continue };
        if let Some(unit) = unit.filter(|unit| unit.may_be(file)) {
            by_unit.entry(unit).or_insert_with(|| file.clone());
        }
        let only = by_name.entry(file_name(file).to_owned()).or_insert_with(|| Some(file.clone()));
        only.take_if(|only| only != file);
    }
    for (unit, file) in symbols.iter_mut().filter(|(_, file)| file.is_none()) {
        let Some(unit) = *unit else { continue };
        let path = by_unit.get(unit).or_else(|| by_name.get(&unit.name)?.as_ref());
        *file = Some(path.unwrap_or(&unit.name).clone());
    }
}
