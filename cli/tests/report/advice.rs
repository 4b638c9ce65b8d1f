//! What the policies of run time say.

use crate::{Workspace, having};
use serde_json::json;

const REGIONS: &str = "\
extern \"C\" int omp_get_thread_num();
void scale(int n, float *y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] *= 2;
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[i] = omp_get_thread_num();
}
void offload(int n, float *y) {
#pragma omp target teams distribute parallel for map(tofrom : y[:n])
  for (int i = 0; i < n; i++) y[i] += 1;
}
";

#[test]
fn a_build_folder_gives_each_region_at_its_line() {
    let workspace = Workspace::new("-Oz");
    workspace.write("loops/a.cpp", REGIONS);
    workspace.write(
        "loops/b.c",
        "static const int t[] = {1, 9, 3, 4, 8, 6, 7, 2};\nint f(int i) { return t[i]; }",
    );
    let entry = |file, flags| json!({"directory": ".", "file": file, "command": format!("cc {flags} -c {file}")});
    let database = json!([entry("a.cpp", "-O2 -fopenmp"), entry("b.c", "-Oz")]);
    workspace.write("loops/compile_commands.json", database.to_string());
    let report = workspace.report("loops");
    assert_eq!(report["policies"][4], "openmp");

    let regions = having(&report["advice"], "policy", "openmp");
    let at = |line: u32| regions.iter().find(|region| region["at"]["line"] == line).unwrap();
    assert_eq!(at(3)["function"], "scale(int, float*)");
    assert!(at(5)["text"].as_str().unwrap().starts_with("left alone: it calls omp_get_thread_num"));
    let text = |policy| having(&report["advice"], "policy", policy)[0]["text"].to_string();
    assert!(text("device").contains("'offload(int, float*)#0'"), "{}", text("device"));
    assert!(text("numa").contains("threads"), "{}", text("numa"));
    assert_eq!(having(&report["decisions"], "action", "narrow-tables")[0]["at"]["line"], 2);
}

#[test]
fn a_users_own_build_gives_advice_files_and_remarks() {
    let workspace = Workspace::new("-Oz");
    workspace.write("a.cpp", REGIONS);
    workspace.llvm("clang", "-O2 -fopenmp -c a.cpp -o stock");
    let settings = "AUSPEX_ADVICE=advice AUSPEX_LOG=logs -foptimization-record-file=a.opt.yaml";
    workspace.llvm("clang", &format!("-O2 -fopenmp -c a.cpp -o auspex PLUGIN {settings}"));

    let report = workspace.report("stock auspex --logs logs --advice advice");
    assert_eq!(
        having(&report["advice"], "policy", "device")[0]["function"],
        "offload(int, float*)#0"
    );
    assert_eq!(having(&report["advice"], "policy", "numa")[0]["at"]["line"], 3);
    assert!(report["notes"].to_string().contains("choices of openmp"));

    let all = "stock auspex --logs logs --advice advice --remarks .";
    let report = workspace.report(all);
    assert_eq!(having(&report["advice"], "policy", "openmp")[0]["at"]["line"], 3);
    assert_eq!(having(&report["advice"], "policy", "device").len(), 1);

    for (folder, suffix) in [
        ("advice", "device.json"),
        ("advice", "numa.json"),
        ("logs", "openmp.jsonl"),
        (".", "yaml"),
    ] {
        let file = workspace.find(folder, suffix);
        let whole = workspace.read(&file);
        workspace.write(&file, &whole[..whole.len() - 9]);
        let message = workspace.fail(&format!("report {all}"));
        assert!(message.contains(&format!("'{file}'")), "{message}");
        workspace.write(&file, whole);
    }
}
