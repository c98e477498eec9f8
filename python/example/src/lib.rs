//! A Python extension module to copy. `pip install .` builds and installs it.

/// Functions of NumPy, PyTorch or JAX arrays, computed in Rust.
#[pyo3::pymodule]
mod nd4j_example {
    use std::path::PathBuf;

    use nd4j_cpu::exchange::python::dtype_of;
    use nd4j_cpu::prelude::*;
    use pyo3::prelude::*;

    /// The sum of two arrays of float64, which broadcast.
    #[pyfunction]
    fn add(py: Python<'_>, a: ArrayView<'_, f64>, b: ArrayView<'_, f64>) -> Result<Array<f64>> {
        // Views copy nothing, and `detach` lets other Python threads run. `a + b` would panic on a bad shape.
        py.detach(|| a.try_add(&b))
    }

    /// An array of float32 or float64, with mean 0 and deviation 1 along `axis`.
    #[pyfunction]
    #[pyo3(signature = (x, axis = 0))]
    fn standardize(py: Python<'_>, x: &Bound<'_, PyAny>, axis: isize) -> PyResult<AnyArray<Cpu>> {
        Ok(match dtype_of(x)? {
            DataType::F32 => standardized::<f32>(py, x.extract()?, axis)?.into(),
            _ => standardized::<f64>(py, x.extract()?, axis)?.into(),
        })
    }

    fn standardized<T: Float>(
        py: Python<'_>,
        x: ArrayView<'_, T>,
        axis: isize,
    ) -> Result<Array<T>> {
        py.detach(|| ((x.expr() - x.mean_axis(Keep(axis))?) / x.std_axis(Keep(axis), 0.0)?).eval())
    }

    /// The array in a `.npy` file.
    #[pyfunction]
    fn load(py: Python<'_>, path: PathBuf) -> Result<AnyArray<Cpu>> {
        py.detach(|| AnyArray::read_npy(path))
    }

    /// A linear map, which keeps its matrix between calls.
    #[pyclass(frozen)]
    struct Projection(Array<f64>);

    #[pymethods]
    impl Projection {
        /// An argument that is owned is a copy, so later writes in Python do not reach it.
        #[new]
        fn new(matrix: Array<f64>) -> Self {
            Self(matrix)
        }

        /// A clone shares its memory, so Python gets it read-only.
        #[getter]
        fn matrix(&self) -> Array<f64> {
            self.0.clone()
        }

        fn __call__(&self, py: Python<'_>, x: ArrayView<'_, f64>) -> Result<Array<f64>> {
            py.detach(|| x.matmul(&self.0))
        }
    }
}
