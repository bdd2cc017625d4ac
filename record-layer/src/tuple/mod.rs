//! FoundationDB tuples: lists of values whose packed bytes sort as the values do.

mod element;
pub(crate) mod pack;
pub(crate) mod unpack;

use std::fmt;
use std::ops::Deref;

pub use element::{BigInt, Element};

use crate::Result;

/// A list of [`Element`]s, such as a primary key or an index key.
///
/// The packed form is byte for byte FoundationDB's. Wherever a tuple is asked for, a Rust tuple or
/// a single value will do.
///
/// ```
/// use stratal_record_layer::Tuple;
///
/// let key = Tuple::from(("JFK", 1545));
/// assert_eq!(key.pack(), b"\x02JFK\x00\x16\x06\x09");
/// assert_eq!(Tuple::unpack(&key.pack())?, key);
/// assert!(key < Tuple::from("LAX"));
/// # Ok::<(), stratal_record_layer::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tuple(Vec<Element>);

impl Tuple {
    /// Adds an element at the end.
    pub fn push(&mut self, element: impl Into<Element>) {
        self.0.push(element.into());
    }

    /// The bytes that stand for this tuple, and sort as it does.
    pub fn pack(&self) -> Vec<u8> {
        let mut packed = Vec::new();
        self.pack_into(&mut packed);
        packed
    }

    /// Appends the packed form to `out`.
    pub fn pack_into(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|element| pack::element(element, out));
    }

    /// Reads a packed tuple.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidArgument`](crate::Error::InvalidArgument) if the bytes are not a packed
    /// tuple, or nest more than 100 deep.
    pub fn unpack(packed: &[u8]) -> Result<Self> {
        unpack::tuple(packed).ok_or_else(|| invalid!("these bytes are not a packed tuple"))
    }
}

impl Deref for Tuple {
    type Target = [Element];

    fn deref(&self) -> &[Element] {
        &self.0
    }
}

impl IntoIterator for Tuple {
    type Item = Element;
    type IntoIter = std::vec::IntoIter<Element>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<T: Into<Element>> FromIterator<T> for Tuple {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        Self(elements.into_iter().map(Into::into).collect())
    }
}

impl From<&Tuple> for Tuple {
    fn from(tuple: &Tuple) -> Self {
        tuple.clone()
    }
}

impl From<Element> for Tuple {
    fn from(element: Element) -> Self {
        Self(vec![element])
    }
}

macro_rules! from_rust_tuples {
    ($(($($item:ident)*))*) => {$(
        impl<$($item: Into<Element>),*> From<($($item,)*)> for Tuple {
            #[allow(non_snake_case)]
            fn from(($($item,)*): ($($item,)*)) -> Self {
                Self(vec![$($item.into()),*])
            }
        }
    )*};
}

from_rust_tuples! {
    () (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H)
}

impl fmt::Display for Tuple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({})", crate::text::joined(self.iter(), ", "))
    }
}

impl fmt::Debug for Tuple {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
