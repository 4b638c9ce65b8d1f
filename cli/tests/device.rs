//! `auspex sweep device`, `train device` and `evaluate device`. The sweeps run on PoCL, and no test
//! depends on how fast it is. Needs `cargo build --release` first.

use auspex_policy::Policy;
use auspex_policy::device::table::{self, Row};
use auspex_policy::device::{Device, SCHEMA};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNELS: &str = include_str!("../../examples/demo/device/kernels.cl");
const HOST_AS_DEVICE: &str = "-fopenmp-targets=x86_64-pc-linux-gnu";
const DATA: &str = "--table runs/device.csv --ir runs/ir";

struct Folder(tempfile::TempDir);

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

impl Folder {
    fn new() -> Folder {
        let folder = Folder(tempfile::Builder::new().prefix("it's a sweep").tempdir().unwrap());
        folder.write("kernels.cl", KERNELS);
        folder
    }

    fn simulated() -> Folder {
        let folder = Folder::new();
        folder.auspex("sweep device kernels.cl --simulate --groups 64 -o runs", 0);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn rows(&self) -> Vec<Row> {
        table::read(&self.path("runs/device.csv")).unwrap()
    }

    /// Standard output, then standard error. OpenCL shows two devices of PoCL's, and no other.
    fn run(&self, command: &mut Command, status: i32) -> (String, String) {
        command.env("OCL_ICD_VENDORS", "pocl.icd");
        if !command.get_envs().any(|(name, _)| name == "POCL_DEVICES") {
            command.env("POCL_DEVICES", "basic pthread");
        }
        command.env("POCL_CACHE_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl"));
        let output = command.current_dir(&self.0).output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        assert_eq!(output.status.code(), Some(status), "{command:?}: {stderr}");
        (stdout, stderr)
    }

    fn auspex(&self, arguments: &str, status: i32) -> (String, String) {
        self.run(Command::new(env!("CARGO_BIN_EXE_auspex")).args(arguments.split(' ')), status)
    }

    fn evaluate(&self, more: &str) -> Value {
        serde_json::from_str(&self.auspex(&format!("evaluate device {DATA} {more}"), 0).0).unwrap()
    }
}

#[test]
fn the_example_goes_from_kernels_to_dispatch_on_pocl() {
    let folder = Folder::new();
    let mut example = Command::new(repository().join("examples/demo/device/run.sh"));
    example.args(". --gpu 1 --sizes 64,4096 --groups 64 --repeats 3".split(' '));
    let (launches, messages) = folder.run(&mut example, 0);
    assert_eq!(launches.lines().filter(|line| line.contains(" bytes: ")).count(), 6);
    assert!(messages.contains("kernel 'settle'") && !messages.contains("warning"), "{messages}");

    let rows = folder.rows();
    assert_eq!(Vec::from_iter(rows.iter().map(|row| row.transfer)), [512, 32768, 512, 32768]);
    assert!(rows.iter().all(|row| row.cpu.is_some() && row.gpu.is_some() && !row.is_simulated));
    assert_eq!(folder.read("runs/all-devices.csv").lines().count(), 1 + 2 * rows.len());
}

#[test]
fn a_failed_run_leaves_an_empty_time_and_other_rows_stay() {
    let folder = Folder::simulated();
    let before = folder.rows();
    folder.write("eight.h", "#define EIGHT (SEVEN + 1)");
    folder.write(
        "odd.cl",
        "// auspex launch: fine[n](out int[n])\n// auspex launch: mistyped[n](char 1, out int[n])\n\
         #include \"eight.h\"\n\
         kernel void fine(global int *out) { out[get_global_id(0)] = EIGHT; }\n\
         kernel void mistyped(long value, global int *out) { *out = value; }",
    );
    let (_, messages) =
        folder.auspex("sweep device odd.cl --sizes 64,65 --groups 64 -o runs -- -DSEVEN=7", 1);
    for expected in ["found no GPU", "does not divide", "parameter's type", "kernel 'mistyped'"] {
        assert!(messages.contains(expected), "{messages}");
    }
    let rows = folder.rows();
    let (kept, added) = rows.split_at(before.len());
    assert_eq!(kept, before);
    assert_eq!(Vec::from_iter(added.iter().map(Row::faster)), [Some(Device::Cpu), None]);
}

#[test]
fn an_opencl_kernel_that_crashes_or_hangs_costs_only_its_own_times() {
    let folder = Folder::new();
    folder.write(
        "bad.cl",
        "// auspex launch: risky[n](int n, out int[n])\n\
         kernel void risky(int n, volatile global int *out) {\n\
           if (n == 2) out[1L << 44] = 1;\n\
           while (n == 3) out[0] = 1;\n\
         }",
    );
    folder.auspex("sweep device bad.cl --sizes 1 --groups 1 --repeats 1 -o warm", 0);
    let sweep =
        "sweep device bad.cl --sizes 2,3,4 --groups 1 --repeats 1 --launch-timeout 3 -o runs";
    let mut command = Command::new(env!("CARGO_BIN_EXE_auspex"));
    let (_, messages) = folder.run(command.args(sweep.split(' ')).env("POCL_DEVICES", "basic"), 0);
    assert!(messages.contains("did not finish"), "{messages}");
    assert_eq!(
        Vec::from_iter(folder.rows().iter().map(|it| it.cpu.is_some())),
        [false, false, true]
    );
}

#[test]
fn a_target_program_is_timed_past_regions_that_crash_or_hang() {
    let folder = Folder::new();
    folder.write("regions.c", include_str!("device-regions.c"));
    let sweep = "sweep device regions.c --input 1000 --repeats 1 --launch-timeout 1 -o runs";
    let (_, messages) = folder.auspex(&format!("{sweep} -- {HOST_AS_DEVICE}"), 0);
    for expected in
        ["'main#1' failed on the device", "'main#2' failed on the host", "not finish in 1s"]
    {
        assert!(messages.contains(expected), "{messages}");
    }
    let rows = folder.rows();
    let summary = |it: &Row| (it.transfer, it.kept, it.cpu.is_some(), it.gpu.is_some());
    assert_eq!(
        Vec::from_iter(rows.iter().map(|it| &it.kernel[..])),
        ["main#0", "main#1", "main#2", "main#3", "main#4"]
    );
    let expected = [
        (12000, 0, true, true),
        (0, 0, true, false),
        (0, 0, false, true),
        (8000, 4000, true, true),
        (0, 4000, true, true),
    ];
    assert_eq!(Vec::from_iter(rows.iter().map(summary)), expected);
    assert_eq!(folder.evaluate("--json")["skipped"], Value::Array(Vec::new()));
}

#[test]
fn a_program_that_cannot_be_swept_is_refused_with_the_cause() {
    let folder = Folder::new();
    folder.write("plain.c", "int main(void) { return 0; }");
    for (arguments, named) in [
        ("plain.c", "no `omp target` region"),
        ("plain.c kernels.cl", "'kernels.cl' is no C or C++ source"),
        ("plain.c --simulate", "--simulate is for OpenCL"),
        ("missing.c", "missing.c"),
        ("kernels.cl --input 5", "--input is for a C or C++ program"),
    ] {
        let (_, message) =
            folder.auspex(&format!("sweep device {arguments} -o runs -- {HOST_AS_DEVICE}"), 1);
        assert!(message.contains(named), "{message}");
    }
}

#[test]
fn weights_that_have_read_unlabelled_ir_go_on_to_learn_times() {
    let folder = Folder::simulated();
    let model = |name: &str| std::fs::read(folder.path(name).join("device.onnx")).unwrap();
    folder.auspex(&format!("train device {DATA} --from-stock --budget 0 -o blank"), 0);
    folder.auspex(
        &format!("train device {DATA} --from-stock --unlabelled runs/ir --budget 0 -o read"),
        0,
    );
    assert!(model("blank") != model("read"));
    folder.auspex(&format!("train device {DATA} --from read --budget 20 -o models"), 0);
    assert!(folder.evaluate("--json --models models")["accuracy"].as_f64().unwrap() > 0.9);
}

#[test]
fn a_source_that_cannot_be_swept_is_named_with_the_cause() {
    let folder = Folder::new();
    for (source, named) in [
        ("kernel void f() {}", "no comment such as"),
        ("// auspex launch: g[n]()\nkernel void f() {}", "no kernel 'g'"),
        ("// auspex launch: f[n]()\nkernel void f(int a) {}", "takes 1 arguments"),
        ("// auspex launch: f[n]()\nkernel void f() { oops; }", "undeclared identifier 'oops'"),
    ] {
        folder.write("bad.cl", source);
        let (_, message) = folder.auspex("sweep device bad.cl --simulate -o runs", 1);
        assert!(message.contains("'bad.cl'") && message.contains(named), "{message}");
    }
}

#[test]
fn a_size_with_a_thousands_comma_is_not_two_sizes() {
    let (_, message) = Folder::new().auspex("sweep device kernels.cl --sizes 1,024 -o runs", 2);
    assert!(message.contains("thousands"), "{message}");
}

#[test]
fn the_simulated_gpu_is_close_to_the_measured_one() {
    let folder = Folder::new();
    let measurements = repository().join("lab");
    std::fs::copy(measurements.join("opencl/kernels/vector_add.cl"), folder.path("add.cl"))
        .unwrap();
    let measured = table::read(&measurements.join("tables/device.csv")).unwrap();
    let sizes =
        Vec::from_iter(measured.iter().step_by(3).map(|row| (row.transfer / 12).to_string()));
    folder
        .auspex(&format!("sweep device add.cl --simulate -o runs --sizes {}", sizes.join(",")), 0);
    let simulated = folder.rows();
    let error = |real: &Row| {
        let same =
            simulated.iter().find(|it| (it.transfer, it.group) == (real.transfer, real.group));
        (same.unwrap().gpu.unwrap() / real.gpu.unwrap() - 1.0).abs()
    };
    let mut errors: Vec<f64> = measured.iter().map(error).collect();
    errors.sort_by(f64::total_cmp);
    assert!(errors[errors.len() / 2] < 0.15 && errors[errors.len() - 1] < 0.4, "{errors:?}");
}

#[test]
fn data_that_is_kept_on_the_simulated_gpu_is_not_copied() {
    let folder = Folder::new();
    folder.auspex(
        "sweep device kernels.cl --simulate --sizes 4194304 --groups 256 --kept 0,100 -o runs",
        0,
    );
    let rows = Vec::from_iter(folder.rows().into_iter().filter(|row| row.kernel == "scale"));
    let summary = Vec::from_iter(rows.iter().map(|row| (row.transfer, row.kept, row.faster())));
    assert_eq!(summary, [(1 << 25, 0, Some(Device::Cpu)), (0, 1 << 25, Some(Device::Gpu))]);
    assert_eq!(folder.evaluate("--json")["accuracy"], 1.0);
}

#[test]
fn training_learns_a_machine_on_which_everything_is_the_other_way_round() {
    let folder = Folder::simulated();
    let table = folder.read("runs/device.csv").replace("simulated", "measured");
    folder.write(
        "runs/device.csv",
        &table.replace("runtime_cpu,runtime_gpu", "runtime_gpu,runtime_cpu"),
    );
    assert!(folder.evaluate("--json")["accuracy"].as_f64().unwrap() < 0.2);

    folder.auspex(&format!("train device {DATA} --budget 50 -o models"), 0);
    let report = folder.evaluate("--json --models models");
    assert!(
        report["accuracy"].as_f64().unwrap() > 0.9 && report["speedup"].as_f64().unwrap() > 1.0
    );
    assert!(folder.read("models/device.card.md").contains("a model trained on measured times"));

    let mut again = Command::new(env!("CARGO_BIN_EXE_auspex"));
    again.args(format!("train device {DATA} --budget 50 -o again").split(' '));
    folder.run(again.env("RAYON_NUM_THREADS", "1"), 0);
    let model = |name: &str| std::fs::read(folder.path(name).join("device.onnx")).unwrap();
    assert!(model("models") == model("again"));

    folder.auspex(&format!("train device {DATA} --budget 0 -o start"), 0);
    assert!(model("start") == Policy::of(&SCHEMA).embedded_model.unwrap());

    let folded = folder.evaluate("--json --folds row --budget 5");
    assert_eq!(folded["rows"], report["rows"]);
    assert!(folded["forest_alone"]["accuracy"].as_f64().unwrap() > 0.8);
}

#[test]
fn rows_without_usable_ir_get_the_cpu_and_still_count() {
    let folder = Folder::simulated();
    folder.write("runs/ir/broken.ll", "define nonsense");
    folder.write(
        "runs/device.csv",
        "benchmark,ir_file,transfer,wgsize,runtime_cpu,runtime_gpu\n\
         suite-settle,kernels.bc,64,64,16,1\nsuite-scale,kernels.bc,64,64,1,4\n\
         x,broken.ll,64,64,1,16\nx,missing.ll,64,64,1,\nx,kernels.bc,64,64,,\n",
    );
    folder.auspex("make-model always -o always", 0);
    let report = folder.evaluate("--json --models always");
    let choices = report["outcomes"].as_array().unwrap().iter().map(|it| &it["choice"]);
    assert_eq!(Vec::from_iter(choices), ["GPU", "GPU", "CPU", "CPU"]);
    assert_eq!((&report["accuracy"], &report["failed_rows"]), (&0.75.into(), &1.into()));
    assert!((report["speedup"].as_f64().unwrap() - 4f64.cbrt()).abs() < 1e-9);

    let (_, warnings) = folder.auspex(&format!("evaluate device {DATA}"), 0);
    assert!(warnings.contains("broken.ll") && warnings.contains("missing.ll"), "{warnings}");
}
