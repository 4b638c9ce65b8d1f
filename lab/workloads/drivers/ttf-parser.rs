//! ttf-parser FONT REPEATS: looks up, measures and outlines glyphs.
use ttf_parser::Face;

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let bytes = std::fs::read(&arguments[1]).unwrap();
    let mut total = 0;
    for _ in 0..arguments[2].parse().unwrap() {
        let face = Face::parse(&bytes, 0).unwrap();
        for glyph in (' '..'\u{500}').filter_map(|letter| face.glyph_index(letter)) {
            total += i64::from(face.glyph_hor_advance(glyph).unwrap());
            total += face.glyph_bounding_box(glyph).map_or(0, |bounds| i64::from(bounds.height()));
        }
        total += face.names().into_iter().filter_map(|name| name.to_string()).count() as i64;
    }
    println!("{total}");
}
