//! Serializable transactions over a versioned key-value service.
