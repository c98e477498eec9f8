//! What the Python tests need to see inside a call.

#[pyo3::pymodule]
mod nd4j_probes {
    use std::sync::{Arc, LazyLock};

    use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema, from_ffi};
    use arrow_array::{Array as _, ArrayRef, RecordBatch, StructArray, make_array};
    use nd4j_api::backend::Reference;
    use nd4j_api::buffer::Buffer;
    use nd4j_api::exchange::arrow::Nulls;
    use nd4j_api::exchange::arrow::arrow_schema::Field;
    use nd4j_api::exchange::python::dtype_of;
    use nd4j_api::prelude::*;
    use nd4j_api::{Layout, with_element};
    use pyo3::prelude::*;
    use pyo3::types::PyCapsule;

    type Array<T> = NdArray<T, Reference>;
    type Capsules<'py> = (Bound<'py, PyCapsule>, Bound<'py, PyCapsule>);

    /// A copy of what a view of `x` holds, and the view's address.
    #[pyfunction]
    fn view(x: &Bound<'_, PyAny>) -> PyResult<(AnyArray<Reference>, usize)> {
        with_element!(dtype_of(x)?, T => {
            let view: NdView<'_, T, Reference> = x.extract()?;
            Ok((view.dup().into(), view.as_ptr().addr()))
        })
    }

    /// `x` as an owned argument.
    #[pyfunction]
    fn own(x: AnyArray<Reference>) -> AnyArray<Reference> {
        x
    }

    /// Sums `x` on a thread that drops it while this one holds the interpreter.
    #[pyfunction]
    fn sum_elsewhere(x: NdView<'_, f32, Reference>) -> f32 {
        std::thread::scope(|scope| scope.spawn(move || x.sum()).join().unwrap())
    }

    /// The numbers from 0 to 23 under a layout, and the address of the first.
    #[pyfunction]
    fn strided(
        shape: Vec<usize>,
        strides: Vec<isize>,
        offset: usize,
    ) -> Result<(Array<f32>, usize)> {
        let numbers = Buffer::from_fn(24, |index| index as f32)?;
        let array = Array::from_buffer(numbers, Layout::new(shape, &strides, offset)?)?;
        let address = array.as_ptr().addr();
        Ok((array, address))
    }

    static OWNERS: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

    /// Writable ones, whose owner [`owners`] counts until it is released.
    #[pyfunction]
    fn counted() -> Result<Array<f32>> {
        #[repr(align(64))]
        struct Aligned([f32; 16]);

        let mut memory = vec![Aligned([1.0; 16])];
        let (data, access) =
            (std::ptr::NonNull::from(&mut memory[0].0).cast(), nd4j_api::buffer::Access::ReadWrite);
        // SAFETY: moving a vector does not move its elements, and nothing else reaches them.
        let buffer = unsafe { Buffer::from_foreign(data, 16, access, (memory, OWNERS.clone()))? };
        Array::from_buffer(buffer, Layout::dense(16, Order::RowMajor)?)
    }

    #[pyfunction]
    fn owners() -> usize {
        Arc::strong_count(&OWNERS) - 1
    }

    fn import(object: &Bound<'_, PyAny>) -> PyResult<(Field, ArrayRef)> {
        let (schema, array): Capsules<'_> = object.call_method0("__arrow_c_array__")?.extract()?;
        // SAFETY: the capsules' names say what they hold, and the array is moved out of its own.
        unsafe {
            let schema =
                schema.pointer_checked(Some(c"arrow_schema"))?.cast::<FFI_ArrowSchema>().as_ref();
            let array = FFI_ArrowArray::from_raw(
                array.pointer_checked(Some(c"arrow_array"))?.cast().as_ptr(),
            );
            Ok((Field::try_from(schema).unwrap(), make_array(from_ffi(array, schema).unwrap())))
        }
    }

    fn export<'py>(
        py: Python<'py>,
        field: &Field,
        array: &dyn arrow_array::Array,
    ) -> PyResult<Capsules<'py>> {
        let schema = PyCapsule::new_with_value(
            py,
            FFI_ArrowSchema::try_from(field).unwrap(),
            c"arrow_schema",
        )?;
        Ok((
            schema,
            PyCapsule::new_with_value(py, FFI_ArrowArray::new(&array.to_data()), c"arrow_array")?,
        ))
    }

    /// A column of pyarrow's as an array, with -1 for each null.
    #[pyfunction]
    fn from_arrow(column: &Bound<'_, PyAny>) -> PyResult<Array<f32>> {
        let (field, column) = import(column)?;
        Ok(Array::from_arrow_column(&field, &column, Nulls::Fill(-1.0))?)
    }

    /// Arrow's capsules for `x`, with its axes permuted, as lists or as tensors.
    #[pyfunction]
    fn to_arrow(
        py: Python<'_>,
        x: Array<f32>,
        axes: Vec<usize>,
        as_tensor: bool,
    ) -> PyResult<Capsules<'_>> {
        let x = x.into_permuted(axes)?;
        let (field, column) = match as_tensor {
            true => x.to_arrow_tensor("x")?,
            false => x.to_arrow().map(|it| (Field::new("x", it.data_type().clone(), false), it))?,
        };
        export(py, &field, &column)
    }

    /// The numeric columns of pyarrow's batch, through a matrix and back.
    #[pyfunction]
    fn numeric_columns<'py>(batch: &Bound<'py, PyAny>) -> PyResult<Capsules<'py>> {
        let theirs = RecordBatch::from(StructArray::from(import(batch)?.1.to_data()));
        let (matrix, names) = Array::from_record_batch(&theirs, Nulls::Fill(-1.0_f64))?;
        let ours = StructArray::from(matrix.to_record_batch(names)?);
        export(batch.py(), &Field::new("", ours.data_type().clone(), false), &ours)
    }
}
