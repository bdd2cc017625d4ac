//! The conditional writes, as row updates.

use std::borrow::Borrow;
use std::collections::BTreeMap;

use bytes::Bytes;

use crate::cell::{check_cell, check_name, check_value};
use crate::error::require;
use crate::{Cell, Error, KeyValueService, Result, RowOutcome, RowUpdate, TableRef};

/// Unconditional updates, one a row. Of two entries for a cell, the later one counts.
pub(super) fn by_row<'a>(
    cells: impl IntoIterator<Item = (&'a Cell, Option<&'a [u8]>)>,
) -> Result<Vec<RowUpdate<'a>>> {
    let mut updates = Vec::<RowUpdate<'a>>::new();
    for (cell, value) in cells.into_iter().collect::<BTreeMap<_, _>>() {
        check_value(value.map_or(0, <[u8]>::len))?;
        let write = (cell.column(), value);
        match updates.last_mut() {
            Some(update) if update.row == cell.row() => update.writes.push(write),
            _ => updates.push(RowUpdate { row: cell.row(), expected: vec![], writes: vec![write] }),
        }
    }
    Ok(updates)
}

pub(super) fn puts(cells: &[(impl Borrow<Cell>, impl AsRef<[u8]>)]) -> Result<Vec<RowUpdate<'_>>> {
    by_row(cells.iter().map(|(cell, value)| (cell.borrow(), Some(value.as_ref()))))
}

fn expect_absent(update: &mut RowUpdate<'_>) {
    update.expected = update.writes.iter().map(|&(column, _)| (column, None)).collect();
}

pub(super) fn put_unless_exists(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    mut updates: Vec<RowUpdate<'_>>,
) -> Result<()> {
    updates.iter_mut().for_each(expect_absent);
    let outcomes = store.update_rows(table, &updates)?;
    if outcomes.iter().all(|outcome| *outcome == RowOutcome::Applied) {
        return Ok(());
    }
    let (mut existing, mut written) = (Vec::new(), Vec::new());
    for (update, outcome) in updates.iter().zip(outcomes) {
        let cells = update.writes.iter().map(|(column, _)| Cell::copied(update.row, column));
        match outcome {
            RowOutcome::Applied => written.extend(cells),
            RowOutcome::Refused(actual) => {
                existing.extend(cells.zip(actual).filter_map(|(cell, value)| value.map(|_| cell)));
            }
        }
    }
    Err(Error::KeyAlreadyExists { table: table.clone(), existing, written })
}

pub(super) fn check_and_set(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    cell: &Cell,
    expected: Option<&[u8]>,
    new: &[u8],
) -> Result<()> {
    let mut updates = by_row([(cell, Some(new))])?;
    updates[0].expected.push((cell.column(), expected));
    let Some(RowOutcome::Refused(mut actual)) = store.update_rows(table, &updates)?.pop() else {
        return Ok(());
    };
    Err(Error::CheckAndSet {
        table: table.clone(),
        cell: Box::new(cell.clone()),
        expected: expected.map(Box::from),
        actual: actual.pop().flatten().as_deref().map(Box::from),
    })
}

pub(super) fn multi_check_and_set<'a>(
    store: &(impl KeyValueService + ?Sized),
    table: &TableRef,
    row: &'a [u8],
    expected: &[(&'a [u8], &'a [u8])],
    writes: &[(&'a [u8], &'a [u8])],
) -> Result<()> {
    check_name("row", row)?;
    require!(!writes.is_empty(), "a multi_check_and_set needs at least one update");
    for (column, value) in expected.iter().chain(writes) {
        check_cell(row, column).and(check_value(value.len()))?;
    }
    let present = |&(column, value): &(&'a [u8], &'a [u8])| (column, Some(value));
    let mut update = RowUpdate {
        row,
        expected: expected.iter().map(present).collect(),
        writes: writes.iter().map(present).collect(),
    };
    if expected.is_empty() {
        expect_absent(&mut update);
    }
    let updates = [update];
    let Some(RowOutcome::Refused(actual)) = store.update_rows(table, &updates)?.pop() else {
        return Ok(());
    };
    let copy = Bytes::copy_from_slice;
    let actual = updates[0].expected.iter().zip(actual);
    Err(Error::MultiCheckAndSet {
        table: table.clone(),
        row: copy(row),
        expected: expected.iter().map(|(column, value)| (copy(column), copy(value))).collect(),
        actual: actual.filter_map(|((column, _), value)| Some((copy(column), value?))).collect(),
    })
}
