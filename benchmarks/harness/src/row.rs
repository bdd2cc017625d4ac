/// One line of a suite's table: what is measured, and the ratio that it should reach.
#[derive(Debug, Clone, Copy)]
pub struct Row {
    pub(crate) name: &'static str,
    pub(crate) unit: &'static str,
    pub(crate) higher_is_better: bool,
    pub(crate) target: Option<f64>,
}

impl Row {
    /// Work per second: higher is better.
    pub const fn rate(name: &'static str, unit: &'static str) -> Self {
        Self { name, unit, higher_is_better: true, target: None }
    }

    /// Time, bytes or memory: lower is better.
    pub const fn cost(name: &'static str, unit: &'static str) -> Self {
        Self { name, unit, higher_is_better: false, target: None }
    }

    /// Sets the ratio to reach. A row without one is only reported.
    pub const fn target(mut self, ratio: f64) -> Self {
        self.target = Some(ratio);
        self
    }

    /// Above 1 when Stratal is better.
    pub(crate) fn ratio(&self, ours: f64, peer: f64) -> f64 {
        if self.higher_is_better { ours / peer } else { peer / ours }
    }
}
