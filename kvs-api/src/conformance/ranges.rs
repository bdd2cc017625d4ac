//! Row ranges, forward and in reverse.

use bytes::Bytes;

use super::fixture::{Subject, cell, grid, planted};
use crate::{
    Cell, ColumnSelection, KeyValueServiceExt, LATEST, MAX_NAME_BYTES, RangeRequest, Result,
    RowResult, Timestamp, Value,
};

/// The rows that `range` finds among `cells`, which are in order and planted at `timestamp`.
fn rows_of(cells: &[Cell], timestamp: Timestamp, range: &RangeRequest) -> Vec<RowResult<Value>> {
    let cells: Vec<(Cell, Value)> = planted(cells, timestamp);
    let rows = cells.chunk_by(|a, b| a.0.row() == b.0.row()).map(|row| RowResult {
        row: Bytes::copy_from_slice(row[0].0.row()),
        columns: row
            .iter()
            .map(|(cell, value)| (cell.column().to_vec().into(), value.clone()))
            .collect(),
    });
    if *range == range.clone().descending() { rows.rev().collect() } else { rows.collect() }
}

/// Checks the lazy form, and paging by tokens, in both directions.
fn expect(s: &Subject, range: RangeRequest, cells: &[Cell], timestamp: Timestamp) -> Result<()> {
    for range in s.both_ways(range) {
        let expected = rows_of(cells, timestamp, &range);
        let rows = s.get_range(&s.table, &range, timestamp + 1)?;
        assert_eq!(rows.collect::<Result<Vec<_>>>()?, expected, "{range:?}");

        let (mut paged, mut next) = (Vec::new(), Some(range.clone()));
        while let Some(request) = next {
            let mut pages =
                s.get_first_batch_for_ranges(&s.table, [request.clone()], timestamp + 1)?;
            let page = pages.remove(&request).expect("a page for each request");
            next = page.next_row.map(|row| request.resume_at(&row));
            paged.extend(page.rows);
        }
        assert_eq!(paged, expected, "{range:?}");
    }
    Ok(())
}

pub fn row_ranges_honour_their_bounds(s: &mut Subject) -> Result<()> {
    s.plant(&grid("bdf", "xy"), &[5])?;
    // Start, end, the rows forward, and the rows in reverse from the end down to the start.
    let cases = [
        ("", "", "bdf", "fdb"),
        ("d", "", "df", "f"),
        ("", "d", "b", "db"),
        ("b", "f", "bd", "fd"),
        ("c", "e", "d", "d"),
        ("d", "d", "", ""),
        ("g", "", "", ""),
    ];
    for (start, end, forward, reverse) in cases {
        expect(s, RangeRequest::forward(start, end)?, &grid(forward, "xy"), 5)?;
        if s.capabilities().reverse_scans {
            let rows = s.row_names(&RangeRequest::reverse(end, start)?, 6)?;
            assert_eq!(rows.concat(), reverse.as_bytes());
        }
    }
    expect(s, RangeRequest::all(), &[], 4)
}

pub fn prefix_ranges_hold_exactly_the_rows_with_the_prefix(s: &mut Subject) -> Result<()> {
    let names: [&[u8]; 8] =
        [b"a", b"a\0", b"a\x7f", b"a\x80", b"a\xff\xff", b"b", b"\xff", b"\xff\xff"];
    let cells = names.map(|name| cell(name, "c"));
    s.plant(&cells, &[1])?;
    for prefix in names.into_iter().chain([&b""[..], b"a\xff", b"c"]) {
        let mut inside = cells.to_vec();
        inside.retain(|cell| cell.row().starts_with(prefix));
        expect(s, RangeRequest::prefix(prefix)?, &inside, 1)?;
    }
    Ok(())
}

pub fn the_smallest_and_largest_names_page_correctly(s: &mut Subject) -> Result<()> {
    let names = [vec![0], b"m".to_vec(), vec![0xff; MAX_NAME_BYTES]];
    for (timestamp, rows) in (1..).zip([&names[..1], &names[2..], &names[..]]) {
        let cells = rows.iter().flat_map(|row| names.iter().map(move |column| cell(row, column)));
        let cells: Vec<_> = cells.collect();
        s.truncate_table(&s.table)?;
        s.plant(&cells, &[timestamp])?;
        for hint in 1..=5 {
            expect(s, RangeRequest::all().batch_hint(hint)?, &cells, timestamp)?;
        }
    }
    Ok(())
}

pub fn every_mix_of_rows_columns_and_hints_is_right(s: &mut Subject) -> Result<()> {
    let triangle = |rows: u8, columns: u8| -> Vec<_> {
        (1..=rows)
            .flat_map(|row| (1..=row.min(columns)).map(move |column| cell([row], [column])))
            .collect()
    };
    s.plant(&triangle(6, 6), &[1, 2, 3])?;
    for (rows, columns) in (1..=6).flat_map(|rows| (1..=7).map(move |columns| (rows, columns))) {
        let kept = ColumnSelection::named((1..=columns).map(|column| [column]))?;
        for hint in 1..=7 {
            let range = RangeRequest::forward("", [rows + 1])?.columns(kept.clone());
            expect(s, range.batch_hint(hint)?, &triangle(rows, columns), 2)?;
        }
    }
    Ok(())
}

pub fn row_pages_advance_over_versions_that_are_too_new(s: &mut Subject) -> Result<()> {
    s.plant(&grid("abcdefghijklmnopqrst", "xy"), &[8, 9])?;
    let old = grid("jk", "y");
    s.plant(&old, &[1])?;
    (1..=7).try_for_each(|hint| expect(s, RangeRequest::all().batch_hint(hint)?, &old, 1))
}

pub fn many_ranges_give_their_first_pages(s: &mut Subject) -> Result<()> {
    s.plant(&grid("abcdef", "x"), &[1])?;
    let ranges = (b'a'..=b'd').map(|start| RangeRequest::forward([start], ""));
    let mut ranges = ranges.collect::<Result<Vec<_>>>()?;
    ranges.push(RangeRequest::all().batch_hint(4)?);
    let pages = s.get_first_batch_for_ranges(&s.table, ranges.clone(), 2)?;
    for (range, rows) in ranges.iter().zip(["a", "b", "c", "d", "abcd"]) {
        assert_eq!(pages[range].rows, rows_of(&grid(rows, "x"), 1, range));
        assert!(pages[range].more_results());
    }
    Ok(())
}

pub fn ranges_of_timestamps_list_every_older_version(s: &mut Subject) -> Result<()> {
    s.plant(&grid("abcd", "xy"), &[1, 2, 3])?;
    let columns = ["x", "y"].map(|column| (Bytes::from(column), [1, 2].into()));
    for (start, end, count) in [("", "", 4), ("b", "d", 2)] {
        for range in s.both_ways(RangeRequest::forward(start, end)?.batch_hint(1)?) {
            let rows =
                s.get_range_of_timestamps(&s.table, &range, 3)?.collect::<Result<Vec<_>>>()?;
            assert_eq!(rows.len(), count);
            assert!(rows.iter().map(|row| &row.row).eq(&s.row_names(&range, LATEST)?));
            assert!(rows.iter().all(|row| row.columns == columns), "{rows:?}");
        }
    }
    Ok(())
}

pub fn row_keys_include_both_ends(s: &mut Subject) -> Result<()> {
    s.plant(&grid("abcd", "xy"), &[1, 2])?;
    for (first, last, most, rows) in
        [("b", "c", 9, "bc"), ("", "", 3, "abc"), ("d", "d", 1, "d"), ("", "", 0, "")]
    {
        let found = s.get_row_keys_in_range(&s.table, first.as_bytes(), last.as_bytes(), most)?;
        assert_eq!(found.concat(), rows.as_bytes());
    }
    Ok(())
}
