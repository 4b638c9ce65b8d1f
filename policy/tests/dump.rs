use auspex_policy::*;
#[test]
fn dump() {
    let all = [
        inline::SCHEMA.signature(),
        tune::SCHEMA.signature(),
        merge::SCHEMA.signature(),
        openmp::inputs::DESIGN.signature(),
        device::inputs::DESIGN.signature(),
        numa::inputs::DESIGN.signature(),
    ];
    let all: Vec<_> = all.iter().map(|it| (&it.hash, it)).collect();
    std::fs::write("/tmp/stored_signatures.json", serde_json::to_string(&all).unwrap()).unwrap();
}
