//! Random records, indexes and queries give the answers that SQLite gives.

use anyhow::Result;
use fastrand::Rng;
use rusqlite::Connection;
use stratal_record_layer::Continuation;
use stratal_record_layer::prelude::*;

const COLUMNS: [&str; 6] = ["g", "id", "n", "x", "s", "z"];
const TEXTS: [&str; 7] = ["", "a", "ab", "abc", "b", "é", "éa"];

#[derive(Clone, PartialEq, prost::Message, Describe)]
struct Row {
    #[prost(sint32, tag = 1)]
    g: i32,
    #[prost(int64, tag = 2)]
    id: i64,
    #[prost(int64, optional, tag = 6)]
    n: Option<i64>,
    #[prost(double, optional, tag = 12)]
    x: Option<f64>,
    #[prost(string, optional, tag = 16)]
    s: Option<String>,
    #[prost(uint32, tag = 17)]
    z: u32,
    #[prost(int32, repeated, tag = 18)]
    list: Vec<i32>,
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn row(random: &mut Rng) -> Row {
    Row {
        g: random.i32(-1..2),
        id: random.i64(-3..12),
        n: Some(random.i64(-2..4)).filter(|_| random.u8(..4) > 0),
        x: Some(f64::from(random.i32(-3..4)) / 2.0).filter(|_| random.u8(..4) > 0),
        s: Some(pick(random, &TEXTS).into()).filter(|_| random.u8(..4) > 0),
        z: random.u32(..3),
        list: (0..pick(random, &[0, 1, 3])).map(|_| random.i32(-1..4)).collect(),
    }
}

fn index(random: &mut Rng, name: String) -> Index {
    let part = |random: &mut Rng| match random.u8(..6) {
        0 => Key::each("list"),
        _ => Key::field(pick(random, &COLUMNS)),
    };
    let key = Key::concat(Vec::from_iter((0..random.u8(1..4)).map(|_| part(random))));
    match random.u8(..3) {
        0 => Index::value(name, key).covering(pick(random, &COLUMNS)),
        _ => Index::value(name, key),
    }
}

fn predicate(random: &mut Rng, is_text: bool) -> String {
    let value = |random: &mut Rng| match random.u8(..16) {
        0 => "NULL".into(),
        _ if is_text => format!("'{}'", pick(random, &TEXTS)),
        1..4 => format!("{}.5", random.i32(-2..3)),
        _ => random.i32(-2..5).to_string(),
    };
    let not = pick(random, &["", "", "NOT "]);
    match random.u8(..10) {
        0 => format!("IS {not}NULL"),
        1 => format!("{not}IN ({}, {}, {})", value(random), value(random), value(random)),
        2 => format!("{not}BETWEEN {} AND {}", value(random), value(random)),
        3 | 4 if is_text => format!("{not}LIKE '{}%'", pick(random, &TEXTS)),
        _ => format!(
            "{} {}",
            pick(random, &["=", "=", "=", "<>", "<", "<=", ">", ">="]),
            value(random)
        ),
    }
}

/// Our text and SQLite's, which differ only where a list is tested.
fn condition(random: &mut Rng, depth: u32) -> [String; 2] {
    match random.u8(..if depth == 0 { 6 } else { 14 }) {
        0 => {
            let test = predicate(random, false);
            let any = format!("EXISTS (SELECT 1 FROM json_each(list) WHERE value {test})");
            [format!("ANY list {test}"), format!("CASE WHEN list <> '[]' THEN {any} END")]
        }
        1..6 => {
            let column = pick(random, &COLUMNS);
            let test = format!("{column} {}", predicate(random, column == "s"));
            [test.clone(), test]
        }
        6 => condition(random, depth - 1).map(|inner| format!("NOT ({inner})")),
        7 => condition(random, depth - 1).map(|inner| format!("({inner})")),
        _ => {
            let (left, right) = (condition(random, depth - 1), condition(random, depth - 1));
            let word = pick(random, &["AND", "AND", "OR"]);
            [0, 1].map(|side| format!("{} {word} {}", left[side], right[side]))
        }
    }
}

fn paged(store: &RecordStore, query: &Query, options: ScanOptions) -> Result<Vec<Row>> {
    let (mut found, mut options) = (Vec::new(), options);
    while !options.after.as_ref().is_some_and(Continuation::is_end) {
        let page =
            store.read(|tx| tx.of()?.query(query.clone().options(options.clone()))?.page())?;
        found.extend(page.items);
        options.after = Some(Continuation::from_bytes(&page.continuation.to_bytes())?);
    }
    Ok(found)
}

fn fill(random: &mut Rng) -> Result<(RecordStore, Connection)> {
    let indexes = (0..random.u8(..6)).map(|number| index(random, number.to_string()));
    let schema = Schema::builder().record::<Row>(["g", "id"]);
    let store =
        RecordStore::open("memory:", indexes.fold(schema, |s, i| s.index("Row", i)).build()?)?;
    let sqlite = Connection::open_in_memory()?;
    sqlite.execute_batch("CREATE TABLE t (g INT, id INT, n INT, x REAL, s TEXT, z INT, list TEXT, PRIMARY KEY (g, id))")?;
    for _ in 0..60 {
        let row = row(random);
        if random.u8(..6) == 0 {
            store.delete::<Row>((row.g, row.id))?;
            sqlite.execute("DELETE FROM t WHERE g = ? AND id = ?", (row.g, row.id))?;
        } else {
            store.save(&row)?;
            let values = (row.g, row.id, row.n, row.x, row.s, row.z, format!("{:?}", row.list));
            sqlite.execute("REPLACE INTO t VALUES (?, ?, ?, ?, ?, ?, ?)", values)?;
        }
    }
    Ok((store, sqlite))
}

#[test]
fn answers_equal_sqlites_at_every_page_size_in_both_directions() -> Result<()> {
    let mut kinds = ["index", "union of", "covering index", "sort by", "in reverse", "primary key"]
        .map(|kind| (kind, 0));
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        let (store, sqlite) = fill(&mut random)?;
        assert!(store.check()?.is_consistent(), "seed {seed}");
        for _ in 0..30 {
            let depth = random.u32(..4);
            let [ours, theirs] = condition(&mut random, depth);
            let direction = pick(&mut random, &["", " DESC"]);
            let order = match random.u8(..4) {
                0 => format!(
                    "{}{direction}, g{direction}, id{direction}",
                    pick(&mut random, &COLUMNS)
                ),
                1 => format!(
                    "{}, {} DESC, g, id",
                    pick(&mut random, &COLUMNS),
                    pick(&mut random, &COLUMNS)
                ),
                _ => String::new(),
            };
            let order_by = if order.is_empty() { "" } else { "ORDER BY" };
            let select = pick(&mut random, &["*", "g, id"]);
            let text = format!("SELECT {select} FROM Row WHERE {ours} {order_by} {order}");
            let (query, context) = (text.parse::<Query>()?, format!("seed {seed}: {text}"));
            let plan = store.read(|tx| tx.of::<Row>()?.plan(&query))?.to_string();
            kinds.iter_mut().for_each(|(kind, count)| *count += usize::from(plan.contains(*kind)));

            let all = paged(&store, &query, ScanOptions::default())?;
            let mut keys: Vec<_> = all.iter().map(|row| (row.g, row.id)).collect();
            if order.is_empty() {
                keys.sort_unstable();
            }
            let order = if order.is_empty() { "g, id" } else { &order };
            let mut statement =
                sqlite.prepare(&format!("SELECT g, id FROM t WHERE {theirs} ORDER BY {order}"))?;
            let expected = statement.query_map([], |row| <(i32, i64)>::try_from(row))?;
            assert_eq!(keys, expected.collect::<Result<Vec<_>, _>>()?, "{context}\n{plan}");
            assert_eq!(store.count::<Row>(&query)?, all.len() as u64, "{context}");

            for size in 1..=all.len() + 1 {
                let reverse = size % 2 == seed as usize % 2;
                let options = ScanOptions::default().reverse(reverse);
                let options = match random.bool() {
                    true => options.limit(size),
                    false => options.scanned_record_limit(size as u64),
                };
                let mut found = paged(&store, &query, options)?;
                if reverse {
                    found.reverse();
                }
                assert_eq!(found, all, "{context}, pages of {size}, reverse {reverse}\n{plan}");
            }
        }
    }
    assert!(kinds.iter().all(|&(_, count)| count >= 10), "{kinds:?}");
    Ok(())
}
