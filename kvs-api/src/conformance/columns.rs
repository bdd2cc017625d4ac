//! Column ranges, in both forms.

use super::fixture::{Subject, assert_fails, grid, planted};
use crate::{Cell, ColumnRange, Error, KeyValueServiceExt, Result, Timestamp, Value};

/// Checks both forms at many hints.
fn expect(
    s: &Subject,
    rows: &[&str],
    range: ColumnRange,
    bound: Timestamp,
    expected: Vec<(Cell, Value)>,
) -> Result<()> {
    for hint in [1, 2, 3, usize::MAX] {
        let range = range.clone().batch_hint(hint)?;
        let flat = s.get_rows_column_range_flat(&s.table, rows, &range, bound)?;
        assert_eq!(flat.collect::<Result<Vec<_>>>()?, expected, "{range:?}");

        let mut by_row = s.get_rows_column_range(&s.table, rows, &range, bound)?;
        let cells = rows.iter().flat_map(|row| by_row.remove(row.as_bytes()).expect("every row"));
        assert_eq!(cells.collect::<Result<Vec<_>>>()?, expected, "{range:?}");
    }
    Ok(())
}

pub fn column_ranges_include_the_start_and_exclude_the_end(s: &mut Subject) -> Result<()> {
    s.plant(&grid("qrs", "bdfhjln"), &[1])?;
    let cases = [
        ("", "", "bdfhjln"),
        ("d", "j", "dfh"),
        ("c", "k", "dfhj"),
        ("", "d", "b"),
        ("l", "", "ln"),
        ("e", "f", ""),
        ("o", "", ""),
        ("", "b", ""),
    ];
    for (start, end, columns) in cases {
        let expected = planted(&grid("r", columns), 1);
        expect(s, &["r", "empty"], ColumnRange::new(start, end)?, 2, expected)?;
    }
    Ok(())
}

pub fn column_pages_advance_over_versions_that_are_too_new(s: &mut Subject) -> Result<()> {
    s.plant(&grid("123", "abcdefg"), &[10, 11, 12, 13])?;
    let old = [grid("1", "efg"), grid("2", "ag")].concat();
    s.plant(&old, &[1, 2, 3])?;
    expect(s, &["1", "2", "3"], ColumnRange::default(), 3, planted(&old, 2))
}

pub fn column_ranges_keep_the_callers_order_of_rows(s: &mut Subject) -> Result<()> {
    s.plant(&grid("012", "ab"), &[1])?;
    expect(s, &["1", "0", "2"], ColumnRange::default(), 2, planted(&grid("102", "ab"), 1))
}

pub fn column_ranges_refuse_duplicate_rows(s: &mut Subject) -> Result<()> {
    let (rows, all) = (["a", "b", "a"], ColumnRange::default());
    assert_fails!(s.get_rows_column_range(&s.table, rows, &all, 1), Error::InvalidArgument(_));
    assert_fails!(s.get_rows_column_range_flat(&s.table, rows, &all, 1), Error::InvalidArgument(_));
    Ok(())
}
