//! What a loop does to one vector of elements, in operations that any vector unit has.

/// The position of a [`Node`] in its body.
pub(crate) type Value = usize;

/// How often a value changes. Each is computed no more often than that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Pace {
    Never,
    Row,
    Element,
}

/// An operation on lanes of 4 or 8 bytes. A mask has every bit of a lane set, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Op {
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    /// The first if it is less, and otherwise the second.
    FloatLesser,
    /// The first if it is greater, and otherwise the second.
    FloatGreater,
    FloatCompare(Relation),
    Sqrt,
    Round(Direction),
    Add,
    Subtract,
    /// The product of the low 4 bytes of each, unsigned.
    MultiplyLow,
    Equal,
    /// Of signed integers.
    Greater,
    /// Both shifts move zeros in, and give 0 for a count that reaches the width.
    ShiftLeft,
    ShiftRight,
    And,
    /// The second without the bits of the first.
    AndNot,
    Or,
    Xor,
    /// The third where the first, a mask, is set, and otherwise the second.
    Blend,
    /// To the other size of float.
    Convert,
    /// From `i32`.
    ToFloat,
    /// To `i32`, towards zero. Whatever is out of range gives the least.
    ToInteger,
    SignExtend,
    ZeroExtend,
    Truncate,
}

/// Only the last two hold for NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    Equal,
    Less,
    LessEqual,
    NotEqual,
    Unordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Nearest,
    Down,
    Up,
    ToZero,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// These bits in each lane.
    Literal(u64),
    /// The elements of an operand. Those of one byte are extended with zeros.
    Read(usize),
    /// To an operand. One with elements of one byte takes lanes of 0 or 1.
    Write(usize),
    Compute(Op),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    /// The bytes in a lane of the value.
    pub size: usize,
    pub pace: Pace,
    args: ([Value; 3], usize),
}

impl Node {
    pub(super) fn args(&self) -> &[Value] {
        &self.args.0[..self.args.1]
    }
}

/// Nodes in an order in which they can run. Every write comes after every read.
pub(crate) struct Body {
    pub(super) nodes: Vec<Node>,
    /// The size of each operand's elements, and their pace.
    pub(super) operands: Vec<(usize, Pace)>,
    /// The size of the widest lanes, which fill a vector. Masks have it too.
    pub(super) widest: usize,
}

impl Body {
    /// For elements of up to `widest` bytes.
    pub(crate) fn new(widest: usize) -> Self {
        Self { nodes: Vec::new(), operands: Vec::new(), widest: widest.max(4) }
    }

    pub(super) fn size(&self, value: Value) -> usize {
        self.nodes[value].size
    }

    /// Whether `node` is elements as they lie in memory, so that an instruction can take them there.
    pub(super) fn is_stored(&self, node: Value) -> bool {
        let Node { kind, size, .. } = self.nodes[node];
        matches!(kind, Kind::Read(operand) if self.operands[operand] == (size, Pace::Element))
    }

    pub(super) fn push(&mut self, kind: Kind, size: usize, pace: Pace, given: &[Value]) -> Value {
        let mut args = [0; 3];
        args[..given.len()].copy_from_slice(given);
        self.nodes.push(Node { kind, size, pace, args: (args, given.len()) });
        self.nodes.len() - 1
    }

    pub(super) fn literal(&mut self, size: usize, bits: u64) -> Value {
        let kind = Kind::Literal(bits);
        let known = self.nodes.iter().position(|node| node.kind == kind && node.size == size);
        known.unwrap_or_else(|| self.push(kind, size, Pace::Never, &[]))
    }

    /// An operation whose lanes have the size of its operands'.
    pub(super) fn op<const N: usize>(&mut self, op: Op, args: [Value; N]) -> Value {
        self.resized(op, self.size(args[0]), &args)
    }

    /// [`op`](Self::op), with a literal on the right.
    pub(super) fn with(&mut self, op: Op, left: Value, bits: u64) -> Value {
        let right = self.literal(self.size(left), bits);
        self.op(op, [left, right])
    }

    /// [`op`](Self::op), with a literal on the left.
    pub(super) fn after(&mut self, bits: u64, op: Op, right: Value) -> Value {
        let left = self.literal(self.size(right), bits);
        self.op(op, [left, right])
    }

    pub(super) fn resized(&mut self, op: Op, size: usize, args: &[Value]) -> Value {
        let pace = args.iter().map(|&arg| self.nodes[arg].pace).fold(Pace::Never, Pace::max);
        // An equal node would come after its arguments.
        let is_equal = |it: &Node| (it.kind, it.size, it.args()) == (Kind::Compute(op), size, args);
        let mut later = args.iter().copied().max().unwrap_or(0)..self.nodes.len();
        let known = later.find(|&node| is_equal(&self.nodes[node]));
        known.unwrap_or_else(|| self.push(Kind::Compute(op), size, pace, args))
    }
}
