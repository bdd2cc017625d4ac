//! The 19 columns, as the struct that both sides take and give.

use anyhow::Result;
use harness::flights::StringRecord;
use stratal_record_layer::Describe;

macro_rules! flight {
    ($($tag:tt $name:ident: $kind:ty, $sql:literal, ($($prost:tt)*);)*) => {
        #[derive(Clone, PartialEq, prost::Message, Describe)]
        pub struct Flight {
            $(#[prost($($prost)*, tag = $tag)] pub $name: $kind,)*
        }

        impl Flight {
            pub const COLUMNS: [&str; 19] = [$(concat!(stringify!($name), " ", $sql)),*];

            pub fn parse(row: &StringRecord) -> Result<Self> {
                Ok(Self { $($name: Cell::parse(&row[$tag - 1])?,)* })
            }

            pub fn from_sql(row: &rusqlite::Row<'_>) -> rusqlite::Result<Self> {
                Ok(Self { $($name: row.get($tag - 1)?,)* })
            }

            pub fn to_sql(&self) -> [&dyn rusqlite::ToSql; 19] {
                [$(&self.$name),*]
            }
        }
    };
}

flight! {
    1 year: i32, "INTEGER NOT NULL", (int32);
    2 month: i32, "INTEGER NOT NULL", (int32);
    3 day: i32, "INTEGER NOT NULL", (int32);
    4 dep_time: Option<i32>, "INTEGER", (int32, optional);
    5 sched_dep_time: i32, "INTEGER NOT NULL", (int32);
    6 dep_delay: Option<i32>, "INTEGER", (sint32, optional);
    7 arr_time: Option<i32>, "INTEGER", (int32, optional);
    8 sched_arr_time: i32, "INTEGER NOT NULL", (int32);
    9 arr_delay: Option<i32>, "INTEGER", (sint32, optional);
    10 carrier: String, "TEXT NOT NULL", (string);
    11 flight: i32, "INTEGER NOT NULL", (int32);
    12 tailnum: Option<String>, "TEXT", (string, optional);
    13 origin: String, "TEXT NOT NULL", (string);
    14 dest: String, "TEXT NOT NULL", (string);
    15 air_time: Option<i32>, "INTEGER", (int32, optional);
    16 distance: i32, "INTEGER NOT NULL", (int32);
    17 hour: i32, "INTEGER NOT NULL", (int32);
    18 minute: i32, "INTEGER NOT NULL", (int32);
    19 time_hour: String, "TEXT NOT NULL", (string);
}

trait Cell: Sized {
    fn parse(text: &str) -> Result<Self>;
}

impl Cell for i32 {
    fn parse(text: &str) -> Result<Self> {
        Ok(text.parse()?)
    }
}

impl Cell for String {
    fn parse(text: &str) -> Result<Self> {
        Ok(text.into())
    }
}

impl<T: Cell> Cell for Option<T> {
    fn parse(text: &str) -> Result<Self> {
        (text != "NA").then(|| T::parse(text)).transpose()
    }
}
