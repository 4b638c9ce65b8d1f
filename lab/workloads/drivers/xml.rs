//! xml FILE: reads a document, and writes it again with indents.
use xml::{EmitterConfig, ParserConfig};

fn main() {
    let document = std::fs::read(std::env::args().nth(1).unwrap()).unwrap();
    let mut output = Vec::new();
    let mut writer = EmitterConfig::new().perform_indent(true).create_writer(&mut output);
    for event in ParserConfig::new().trim_whitespace(true).create_reader(&document[..]) {
        if let Some(event) = event.unwrap().as_writer_event() {
            writer.write(event).unwrap();
        }
    }
    println!("{}", output.len());
}
