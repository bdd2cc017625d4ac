use std::collections::BTreeMap;
use std::fmt::Debug;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::Row;

/// One side's turn: it takes the figures, and the answers that all sides must agree on.
#[derive(Debug)]
pub struct Round {
    number: u32,
    wanted: Vec<Row>,
    pub(crate) figures: BTreeMap<&'static str, f64>,
    pub(crate) answers: BTreeMap<String, String>,
}

impl Round {
    pub(crate) fn new(number: u32, wanted: &[Row]) -> Self {
        Self { number, wanted: wanted.to_vec(), figures: BTreeMap::new(), answers: BTreeMap::new() }
    }

    /// 0 for the warm-up, then counting from 1. Every side sees the same number.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// Whether `row` is asked for. Figures of other rows are ignored.
    pub fn wants(&self, row: Row) -> bool {
        self.wanted.iter().any(|wanted| wanted.name == row.name)
    }

    /// Records a figure in the row's unit.
    pub fn record(&mut self, row: Row, figure: f64) {
        self.figures.insert(row.name, figure);
    }

    /// Records that `count` units of work took `elapsed`: as units a second in a rate row, and as
    /// milliseconds a unit in a cost row.
    pub fn record_time(&mut self, row: Row, count: usize, elapsed: Duration) {
        let rate = count as f64 / elapsed.as_secs_f64();
        self.record(row, if row.higher_is_better { rate } else { 1000.0 / rate });
    }

    /// Runs `work` and records its time as [`record_time`](Self::record_time) does.
    pub fn time<T>(
        &mut self,
        row: Row,
        count: usize,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let result = std::hint::black_box(work()?);
        self.record_time(row, count, start.elapsed());
        Ok(result)
    }

    /// Gives a result, such as a count or a digest. The run fails if a peer's differs from ours.
    pub fn answer(&mut self, question: &str, answer: impl Debug) {
        self.answers.insert(question.to_owned(), format!("{answer:?}"));
    }
}
