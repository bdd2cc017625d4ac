//! Every real table imports with each of its values, and survives a trip through the output.

use std::collections::HashMap;
use std::fs;

use rstest::rstest;
use serde_json::Value;
use stratal_integration_tests::shared;

use crate::folder::{Folder, gunzip, json_lines};

#[rstest]
#[case::airports("airports.csv", "faa")]
#[case::planes("planes.csv", "tailnum")]
#[case::flights("flights.csv.gz", "time_hour,carrier,flight")]
fn every_cell_comes_back(#[case] file: &str, #[case] key: &str) {
    let (folder, path) = (Folder::new(), format!("data/{file}"));
    folder.link(file, &path).run(&format!("import db {file} --type t --key {key}"));
    let printed = folder.run("query db t --format jsonl");

    let text = if file.ends_with(".gz") {
        gunzip(shared(&path))
    } else {
        fs::read_to_string(shared(&path)).unwrap()
    };
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers().unwrap().clone();
    let key_columns: Vec<_> = key
        .split(',')
        .map(|name| header.iter().position(|column| column == name).unwrap())
        .collect();
    let keyed =
        |row: csv::StringRecord| (key_columns.iter().map(|&at| row[at].to_owned()).collect(), row);
    let mut rows: HashMap<Vec<_>, _> = reader.records().map(Result::unwrap).map(keyed).collect();
    for line in printed.lines() {
        let record = &json_lines(line)[0];
        let bare =
            |name| record[name].as_str().map_or_else(|| record[name].to_string(), str::to_owned);
        let row = rows.remove(&key.split(',').map(bare).collect::<Vec<_>>()).expect(line);
        for (column, cell) in header.iter().zip(&row) {
            let is_same = match record.get(column).unwrap() {
                Value::Null => cell == "NA",
                Value::String(text) => cell == text,
                number => cell.parse().ok() == number.as_f64(),
            };
            assert!(is_same, "{column} is {cell} in the file: {line}");
        }
    }
    assert_eq!(rows.len(), 0);

    for (copy, format) in [("jsonl", "jsonl"), ("csv", "csv --exact")] {
        fs::write(folder.path("printed"), folder.run(&format!("query db t --format {format}")))
            .unwrap();
        folder.run(&format!("import {copy} printed --type t --key {key}"));
        assert!(folder.run(&format!("query {copy} t --format jsonl")) == printed, "through {copy}");
    }
}
