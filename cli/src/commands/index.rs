use anyhow::Result;
use stratal_record_layer::{Access, IndexInfo, IndexKind, IndexState, RecordContext, RecordStore};

use crate::indexes::{self, Wanted};
use crate::input::delimited::NameList;
use crate::names::quoted;
use crate::output::{Out, Table, count, say};
use crate::store::{self, Location};

const EXAMPLES: &str = "\
Examples:
  stratal index add db flights dest,arr_delay
  stratal index list db
  stratal index drop db flights_dest_arr_delay";

/// Lists, adds, rebuilds and drops indexes
#[derive(Debug, clap::Subcommand)]
#[command(after_help = EXAMPLES)]
pub(crate) enum Index {
    /// Lists the indexes with their columns and states
    #[command(after_help = "Example:\n  stratal index list db")]
    List {
        #[command(flatten)]
        location: Location,
    },
    Add(Add),
    /// Builds an index again from the records
    #[command(after_help = "Example:\n  stratal index rebuild db flights_tailnum")]
    Rebuild {
        #[command(flatten)]
        location: Location,
        /// The index, as `stratal index list` names it
        name: String,
    },
    /// Removes an index, which makes some queries slower and changes no answer
    #[command(after_help = "Example:\n  stratal index drop db flights_tailnum")]
    Drop {
        #[command(flatten)]
        location: Location,
        /// The index, as `stratal index list` names it
        name: String,
    },
}

/// Adds an index and builds it, or finishes a build that was interrupted
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  stratal index add db users email --unique --name by_email")]
pub(crate) struct Add {
    #[command(flatten)]
    location: Location,
    /// The type of the records, as `stratal info` lists it
    #[arg(value_name = "TYPE")]
    type_name: String,
    /// The columns, in the order in which they sort
    #[arg(value_name = "A,B")]
    columns: NameList,
    /// The index's name [default: the type and the columns]
    #[arg(long)]
    name: Option<String>,
    /// Refuses two records with the same values in these columns
    #[arg(long)]
    unique: bool,
}

impl Index {
    pub(super) fn run(self, out: &mut Out) -> Result<()> {
        let store = match self {
            Self::List { location } => {
                return Ok(table(&location.open(Access::ReadOnly)?)?.write(out)?);
            }
            Self::Add(command) => command.run()?,
            Self::Rebuild { location, name } => {
                let store = location.open(Access::Existing)?;
                let records = indexes::rebuild(&store, &name)?;
                say!("Rebuilt {} from {}.", quoted(&name), count(records, "record"));
                store
            }
            Self::Drop { location, name } => {
                let store = without_index(&location, &location.open(Access::Existing)?, &name)?;
                say!("Dropped {}.", quoted(&name));
                store
            }
        };
        Ok(store.close()?)
    }
}

impl Add {
    fn run(self) -> Result<RecordStore> {
        let before = self.location.open(Access::Existing)?;
        let record_type = store::record_type(before.schema(), &self.type_name)?.name();
        let wanted = Wanted {
            record_type,
            columns: &self.columns,
            name: self.name.as_deref(),
            is_unique: self.unique,
        };
        let (schema, name) = wanted.add_to(before.schema())?;
        let store = self.location.store_with(before.database(), schema)?;
        if let Err(error) = indexes::build(&store, &name) {
            // An index that the records contradict would stay unreadable, and hinder their writers.
            use stratal_record_layer::Error::{KeyTooLong, UniqueViolation};
            if matches!(error.downcast_ref(), Some(UniqueViolation { .. } | KeyTooLong { .. })) {
                without_index(&self.location, &store, &name)?;
            }
            return Err(error);
        }
        say!("The index {} is ready.", quoted(&name));
        Ok(store)
    }
}

fn without_index(location: &Location, store: &RecordStore, name: &str) -> Result<RecordStore> {
    let name = store.schema().index(name)?.name();
    location.store_with(store.database(), store.schema().to_builder().former_index(name).build()?)
}

pub(super) fn table(store: &RecordStore) -> Result<Table> {
    let mut table = Table::new(&["index", "type", "columns", "kind", "state"]);
    for index in store.schema().indexes() {
        let types: Vec<_> = index.record_types().map(|record_type| record_type.name()).collect();
        let columns: Vec<_> = index.columns().collect();
        let state = match store.read(|tx| tx.index_state(index.name()))? {
            IndexState::Readable => "ready".to_owned(),
            state => format!("{state}, until it is built"),
        };
        table.add(&[index.name(), &types.join(", "), &columns.join(", "), kind(index), &state]);
    }
    Ok(table)
}

fn kind(index: &IndexInfo) -> &'static str {
    match index.kind() {
        IndexKind::Value if index.is_unique() => "unique",
        IndexKind::Value => "value",
        IndexKind::Count => "count",
        IndexKind::CountNotNull => "count of values",
        IndexKind::Sum => "sum",
        IndexKind::MinEver => "least ever",
        IndexKind::MaxEver => "greatest ever",
        IndexKind::Rank => "rank",
        _ => "custom",
    }
}
