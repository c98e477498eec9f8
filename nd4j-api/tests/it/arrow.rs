//! Arrow's arrays, tensors and record batches.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{
    Array as _, ArrayRef, Decimal128Array, FixedSizeListArray, Float64Array, Int32Array,
    RecordBatch, StringArray,
};
use arrow_schema::Field;
use nd4j_api::buffer::Buffer;
use nd4j_api::doctest::*;
use nd4j_api::exchange::arrow::Nulls::{Fill, Refuse};
use nd4j_api::{Layout, with_element};

fn counting<T: Element>(shape: &[usize]) -> Result<Array<T>> {
    Array::from_vec(shape, (0..shape.iter().product::<usize>()).map(|i| (i as u8).cast()).collect())
}

#[test]
fn every_type_that_arrow_has_comes_back_uncopied() -> Result<()> {
    for &dtype in DataType::ALL {
        for shape in [&[11][..], &[0], &[3, 2], &[2, 3, 2], &[0, 2], &[2, 0], &[2, 0, 3]] {
            with_element!(dtype, T => {
                let a = counting::<T>(shape)?;
                if dtype.is_complex() || dtype == DataType::BF16 {
                    assert_eq!(a.to_arrow().unwrap_err().to_string(), format!("to_arrow: Arrow has no type for {dtype}"));
                    continue;
                }
                let theirs = a.to_arrow()?;
                theirs.to_data().validate_full().unwrap();
                let b = Array::<T>::from_arrow(&theirs, Refuse)?;
                assert_eq!(b, a);
                assert!(b.as_ptr() == a.as_ptr() || dtype == DataType::Bool || a.is_empty());
                assert_eq!(Array::<T>::from_arrow(&theirs.slice(shape[0] / 2, shape[0] / 2), Refuse)?, a.slice(s![shape[0] / 2..shape[0] / 2 * 2])?);
            });
        }
    }
    Ok(())
}

#[test]
fn neither_side_sees_a_later_write() -> Result<()> {
    let mut ours = array![1, 2];
    let theirs = ours.to_arrow()?;
    ours[0] = 9;
    drop(ours);
    Array::<i32>::from_arrow(&theirs, Refuse)?.fill(0);
    assert_eq!(theirs.as_primitive::<Int32Type>().values(), &[1, 2]);
    Ok(())
}

#[test]
fn nulls_at_any_level_are_refused_or_filled() -> Result<()> {
    let rows = [Some([Some(1), Some(2)]), Some([Some(3), Some(4)]), None, Some([Some(5), None])];
    let lists = FixedSizeListArray::from_iter_primitive::<Int32Type, _, _>(rows, 2);
    assert_eq!(Array::from_arrow(&lists, Fill(-1))?, array![[1, 2], [3, 4], [-1, -1], [5, -1]]);
    assert_eq!(Array::from_arrow(&lists.slice(1, 1), Refuse)?, array![[3, 4]]);
    for (start, row) in [(0, 2), (1, 1), (3, 0)] {
        let error = Array::<i32>::from_arrow(&lists.slice(start, 4 - start), Refuse).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("from_arrow: row {row} has a null")),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn other_types_and_ranks_are_refused() -> Result<()> {
    let refusal = |array: &dyn arrow_array::Array| {
        Array::<f64>::from_arrow(array, Refuse).unwrap_err().to_string()
    };
    assert_eq!(refusal(&Int32Array::from(vec![1])), "from_arrow: the elements are i32, not f64");
    assert_eq!(refusal(&StringArray::from(vec!["a"])), "from_arrow: no array holds Arrow's Utf8");
    assert!(counting::<f32>(&[])?.to_arrow().is_err());
    assert!(counting::<f32>(&[2])?.to_arrow_tensor("t").is_err());
    assert!(counting::<f32>(&[2, 2])?.to_record_batch(["a"]).is_err());
    assert!(
        Array::<u8>::zeros([0, 1 << 31])?.to_arrow().unwrap_err().to_string().contains("at most")
    );
    Ok(())
}

#[test]
fn tensors_keep_their_memory_with_axes_in_order_or_swapped() -> Result<()> {
    let cases = [
        ([24, 12, 4, 1], r#"{"shape":[2,3,4]}"#, true),
        ([24, 1, 2, 6], r#"{"permutation":[2,1,0],"shape":[4,3,2]}"#, true),
        ([24, 1, 8, 2], r#"{"shape":[2,3,4]}"#, false),
        ([1, 24, 8, 2], r#"{"shape":[2,3,4]}"#, false),
    ];
    for (strides, metadata, is_shared) in cases {
        let a = Array::from_buffer(
            Buffer::from_fn(48, |i| i as f32)?,
            Layout::new([2, 2, 3, 4], &strides, 0)?,
        )?;
        let (field, column) = a.to_arrow_tensor("image")?;
        let json = |text| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(json(field.extension_type_metadata().unwrap()), json(metadata));
        let b = Array::<f32>::from_arrow_column(&field, &column, Refuse)?;
        assert_eq!((&b, b.as_ptr() == a.as_ptr()), (&a, is_shared));
    }
    Ok(())
}

#[test]
fn a_tensors_metadata_is_checked() -> Result<()> {
    let lists = counting::<i32>(&[1, 6])?.to_arrow()?;
    let read = |metadata: &str| {
        let pairs = [
            ("ARROW:extension:name", "arrow.fixed_shape_tensor"),
            ("ARROW:extension:metadata", metadata),
        ];
        let pairs: HashMap<String, String> =
            pairs.map(|(key, value)| (key.into(), value.into())).into();
        let field = Field::new("t", lists.data_type().clone(), true).with_metadata(pairs);
        Array::<i32>::from_arrow_column(&field, &lists, Refuse)
    };
    // As arrow-rs writes it.
    assert_eq!(
        read(r#"{"shape":[2,3],"dim_names":null,"permutations":[1,0]}"#)?,
        array![[[0, 3], [1, 4], [2, 5]]]
    );
    for (metadata, why) in [
        ("", "not JSON"),
        ("[]", "no shape"),
        (r#"{"shape":[-2,-3]}"#, "whole numbers"),
        (r#"{"shape":[2,2]}"#, "lists of 6"),
        (r#"{"shape":[4294967296,4294967296]}"#, "lists of 6"),
        (r#"{"shape":[2,3],"permutation":[1,1]}"#, "each axis once"),
    ] {
        let text = read(metadata).unwrap_err().to_string();
        assert!(
            text.starts_with("from_arrow_column: column \"t\": ") && text.contains(why),
            "{text}"
        );
    }
    Ok(())
}

#[test]
fn a_batch_gives_its_numeric_columns() -> Result<()> {
    let columns: [(&str, ArrayRef); 4] = [
        ("name", Arc::new(StringArray::from(vec!["a", "b"]))),
        ("age", Arc::new(Int32Array::from(vec![Some(30), None]))),
        ("height", Arc::new(Float64Array::from(vec![1.5, 1.75]))),
        ("price", Arc::new(Decimal128Array::from(vec![1, 2]))),
    ];
    let all = RecordBatch::try_from_iter(columns).unwrap();
    let some = |columns: &[usize]| all.project(columns).unwrap();
    let (matrix, names) = Array::from_record_batch(&some(&[0, 1, 2]), Fill(0.5))?;
    assert_eq!((matrix, names.join(" ")), (array![[30.0, 1.5], [0.5, 1.75]], "age height".into()));
    let (lone, _) = Array::<f64>::from_record_batch(&some(&[0, 2]), Refuse)?;
    assert_eq!(
        (lone.shape(), lone.as_ptr()),
        (&[2, 1][..], all.column(2).as_primitive::<Float64Type>().values().as_ptr())
    );
    for (columns, why) in [
        (&[0][..], "no column is numeric"),
        (&[1], "\"age\": row 1"),
        (&[2, 3], "\"price\": no array holds"),
    ] {
        let text = Array::<f64>::from_record_batch(&some(columns), Refuse).unwrap_err().to_string();
        assert!(text.contains(why), "{text}");
    }
    let truncating = Array::from_record_batch(&some(&[1, 2]), Fill(0_i32)).unwrap_err();
    assert_eq!(
        truncating.to_string(),
        "from_record_batch: column \"height\": the elements are f64, not i32"
    );
    Ok(())
}

#[test]
fn contiguous_columns_become_a_batch_uncopied() -> Result<()> {
    for (strides, is_shared) in [([1, 4], true), ([2, 1], false)] {
        let a = Array::from_buffer(
            Buffer::from_fn(8, |i| i as i32)?,
            Layout::new([3, 2], &strides, 1)?,
        )?;
        let batch = a.to_record_batch(["a", "b"])?;
        let second = batch["b"].as_primitive::<Int32Type>().values();
        assert_eq!(
            (second.to_vec(), second.as_ptr() == a.column(1)?.as_ptr()),
            (a.column(1)?.to_vec(), is_shared)
        );
    }
    assert_eq!(Array::<i32>::zeros([3, 0])?.to_record_batch([""; 0])?.num_rows(), 3);
    assert_eq!(Array::<i32>::zeros([0, 2])?.to_record_batch(["a", "b"])?.num_columns(), 2);
    Ok(())
}
