//! Tables, status and restarts.

use super::fixture::{Subject, assert_fails, cell, contents, grid};
use crate::{
    Availability, Error, KeyValueServiceExt, LATEST, RangeRequest, Result, TableRef, Value,
};

pub fn create_truncate_and_drop_can_be_repeated(s: &mut Subject) -> Result<()> {
    let (table, cells) = (s.table.clone(), grid("r", "c"));
    s.put_metadata_for_table(&table, b"kept")?;
    s.plant(&cells, &[1])?;
    s.create_table(&table, b"ignored")?;
    assert_eq!(s.history(&cells[0])?, [1]);
    for _ in 0..2 {
        s.truncate_table(&table)?;
        assert_eq!(
            (s.history(&cells[0])?, s.get_metadata_for_table(&table)?),
            (vec![], "kept".into())
        );
    }
    s.plant(&cells, &[2])?;
    for _ in 0..2 {
        s.drop_table(&table)?;
        assert_eq!(s.get_metadata_for_table(&table)?, "");
    }
    s.create_table(&table, b"")?;
    assert_eq!((s.history(&cells[0])?, s.get_metadata_for_table(&table)?), (vec![], "".into()));
    Ok(())
}

pub fn a_missing_table_is_an_error_and_never_an_empty_result(s: &mut Subject) -> Result<()> {
    let (table, cell, all) = (s.sibling("missing")?, cell("r", "c"), RangeRequest::all());
    let calls = [
        s.get(&table, [cell.below(1)]).map(drop),
        s.get_cell(&table, cell.below(1)).map(drop),
        s.get_range(&table, &all, 1).and_then(|mut rows| rows.try_for_each(|row| row.map(drop))),
        s.get_range_of_timestamps(&table, &all, 1)
            .and_then(|mut rows| rows.try_for_each(|row| row.map(drop))),
        s.put(&table, [(&cell, "")], 1),
        s.delete_range(&table, &all),
        s.truncate_table(&table),
        s.put_metadata_for_table(&table, b""),
    ];
    for result in calls {
        assert_fails!(result, Error::TableNotFound(named) if *named == table);
    }
    Ok(())
}

pub fn table_names_are_kept_exactly(s: &mut Subject) -> Result<()> {
    let namespace = s.table.namespace();
    let tables = [
        s.sibling("Mixed")?,
        s.sibling("mixed")?,
        TableRef::new(&namespace.to_uppercase(), "mixed")?,
        TableRef::new("", namespace)?,
        TableRef::new("", &format!("_{namespace}"))?,
    ];
    let (all, cell) = (tables.each_ref(), cell("r", "c"));
    s.drop_tables(&all)?;
    s.create_tables(&all.map(|table| (table, table.as_str().as_bytes())))?;
    s.multi_put(all.map(|table| (table, [(&cell, table.as_str())])), 1)?;
    let (names, metadata) = (s.get_all_table_names()?, s.get_metadata_for_tables()?);
    for table in all {
        assert!(names.contains(table), "{table} is not listed");
        assert_eq!(
            metadata.get(table).is_some_and(|bytes| bytes == table.as_str()),
            !table.is_system()
        );
        assert_eq!(s.get_cell(table, cell.below(2))?, Some(Value::new(table.as_str(), 1)));
    }
    s.drop_tables(&all)?;
    assert!(!s.get_all_table_names()?.iter().any(|table| tables.contains(table)));
    Ok(())
}

pub fn metadata_round_trips(s: &mut Subject) -> Result<()> {
    for metadata in [&b"\0first\xff"[..], b"second", b""] {
        s.put_metadata_for_table(&s.table, metadata)?;
        assert_eq!(s.get_metadata_for_table(&s.table)?, metadata);
    }
    Ok(())
}

pub fn a_healthy_store_says_so_and_compacts(s: &mut Subject) -> Result<()> {
    let cells = grid("r", "c");
    s.plant(&cells, &[1, 2])?;
    for in_maintenance_mode in [false, true] {
        s.compact(&s.table, in_maintenance_mode)?;
    }
    assert_eq!(s.history(&cells[0])?, [1, 2]);
    assert_eq!(s.availability(), Availability::AllAvailable);
    assert!(s.is_initialized() && s.is_valid() && !s.capabilities().read_only);
    Ok(())
}

pub fn writes_and_deletes_outlive_a_restart(s: &mut Subject) -> Result<()> {
    let (cells, dropped) = (grid("abc", "x"), s.sibling("dropped")?);
    s.create_table(&dropped, b"")?;
    s.put_metadata_for_table(&s.table, b"metadata")?;
    s.plant(&cells, &[1, 2])?;
    s.restart()?;
    s.delete(&s.table, [(&cells[0], 2)])?;
    s.delete_rows(&s.table, ["b"])?;
    s.drop_table(&dropped)?;
    s.restart()?;
    for (cell, newest) in cells.iter().zip([Some(1), None, Some(2)]) {
        assert_eq!(s.read(cell, LATEST)?, newest.map(|at| contents(cell, at)));
    }
    assert_eq!(s.get_metadata_for_table(&s.table)?, "metadata");
    assert!(!s.get_all_table_names()?.contains(&dropped));
    Ok(())
}
