//! Each step of a program, in the operations of a [`Body`]. A `bool` is a mask.

use nd4j_api::DataType::{self, Bool, F32, F64, I32, I64, U32, U64};
use nd4j_api::backend::{MapOp, StepKind};

use super::body::Op::{self, *};
use super::body::{Body, Direction, Kind, Pace, Relation, Value};

/// Whether a loop can read and write this type.
pub(crate) fn has_lanes(dtype: DataType) -> bool {
    matches!(dtype, Bool | I32 | I64 | U32 | U64 | F32 | F64)
}

/// Whether a loop can compute a step whose first operand is a `from`, and whose result is a `to`.
pub(crate) fn has_meaning(kind: StepKind, from: DataType, to: DataType) -> bool {
    let mut body = Body::new(8);
    has_lanes(from) && has_lanes(to) && {
        let value = body.read(from, Pace::Element);
        body.step(kind, from, to, [value; 3]).is_some()
    }
}

impl Body {
    /// Adds an operand that is read.
    pub(crate) fn read(&mut self, dtype: DataType, pace: Pace) -> Value {
        self.operands.push((dtype.size(), pace));
        let kind = Kind::Read(self.operands.len() - 1);
        if dtype != Bool {
            return self.push(kind, dtype.size(), pace, &[]);
        }
        let flags = self.push(kind, self.widest, pace, &[]);
        self.after(0, Subtract, flags)
    }

    /// Ends the body with an operand for each result.
    pub(crate) fn write(&mut self, results: &[(Value, DataType)]) {
        let prepare = |&(value, dtype): &(Value, DataType)| match dtype {
            Bool => self.with(And, value, 1),
            // An operand that is merely copied must be read before another result replaces it.
            _ if self.is_stored(value) => self.op(Or, [value, value]),
            _ => value,
        };
        let values: Vec<_> = results.iter().map(prepare).collect();
        for (value, (_, dtype)) in values.into_iter().zip(results) {
            self.operands.push((dtype.size(), Pace::Element));
            let kind = Kind::Write(self.operands.len() - 1);
            self.push(kind, self.size(value), Pace::Element, &[value]);
        }
    }

    /// Adds a step whose first operand is a `from`, and whose result is a `to`, if it has a meaning.
    pub(crate) fn step(
        &mut self,
        kind: StepKind,
        from: DataType,
        to: DataType,
        [a, b, c]: [Value; 3],
    ) -> Option<Value> {
        let value = match kind {
            StepKind::Select => self.select(a, b, c),
            StepKind::Cast => self.cast(from, to, a)?,
            StepKind::Apply(op) if from.is_float() => self.of_floats(op, a, b)?,
            StepKind::Apply(op) => self.of_integers(op, matches!(from, I32 | I64), a, b)?,
            _ => return None,
        };
        Some(if to == Bool { self.fitted(value, self.widest) } else { value })
    }

    fn of_floats(&mut self, op: MapOp, a: Value, b: Value) -> Option<Value> {
        let (size, sign) = (self.size(a), self.sign_bit(a));
        let bits = |value: f64| float_bits(size, value);
        Some(match op {
            MapOp::Add => self.op(FloatAdd, [a, b]),
            MapOp::Subtract => self.op(FloatSubtract, [a, b]),
            MapOp::Multiply => self.op(FloatMultiply, [a, b]),
            MapOp::Divide => self.op(FloatDivide, [a, b]),
            MapOp::Square => self.op(FloatMultiply, [a, a]),
            MapOp::Reciprocal => self.after(bits(1.0), FloatDivide, a),
            MapOp::Sqrt => self.op(Sqrt, [a]),
            MapOp::Conj => a,
            MapOp::Negative => self.with(Xor, a, sign),
            MapOp::Abs => self.with(And, a, sign - 1),
            MapOp::CopySign => {
                let parts = [self.with(And, a, sign - 1), self.with(And, b, sign)];
                self.op(Or, parts)
            }
            MapOp::Sign => {
                let (magnitude, signs) = (self.with(And, a, sign - 1), self.with(And, a, sign));
                let is_away = self.after(0, FloatCompare(Relation::Less), magnitude);
                let unit = self.with(Or, signs, bits(1.0));
                self.select(is_away, unit, a)
            }
            // The two picks differ only for NaN, and for zeros, whose bits then settle it.
            MapOp::Minimum => {
                let picks = [self.op(FloatLesser, [a, b]), self.op(FloatLesser, [b, a])];
                self.op(Or, picks)
            }
            MapOp::Maximum => {
                let picks = [self.op(FloatGreater, [a, b]), self.op(FloatGreater, [b, a])];
                let (both, nan) = (self.op(And, picks), self.literal(size, bits(f64::NAN)));
                let has_nan = self.op(FloatCompare(Relation::Unordered), [a, b]);
                self.select(has_nan, nan, both)
            }
            MapOp::Relu => {
                let (value, nan) = (self.with(FloatGreater, a, 0), bits(f64::NAN));
                let (is_nan, nan) = (self.of_floats(MapOp::IsNan, a, a)?, self.literal(size, nan));
                self.select(is_nan, nan, value)
            }
            MapOp::Floor => self.op(Round(Direction::Down), [a]),
            MapOp::Ceil => self.op(Round(Direction::Up), [a]),
            MapOp::Trunc => self.op(Round(Direction::ToZero), [a]),
            MapOp::Round => self.op(Round(Direction::Nearest), [a]),
            MapOp::RoundAway => {
                // A whole half would carry the float below 0.5 up to 1.
                let signs = self.with(And, a, sign);
                let nearly_half = self.with(Or, signs, bits(0.5) - 1);
                let beyond = self.op(FloatAdd, [a, nearly_half]);
                self.op(Round(Direction::ToZero), [beyond])
            }
            MapOp::Equal => self.op(FloatCompare(Relation::Equal), [a, b]),
            MapOp::NotEqual => self.op(FloatCompare(Relation::NotEqual), [a, b]),
            MapOp::Less => self.op(FloatCompare(Relation::Less), [a, b]),
            MapOp::LessEqual => self.op(FloatCompare(Relation::LessEqual), [a, b]),
            MapOp::Greater => self.op(FloatCompare(Relation::Less), [b, a]),
            MapOp::GreaterEqual => self.op(FloatCompare(Relation::LessEqual), [b, a]),
            MapOp::IsNan => self.op(FloatCompare(Relation::Unordered), [a, a]),
            MapOp::IsInfinite | MapOp::IsFinite => {
                let relation = if op == MapOp::IsFinite { Relation::Less } else { Relation::Equal };
                let magnitude = self.with(And, a, sign - 1);
                self.with(FloatCompare(relation), magnitude, bits(f64::INFINITY))
            }
            MapOp::SignBit => self.after(0, Greater, a),
            _ => return None,
        })
    }

    /// Masks count as unsigned.
    fn of_integers(&mut self, op: MapOp, is_signed: bool, a: Value, b: Value) -> Option<Value> {
        Some(match op {
            MapOp::Add => self.op(Add, [a, b]),
            MapOp::Subtract => self.op(Subtract, [a, b]),
            MapOp::Multiply => self.product(a, b),
            MapOp::Square => self.product(a, a),
            MapOp::Negative => self.after(0, Subtract, a),
            MapOp::Abs | MapOp::Relu if !is_signed => a,
            MapOp::Abs => {
                let below = self.after(0, Greater, a);
                let flipped = self.op(Xor, [a, below]);
                self.op(Subtract, [flipped, below])
            }
            MapOp::Relu => {
                let below = self.after(0, Greater, a);
                self.op(AndNot, [below, a])
            }
            MapOp::Sign => {
                let zero = self.literal(self.size(a), 0);
                let sides = [self.greater(is_signed, zero, a), self.greater(is_signed, a, zero)];
                self.op(Subtract, sides)
            }
            MapOp::Maximum | MapOp::Minimum => {
                let is_first = self.greater(is_signed, a, b);
                let (yes, no) = if op == MapOp::Maximum { (a, b) } else { (b, a) };
                self.select(is_first, yes, no)
            }
            MapOp::BitAnd => self.op(And, [a, b]),
            MapOp::BitOr => self.op(Or, [a, b]),
            MapOp::BitXor => self.op(Xor, [a, b]),
            MapOp::BitNot => self.with(Xor, a, !0),
            MapOp::ShiftLeft => self.op(ShiftLeft, [a, b]),
            MapOp::ShiftRight if !is_signed => self.op(ShiftRight, [a, b]),
            MapOp::ShiftRight => {
                let below = self.after(0, Greater, a);
                let flipped = self.op(Xor, [a, below]);
                let shifted = self.op(ShiftRight, [flipped, b]);
                self.op(Xor, [shifted, below])
            }
            MapOp::Equal => self.op(Equal, [a, b]),
            MapOp::Greater => self.greater(is_signed, a, b),
            MapOp::Less => self.greater(is_signed, b, a),
            MapOp::NotEqual | MapOp::LessEqual | MapOp::GreaterEqual => {
                let opposite = match op {
                    MapOp::NotEqual => self.op(Equal, [a, b]),
                    MapOp::LessEqual => self.greater(is_signed, a, b),
                    _ => self.greater(is_signed, b, a),
                };
                self.with(Xor, opposite, !0)
            }
            _ => return None,
        })
    }

    fn cast(&mut self, from: DataType, to: DataType, a: Value) -> Option<Value> {
        let size = to.size();
        Some(match (from, to) {
            (F32 | F64, Bool) => self.with(FloatCompare(Relation::NotEqual), a, 0),
            (_, Bool) => {
                let zero = self.literal(self.size(a), 0);
                self.of_integers(MapOp::NotEqual, false, a, zero)?
            }
            (Bool, _) => {
                let mask = self.fitted(a, size);
                self.with(And, mask, if to.is_float() { float_bits(size, 1.0) } else { 1 })
            }
            (F32, F64) | (F64, F32) => self.resized(Convert, size, &[a]),
            (I32, F32 | F64) => self.resized(ToFloat, size, &[a]),
            (F64, I32) => {
                let is_nan = self.of_floats(MapOp::IsNan, a, a)?;
                let number = self.op(AndNot, [is_nan, a]);
                let capped = self.with(FloatLesser, number, f64::from(i32::MAX).to_bits());
                self.resized(ToInteger, size, &[capped])
            }
            (F32, I32) => {
                // What is too great has become the least, and so has NaN.
                let limit = float_bits(size, 2f64.powi(31));
                let is_over = self.after(limit, FloatCompare(Relation::LessEqual), a);
                let is_nan = self.of_floats(MapOp::IsNan, a, a)?;
                let [is_over, is_nan] = [is_over, is_nan].map(|mask| self.fitted(mask, size));
                let whole = self.resized(ToInteger, size, &[a]);
                let saturated = self.op(Xor, [whole, is_over]);
                self.op(AndNot, [is_nan, saturated])
            }
            (U32, I64 | U64) => self.resized(ZeroExtend, size, &[a]),
            (U32, F64) => {
                let long = self.cast(U32, U64, a)?;
                self.cast(U64, F64, long)?
            }
            (I64 | U64, F64) => {
                // Each half becomes the fraction of a float, so only their sum is rounded.
                let (low, high) =
                    (self.with(And, a, u32::MAX.into()), self.with(ShiftRight, a, 32));
                let bias = if from == I64 { 1 << 31 } else { 0 };
                let [low_one, high_one] = [52, 84].map(|power| 2f64.powi(power));
                let low = self.with(Or, low, low_one.to_bits());
                let high = self.with(Xor, high, high_one.to_bits() | bias);
                let excess = high_one + (bias << 32) as f64 + low_one;
                let high = self.with(FloatSubtract, high, excess.to_bits());
                self.op(FloatAdd, [high, low])
            }
            _ if from.is_integer() && to.is_integer() => self.fitted(a, size),
            _ => return None,
        })
    }

    fn select(&mut self, mask: Value, yes: Value, no: Value) -> Value {
        let mask = self.fitted(mask, self.size(yes));
        self.op(Blend, [mask, no, yes])
    }

    /// A mask or a signed integer, in lanes of `size` bytes.
    fn fitted(&mut self, value: Value, size: usize) -> Value {
        let op: Op = if size == 8 { SignExtend } else { Truncate };
        if self.size(value) == size { value } else { self.resized(op, size, &[value]) }
    }

    fn greater(&mut self, is_signed: bool, a: Value, b: Value) -> Value {
        let sign = self.sign_bit(a);
        let sides = [a, b].map(|side| if is_signed { side } else { self.with(Xor, side, sign) });
        self.op(Greater, sides)
    }

    /// It wraps.
    fn product(&mut self, a: Value, b: Value) -> Value {
        let low = self.op(MultiplyLow, [a, b]);
        if self.size(a) == 4 {
            return low;
        }
        let crossed = [(a, b), (b, a)].map(|(one, other)| {
            let high = self.with(ShiftRight, one, 32);
            self.op(MultiplyLow, [high, other])
        });
        let middle = self.op(Add, crossed);
        let high = self.with(ShiftLeft, middle, 32);
        self.op(Add, [high, low])
    }

    fn sign_bit(&self, value: Value) -> u64 {
        1 << (8 * self.size(value) - 1)
    }
}

fn float_bits(size: usize, value: f64) -> u64 {
    if size == 4 { (value as f32).to_bits().into() } else { value.to_bits() }
}
