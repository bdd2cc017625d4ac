use std::io::Write;

use anyhow::{Context, Result, bail};
use prost_reflect::MessageDescriptor;
use stratal_record_layer::{self as records, Access, Continuation, RawRecord, Records};

use crate::input::delimited::NameList;
use crate::output::{Column, Format, Out, Printer, printable_lines, say};
use crate::store::{self, Location};
use crate::{names, progress};

const EXAMPLES: &str = "\
Examples:
  stratal query db flights --where \"origin = 'JFK' AND dest IN ('LAX', 'SFO')\" --count
  stratal query db flights --order-by 'dep_delay desc' --select carrier,flight,dep_delay --limit 5
  stratal query db prices --where '\"Unit price\" BETWEEN 10 AND 20' --format csv > cheap.csv";

/// Prints the records of a type that meet a condition
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Query {
    #[command(flatten)]
    location: Location,
    /// The type of the records, as `stratal info` lists it [default: the only one]
    #[arg(value_name = "TYPE")]
    type_name: Option<String>,
    /// A SQL condition: comparisons, AND, OR, NOT, IN, BETWEEN, IS NULL, LIKE 'prefix%'
    #[arg(long = "where", value_name = "EXPR", allow_hyphen_values = true)]
    condition: Option<String>,
    /// The columns to print [default: all]
    #[arg(long, value_name = "A,B")]
    select: Option<NameList>,
    /// Columns to sort by, each perhaps followed by `desc`
    #[arg(long, value_name = "A,B")]
    order_by: Option<NameList>,
    /// Prints at most this many records, and then how to go on
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Goes on where the same query stopped at its --limit
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    after: Option<Continuation>,
    /// Prints only the number of records
    #[arg(long)]
    count: bool,
    /// Prints how the query would run, without running it
    #[arg(long)]
    explain: bool,
    /// How the records are printed
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Writes text to CSV untouched, even if a spreadsheet would run it as a formula
    #[arg(long)]
    exact: bool,
}

impl Query {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        let store = self.location.open(Access::ReadOnly)?;
        let record_type = match (&self.type_name, store.schema().record_types()) {
            (Some(name), _) => store::record_type(store.schema(), name)?,
            (None, [only]) => only,
            (None, _) => {
                bail!("name a type: {}", names::listed(&store::type_names(store.schema())))
            }
        };
        let message = record_type.descriptor();
        let columns = match &self.select {
            Some(names) => names
                .0
                .iter()
                .map(|name| names::field_path(message, name))
                .collect::<Result<_>>()
                .context("--select")?,
            None => message.fields().map(|field| vec![field]).collect::<Vec<_>>(),
        };
        let mut query = self.query(message)?;
        if self.select.is_some() {
            query = query.select(columns.iter().map(|path| names::path_name(&path[..1])));
        }

        let snapshot = store.database().begin_read()?;
        let tx = store.within(&snapshot)?;
        let records = tx.raw(record_type.name())?;
        if self.explain {
            writeln!(out, "{}", printable_lines(&records.plan(&query)?.to_string()))?;
        } else if self.count {
            let query = self.limit.into_iter().fold(query, records::Query::limit);
            writeln!(out, "{}", progress::wait("Counting", || records.count(query))?)?;
        } else {
            self.print(
                &records,
                query,
                columns.iter().map(|path| Column::new(path)).collect(),
                out,
            )?;
        }
        Ok(())
    }

    fn query(&self, message: &MessageDescriptor) -> Result<records::Query> {
        let mut query = store::matching(self.condition.as_deref())?.after(self.after.clone());
        for term in self.order_by.iter().flat_map(|terms| &terms.0) {
            let (name, descends) = match term.rsplit_once(' ') {
                _ if names::field_path(message, term).is_ok() => (&**term, false),
                Some((name, word)) if word.eq_ignore_ascii_case("desc") => (name, true),
                Some((name, word)) if word.eq_ignore_ascii_case("asc") => (name, false),
                _ => (&**term, false),
            };
            let name = names::path_name(&names::field_path(message, name).context("--order-by")?);
            query = if descends { query.order_by_desc(name) } else { query.order_by(name) };
        }
        Ok(query)
    }

    fn print(
        &self,
        records: &Records<RawRecord>,
        query: records::Query,
        columns: Vec<Column>,
        out: &mut Out,
    ) -> Result<()> {
        // One more than is printed tells whether there is another page.
        let query =
            self.limit.into_iter().fold(query, |query, limit| query.limit(limit.saturating_add(1)));
        let mut found = records.query(query)?;
        let mut printer = Printer::new(out, columns, self.format, self.exact)?;
        for _ in 0..self.limit.unwrap_or(usize::MAX) {
            let Some(record) = found.next_raw()? else { return Ok(printer.finish()?) };
            printer.print(record.view())?;
        }
        printer.finish()?;
        let next_page = found.continuation();
        if found.next_raw()?.is_some() {
            say!("For more, add --after {next_page}");
        }
        Ok(())
    }
}
