// REQUIRES: rustc
// RUN: %{scratch}
// DEFINE: %{rustc} = RUSTC_BOOTSTRAP=1 rustc -Copt-level=z -Zllvm-plugins=%{plugin} %s -o program
// RUN: %{always} AUSPEX_LOG=always %{rustc} -Ccodegen-units=1 && ./program | FileCheck %s
// RUN: %{read-logs} always | grep 'stock=False decision=True by=model'
// RUN: %{never} AUSPEX_LOG=never %{rustc} -Ccodegen-units=4 && ./program | FileCheck %s
// RUN: %{read-logs} never | grep 'stock=True decision=False by=model'

fn digit_sum(text: &str) -> u32 {
    text.bytes().map(|digit| u32::from(digit - b'0')).sum()
}

fn main() {
    let words = std::hint::black_box(["12", "345"]);
    let sums: Vec<_> = words.iter().map(|word| digit_sum(word)).collect();
    // CHECK: [3, 12] 3
    println!("{sums:?} {}", digit_sum(words[0]));
}
