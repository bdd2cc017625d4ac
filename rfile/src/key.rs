//! Keys and their order.

use std::cmp::Ordering;
use std::fmt;

use crate::bytes::compare_bytes;

/// A borrowed key.
///
/// Keys sort by row, family, qualifier and visibility as unsigned bytes, then newest first, and a
/// delete marker comes before the entry that it equals otherwise.
///
/// ```
/// use stratal_rfile::KeyRef;
///
/// let key = KeyRef::new("ada", "profile", "born");
/// assert!(key.with_timestamp(9) < key.with_timestamp(3));
/// assert!(key.as_delete() < key);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KeyRef<'a> {
    /// The row.
    pub row: &'a [u8],
    /// The column family, which decides the locality group.
    pub family: &'a [u8],
    /// The column qualifier.
    pub qualifier: &'a [u8],
    /// The expression that says who may see the entry. Empty means everyone.
    pub visibility: &'a [u8],
    /// The version.
    pub timestamp: i64,
    /// Whether this is a delete marker.
    pub deleted: bool,
}

impl<'a> KeyRef<'a> {
    /// A key that everyone may see, at timestamp `i64::MAX` as in Accumulo.
    #[inline]
    pub fn new(
        row: &'a (impl AsRef<[u8]> + ?Sized),
        family: &'a (impl AsRef<[u8]> + ?Sized),
        qualifier: &'a (impl AsRef<[u8]> + ?Sized),
    ) -> Self {
        Self::from_fields([row.as_ref(), family.as_ref(), qualifier.as_ref(), b""], i64::MAX, false)
    }

    /// The smallest key that `row` can have.
    #[inline]
    pub fn first_in_row(row: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self::new(row, "", "").as_delete()
    }

    /// The smallest key with this one's row, family, qualifier and visibility.
    #[inline]
    #[must_use]
    pub fn first_in_column(self) -> Self {
        self.with_timestamp(i64::MAX).as_delete()
    }

    /// This key at another timestamp.
    #[inline]
    #[must_use]
    pub fn with_timestamp(self, timestamp: i64) -> Self {
        Self { timestamp, ..self }
    }

    /// This key with another visibility.
    #[inline]
    #[must_use]
    pub fn with_visibility(self, visibility: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        Self { visibility: visibility.as_ref(), ..self }
    }

    /// The marker that deletes this version of the column and all older ones.
    #[inline]
    #[must_use]
    pub fn as_delete(self) -> Self {
        Self { deleted: true, ..self }
    }

    /// Whether the two keys have the same row, family, qualifier and visibility.
    #[inline]
    pub fn same_column(&self, other: &KeyRef<'_>) -> bool {
        // Neighbours in a file most often differ in the qualifier.
        compare_bytes(self.qualifier, other.qualifier).is_eq()
            && compare_bytes(self.row, other.row).is_eq()
            && compare_bytes(self.family, other.family).is_eq()
            && compare_bytes(self.visibility, other.visibility).is_eq()
    }

    /// An owned copy.
    pub fn to_key(self) -> Key {
        let mut key = Key::default();
        key.set(self);
        key
    }

    #[inline]
    pub(crate) fn from_fields(fields: [&'a [u8]; 4], timestamp: i64, deleted: bool) -> Self {
        let [row, family, qualifier, visibility] = fields;
        Self { row, family, qualifier, visibility, timestamp, deleted }
    }

    #[inline]
    pub(crate) fn fields(&self) -> [&'a [u8]; 4] {
        [self.row, self.family, self.qualifier, self.visibility]
    }

    #[inline]
    pub(crate) fn field_bytes(&self) -> usize {
        self.row.len() + self.family.len() + self.qualifier.len() + self.visibility.len()
    }

    /// The order of two versions of one column.
    #[inline]
    pub(crate) fn cmp_version(&self, other: &KeyRef<'_>) -> Ordering {
        other.timestamp.cmp(&self.timestamp).then(other.deleted.cmp(&self.deleted))
    }
}

impl Ord for KeyRef<'_> {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        compare_bytes(self.row, other.row)
            .then_with(|| compare_bytes(self.family, other.family))
            .then_with(|| compare_bytes(self.qualifier, other.qualifier))
            .then_with(|| compare_bytes(self.visibility, other.visibility))
            .then_with(|| self.cmp_version(other))
    }
}

impl PartialOrd for KeyRef<'_> {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Shows `row family:qualifier [visibility] timestamp`, with all but printable ASCII escaped.
impl fmt::Display for KeyRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [row, family, qualifier, visibility] = self.fields().map(<[u8]>::escape_ascii);
        write!(f, "{row} {family}:{qualifier} [{visibility}] {}", self.timestamp)?;
        if self.deleted { f.write_str(" deleted") } else { Ok(()) }
    }
}

impl fmt::Debug for KeyRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Key({self})")
    }
}

/// An owned key. [`KeyRef`] describes its fields and its order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the fields are those of `KeyRef`")]
pub struct Key {
    pub row: Vec<u8>,
    pub family: Vec<u8>,
    pub qualifier: Vec<u8>,
    pub visibility: Vec<u8>,
    pub timestamp: i64,
    pub deleted: bool,
}

impl Key {
    /// Borrows the key.
    #[inline]
    pub fn as_ref(&self) -> KeyRef<'_> {
        let fields: [&[u8]; 4] = [&self.row, &self.family, &self.qualifier, &self.visibility];
        KeyRef::from_fields(fields, self.timestamp, self.deleted)
    }

    /// Becomes a copy of `key`, reusing the memory that it has.
    #[inline]
    pub fn set(&mut self, key: KeyRef<'_>) {
        key.row.clone_into(&mut self.row);
        key.family.clone_into(&mut self.family);
        key.qualifier.clone_into(&mut self.qualifier);
        key.visibility.clone_into(&mut self.visibility);
        self.timestamp = key.timestamp;
        self.deleted = key.deleted;
    }
}

impl From<KeyRef<'_>> for Key {
    fn from(key: KeyRef<'_>) -> Self {
        key.to_key()
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_ref().cmp(&other.as_ref())
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().fmt(f)
    }
}
