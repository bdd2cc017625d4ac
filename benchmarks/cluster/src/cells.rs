//! The work of `cluster.put` and `cluster.get`.

use harness::{Result, Round, Row};

pub const PUT: Row = Row::rate("cluster.put", "cells/s").target(0.9);
pub const GET: Row = Row::rate("cluster.get", "cells/s").target(0.9);

pub const CELLS_PER_CALL: usize = 100;
pub const COLUMN: &[u8] = b"contents";
pub const TIMESTAMP: i64 = 1;

#[derive(Clone)]
pub struct Cell {
    pub row: [u8; 8],
    pub value: [u8; 100],
}

/// How a bare driver sends the cells of a call.
#[derive(Debug, Clone, Copy)]
pub enum Style {
    /// As concurrent, prepared statements.
    Single,
    /// In as few requests as the server allows.
    Batched,
}

pub trait Side {
    fn put(&self, cells: &[Cell]) -> Result<()>;

    /// Reads the newest version of each cell, and returns the sum of the values' [`digest`]s.
    fn get(&self, cells: &[Cell]) -> Result<u64>;
}

pub fn digest(value: &[u8]) -> u64 {
    value.iter().map(|&byte| u64::from(byte)).sum()
}

pub struct Workload {
    pub seed: u64,
    pub calls: usize,
}

impl Workload {
    /// New cells in the order in which they are put, and the same in the order of reading.
    pub fn cells(&self, round: u32) -> [Vec<Cell>; 2] {
        let mut random = fastrand::Rng::with_seed(self.seed << 16 | u64::from(round));
        let new_cell = || {
            let mut cell = Cell { row: random.u64(..).to_be_bytes(), value: [0; 100] };
            random.fill(&mut cell.value);
            cell
        };
        let cells: Vec<_> =
            std::iter::repeat_with(new_cell).take(self.calls * CELLS_PER_CALL).collect();
        let mut shuffled = cells.clone();
        random.shuffle(&mut shuffled);
        [cells, shuffled]
    }

    pub fn run(&self, round: &mut Round, side: &impl Side) -> Result<()> {
        let [cells, shuffled] = self.cells(round.number());
        round.time(PUT, cells.len(), || {
            cells.chunks(CELLS_PER_CALL).try_for_each(|call| side.put(call))
        })?;
        let get_all = || shuffled.chunks(CELLS_PER_CALL).map(|call| side.get(call)).sum();
        let sum: u64 = round.time(GET, cells.len(), get_all)?;
        anyhow::ensure!(
            sum == cells.iter().map(|cell| digest(&cell.value)).sum::<u64>(),
            "wrong values"
        );
        round.answer("digest", sum);
        Ok(())
    }
}
