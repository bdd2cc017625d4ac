//! The options that say what a cell's text means.

use super::literal::DecimalMark;
use crate::input::delimited::NameList;
use crate::names::fold;

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Reading values")]
pub(crate) struct ValueOptions {
    /// Text that means null in every column [default: an empty cell, and NA among numbers]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    null: Vec<String>,
    /// Columns to keep as text, whatever they look like
    #[arg(long, value_name = "A,B")]
    text: Vec<NameList>,
    /// The decimal mark; with it, digits may stand in groups of thousands
    #[arg(long, value_name = "MARK")]
    pub(super) decimal: Option<DecimalMark>,
}

impl ValueOptions {
    #[inline]
    pub(super) fn is_null(&self, text: &str) -> bool {
        self.null.iter().any(|null| null == text)
    }

    pub(super) fn text_columns(&self) -> impl Iterator<Item = &String> {
        self.text.iter().flat_map(|list| &list.0)
    }

    pub(super) fn keeps_as_text(&self, path: &str) -> bool {
        self.text_columns().any(|column| fold(column) == fold(path))
    }
}
