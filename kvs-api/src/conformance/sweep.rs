//! Sweep candidates.

use super::fixture::{Subject, cell, grid};
use crate::{Cell, KeyValueServiceExt, Result, SweepCandidate, SweepRequest};

fn candidates(s: &Subject, request: SweepRequest) -> Result<Vec<SweepCandidate>> {
    Ok(s.get_candidate_cells_for_sweeping(&s.table, request)?.collect::<Result<Vec<_>>>()?.concat())
}

pub fn a_candidate_lists_all_its_older_timestamps(s: &mut Subject) -> Result<()> {
    s.plant(&grid("a", "c"), &[3, 1, 5, 2, 4, 6])?;
    s.plant(&grid("b", "c"), &[6])?;
    let found = candidates(s, SweepRequest { batch_hint: 2, ..SweepRequest::below(6) })?;
    let (cell, timestamps) = (cell("a", "c"), vec![1, 2, 3, 4, 5]);
    assert_eq!(found, [SweepCandidate { cell, timestamps, is_latest_value_empty: false }]);
    Ok(())
}

pub fn candidates_come_once_each_in_order_from_the_start_row(s: &mut Subject) -> Result<()> {
    let cells = (1..=50).flat_map(|row| (1..=row).map(move |column| cell([row], [column])));
    let cells: Vec<Cell> = cells.collect();
    s.plant(&cells, &[1])?;
    for (start_row, skipped) in [(vec![], 0), (vec![4], 6)] {
        let found =
            candidates(s, SweepRequest { start_row, batch_hint: 1, ..SweepRequest::below(2) })?;
        assert!(found.iter().map(|candidate| &candidate.cell).eq(&cells[skipped..]));
    }
    Ok(())
}

pub fn emptiness_describes_the_newest_version_below_the_bound(s: &mut Subject) -> Result<()> {
    for (timestamp, value) in [(1, "value"), (2, ""), (3, "value")] {
        s.put(&s.table, [(cell("r", "c"), value)], timestamp)?;
    }
    for (bound, is_empty) in [(2, false), (3, true), (4, false)] {
        assert_eq!(candidates(s, SweepRequest::below(bound))?[0].is_latest_value_empty, is_empty);
    }
    Ok(())
}

pub fn only_a_thorough_sweep_lists_sentinels(s: &mut Subject) -> Result<()> {
    s.add_garbage_collection_sentinel_values(&s.table, grid("ab", "c"))?;
    s.plant(&grid("b", "c"), &[1])?;
    for (ignored, expected) in [(None, vec![vec![-1], vec![-1, 1]]), (Some(-1), vec![vec![1]])] {
        let ignored_timestamps = ignored.into_iter().collect();
        let found = candidates(s, SweepRequest { ignored_timestamps, ..SweepRequest::below(2) })?;
        assert_eq!(found.into_iter().map(|each| each.timestamps).collect::<Vec<_>>(), expected);
    }
    Ok(())
}
