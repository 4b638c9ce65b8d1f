//! Works out a formula, both as it is parsed and once it is compiled.

use fasteval::{Compiler, Evaler, Parser, Slab};
use std::collections::BTreeMap;
use std::hint::black_box;

fn main() -> Result<(), fasteval::Error> {
    let formula = black_box("max(volts ^ 2 / ohms, 1) + round(sin(pi() / 2)) * (volts > 5)");
    let mut slab = Slab::new();
    let compiled = Parser::new().parse(formula, &mut slab.ps)?;
    let compiled = compiled.from(&slab.ps).compile(&slab.ps, &mut slab.cs);
    for (volts, expected) in [(1.0, 1.0), (4.0, 2.0), (12.0, 19.0)] {
        let mut values = BTreeMap::from([("volts", volts), ("ohms", 8.0)]);
        assert_eq!(fasteval::ez_eval(formula, &mut values)?, expected);
        assert_eq!(compiled.eval(&slab, &mut values)?, expected);
    }
    println!("{}", fasteval::ez_eval(black_box("1 +"), &mut fasteval::EmptyNamespace).unwrap_err());
    Ok(())
}
