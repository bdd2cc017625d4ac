//! Reads the files that people have: delimited text and JSON Lines, gzipped or not.

pub(crate) mod delimited;
mod header;
pub(crate) mod json;
mod source;
mod table;
mod text;

use std::borrow::Cow;
use std::ops::{ControlFlow, RangeInclusive};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use indicatif::ProgressBar;

pub(crate) use self::source::Source;
pub(crate) use self::table::Table;
pub(crate) use self::text::Text;

#[derive(Debug, Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Cells parted by commas, semicolons, tabs or bars, below a header
    #[value(alias = "tsv")]
    Csv,
    /// One JSON object a line
    Jsonl,
}

/// What settles a file that can be read in more than one way.
#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Reading the file")]
pub(crate) struct InputOptions {
    /// The kind of file [default: by its name and first character]
    #[arg(long)]
    format: Option<Format>,
    /// The encoding of a file without a byte-order mark, such as windows-1252 or shift_jis
    #[arg(long, value_name = "NAME", default_value = "utf-8", value_parser = parse_encoding)]
    encoding: &'static Encoding,
    /// The character between cells, or `tab` [default: the one that parts the header]
    #[arg(long, value_name = "CHARACTER", value_parser = parse_delimiter)]
    delimiter: Option<u8>,
    /// Takes quotation marks as ordinary text
    #[arg(long)]
    no_quotes: bool,
    /// The line with the column names [default: the first that names the key]
    #[arg(long, value_name = "N")]
    header_line: Option<u64>,
    /// The lines that hold the data, such as 3.. or ..250
    #[arg(long, value_name = "FIRST..LAST", value_parser = parse_lines)]
    lines: Option<RangeInclusive<u64>>,
}

impl InputOptions {
    /// Whether the user said which lines hold data, so that none is suspected of being decoration.
    pub(crate) fn names_lines(&self) -> bool {
        self.lines.is_some()
    }

    fn holds_data(&self, line: u64) -> bool {
        self.lines.as_ref().is_none_or(|lines| lines.contains(&line))
    }
}

fn parse_encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .context("try utf-16le, windows-1252, macintosh, shift_jis, gbk or euc-kr")
}

fn parse_delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => anyhow::bail!("give one ASCII character, or `tab`"),
    }
}

fn parse_lines(text: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = text.split_once("..").context("write FIRST..LAST, FIRST.. or ..LAST")?;
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { text.parse() };
    let lines = bound(first, 1)?..=bound(last, u64::MAX)?;
    ensure!(!lines.is_empty(), "the last line comes before the first");
    Ok(lines)
}

/// One row of a file.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Row<'a> {
    /// A cell for each of the [`Table`]'s columns.
    Cells(&'a [Cow<'a, str>]),
    /// The members of a JSON object.
    Object(&'a [json::Member<'a>]),
}

/// A file whose rows can be read any number of times, also at once.
#[derive(Debug)]
pub(crate) struct Input {
    source: Source,
    options: InputOptions,
    /// `None` for JSON Lines.
    table: Option<Table>,
}

impl Input {
    /// Opens `path`, or standard input for `-`. A header is known by naming the `key` columns,
    /// each by one of its spellings.
    pub(crate) fn open(path: &Path, options: &InputOptions, key: &[Vec<String>]) -> Result<Self> {
        let source = Source::open(path)?;
        let mut head = Text::new(source.reader(), options.encoding);
        head.read_more(1)?;
        let start = head.pending().trim_start();
        ensure!(!start.is_empty() || !head.at_end(), "the file is empty");

        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let named_json =
            name.split('.').skip(1).any(|part| matches!(part, "json" | "jsonl" | "ndjson"));
        let opens_object = start.strip_prefix('[').unwrap_or(start).trim_start().starts_with('{');
        let is_json = options.format.map_or(named_json || opens_object, |f| f == Format::Jsonl);
        let table = if is_json { None } else { Some(header::find(&head, options, key)?) };
        drop(head);
        Ok(Self { source, options: options.clone(), table })
    }

    pub(crate) fn table(&self) -> Option<&Table> {
        self.table.as_ref()
    }

    pub(crate) fn options(&self) -> &InputOptions {
        &self.options
    }

    pub(crate) fn len_bytes(&self) -> u64 {
        self.source.len_bytes()
    }

    /// Hands each row and the line on which it starts to `visit`, whose errors gain that line.
    pub(crate) fn for_each_row(
        &self,
        progress: &ProgressBar,
        mut visit: impl FnMut(u64, Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let text = Text::new(progress.wrap_read(self.source.reader()), self.options.encoding);
        let mut visit = |line, row: Row| visit(line, row).with_context(|| format!("line {line}"));
        match &self.table {
            Some(table) => table
                .for_each_row(text, &self.options, |line, cells| visit(line, Row::Cells(cells))),
            None => text.for_each_line(|line, json| {
                if !self.options.holds_data(line) {
                    return Ok(ControlFlow::Continue(()));
                }
                let members = json::parse_line(json).with_context(|| format!("line {line}"))?;
                visit(line, Row::Object(&members))
            }),
        }
    }
}
