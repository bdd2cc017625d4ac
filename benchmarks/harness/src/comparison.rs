use anyhow::{Context, Result, ensure};

use crate::report::Outcome;
use crate::{Round, Row, Suite};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Role {
    Ours,
    Peer,
    Beside,
}

type Turn<'a> = Box<dyn FnMut(&mut Round) -> Result<()> + 'a>;

struct Side<'a> {
    name: String,
    role: Role,
    turn: Turn<'a>,
    /// The warm-up first.
    rounds: Vec<Round>,
}

impl Side<'_> {
    /// The row's figure in each counted round, if this side measures it.
    fn figures(&self, row: &Row) -> Option<Vec<f64>> {
        self.rounds[1..].iter().map(|round| round.figures.get(row.name).copied()).collect()
    }
}

/// Stratal and its peers, doing the same work in turns.
#[must_use = "nothing is measured until `run`"]
pub struct Comparison<'a> {
    suite: &'a mut Suite,
    rows: Vec<Row>,
    variant: Option<String>,
    sides: Vec<Side<'a>>,
}

impl<'a> Comparison<'a> {
    pub(crate) fn new(suite: &'a mut Suite, rows: &[Row]) -> Self {
        let rows = rows.iter().filter(|row| suite.arguments.wants(row)).copied().collect();
        Self { suite, rows, variant: None, sides: Vec::new() }
    }

    /// Names this one of several comparisons of the same rows. Each row reports its worst variant.
    pub fn variant(mut self, name: impl Into<String>) -> Self {
        self.variant = Some(name.into());
        self
    }

    /// Stratal's turn. It must measure every wanted row.
    pub fn ours(self, turn: impl FnMut(&mut Round) -> Result<()> + 'a) -> Self {
        self.side("Stratal", Role::Ours, Box::new(turn))
    }

    /// A peer's turn. It may leave out rows that another peer measures.
    pub fn peer(self, name: &str, turn: impl FnMut(&mut Round) -> Result<()> + 'a) -> Self {
        self.side(name, Role::Peer, Box::new(turn))
    }

    /// A side that is printed beside the others and counts in no ratio, such as a ceiling.
    pub fn beside(self, name: &str, turn: impl FnMut(&mut Round) -> Result<()> + 'a) -> Self {
        self.side(name, Role::Beside, Box::new(turn))
    }

    fn side(mut self, name: &str, role: Role, turn: Turn<'a>) -> Self {
        self.sides.push(Side { name: name.to_owned(), role, turn, rounds: Vec::new() });
        self
    }

    /// Runs the warm-up and the rounds, unless none of the rows is asked for.
    pub fn run(mut self) -> Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let ours = self.sides.iter().position(|side| side.role == Role::Ours);
        let ours = ours.context("the comparison lacks our side")?;
        for number in 0..=self.suite.arguments.rounds {
            self.take_turns(number)?;
            self.check_answers(&self.sides[ours], number as usize)?;
        }
        for row in &self.rows {
            let outcome = self.outcome(&self.sides[ours], *row)?;
            eprintln!("{outcome}");
            self.suite.report.add(outcome);
        }
        Ok(())
    }

    fn take_turns(&mut self, number: u32) -> Result<()> {
        // The first turn rotates, so that no side always inherits the same side's dirty pages.
        let count = self.sides.len();
        for offset in 0..count {
            let side = &mut self.sides[(number as usize + offset) % count];
            let mut round = Round::new(number, &self.rows);
            (side.turn)(&mut round)
                .with_context(|| format!("{} failed in {}", side.name, self.rows[0].name))?;
            side.rounds.push(round);
        }
        Ok(())
    }

    fn check_answers(&self, ours: &Side, number: usize) -> Result<()> {
        for side in &self.sides {
            for (question, theirs) in &side.rounds[number].answers {
                let our_answer = ours.rounds[number].answers.get(question);
                ensure!(
                    our_answer == Some(theirs),
                    "{question}: {} answers {theirs}, and Stratal {}",
                    side.name,
                    our_answer.map_or("nothing", String::as_str),
                );
            }
        }
        Ok(())
    }

    /// The median of the per-round ratios, against the peer that makes it lowest.
    fn outcome(&self, ours: &Side, row: Row) -> Result<Outcome> {
        let ours = ours.figures(&row).with_context(|| format!("{} is not measured", row.name))?;
        let measured = || self.sides.iter().filter_map(|side| Some((side, side.figures(&row)?)));
        let (best, peer, ratio) = measured()
            .filter(|(side, _)| side.role == Role::Peer)
            .map(|(side, theirs)| {
                let ratios = ours.iter().zip(&theirs).map(|(ours, peer)| row.ratio(*ours, *peer));
                let ratio = median(ratios.collect());
                (side, median(theirs), ratio)
            })
            .min_by(|a, b| a.2.total_cmp(&b.2))
            .with_context(|| format!("no peer measures {}", row.name))?;
        let others = measured()
            .filter(|(side, _)| side.role != Role::Ours && side.name != best.name)
            .map(|(side, figures)| (side.name.clone(), median(figures)))
            .collect();
        let (variant, peer_name) = (self.variant.clone(), best.name.clone());
        Ok(Outcome { row, variant, ours: median(ours), peer, peer_name, ratio, others })
    }
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) / 2].midpoint(figures[figures.len() / 2])
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::suite::Arguments;

    const TIME: Row = Row::cost("demo.time", "ms");

    fn suite() -> Suite {
        Suite::new(Arguments::parse_from(["demo", "--rounds", "3"]))
    }

    fn taking(figures: [f64; 4]) -> impl FnMut(&mut Round) -> Result<()> {
        move |round| {
            round.record(TIME, figures[round.number() as usize]);
            Ok(())
        }
    }

    #[test]
    fn a_row_reports_the_median_ratio_to_the_best_peer_in_its_worst_variant() -> Result<()> {
        let mut suite = suite();
        for (variant, factor) in [("easy", 2.0), ("hard", 1.0), ("easier", 4.0)] {
            suite
                .compare(&[TIME])
                .variant(variant)
                .ours(taking([1000.0, 1.0, 2.0, 4.0]))
                .peer("slow", taking([90.0; 4]))
                .peer("fast", taking([1.0, 3.0, 10.0, 8.0].map(|time| time * factor)))
                .beside("ceiling", taking([0.1; 4]))
                .run()?;
        }
        let row: serde_json::Value = serde_json::from_str(&suite.report.json_lines())?;
        let expected = serde_json::json!({
            "row": "demo.time", "ours": 2.0, "peer": 8.0, "peer_name": "fast", "unit": "ms", "ratio": 3.0,
        });
        assert_eq!(row, expected);
        Ok(())
    }

    #[test]
    fn different_answers_fail_the_run() {
        let answering = |answer: u32| {
            move |round: &mut Round| {
                round.answer("count", answer);
                Ok(())
            }
        };
        let result = suite().compare(&[TIME]).ours(answering(1)).peer("it", answering(2)).run();
        assert_eq!(result.unwrap_err().to_string(), "count: it answers 2, and Stratal 1");
    }
}
