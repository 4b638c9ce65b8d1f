//! rustc-demangle COUNT: demangles symbols of both schemes, and some that are not Rust's.
use rustc_demangle::demangle;

fn main() {
    let count: usize = std::env::args().nth(1).unwrap().parse().unwrap();
    let symbols = [
        "_ZN4core3fmt9Formatter9write_str17h0123456789abcdefE",
        "_ZN60_$LT$alloc..string..String$u20$as$u20$core..fmt..Display$GT$3fmt17h00ff00ff00ff00ffE",
        "_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h1122334455667788E.llvm.1234",
        "_RNvNtCs1234_5shape6circle4area",
        "_RINvNtCs9xY_4core3ptr13drop_in_placeINtNtCs77_5alloc3vec3VecTjRShEEECsab_3app",
        "_RNCNvXCs5k_3appNtB4_6ConfigNtNtCs9xY_4core5clone5Clone5clone0",
        "_RINvCs5k_3app4fillKj10_FmEuE",
        "memcpy",
    ];
    let mut total = 0;
    for (i, symbol) in symbols.iter().cycle().take(count).enumerate() {
        let name = demangle(symbol);
        total += if i % 3 == 0 { format!("{name}") } else { format!("{name:#}") }.len();
    }
    println!("{total}");
}
