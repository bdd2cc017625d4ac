//! Turns a file into records in two steps. The first checks every row and touches no store, so a
//! bad file changes nothing. The second saves what the first prepared.

mod descriptor;
mod encoder;
mod evidence;
mod keys;
mod layout;
mod literal;
mod plan;
mod prepare;
mod proto;
mod report;
mod save;
mod scalar;
mod spool;
mod survey;
mod values;

pub(crate) use self::plan::Request;
pub(crate) use self::prepare::Prepared;
pub(crate) use self::proto::find_message;
pub(crate) use self::values::ValueOptions;
