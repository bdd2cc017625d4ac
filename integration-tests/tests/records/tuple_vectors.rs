use anyhow::Result;
use serde_json::Value;
use stratal_record_layer::{BigInt, Element, Tuple};

fn tuple(items: &Value) -> Tuple {
    items.as_array().unwrap().iter().map(element).collect()
}

fn element(item: &Value) -> Element {
    let (kind, value) = item.as_object().unwrap().iter().next().unwrap();
    let text = || value.as_str().unwrap();
    let bytes = || hex::decode(text().replace('-', "")).unwrap();
    match kind.as_str() {
        "null" => Element::Null,
        "bytes" => Element::Bytes(bytes()),
        "string" => text().into(),
        "int" => text().parse().map_or_else(|_| big_int(text()), Element::Int),
        "float_bits" => Element::Float(f32::from_be_bytes(bytes().try_into().unwrap())),
        "double_bits" => Element::Double(f64::from_be_bytes(bytes().try_into().unwrap())),
        "bool" => value.as_bool().unwrap().into(),
        "uuid" => Element::Uuid(bytes().try_into().unwrap()),
        "versionstamp" => Element::Versionstamp(bytes().try_into().unwrap()),
        "nested" => Element::Tuple(tuple(value)),
        other => panic!("{other} is no kind of element"),
    }
}

fn big_int(decimal: &str) -> Element {
    let mut magnitude = [0u8; 255];
    for digit in decimal.chars().filter_map(|character| character.to_digit(10)) {
        magnitude.iter_mut().rev().fold(digit, |carry, byte| {
            let sum = u32::from(*byte) * 10 + carry;
            *byte = sum as u8;
            sum >> 8
        });
    }
    Element::BigInt(BigInt::new(decimal.starts_with('-'), &magnitude).unwrap())
}

#[test]
fn every_vector_packs_unpacks_and_sorts() -> Result<()> {
    let lines = std::fs::read_to_string(stratal_integration_tests::shared("vectors/tuples.jsonl"))?;
    let mut all = Vec::new();
    for line in lines.lines() {
        let vector: Value = serde_json::from_str(line)?;
        let (tuple, packed) =
            (tuple(&vector["tuple"]), hex::decode(vector["packed"].as_str().unwrap())?);
        assert_eq!(tuple.pack(), packed, "{line}");
        assert_eq!(Tuple::unpack(&packed)?, tuple, "{line}");
        all.push(tuple);
    }
    assert_eq!(all.len(), 310);
    assert!(all.is_sorted_by(|a, b| a < b));
    Ok(())
}
