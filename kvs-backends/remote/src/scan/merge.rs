use futures_util::future::try_join_all;
use stratal_kvs_api::{Result, Scan};

use super::Version;
use super::lane::{Filter, Lane, only_row};
use crate::Driver;

/// A scan over all the partitions of a table, in order.
#[derive(Debug)]
pub struct Merge {
    filter: Filter,
    lanes: Vec<Lane>,
    /// The lanes that have a version ready, with the one whose turn it is last.
    order: Vec<usize>,
    starved: bool,
}

impl Merge {
    /// Plans a scan. It starts [starved](Self::is_starved).
    ///
    /// # Errors
    /// `Unsupported` if the table cannot be scanned so.
    pub fn new<D: Driver>(table: &D::Table, scan: &Scan<'_>) -> Result<Self> {
        let partitions = D::partitions(table, only_row(scan.rows))?;
        let lanes = partitions.iter().map(|&id| Lane::new(scan, id, partitions.len())).collect();
        Ok(Self { filter: Filter::new(scan), lanes, order: Vec::new(), starved: true })
    }

    /// Whether [`refill`](Self::refill) must come before the next [`pop`](Self::pop).
    pub fn is_starved(&self) -> bool {
        self.starved
    }

    /// Queries, at once, every partition of which little is left in memory.
    ///
    /// # Errors
    /// Any failure to read.
    pub async fn refill<D: Driver>(&mut self, driver: &D, table: &D::Table) -> Result<()> {
        let low = self.lanes.iter_mut().filter(|lane| lane.is_low());
        try_join_all(low.map(|lane| lane.refill(driver, table, &self.filter))).await?;
        self.order.clear();
        (0..self.lanes.len()).for_each(|lane| self.enqueue(lane));
        self.starved = false;
        Ok(())
    }

    /// The next version, or `None` at the end.
    pub fn pop(&mut self) -> Option<Version> {
        assert!(!self.starved, "a starved merge cannot tell what comes next");
        let lane = self.order.pop()?;
        let version = self.lanes[lane].ready.pop_front();
        self.starved = self.lanes[lane].is_starved();
        self.enqueue(lane);
        version
    }

    fn enqueue(&mut self, lane: usize) {
        let next_row = |lane: usize| self.lanes[lane].ready.front().map(|next| next.cell().0);
        if let row @ Some(_) = next_row(lane) {
            let comes_later = |&other: &usize| (next_row(other) > row) != self.filter.reverse;
            self.order.insert(self.order.partition_point(comes_later), lane);
        }
    }
}
