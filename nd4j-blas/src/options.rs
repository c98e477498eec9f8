//! The choices that BLAS spells as letters.

/// Which half of a square matrix is read or written. The other half may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "uplo")]
pub enum Triangle {
    /// The diagonal and what lies below it.
    Lower,
    /// The diagonal and what lies above it.
    Upper,
}

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// The elements that are there.
    #[doc(alias = "NonUnit")]
    Stored,
    /// Ones. The elements that are there are not read.
    Unit,
}

/// On which side of `b` a square matrix `a` stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `a · b`
    Left,
    /// `b · a`
    Right,
}

impl Triangle {
    /// The same elements, in the transpose.
    pub(crate) fn transposed(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }

    /// The rows that it covers in `column` of an `n` × `n` matrix.
    pub(crate) fn rows(self, column: usize, n: usize) -> std::ops::Range<usize> {
        match self {
            Self::Lower => column..n,
            Self::Upper => 0..column + 1,
        }
    }
}
