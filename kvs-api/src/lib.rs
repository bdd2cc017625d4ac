//! A versioned row-and-column key-value API.
