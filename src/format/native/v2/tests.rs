//! What only a later release would write.
