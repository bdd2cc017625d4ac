use std::fmt;

use crate::Row;

/// What one comparison found for one row. Figures are medians.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) row: Row,
    pub(crate) variant: Option<String>,
    pub(crate) ours: f64,
    pub(crate) peer: f64,
    pub(crate) peer_name: String,
    pub(crate) ratio: f64,
    /// The sides other than Stratal and the best peer.
    pub(crate) others: Vec<(String, f64)>,
}

impl Outcome {
    fn label(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{} ({variant})", self.row.name),
            None => self.row.name.to_owned(),
        }
    }

    fn cells(&self) -> [String; 7] {
        let others = self.others.iter().map(|(name, figure)| format!("{} {name}", short(*figure)));
        [
            self.label(),
            self.row.unit.to_owned(),
            short(self.ours),
            format!("{} {}", short(self.peer), self.peer_name),
            format!("{:.2}", self.ratio),
            match self.row.target {
                Some(target) if self.ratio < target => format!("{target} (short)"),
                Some(target) => target.to_string(),
                None => String::new(),
            },
            others.collect::<Vec<_>>().join(", "),
        ]
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [label, unit, ours, peer, ratio, ..] = self.cells();
        write!(f, "{label}: {ours} {unit} against {peer}, ratio {ratio}")
    }
}

/// The worst outcome of each row, in the order of first measurement.
#[derive(Debug, Default)]
pub(crate) struct Report(Vec<Outcome>);

impl Report {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn add(&mut self, outcome: Outcome) {
        match self.0.iter_mut().find(|known| known.row.name == outcome.row.name) {
            Some(known) if outcome.ratio < known.ratio => *known = outcome,
            Some(_) => {}
            None => self.0.push(outcome),
        }
    }

    /// A Markdown table, aligned so that it also reads well in a terminal.
    pub(crate) fn table(&self) -> String {
        let heading = ["Row", "Unit", "Stratal", "Best peer", "Ratio", "Target", "Others"];
        let mut lines = vec![heading.map(String::from)];
        lines.extend(self.0.iter().map(Outcome::cells));
        let has_others = self.0.iter().any(|outcome| !outcome.others.is_empty());
        let widths: Vec<usize> = (0..heading.len() - usize::from(!has_others))
            .map(|column| lines.iter().map(|line| line[column].chars().count()).fold(0, usize::max))
            .collect();
        let render = |line: &[String]| {
            let cells = line.iter().zip(&widths).map(|(cell, width)| format!("| {cell:width$} "));
            cells.chain(["|\n".to_owned()]).collect::<String>()
        };
        let rule: Vec<String> = widths.iter().map(|width| "-".repeat(*width)).collect();
        let body: String = lines[1..].iter().map(|line| render(line)).collect();
        render(&lines[0]) + &render(&rule) + &body
    }

    pub(crate) fn json_lines(&self) -> String {
        let line = |outcome: &Outcome| {
            let object = serde_json::json!({
                "row": outcome.row.name,
                "ours": outcome.ours,
                "peer": outcome.peer,
                "peer_name": outcome.peer_name,
                "unit": outcome.row.unit,
                "ratio": outcome.ratio,
            });
            format!("{object}\n")
        };
        self.0.iter().map(line).collect()
    }
}

/// Three significant digits, with k, M or G.
fn short(figure: f64) -> String {
    let (divisor, suffix) = [(1e9, "G"), (1e6, "M"), (1e3, "k")]
        .into_iter()
        .find(|(divisor, _)| figure >= *divisor)
        .unwrap_or((1.0, ""));
    let figure = figure / divisor;
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 6.0) as usize;
    format!("{figure:.decimals$}{suffix}")
}
