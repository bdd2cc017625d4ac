//! The exclusive commit, for backends that offer it. It is one check, as there is one claim.

use super::fixture::{Subject, assert_fails, grid};
use crate::{Error, KeyValueServiceExt, LATEST, Result, Value, WriteBatch};

pub fn an_exclusive_commit_keeps_its_promises(s: &mut Subject) -> Result<()> {
    let Some(exclusive) = s.claim_exclusive()? else { return Ok(()) };
    assert_fails!(s.claim_exclusive(), Error::InUse(_));
    exclusive.create_retained_table(&s.table, b"")?;
    let (plain, cells) = (s.sibling("plain")?, grid("abc", "x"));

    // Cell a is rewritten, b is deleted below the horizon, and c is deleted above it.
    let mut tickets = Vec::new();
    for (timestamp, values) in [(1, ["1", "1", "1"]), (2, ["2", "", "2"]), (3, ["3", "3", ""])] {
        let mut batch = WriteBatch::new();
        for table in [&s.table, &plain] {
            for (cell, value) in cells.iter().zip(values) {
                batch.table(table).put(cell.row(), cell.column(), value.as_bytes())?;
            }
        }
        batch.set_timestamp(timestamp)?;
        if timestamp == 1 {
            assert_fails!(exclusive.append(&batch), Error::TableNotFound(_));
            assert_eq!(s.read(&cells[0], LATEST)?, None, "a part of a refused batch shows");
            s.create_table(&plain, b"")?;
        }
        tickets.push(exclusive.append(&batch)?);
        assert_eq!(s.read(&cells[0], timestamp + 1)?, Some(Value::new(values[0], timestamp)));
    }
    tickets[2].wait()?;
    assert!(tickets.iter().all(|ticket| ticket.is_durable()));

    exclusive.advance_horizon(3);
    s.compact(&s.table, true)?;
    s.compact(&plain, true)?;
    for (cell, at_3, at_4) in [(&cells[0], "2", "3"), (&cells[1], "", "3"), (&cells[2], "2", "")] {
        assert_eq!(s.read(cell, 3)?.map(|value| value.contents).unwrap_or_default(), at_3);
        assert_eq!(s.read(cell, 4)?, Some(Value::new(at_4, 3)));
        assert_eq!(s.get_all_timestamps(&plain, [cell], LATEST)?[cell], [1, 2, 3].into());
    }

    s.drop_tables(&[&s.table, &plain])?;
    drop(exclusive);
    s.restart()?;
    assert!(s.claim_exclusive()?.expect("it was offered before").highest_timestamp() >= 3);
    Ok(())
}
