//! Protobuf messages, read in their wire form.
//!
//! A stored message has passed [`Shapes::check`]: it is well formed, its fields ascend by number,
//! and only repeated fields repeat. So a lookup may stop at the first field past the one it wants.

mod check;
pub(crate) mod describe;
mod operand;
mod path;
mod shape;
mod view;
pub(crate) mod wire;

pub(crate) use check::Layout;
pub(crate) use operand::TypedField;
pub(crate) use path::{FieldPath, path_name};
pub use path::{field_name, resolve_path};
pub(crate) use shape::{FieldShape, Kind, Shapes};
pub use view::{MessageView, Value};
