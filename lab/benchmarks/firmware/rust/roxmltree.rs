//! Lists a device's registers from their description in XML.

use roxmltree::Document;
use std::collections::BTreeMap;
use std::hint::black_box;

const DEVICE: &str = r#"<?xml version="1.0"?>
<device xmlns="urn:device">
  <!-- The serial port -->
  <register name="status" offset="1c">Busy &amp; full</register>
  <register name="data" offset="04"><![CDATA[<byte>]]></register>
</device>"#;

fn main() {
    let device = Document::parse(black_box(DEVICE)).unwrap();
    let mut registers = BTreeMap::new();
    for node in device.descendants().filter(|it| it.has_tag_name(("urn:device", "register"))) {
        let offset = u32::from_str_radix(node.attribute("offset").unwrap(), 16).unwrap();
        let (name, text) = (node.attribute("name").unwrap(), node.text().unwrap());
        registers.insert(offset, format!("{offset:#04x} {name}: {text}"));
    }
    let lines: Vec<_> = registers.into_values().collect();
    assert_eq!(lines, ["0x04 data: <byte>", "0x1c status: Busy & full"]);
    println!("{}", Document::parse(black_box("<a><b></a>")).unwrap_err());
}
