//! Deletes and sentinels.

use super::fixture::{Subject, assert_fails, cell, contents, grid};
use crate::{
    Cell, ColumnSelection, Error, KeyValueServiceExt, LATEST, RangeRequest, Result,
    TimestampRangeDelete, Value,
};

fn remaining_rows(s: &Subject) -> Result<String> {
    Ok(s.row_names(&RangeRequest::all(), LATEST)?.concat().escape_ascii().to_string())
}

pub fn a_row_goes_with_its_last_version(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "ab");
    s.plant(&cells, &[1, 2, 3])?;
    s.delete(&s.table, [(&cells[0], 3), (&cells[1], 2), (&cells[1], 9)])?;
    assert_eq!((s.history(&cells[0])?, s.history(&cells[1])?), (vec![1, 2], vec![1, 3]));
    assert_eq!(s.read(&cells[0], LATEST)?, Some(contents(&cells[0], 2)));
    s.delete(&s.table, [(&cells[0], 1), (&cells[0], 2), (&cells[1], 3)])?;
    assert_eq!(remaining_rows(s)?, "r");
    s.delete(&s.table, [(&cells[1], 1)])?;
    assert_eq!(remaining_rows(s)?, "");
    if s.capabilities().put_after_delete {
        s.plant(&cells, &[2])?;
        assert_eq!(s.history(&cells[0])?, [2]);
    }
    Ok(())
}

pub fn delete_range_removes_whole_rows_within_its_bounds(s: &mut Subject) -> Result<()> {
    let cases = [
        (RangeRequest::prefix("b")?, "acd"),
        (RangeRequest::forward("b", "d")?, "ad"),
        (RangeRequest::forward("c", "")?, "ab"),
        (RangeRequest::forward("b", "b")?, "abcd"),
        (RangeRequest::reverse("c", "a")?, "ad"),
        (RangeRequest::all(), ""),
    ];
    for (round, (range, left)) in (0..).zip(cases) {
        s.plant(&grid("abcd", "xy"), &[2 * round, 2 * round + 1])?;
        s.delete_range(&s.table, &range)?;
        assert_eq!(remaining_rows(s)?, left, "{range:?}");
    }
    let with_columns = RangeRequest::all().columns(ColumnSelection::named(["x"])?);
    assert_fails!(s.delete_range(&s.table, &with_columns), Error::InvalidArgument(_));
    Ok(())
}

pub fn delete_rows_removes_exactly_those_rows(s: &mut Subject) -> Result<()> {
    let cases: [(&[&str], _); 5] = [
        (&[], "abcd"),
        (&["b"], "acd"),
        (&["d", "a", "c"], "b"),
        (&["z", "bb"], "abcd"),
        (&["c", "c"], "abd"),
    ];
    for (round, (rows, left)) in (0..).zip(cases) {
        s.plant(&grid("abcd", "xy"), &[2 * round, 2 * round + 1])?;
        s.delete_rows(&s.table, rows)?;
        assert_eq!(remaining_rows(s)?, left, "{rows:?}");
    }
    Ok(())
}

pub fn delete_all_timestamps_honours_its_flags(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "abcde");
    s.plant(&cells, &[0, 4, 5, 6])?;
    s.add_garbage_collection_sentinel_values(&s.table, &cells)?;
    s.delete_all_timestamps(&s.table, [] as [(Cell, _); 0])?;
    let cases = [
        (5, false, false, &[-1, 5, 6][..]),
        (5, true, false, &[-1, 6]),
        (4, false, true, &[4, 5, 6]),
        (0, false, false, &[-1, 0, 4, 5, 6]),
        (LATEST, true, true, &[]),
    ];
    let ranges = cases.map(|(timestamp, end_inclusive, delete_sentinels, _)| {
        TimestampRangeDelete { timestamp, end_inclusive, delete_sentinels }
    });
    s.delete_all_timestamps(&s.table, cells.iter().zip(ranges))?;
    for (cell, (.., left)) in cells.iter().zip(cases) {
        assert_eq!(s.history(cell)?, left, "{cell:?}");
    }
    Ok(())
}

pub fn a_sentinel_is_the_oldest_version(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "c");
    s.plant(&cells, &[5])?;
    for _ in 0..2 {
        s.add_garbage_collection_sentinel_values(&s.table, &cells)?;
    }
    assert_eq!(s.history(&cells[0])?, [-1, 5]);
    for bound in [0, 5] {
        assert_eq!(s.read(&cells[0], bound)?, Some(Value::new("", -1)));
    }
    assert_eq!(s.read(&cells[0], -1)?, None);
    Ok(())
}

/// A reader that saw an older version would have seen a deleted value come back.
pub fn deletes_never_uncover_an_older_version(s: &mut Subject) -> Result<()> {
    let timestamps: Vec<_> = (1..=30).rev().collect();
    for round in 0..20 {
        let cell = cell([round], "c");
        s.plant(std::slice::from_ref(&cell), &timestamps)?;
        std::thread::scope(|scope| {
            let deleter = scope.spawn(|| {
                let all = TimestampRangeDelete {
                    timestamp: 30,
                    end_inclusive: true,
                    delete_sentinels: false,
                };
                match round % 2 {
                    0 => s.delete(&s.table, timestamps.iter().map(|&at| (&cell, at))),
                    _ => s.delete_all_timestamps(&s.table, [(&cell, all)]),
                }
            });
            while !deleter.is_finished() {
                assert!(s.read(&cell, LATEST)?.is_none_or(|value| value.timestamp == 30));
            }
            deleter.join().expect("the deleter panicked")
        })?;
        assert_eq!(s.history(&cell)?, []);
    }
    Ok(())
}
