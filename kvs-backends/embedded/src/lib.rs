//! An embedded LSM engine for the Stratal key-value API.
