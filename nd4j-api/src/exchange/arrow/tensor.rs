//! The extension type `arrow.fixed_shape_tensor`: a fixed-size list, with its shape in the field's metadata.
//!
//! The metadata is read and written here, because arrow-rs's own type calls the key `permutation` by another
//! name than the specification and pyarrow do.

use std::cmp::Reverse;

use arrow_array::ArrayRef;
use arrow_schema::Field;
use arrow_schema::extension::{EXTENSION_TYPE_METADATA_KEY, EXTENSION_TYPE_NAME_KEY};
use serde_json::{Value, json};

use super::lists;
use crate::backend::Engine;
use crate::untyped::Owned;
use crate::{Error, Order, Result};

const NAME: &str = "arrow.fixed_shape_tensor";

/// Gives a row-major array of lists the shape that its field names, if any.
pub(super) fn read(field: &Field, lists: Owned) -> Result<Owned> {
    if field.extension_type_name() != Some(NAME) {
        return Ok(lists);
    }
    let text = field.extension_type_metadata().unwrap_or_default();
    let wrong =
        |why: &str| Error::argument("arrow", format!("the tensor's metadata {text:?} {why}"));
    let metadata: Value = serde_json::from_str(text).map_err(|_| wrong("is not JSON"))?;
    let list = |key: &str| {
        let numbers = serde_json::from_value::<Option<Vec<usize>>>(metadata[key].clone());
        numbers.map_err(|_| wrong(&format!("has a {key} that is not a list of whole numbers")))
    };
    let shape = list("shape")?.ok_or_else(|| wrong("has no shape"))?;
    let size = shape.iter().try_fold(1_usize, |size, &len| size.checked_mul(len));
    let &[rows, held] = lists.layout().shape() else {
        return Err(wrong("is not of a list of numbers"));
    };
    if size != Some(held) {
        return Err(wrong(&format!("does not fit lists of {held}")));
    }
    let in_order = || (0..shape.len()).collect::<Vec<_>>();
    let permutation = list("permutation")?.or(list("permutations")?).unwrap_or_else(in_order);
    let mut sorted = permutation.clone();
    sorted.sort_unstable();
    if sorted != in_order() {
        return Err(wrong("has a permutation that does not name each axis once"));
    }
    let stored = crate::Layout::row_major(&[&[rows], &shape[..]].concat())?;
    let axes = [0].into_iter().chain(permutation.iter().map(|axis| axis + 1));
    Ok(lists.with_layout(stored.select_axes(axes)))
}

pub(super) fn write(engine: &dyn Engine, array: &Owned, name: String) -> Result<(Field, ArrayRef)> {
    let layout = array.layout();
    if layout.rank() < 2 {
        return Err(Error::shape("arrow", layout.shape(), "has no axes beside that of the rows"));
    }
    let in_order: Vec<_> = (0..layout.rank()).collect();
    let mut slowest_first = in_order.clone();
    slowest_first[1..].sort_by_key(|&axis| Reverse(layout.strides()[axis]));
    let is_packed =
        |axes: &[usize]| layout.select_axes(axes.iter().copied()).is_contiguous(Order::RowMajor);
    // pyarrow 27 reads wrong values under a permutation that is not its own inverse.
    let only_swaps = in_order.iter().all(|&axis| slowest_first[slowest_first[axis]] == axis);
    let is_permuted = only_swaps && is_packed(&slowest_first) && !is_packed(&in_order);
    let axes = if is_permuted { &slowest_first } else { &in_order };

    let stored = layout.select_axes(axes.iter().copied());
    let (rows, shape) = (stored.shape()[0], &stored.shape()[1..]);
    let mut metadata = json!({ "shape": shape });
    if is_permuted {
        metadata["permutation"] = axes[1..].iter().map(|axis| axis - 1).collect();
    }
    let flat = [rows, shape.iter().product()];
    let column = lists::write(engine, &array.clone().with_layout(stored).reshaped(engine, &flat)?)?;
    let pairs = [
        (EXTENSION_TYPE_NAME_KEY, NAME.into()),
        (EXTENSION_TYPE_METADATA_KEY, metadata.to_string()),
    ];
    let pairs: std::collections::HashMap<String, String> =
        pairs.map(|(key, value)| (key.into(), value)).into();
    Ok((Field::new(name, column.data_type().clone(), false).with_metadata(pairs), column))
}
