//! Point and row reads, and the versioned writes that they read back.

use super::fixture::{Subject, assert_fails, cell, contents, grid, planted};
use crate::{ColumnSelection, Error, KeyValueServiceExt, LATEST, MAX_NAME_BYTES, Result, Value};

pub fn reads_see_the_newest_version_below_the_bound(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "c");
    s.plant(&cells, &[10, 11])?;
    for (bound, visible) in [(10, &[][..]), (11, &[10]), (12, &[10, 11]), (LATEST, &[10, 11])] {
        let expected = visible.last().map(|&at| planted(&cells, at)).unwrap_or_default();
        let read = cells[0].below(bound);
        assert_eq!(s.get(&s.table, [read])?, expected);
        assert_eq!(block_on(s.get_async(&s.table, &[read]))?, expected);
        assert_eq!(s.read(&cells[0], bound)?.as_ref(), expected.get(&cells[0]));
        for columns in [ColumnSelection::ALL, ColumnSelection::named(["c"])?] {
            assert_eq!(s.get_rows(&s.table, ["r"], &columns, bound)?, expected);
        }
        assert_eq!(s.get_latest_timestamps(&s.table, [read])?.get(&cells[0]), visible.last());
        let all = s.get_all_timestamps(&s.table, &cells, bound)?;
        assert!(all.values().flatten().eq(visible), "{all:?} below {bound}");
    }
    Ok(())
}

pub fn each_cell_is_read_at_its_own_bound_in_the_order_given(s: &mut Subject) -> Result<()> {
    let cells = grid("ab", "c");
    s.plant(&cells, &[0, 5, LATEST - 1])?;
    let (a, b, absent) = (&cells[0], &cells[1], cell("a", "d"));
    let reads = [b.below(LATEST), absent.below(9), a.below(1), a.below(6), a.below(0), b.below(5)];
    let mut seen = Vec::new();
    s.read_cells(&s.table, &reads, &mut |index, timestamp, _| seen.push((index, timestamp)))?;
    assert_eq!(seen, [(0, LATEST - 1), (2, 0), (3, 5), (5, 0)]);
    assert_eq!(s.read(a, i64::MIN)?, None);
    Ok(())
}

pub fn get_rows_selects_columns_and_omits_holes(s: &mut Subject) -> Result<()> {
    let cells = [grid("1", "abc"), grid("2", "b"), grid("3", "ac")].concat();
    s.plant(&cells, &[1])?;
    s.plant(&grid("04", "abc"), &[1])?;
    for names in [&[][..], &["b"], &["a", "c"], &["z"]] {
        let columns = ColumnSelection::named(names)?;
        let mut kept = cells.clone();
        kept.retain(|cell| {
            names.is_empty() || names.iter().any(|name| name.as_bytes() == cell.column())
        });
        assert_eq!(s.get_rows(&s.table, ["3", "1", "2", "9"], &columns, 2)?, planted(&kept, 1));
    }
    Ok(())
}

pub fn empty_and_large_values_round_trip(s: &mut Subject) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    for (cell, length) in grid("r", "abcd").iter().zip([0, 1, 1 << 20, (1 << 20) + 1]) {
        let mut buffer = vec![0; length];
        random.fill(&mut buffer);
        let expected = Value::new(&buffer, 3);
        s.put(&s.table, [(cell, &buffer)], 3)?;
        buffer.fill(0);
        assert!(s.read(cell, 4)? == Some(expected), "a value of {length} bytes changed");
    }
    Ok(())
}

pub fn unwritten_and_deleted_cells_read_as_nothing(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "ab");
    assert_eq!(s.read(&cells[0], LATEST)?, None);
    s.plant(&cells, &[1])?;
    s.delete(&s.table, cells.iter().map(|cell| (cell, 1)))?;
    assert!(s.get_rows(&s.table, ["r"], &ColumnSelection::ALL, LATEST)?.is_empty());
    Ok(())
}

pub fn multi_put_reaches_every_table(s: &mut Subject) -> Result<()> {
    let (other, cell) = (s.sibling("other")?, cell("r", "c"));
    s.create_table(&other, b"")?;
    s.multi_put([(&s.table, [(&cell, "first")]), (&other, [(&cell, "second")])], 7)?;
    assert_eq!(s.read(&cell, 8)?, Some(Value::new("first", 7)));
    assert_eq!(s.get_cell(&other, cell.below(8))?, Some(Value::new("second", 7)));
    Ok(())
}

pub fn puts_can_be_repeated(s: &mut Subject) -> Result<()> {
    let cell = cell("r", "c");
    let original = contents(&cell, 1);
    for _ in 0..2 {
        s.put(&s.table, [(&cell, &original.contents)], 1)?;
        s.put_with_timestamps(&s.table, [(&cell, original.clone())])?;
    }
    match s.put(&s.table, [(&cell, "other")], 1) {
        Ok(()) | Err(Error::KeyAlreadyExists { .. }) => {}
        Err(error) => return Err(error),
    }
    assert!([Some(original), Some(Value::new("other", 1))].contains(&s.read(&cell, 2)?));
    assert_eq!(s.history(&cell)?, [1]);
    Ok(())
}

pub fn bad_arguments_are_refused(s: &mut Subject) -> Result<()> {
    let cell = cell("r", "c");
    for timestamp in [-1, i64::MIN, LATEST] {
        assert_fails!(s.put(&s.table, [(&cell, "")], timestamp), Error::InvalidArgument(_));
        let version = (&cell, Value::new("", timestamp));
        assert_fails!(s.put_with_timestamps(&s.table, [version]), Error::InvalidArgument(_));
    }
    for name in [vec![], vec![1; MAX_NAME_BYTES + 1]] {
        assert_fails!(s.delete_rows(&s.table, [&name]), Error::InvalidArgument(_));
        let read = s.get_rows(&s.table, [&name], &ColumnSelection::ALL, 1);
        assert_fails!(read, Error::InvalidArgument(_));
    }
    let metadata = vec![0; crate::MAX_METADATA_BYTES + 1];
    assert_fails!(s.put_metadata_for_table(&s.table, &metadata), Error::InvalidArgument(_));
    assert_fails!(s.create_table(&s.sibling("big")?, &metadata), Error::InvalidArgument(_));
    assert_eq!(s.history(&cell)?, []);
    Ok(())
}

fn block_on<T>(mut future: impl Future<Output = T> + Unpin) -> T {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    loop {
        match std::pin::Pin::new(&mut future).poll(&mut context) {
            std::task::Poll::Ready(output) => return output,
            std::task::Poll::Pending => std::thread::yield_now(),
        }
    }
}
