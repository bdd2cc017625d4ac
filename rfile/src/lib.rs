//! Writer and reader of Apache Accumulo RFiles.
