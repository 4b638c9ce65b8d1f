//! The bytes of each symbol, file and section in a series of programs: stock, then with one more
//! policy each time, and last the Auspex build.

use super::heat::Heat;
use super::names::{demangle, file_name, whole_name};
use super::origins;
use super::program::{Class, Program, Symbol, Unit};
use rayon::prelude::*;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The file of the bytes that no symbol claims.
pub const NO_SYMBOL: &str = "(no symbol)";
pub const UNKNOWN_FILE: &str = "(unknown file)";

/// One number for each program of the series.
#[derive(Clone, Default)]
pub struct Bytes(pub Vec<u64>);

#[derive(Serialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub total: Bytes,
    /// What each step of the series adds.
    pub policies: Vec<String>,
    pub classes: BTreeMap<Class, Bytes>,
    pub sections: BTreeMap<String, Bytes>,
    pub files: BTreeMap<String, Bytes>,
    pub symbols: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub name: String,
    pub symbol: String,
    pub kind: Kind,
    pub file: String,
    #[serde(flatten)]
    pub bytes: Bytes,
    #[serde(flatten)]
    pub heat: Option<Heat>,
    #[serde(skip)]
    is_private: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Function,
    Data,
    /// What no symbol claims of one section.
    Remainder,
}

impl Bytes {
    pub fn baseline(&self) -> u64 {
        self.0[0]
    }

    pub fn auspex(&self) -> u64 {
        self.0[self.0.len() - 1]
    }

    pub fn change(&self) -> i64 {
        self.auspex() as i64 - self.baseline() as i64
    }

    pub fn by_policy(&self) -> Vec<i64> {
        self.0.windows(2).map(|pair| pair[1] as i64 - pair[0] as i64).collect()
    }

    /// Some of these bytes, as a percentage of stock's.
    pub fn percent(&self, part: i64) -> f64 {
        100.0 * part as f64 / self.baseline().max(1) as f64
    }

    pub fn add(&mut self, other: &Bytes) {
        self.0.resize(other.0.len(), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(sum, bytes)| *sum += bytes);
    }
}

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Ends {
            baseline_bytes: u64,
            auspex_bytes: u64,
            by_policy: Vec<i64>,
        }
        let (baseline_bytes, auspex_bytes) = (self.baseline(), self.auspex());
        Ends { baseline_bytes, auspex_bytes, by_policy: self.by_policy() }.serialize(serializer)
    }
}

/// That of its row. GCC numbers a function's static variables, so they keep their numbers.
fn name_of(symbol: &Symbol) -> &str {
    if symbol.is_function || symbol.is_from_lto { whole_name(&symbol.name) } else { &symbol.name }
}

impl Comparison {
    pub fn of(programs: &[&Program], policies: Vec<String>) -> Comparison {
        let zero = || Bytes(vec![0; programs.len()]);
        let (mut classes, mut sections) = (BTreeMap::new(), BTreeMap::new());
        let mut unclaimed = BTreeMap::new();
        for (stage, program) in programs.iter().enumerate() {
            for section in &program.sections {
                classes.entry(section.class).or_insert_with(zero).0[stage] += section.bytes;
                sections.entry(section.name.clone()).or_insert_with(zero).0[stage] += section.bytes;
                if section.unclaimed > 0 {
                    unclaimed.entry(&*section.name).or_insert_with(zero).0[stage] +=
                        section.unclaimed;
                }
            }
            if program.unused_shared_bytes > 0 {
                unclaimed.entry("shared code").or_insert_with(zero).0[stage] +=
                    program.unused_shared_bytes;
            }
        }
        let mut symbols = join(programs);
        symbols.par_iter_mut().for_each(|row| row.name = demangle(&row.symbol));
        symbols.par_sort_by(|one, other| (&one.file, &one.name).cmp(&(&other.file, &other.name)));
        symbols.extend(unclaimed.into_iter().map(|(section, bytes)| Row {
            name: format!("rest of {section}"),
            symbol: section.into(),
            kind: Kind::Remainder,
            file: NO_SYMBOL.into(),
            bytes,
            heat: None,
            is_private: false,
        }));
        let (mut total, mut files) = (zero(), BTreeMap::<String, Bytes>::new());
        sections.values().for_each(|bytes| total.add(bytes));
        symbols.iter().for_each(|row| files.entry(row.file.clone()).or_default().add(&row.bytes));
        Comparison { total, policies, classes, sections, files, symbols }
    }

    /// Adds another project, which was built in the same steps.
    pub fn extend(&mut self, other: Comparison) {
        fn sum<Key: Ord>(sums: &mut BTreeMap<Key, Bytes>, more: BTreeMap<Key, Bytes>) {
            more.into_iter().for_each(|(key, bytes)| sums.entry(key).or_default().add(&bytes));
        }
        self.total.add(&other.total);
        sum(&mut self.classes, other.classes);
        sum(&mut self.sections, other.sections);
        sum(&mut self.files, other.files);
        self.symbols.extend(other.symbols);
    }

    pub fn index(&self) -> Index<'_> {
        let mut by_symbol: HashMap<_, Vec<_>> = HashMap::new();
        for (number, row) in self.symbols.iter().enumerate() {
            by_symbol.entry(row.symbol.as_str()).or_default().push((number, row));
        }
        let file_names = self.files.keys().map(|file| file_name(file)).collect();
        Index { by_symbol, files: &self.files, file_names }
    }
}

/// One row for each symbol of any program, under the file that the latest program gives it.
fn join<'a>(programs: &[&'a Program]) -> Vec<Row> {
    // Namesakes go by their inputs, unless LTO has hidden those in any of the programs.
    let all = programs.iter().flat_map(|program| &program.symbols);
    let unplaced: HashSet<&str> = all.filter(|symbol| symbol.is_from_lto).map(name_of).collect();
    let identity = |symbol: &'a Symbol| {
        let name = name_of(symbol);
        (name, symbol.unit.as_ref().filter(|_| symbol.is_private && !unplaced.contains(name)))
    };
    let (mut rows, mut numbers) = (Vec::new(), HashMap::<_, usize>::new());
    let mut sources: Vec<(Option<&Unit>, Option<String>)> = Vec::new();
    for (stage, program) in programs.iter().enumerate().rev() {
        // Two builds may spell a path differently, as from two checkouts.
        let known: HashSet<&String> = sources.iter().flat_map(|(_, file)| file).collect();
        let respelt = |symbol: &'a Symbol| {
            let file = symbol.file.as_ref().filter(|file| !known.contains(file))?;
            let later = sources[*numbers.get(&identity(symbol))?].1.as_ref()?;
            (file_name(file) == file_name(later)).then(|| (file.clone(), later.clone()))
        };
        let spellings: HashMap<String, String> =
            program.symbols.iter().filter_map(respelt).collect();

        for symbol in &program.symbols {
            let number = *numbers.entry(identity(symbol)).or_insert(rows.len());
            if number == rows.len() {
                sources.push((symbol.unit.as_ref(), None));
                rows.push(Row {
                    name: String::new(),
                    symbol: name_of(symbol).into(),
                    kind: if symbol.is_function { Kind::Function } else { Kind::Data },
                    file: String::new(),
                    bytes: Bytes(vec![0; programs.len()]),
                    heat: None,
                    is_private: identity(symbol).1.is_some(),
                });
            }
            rows[number].bytes.0[stage] += symbol.bytes;
            sources[number].0 = sources[number].0.or(symbol.unit.as_ref());
            if let Some(file) = &symbol.file {
                sources[number]
                    .1
                    .get_or_insert_with(|| spellings.get(file).unwrap_or(file).clone());
            }
        }
    }
    origins::from_units(&mut sources);
    for (row, (_, file)) in rows.iter_mut().zip(sources) {
        row.file = file.unwrap_or_else(|| UNKNOWN_FILE.into());
    }
    rows
}

/// Finds the rows that logs speak of.
pub struct Index<'a> {
    by_symbol: HashMap<&'a str, Vec<(usize, &'a Row)>>,
    files: &'a BTreeMap<String, Bytes>,
    file_names: HashSet<&'a str>,
}

impl Index<'_> {
    /// The row of the symbol that `module` means by this name.
    pub fn find(&self, module: &str, symbol: &str) -> Option<usize> {
        let rows = self.by_symbol.get(symbol).or_else(|| self.by_symbol.get(whole_name(symbol)))?;
        let first = |fits: &dyn Fn(&Row) -> bool| rows.iter().find(|(_, row)| fits(row));
        let name = file_name(module);
        // They are in the order of their files.
        let own = rows.binary_search_by(|(_, row)| row.file.as_str().cmp(module));
        let found = own
            .ok()
            .map(|index| &rows[index])
            .or_else(|| first(&|row| !row.is_private))
            .or_else(|| {
                first(&|row| !self.files.contains_key(module) && file_name(&row.file) == name)
            })
            // Under LTO, the module is the whole program.
            .or_else(|| first(&|_| !self.file_names.contains(name)));
        found.map(|&(number, _)| number)
    }
}
