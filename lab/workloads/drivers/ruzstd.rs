//! ruzstd FILE: packs the file, and unpacks it.
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::{compress_to_vec, CompressionLevel};
use std::io::Read;

fn main() {
    let plain = std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let packed = compress_to_vec(&plain[..], CompressionLevel::Fastest);
    for _ in 0..4 {
        let mut back = Vec::new();
        StreamingDecoder::new(&packed[..]).unwrap().read_to_end(&mut back).unwrap();
        assert!(back == plain);
    }
    println!("{}", packed.len());
}
