//! Rust types as Hollow types, by the conventions of Java's object mapper.
//!
//! [`#[derive(Hollow)]`](derive@crate::Hollow) gives a struct `Movie` its schema and a `MovieView`
//! that reads a record in place. A view finds its fields by name, so it reads data that has more or
//! fewer; each accessor gives `None` for a null, a missing field or a type that is not loaded.
//!
//! ```
//! use stratal_hollow_producer::{Hollow, Model};
//!
//! #[derive(Hollow)]
//! #[hollow(primary_key("id"))]
//! struct Movie {
//!     id: i64,
//!     title: String,
//!     #[hollow(inline)]
//!     release_year: Option<i32>,
//!     ratings: Vec<f32>,
//! }
//!
//! let model = Model::new().with_type::<Movie>();
//! assert_eq!(
//!     model.schemas().last().unwrap().to_string(),
//!     "Movie @PrimaryKey(id) {\n\tlong id;\n\tString title;\n\tint releaseYear;\n\tListOfFloat ratings;\n}"
//! );
//! ```
//!
//! | Rust | Java | Hollow |
//! |---|---|---|
//! | struct | class | object; `snake_case` fields become `camelCase` |
//! | `Copy` enum of unit variants | enum | object with `string _name`, in `SCREAMING_SNAKE_CASE` |
//! | `i32`, `i16`, `i8`, `u16` | `int`, `short`, `byte`, `char` | `int` |
//! | `i64`, `u32`, `u64` | `long` | `long`; a `u64` above `i64::MAX` is an error |
//! | `bool`, `f32`, `f64` | `boolean`, `float`, `double` | the same |
//! | `Option` of those | `Integer`, `Long`, ... | reference to a type of that name |
//! | `String`, `Box<str>`, `Arc<str>` | `String` | reference to `String` |
//! | `Vec<u8>` | `byte[]` | `bytes` |
//! | `SystemTime` | `Date` | reference to `Date`, in whole milliseconds |
//! | `Vec<A>`, `VecDeque<A>` | `List<A>` | reference to `ListOfA` |
//! | `HashSet<A>`, `BTreeSet<A>` | `Set<A>` | reference to `SetOfA` |
//! | `HashMap<A, B>`, `BTreeMap<A, B>` | `Map<A, B>` | reference to `MapOfAToB` |
//! | `Box<A>`, `Arc<A>`, `Option<A>` | `A` | as `A` |
//!
//! | `#[hollow(...)]` | On | Meaning |
//! |---|---|---|
//! | `name = "..."` | type, field, variant | the stored name |
//! | `primary_key("a", "b.c")` | struct | the key's paths |
//! | `shards = 4` | type, field | pins the type's shard count |
//! | `inline` | field | stores a string, or an `Option` of a number, in the record itself |
//! | `skip` | field | leaves it out |
//! | `type_name = "..."` | field | gives the referenced type another name, and so a table of its own |
//! | `element_type_name`, `key_type_name`, `value_type_name` | field | the same inside a collection |
//! | `hash_key("a")` | field | the hash key of a set or map; `hash_key()` for none |

mod collections;
mod model;
mod scalars;
mod storage;
mod view;

pub use collections::{ListView, MapView, SetView};
pub(crate) use model::Mapper;
pub use model::Model;
#[doc(hidden)]
pub use model::TypeOptions;
#[doc(hidden)]
pub use storage::{Inline, Member, Referred, Scalar, Storage};
#[doc(hidden)]
pub use view::{Binding, Object};
pub use view::{Typed, TypedHashIndex, TypedIndex};

#[doc(hidden)]
pub use crate::write::Encoder;
use crate::{Ordinal, Record, Result};

/// A Rust type whose values are Hollow records. [Derive it](self).
pub trait Hollow: 'static {
    /// What reading a record gives, with nothing copied.
    type View<'a>: Copy;

    /// Adds this type to the model after those that it needs, and returns its name there.
    #[doc(hidden)]
    fn declare(model: &mut Model, options: &TypeOptions) -> String;

    #[doc(hidden)]
    fn add_to(&self, encoder: &mut Encoder, table: usize) -> Result<Ordinal>;

    #[doc(hidden)]
    fn view<'a>(record: Record<'a>, binding: &'a Binding) -> Option<Self::View<'a>>;
}
