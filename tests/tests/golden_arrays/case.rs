//! The form of a case, and how an answer is judged.

use nd4j_api::buffer::{Buffer, Scalar};
use nd4j_api::{Layout, with_element};
use nd4j_cpu::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) type Any = AnyArray<Cpu>;

#[derive(Deserialize)]
pub(crate) struct Case {
    pub(crate) op: String,
    pub(crate) args: Vec<Stated>,
    kwargs: Value,
    want: Want,
    /// A value matches when |got - want| <= atol + rtol * |want|.
    rtol: f64,
    atol: f64,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Want {
    One(Stated),
    Several(Vec<Stated>),
    Error(String),
}

/// An array. Its data is flat and row-major; a complex value is `[re, im]`, and the values that are
/// not finite are `"nan"`, `"inf"` and `"-inf"`.
#[derive(Deserialize)]
pub(crate) struct Stated {
    pub(crate) dtype: String,
    shape: Vec<usize>,
    data: Vec<Value>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Arrangement {
    RowMajor,
    ColumnMajor,
    Reversed,
    OffsetWithGaps,
}

impl Arrangement {
    pub(crate) const ALL: [Self; 4] =
        [Self::RowMajor, Self::ColumnMajor, Self::Reversed, Self::OffsetWithGaps];

    fn layout(self, shape: &[usize]) -> nd4j_api::Result<Layout> {
        let dense = Layout::dense(shape, Order::RowMajor)?;
        let scaled =
            |by: isize| dense.strides().iter().map(|stride| stride * by).collect::<Vec<_>>();
        match self {
            Self::RowMajor => Ok(dense),
            Self::ColumnMajor => Layout::dense(shape, Order::ColumnMajor),
            Self::Reversed => Layout::new(shape, &scaled(-1), dense.len().saturating_sub(1)),
            Self::OffsetWithGaps => {
                let roomy: Vec<_> = shape.iter().map(|len| 2 * len + 1).collect();
                let room = Layout::dense(roomy, Order::RowMajor)?;
                Layout::new(
                    shape,
                    &room.strides().iter().map(|stride| 2 * stride).collect::<Vec<_>>(),
                    5,
                )
            }
        }
    }
}

fn scalar(value: &Value) -> Scalar {
    let real = |value: &Value| {
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).expect("a real number")
    };
    match value {
        Value::Bool(value) => Scalar::Bool(*value),
        Value::Array(parts) => Scalar::Complex(Complex::new(real(&parts[0]), real(&parts[1]))),
        _ => (value.as_i64().map(Scalar::Int))
            .or(value.as_u64().map(Scalar::UInt))
            .unwrap_or_else(|| Scalar::Float(real(value))),
    }
}

impl Stated {
    fn data_type(&self) -> DataType {
        let name = match self.dtype.as_str() {
            "complex64" => "complex32".into(),
            "complex128" => "complex64".into(),
            other => other.replace("float", "f").replace("uint", "u").replace("int", "i"),
        };
        *DataType::ALL.iter().find(|dtype| dtype.name() == name).expect("a known type")
    }

    pub(crate) fn arranged(&self, arrangement: Arrangement) -> Any {
        let layout = arrangement.layout(&self.shape).expect("a small shape");
        let buffer = with_element!(self.data_type(), T => {
            // What lies in the gaps must not show in any result.
            let mut memory = vec![77.cast::<T>(); layout.span().end + 1];
            layout.offsets().zip(&self.data).for_each(|(at, value)| memory[at] = T::from_scalar(scalar(value)));
            Buffer::from_vec(memory).into()
        });
        Any::from_buffer(buffer, layout).expect("the layout fits")
    }
}

fn values(array: &Any) -> Vec<Scalar> {
    with_element!(array.dtype(), T => array.cast::<T>().iter().map(T::to_scalar).collect())
}

impl Case {
    /// A keyword argument; one that is absent reads as `null`.
    pub(crate) fn kwarg<T: DeserializeOwned>(&self, name: &str) -> T {
        T::deserialize(&self.kwargs[name]).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn judge(&self, outcome: nd4j_api::Result<Vec<Any>>) -> Result<(), String> {
        let (got, want) = match (outcome, &self.want) {
            (Err(_), Want::Error(word)) if word == "error" => return Ok(()),
            (Err(error), _) => return Err(error.to_string()),
            (Ok(_), Want::Error(_)) => return Err("it should be an error".into()),
            (Ok(got), Want::One(want)) => (got, std::slice::from_ref(want)),
            (Ok(got), Want::Several(want)) => (got, &want[..]),
        };
        let want: Vec<_> = want.iter().map(|want| want.arranged(Arrangement::RowMajor)).collect();
        let forms = |arrays: &[Any]| {
            arrays.iter().map(|a| (a.dtype(), a.shape().to_vec())).collect::<Vec<_>>()
        };
        if forms(&got) != forms(&want) {
            return Err(format!("the result is {:?}, not {:?}", forms(&got), forms(&want)));
        }
        let pairs = got.iter().flat_map(values).zip(want.iter().flat_map(values));
        match pairs.enumerate().find(|&(_, (got, want))| !self.matches(got, want)) {
            Some((i, (got, want))) => Err(format!("element {i} is {got:?}, not {want:?}")),
            None => Ok(()),
        }
    }

    fn matches(&self, got: Scalar, want: Scalar) -> bool {
        let signed_zeros =
            ["abs", "negative", "ceil", "floor", "round", "trunc", "copysign"].contains(&&*self.op);
        let same = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan();
        let (got, want) = match (got, want) {
            (Scalar::Float(got), Scalar::Float(want)) if signed_zeros && want == 0.0 => {
                return got.to_bits() == want.to_bits();
            }
            (Scalar::Float(got), Scalar::Float(want)) => (got.into(), want.into()),
            (Scalar::Complex(got), Scalar::Complex(want)) => (got, want),
            _ => return got == want,
        };
        match want.is_finite() {
            true => (got - want).norm() <= self.atol + self.rtol * want.norm(),
            false => same(got.re, want.re) && same(got.im, want.im),
        }
    }
}
