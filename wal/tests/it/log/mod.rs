mod appending;
mod failures;
mod partitions;
mod reading;
mod space;
