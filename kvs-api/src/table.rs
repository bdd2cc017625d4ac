use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::error::require;
use crate::{Error, Result};

/// The longest table name, with its namespace and the dot.
pub const MAX_TABLE_NAME_BYTES: usize = 255;

/// The largest metadata of one table.
pub const MAX_METADATA_BYTES: usize = 1 << 20;

/// The name of a table: `namespace.name`, or `name` alone. Case matters. Cheap to clone.
///
/// ```
/// # use stratal_kvs_api::TableRef;
/// let table: TableRef = "shop.Orders".parse()?;
/// assert_eq!((table.namespace(), table.name()), ("shop", "Orders"));
/// assert!("a.b.c".parse::<TableRef>().is_err());
/// # Ok::<(), stratal_kvs_api::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableRef(Arc<str>);

impl TableRef {
    /// Names a table. The namespace may be empty.
    ///
    /// # Errors
    /// `InvalidArgument` if the name is empty, either part has a dot or a control character, the
    /// namespace has white space, or the whole is longer than [`MAX_TABLE_NAME_BYTES`].
    pub fn new(namespace: &str, name: &str) -> Result<Self> {
        let text = if namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") };
        let length = text.len();
        require!(
            length <= MAX_TABLE_NAME_BYTES,
            "a table name may be {MAX_TABLE_NAME_BYTES} bytes long, not {length}"
        );
        require!(!name.is_empty(), "table {text:?} has an empty name");
        require!(
            !namespace.contains('.') && !name.contains('.'),
            "table {text:?} has a dot in its namespace or name"
        );
        require!(!text.contains(char::is_control), "table {text:?} has a control character");
        require!(
            !namespace.contains(char::is_whitespace),
            "table {text:?} has white space in its namespace"
        );
        Ok(Self(text.into()))
    }

    /// The namespace, which may be empty.
    pub fn namespace(&self) -> &str {
        self.0.split_once('.').map_or("", |(namespace, _)| namespace)
    }

    /// The name within the namespace.
    pub fn name(&self) -> &str {
        self.0.split_once('.').map_or(&self.0, |(_, name)| name)
    }

    /// The text form.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is a system table: no namespace, and a name that starts with `_`.
    pub fn is_system(&self) -> bool {
        self.namespace().is_empty() && self.0.starts_with('_')
    }
}

impl FromStr for TableRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('.') {
            Some((namespace, name)) if !namespace.is_empty() => Self::new(namespace, name),
            _ => Self::new("", text),
        }
    }
}

impl Borrow<str> for TableRef {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for TableRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The check that a backend makes before it stores a table's metadata.
///
/// # Errors
/// `InvalidArgument` above [`MAX_METADATA_BYTES`].
pub fn check_metadata(metadata: &[u8]) -> Result<()> {
    let length = metadata.len();
    require!(
        length <= MAX_METADATA_BYTES,
        "table metadata may hold {MAX_METADATA_BYTES} bytes, not {length}"
    );
    Ok(())
}
