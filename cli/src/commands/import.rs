use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use stratal_hollow_producer::open_store;
use stratal_record_layer::{Access, Database, Schema};

use super::publish;
use crate::import::{self, Prepared, Request, ValueOptions};
use crate::input::delimited::NameList;
use crate::input::{Input, InputOptions};
use crate::names::quoted;
use crate::output::{count, say};
use crate::progress;
use crate::store::{self, Location};

const EXAMPLES: &str = "\
Examples:
  stratal import db flights.csv --key time_hour,carrier,flight --index origin,dest
  stratal import db corrections.csv --type flights
  stratal import db prices.csv --key sku --decimal comma --encoding windows-1252
  curl -s localhost:8080/orders | stratal import db - --type orders --key id --replace";

/// Saves the rows of a CSV, TSV or JSON Lines file as records
///
/// The whole file is checked first, so a bad row changes nothing. A row replaces the record with
/// its key, apart from the columns that the file lacks. New columns extend the schema.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Import {
    #[command(flatten)]
    location: Location,
    /// The rows, gzipped or not; `-` is standard input
    file: PathBuf,
    /// The columns that tell the rows apart; needed the first time only
    #[arg(long, value_name = "A,B")]
    key: Option<NameList>,
    /// The type of the records [default: the file's name without extensions]
    #[arg(long = "type", value_name = "NAME")]
    type_name: Option<String>,
    /// Columns to index together; repeat it for more indexes
    #[arg(long, value_name = "A,B")]
    index: Vec<NameList>,
    /// Also deletes the records and the values that the file lacks
    #[arg(long)]
    replace: bool,
    /// Then publishes the store to this folder or s3:// URL, as `stratal publish` does
    #[arg(long, value_name = "BLOBS")]
    publish: Option<PathBuf>,
    /// A .proto file that gives the schema, in place of inference
    #[arg(long, value_name = "FILE")]
    proto: Option<PathBuf>,
    #[command(flatten)]
    values: ValueOptions,
    #[command(flatten)]
    input: InputOptions,
}

impl Import {
    pub(super) fn run(self) -> Result<()> {
        ensure!(
            !self.file.is_dir(),
            "{} is a folder; give the store first, and then a file",
            self.file.display()
        );
        let blobs = self.publish.as_ref().map(open_store).transpose()?;
        let database = store::find_database(&self.location.store, Access::Existing)?;
        let stored = database
            .as_ref()
            .map(|database| self.location.store_in(database))
            .transpose()?
            .flatten();
        let schema =
            stored.map_or_else(|| Schema::builder().build(), |store| Ok(store.schema().clone()))?;
        let request = self.request(schema)?;
        let had_type = request.schema.record_type(&request.type_name).is_ok();
        let prepared = self.prepare(&request).with_context(|| self.file_name())?;
        prepared.show_inferred()?;

        let database = database.map_or_else(|| Database::open(&self.location.store), Ok)?;
        let store = self.location.store_with(&database, prepared.schema())?;
        // Deleting first frees the keys of unique indexes, and leaves less to scan.
        let deleted = if self.replace && had_type { prepared.delete_others(&store)? } else { 0 };
        prepared.save(&store, !self.replace)?;
        say!(
            "Imported {} of type {}.",
            count(prepared.len(), "record"),
            quoted(&request.type_name)
        );
        if deleted > 0 {
            say!("Deleted {} that the file lacks.", count(deleted, "record"));
        }
        if let Some(blobs) = blobs {
            publish::publish(&mut publish::publisher(&store, blobs, None))?;
        }
        Ok(progress::wait("Closing", || store.close())?)
    }

    fn request(&self, schema: Schema) -> Result<Request<'_>> {
        let name = self
            .type_name
            .clone()
            .or_else(|| stem(&self.file))
            .context("name the records' type with --type")?;
        ensure!(!name.trim().is_empty(), "--type takes a name");
        Ok(Request {
            type_name: store::find_type(&schema, &name)
                .map_or(&*name, |stored| stored.name())
                .to_owned(),
            schema,
            key: self.key.as_ref(),
            indexes: &self.index,
            declared: self
                .proto
                .as_deref()
                .map(|proto| import::find_message(proto, &name))
                .transpose()?,
            values: &self.values,
        })
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        let input = Input::open(&self.file, &self.input, &request.key_spellings())?;
        let prepared = Prepared::new(request, &input)?;
        ensure!(
            prepared.len() > 0 || !self.replace,
            "the file has no rows, so --replace would delete every record; `stratal delete` does that"
        );
        if let Some(table) = input.table().filter(|table| table.has_title) {
            say!("The header is on line {}; the lines above it are left out.", table.header_line);
        }
        Ok(prepared)
    }

    fn file_name(&self) -> String {
        if self.file == Path::new("-") {
            "standard input".to_owned()
        } else {
            self.file.display().to_string()
        }
    }
}

/// A file's name without its extensions. Pipes have none.
fn stem(file: &Path) -> Option<String> {
    let is_pipe = file == Path::new("-") || file.starts_with("/dev");
    Some(file.file_prefix().filter(|_| !is_pipe)?.to_string_lossy().into_owned())
}
