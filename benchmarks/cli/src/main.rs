//! The `stratal` command beside the `sqlite3` shell, timed as whole processes.

mod sqlite;

use std::path::Path;
use std::process::{Command, Output};

use anyhow::ensure;
use harness::flights::Flights;
use harness::{Result, Round, Row, Suite, scratch, stratal};

const IMPORT: Row = Row::cost("cli.import", "ms").target(3.0);
const QUERY: Row = Row::cost("cli.query", "ms").target(0.5);

const KEY: &str = "time_hour,carrier,flight";
const INDEXES: [&str; 3] = ["origin,dest", "tailnum", "dep_delay"];
const CONDITION: &str = "tailnum = 'N14228'";
const QUERIES_A_ROUND: usize = 50;

fn main() -> Result<()> {
    let mut suite = Suite::from_args();
    let (flights, input) = (Flights::load(suite.scale())?, scratch()?);
    let file = input.path().join("flights.csv");
    flights.write_csv(&file)?;
    let header = flights.header.clone();
    // A smaller parent starts its children faster.
    drop(flights);

    let version = run(Command::new("sqlite3").arg("--version"))?;
    let peer = format!("sqlite3 {}", version.split(' ').next().unwrap_or_default());
    let in_sqlite = |layout| {
        let (file, header) = (&file, &header);
        move |round: &mut Round| {
            measure(round, |store| sqlite::import(store, file, header, layout), sqlite::query)
        }
    };
    suite
        .compare(&[IMPORT, QUERY])
        .ours(|round| {
            let import = |store: &Path| {
                let mut command = stratal();
                command.arg("import").args([store, &file]).args(["--key", KEY]);
                command.args(INDEXES.iter().flat_map(|index| ["--index", index]));
                command
            };
            measure(round, import, |store, condition| {
                let mut command = stratal();
                command.arg("query").arg(store);
                command.args(["flights", "--where", condition, "--format", "csv"]);
                command
            })
        })
        .peer(&peer, in_sqlite(""))
        .peer(&format!("{peer} without rowid"), in_sqlite("WITHOUT ROWID"))
        .run()?;
    suite.finish()
}

fn measure(
    round: &mut Round,
    import: impl Fn(&Path) -> Command,
    query: impl Fn(&Path, &str) -> Command,
) -> Result<()> {
    let folder = scratch()?;
    let store = folder.path().join("db");
    let mut import = import(&store);
    round.time(IMPORT, 1, || run(&mut import))?;

    let mut indexed = query(&store, CONDITION);
    round.time(QUERY, QUERIES_A_ROUND, || {
        (0..QUERIES_A_ROUND).try_for_each(|_| run(&mut indexed).map(drop))
    })?;
    for condition in [CONDITION, "dep_delay IS NULL AND day = 1"] {
        let printed = run(&mut query(&store, condition))?;
        let mut rows: Vec<_> = printed.lines().collect();
        rows.sort_unstable();
        round.answer(condition, rows);
    }
    Ok(())
}

/// The standard output of a command that must succeed.
fn run(command: &mut Command) -> Result<String> {
    let Output { status, stdout, stderr } = command.output()?;
    ensure!(status.success(), "{command:?}: {}", String::from_utf8_lossy(&stderr));
    Ok(String::from_utf8(stdout)?)
}
