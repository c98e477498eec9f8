//! N-dimensional arrays, fused expressions and the backend traits.
