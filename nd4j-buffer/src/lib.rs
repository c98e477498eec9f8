//! Typed host memory for numeric arrays: pooled, adopted, foreign or mapped.
