// A panic from a call that a fragment makes is caught, and drops what it should.
// REQUIRES: rustc, x86_64
// RUN: %{scratch}
// RUN: %{only} share-fragments env RUSTC_BOOTSTRAP=1 rustc -Copt-level=z -Ccodegen-units=1 \
// RUN:   -Zllvm-plugins=%{plugin} %s -o program
// RUN: llvm-nm program | grep auspex.fragment
// RUN: ./program | FileCheck %s
// CHECK: 16 caught, 36 dropped

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static DROPPED: AtomicU64 = AtomicU64::new(0);

struct Lock(u64);

impl Drop for Lock {
    fn drop(&mut self) {
        DROPPED.fetch_add(self.0, Relaxed);
    }
}

#[inline(never)]
fn limit(value: u64, low: u64, high: u64) {
    assert!((low..high).contains(&value));
}

fn worker<const N: u64>(value: u64) {
    if value == N + 77 {
        println!("near {N}");
    }
    limit(value, 0x10_0000_0000, 0x20_0000_0000);
    let _lock = Lock(N);
    limit(value, N, N + 1);
}

fn main() {
    std::panic::set_hook(Box::new(|_| {}));
    let workers: [fn(u64); 8] = [
        worker::<1>, worker::<2>, worker::<3>, worker::<4>, worker::<5>, worker::<6>, worker::<7>, worker::<8>,
    ];
    let mut caught = 0;
    for worker in std::hint::black_box(workers) {
        for value in [0, 0x18_0000_0000] {
            caught += u32::from(std::panic::catch_unwind(|| worker(value)).is_err());
        }
    }
    println!("{caught} caught, {} dropped", DROPPED.load(Relaxed));
}
