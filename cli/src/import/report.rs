//! Shows the columns that an import adds to the schema.

use std::io;

use anyhow::Result;
use prost_reflect::MessageDescriptor;

use super::prepare::Prepared;
use super::survey::Columns;
use crate::names;
use crate::output::{Table, type_label};

impl Prepared {
    /// Prints each inferred column on standard error, with its type and anything surprising.
    pub(crate) fn show_inferred(&self) -> Result<()> {
        let mut table = Table::new(&["column", "type", "note"]);
        add_rows(&mut table, self.plan.record_type.descriptor(), &self.columns)?;
        if table.len() > 0 {
            let _ = table.write(&mut io::stderr().lock());
        }
        Ok(())
    }
}

fn add_rows(table: &mut Table, message: &MessageDescriptor, columns: &Columns) -> Result<()> {
    for column in &columns.list {
        let Some(field) = column.field_in(message) else { continue };
        let values = column.innermost();
        if column.field.is_none() {
            let remark = if values.keeps_as_text {
                String::new()
            } else {
                values.evidence.remark(values.infer()?)
            };
            table.add(&[column.path.clone(), type_label(&field), remark]);
        }
        if let Some(nested) = names::innermost(field).kind().as_message() {
            add_rows(table, nested, &values.members)?;
        }
    }
    Ok(())
}
