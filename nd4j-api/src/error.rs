//! The one error type of this crate and of those built on it.

use std::fmt;

use nd4j_buffer::DataType;

/// The result of an operation that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// A failed operation: its name, and what was wrong.
///
/// ```
/// # use nd4j_api::doctest::*;
/// let error = array![1, 2, 3].try_add(array![1, 2]).unwrap_err();
/// assert_eq!(error.to_string(), "add: shapes [3] and [2] do not broadcast");
/// assert!(matches!(error.kind(), ErrorKind::Broadcast { .. }));
/// ```
pub struct Error(Box<Failure>);

struct Failure {
    op: &'static str,
    /// Each place and a colon, outermost first.
    places: String,
    kind: ErrorKind,
}

/// What was wrong, with the offending values.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Two shapes have no common broadcast shape.
    #[error("shapes {left:?} and {right:?} do not broadcast")]
    #[non_exhaustive]
    Broadcast {
        /// The first shape.
        left: Vec<usize>,
        /// The second shape.
        right: Vec<usize>,
    },
    /// Two shapes do not fit each other.
    #[error("shapes {left:?} and {right:?}: {rule}")]
    #[non_exhaustive]
    Mismatch {
        /// The first shape.
        left: Vec<usize>,
        /// The second shape.
        right: Vec<usize>,
        /// The rule that they break.
        rule: String,
    },
    /// A shape does not suit the operation.
    #[error("shape {shape:?}: {rule}")]
    #[non_exhaustive]
    Shape {
        /// The shape.
        shape: Vec<usize>,
        /// The rule that it breaks.
        rule: String,
    },
    /// An axis does not exist.
    #[error("axis {axis} is out of range for rank {rank}")]
    Axis {
        /// The axis, as given.
        axis: isize,
        /// The number of axes.
        rank: usize,
    },
    /// An index lies outside its axis.
    #[error("index {index} is out of range for axis {axis} of length {len}")]
    Index {
        /// The index, as given.
        index: isize,
        /// The axis that it indexes.
        axis: usize,
        /// The length of that axis.
        len: usize,
    },
    /// A run-time element type is not the one asked for.
    #[error("the elements are {found}, not {expected}")]
    DataType {
        /// The type asked for.
        expected: DataType,
        /// The type that is there.
        found: DataType,
    },
    /// Some other argument is invalid; the text gives its value and the rule.
    #[error("{0}")]
    Argument(String),
    /// The operands are on different devices.
    #[error("the operands are on different devices, {left} and {right}")]
    MixedDevices {
        /// The first device.
        left: String,
        /// The second device.
        right: String,
    },
    /// The backend lacks the operation, and [`strict`](crate::backend::strict) mode forbids
    /// running it on the host.
    #[error(
        "{backend} does not support this {kind} of {dtype}, and strict mode forbids a fallback"
    )]
    #[non_exhaustive]
    Unsupported {
        /// The backend.
        backend: String,
        /// The kind of operation, as [`OpKind::name`](crate::backend::OpKind::name) gives it.
        kind: &'static str,
        /// The element type of the result.
        dtype: DataType,
    },
    /// The backend broke its contract; the text says how.
    #[error("faulty backend: {0}")]
    FaultyBackend(String),
    /// Memory could not be allocated, reached or copied.
    #[error(transparent)]
    Memory(#[from] nd4j_buffer::Error),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A cause defined elsewhere; see [`Error::downcast_ref`].
    #[error(transparent)]
    Other(Cause),
}

impl Error {
    /// An error of the operation named `op`.
    #[cold]
    pub fn new(op: &'static str, kind: impl Into<ErrorKind>) -> Self {
        Self(Box::new(Failure { op, places: String::new(), kind: kind.into() }))
    }

    /// An error whose cause is a type of the caller's, or a message.
    pub fn other(op: &'static str, cause: impl Into<Cause>) -> Self {
        Self::new(op, ErrorKind::Other(cause.into()))
    }

    /// An [`ErrorKind::Shape`].
    pub fn shape(op: &'static str, shape: &[usize], rule: impl Into<String>) -> Self {
        Self::new(op, ErrorKind::Shape { shape: shape.to_vec(), rule: rule.into() })
    }

    /// An [`ErrorKind::Mismatch`].
    pub fn mismatch(
        op: &'static str,
        left: &[usize],
        right: &[usize],
        rule: impl Into<String>,
    ) -> Self {
        let (left, right) = (left.to_vec(), right.to_vec());
        Self::new(op, ErrorKind::Mismatch { left, right, rule: rule.into() })
    }

    /// An [`ErrorKind::Argument`].
    pub fn argument(op: &'static str, text: impl Into<String>) -> Self {
        Self::new(op, ErrorKind::Argument(text.into()))
    }

    /// The name of the operation that failed.
    pub fn op(&self) -> &'static str {
        self.0.op
    }

    /// What was wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The cause given to [`Error::other`], if it is an `E`.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        match self.kind() {
            ErrorKind::Other(cause) | ErrorKind::Memory(nd4j_buffer::Error::Device(cause)) => {
                cause.downcast_ref()
            }
            _ => None,
        }
    }

    /// The same error, reported by `op`: an operation built from others names itself, not them.
    #[must_use]
    pub fn within(mut self, op: &'static str) -> Self {
        self.0.op = op;
        self
    }

    /// The same error, with a file or a part of one named before its cause.
    ///
    /// ```
    /// let error = nd4j_api::Error::other("load", "it is empty").at("layer 2").at("model.bin");
    /// assert_eq!(error.to_string(), "load: model.bin: layer 2: it is empty");
    /// ```
    #[must_use]
    pub fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.places = format!("{place}: {}", self.0.places);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}{}", self.op(), self.0.places, self.kind())
    }
}

/// The same text as `Display`, which is what `unwrap` and a failing `main` then show.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.kind().source()
    }
}

impl From<nd4j_buffer::Error> for Error {
    #[cold]
    fn from(cause: nd4j_buffer::Error) -> Self {
        Self::new("memory", cause)
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new("io", cause)
    }
}

/// What this crate does with its own results.
pub(crate) trait ResultExt<T> {
    /// See [`Error::within`].
    fn within(self, op: &'static str) -> Result<T>;

    /// The value, for operators and for calls that can fail only for lack of memory or a device.
    fn or_panic(self) -> T;
}

impl<T, E: Into<Error>> ResultExt<T> for Result<T, E> {
    #[inline]
    fn within(self, op: &'static str) -> Result<T> {
        self.map_err(|error| error.into().within(op))
    }

    #[inline]
    #[track_caller]
    fn or_panic(self) -> T {
        match self {
            Ok(value) => value,
            Err(error) => fail(error.into()),
        }
    }
}

#[cold]
#[track_caller]
fn fail(error: Error) -> ! {
    panic!("{error}")
}

/// The return type in a table of methods: `$value`, inside the `Result` that the row may name.
macro_rules! returns {
    ($value:ty) => { $value };
    ($value:ty, $result:ident) => { $result<$value> };
}
pub(crate) use returns;

/// The value of such a method, from a `Result`, which a row that names none unwraps.
macro_rules! finish {
    ($made:expr) => {
        $made.or_panic()
    };
    ($made:expr, $result:ident) => {
        $made
    };
}
pub(crate) use finish;
