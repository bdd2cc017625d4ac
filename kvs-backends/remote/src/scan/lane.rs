//! Pages through one partition.
//!
//! The server returns raw versions, and each query resumes past whatever cannot matter. So a cell
//! with any number of versions, or a row with any number of unwanted columns, costs about a page.

use std::collections::VecDeque;

use stratal_kvs_api::{MAX_NAME_BYTES, NameRange, Result, Scan, Versions};

use super::{Key, Slice, Version};
use crate::Driver;

/// A page must be able to hold two cells, or a reverse scan would query each by itself.
const SHORTEST_PAGE: usize = 2;
const LONGEST_FIRST_PAGE: usize = 128;
const LONGEST_PAGE: usize = 2048;
const UNHINTED_FIRST_PAGE: usize = 16;
const PAGE_BYTES: usize = 1 << 20;

/// What a scan keeps of the versions in its rows.
#[derive(Debug)]
pub(super) struct Filter {
    columns: [Vec<u8>; 2],
    lowest_age: i64,
    versions: Versions,
    pub(super) reverse: bool,
}

impl Filter {
    pub(super) fn new(scan: &Scan<'_>) -> Self {
        Self {
            columns: [scan.columns.start, scan.columns.end].map(|bound| cut(bound).to_vec()),
            lowest_age: Key::age_below(scan.bound),
            versions: scan.versions,
            reverse: scan.reverse,
        }
    }

    fn columns(&self) -> NameRange<'_> {
        NameRange::new(&self.columns[0], &self.columns[1])
    }

    fn sees(&self, version: &Version) -> bool {
        version.age >= self.lowest_age && self.columns().contains(version.cell().1)
    }

    /// Where a forward scan goes on.
    fn after(&self, last: &Version) -> Key {
        let ((row, column), columns) = (last.cell(), self.columns());
        if column < columns.start {
            Key::before(row, columns.start)
        } else if !columns.ends_after(column) {
            Key::before(&[row, &[0]].concat(), columns.start)
        } else if self.sees(last) && self.versions == Versions::Newest {
            Key::new(row, column, i64::MAX)
        } else {
            Key::new(row, column, self.lowest_age.max(last.age + 1))
        }
    }

    /// Where a reverse scan goes on.
    fn before(&self, last: &Version) -> Key {
        let ((row, column), columns) = (last.cell(), self.columns());
        if column < columns.start {
            Key::before(row, &[])
        } else if !columns.ends_after(column) {
            Key::before(row, columns.end)
        } else if self.sees(last) && self.versions == Versions::All {
            Key::new(row, column, last.age - 1)
        } else {
            Key::before(row, column)
        }
    }
}

/// The one row that a range holds, if it is that narrow.
pub(super) fn only_row(rows: NameRange<'_>) -> Option<&[u8]> {
    rows.end.strip_suffix(&[0]).filter(|row| *row == rows.start)
}

/// No name is longer than the limit, so one byte past it decides every comparison.
fn cut(bound: &[u8]) -> &[u8] {
    &bound[..bound.len().min(MAX_NAME_BYTES + 1)]
}

#[derive(Debug)]
pub(super) struct Lane {
    partition: i64,
    /// What has not been fetched.
    low: Key,
    high: Key,
    finished: bool,
    limit: usize,
    pub(super) ready: VecDeque<Version>,
    /// How many versions were ready after the last query.
    stocked: usize,
}

impl Lane {
    pub(super) fn new(scan: &Scan<'_>, partition: i64, lanes: usize) -> Self {
        let high = match only_row(scan.rows) {
            Some(row) if !scan.columns.end.is_empty() => {
                Key::before(cut(row), cut(scan.columns.end))
            }
            _ if scan.rows.end.is_empty() => Key::before(&[u8::MAX; MAX_NAME_BYTES + 1], &[]),
            _ => Key::before(cut(scan.rows.end), &[]),
        };
        // Twice a lane's share of the hint, since rows do not spread evenly.
        let share =
            scan.batch_hint.map_or(UNHINTED_FIRST_PAGE, |hint| (hint / lanes).saturating_mul(2));
        Self {
            partition,
            low: Key::before(cut(scan.rows.start), cut(scan.columns.start)),
            high,
            finished: scan.columns.is_empty(),
            limit: share.clamp(SHORTEST_PAGE, LONGEST_FIRST_PAGE),
            ready: VecDeque::new(),
            stocked: 0,
        }
    }

    /// Whether the merge cannot go on until this lane is refilled.
    pub(super) fn is_starved(&self) -> bool {
        !self.finished && self.ready.is_empty()
    }

    /// Whether it should share in a round of queries that another lane needs.
    pub(super) fn is_low(&self) -> bool {
        !self.finished && self.ready.len() <= self.stocked / 2
    }

    /// Queries until a version is ready or none are left.
    pub(super) async fn refill<D: Driver>(
        &mut self,
        driver: &D,
        table: &D::Table,
        filter: &Filter,
    ) -> Result<()> {
        loop {
            self.finished |= self.low > self.high;
            if !self.finished {
                let page = self.next_page(driver, table, filter).await?;
                self.keep(page, filter);
            }
            if !self.is_starved() {
                self.stocked = self.ready.len();
                return Ok(());
            }
        }
    }

    async fn next_page<D: Driver>(
        &mut self,
        driver: &D,
        table: &D::Table,
        filter: &Filter,
    ) -> Result<Vec<Version>> {
        let slice = Slice {
            partition: self.partition,
            low: &self.low,
            high: &self.high,
            reverse: filter.reverse,
            limit: self.limit,
            all_replicas: filter.versions == Versions::All,
        };
        let mut page = driver.fetch(table, slice).await?;
        let Some(last) = page.get(self.limit - 1) else {
            self.finished = true;
            return Ok(page);
        };
        let average_bytes =
            page.iter().map(|version| version.bytes.len()).sum::<usize>() / page.len();
        let (row, column) = last.cell();
        if !filter.reverse {
            self.low = filter.after(last);
        } else if filter.versions == Versions::All || !filter.sees(last) {
            self.high = filter.before(last);
        } else if page[0].cell() == last.cell() {
            // In reverse a cell's newest version comes last, so look it up from the other side.
            let low = &Key::new(row, column, filter.lowest_age);
            let high = &Key::new(row, column, i64::MAX);
            let newest =
                driver.fetch(table, Slice { low, high, reverse: false, limit: 1, ..slice }).await?;
            self.high = filter.before(last);
            page = newest;
        } else {
            // The last cell may go on, so it is left to the next page.
            self.high = Key::new(row, column, last.age);
            while page
                .pop_if(|version| version.cell() == (&self.high.row, &self.high.column))
                .is_some()
            {}
        }
        let affordable = PAGE_BYTES / average_bytes.max(1);
        self.limit = (4 * self.limit).min(affordable).clamp(SHORTEST_PAGE, LONGEST_PAGE);
        Ok(page)
    }

    fn keep(&mut self, page: Vec<Version>, filter: &Filter) {
        for version in page.into_iter().filter(|version| filter.sees(version)) {
            match self.ready.back_mut() {
                Some(kept)
                    if filter.versions == Versions::Newest && kept.cell() == version.cell() =>
                {
                    if version.age < kept.age {
                        *kept = version;
                    }
                }
                _ => self.ready.push_back(version),
            }
        }
    }
}
