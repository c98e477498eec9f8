//! A model's variables, under their names.

use std::collections::BTreeMap;
use std::{fmt, ops};

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::Var;

/// Variables under their names, for an [`Optimizer`](crate::Optimizer) to move and for files to hold.
///
/// ```
/// # use nd4j_autodiff::prelude::*;
/// let p = Parameters::from_iter([("weight", array![[1.0, 2.0]]), ("bias", array![0.5])]);
/// let y = Var::constant(array![3.0, 4.0]).linear(&p["weight"], &p["bias"])?;
/// assert_eq!(y.backward()?.of(&p["weight"])?, array![[3.0, 4.0]]);
/// # Ok::<(), nd4j_autodiff::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("state_dict", "VarMap"))]
pub struct Parameters<T, B = Cpu>(pub(super) BTreeMap<String, Var<T, B>>);

impl<T: Float, B: Backend> Parameters<T, B> {
    /// None yet.
    pub fn new() -> Self {
        Self(BTreeMap::new())
    }

    /// Adds a variable, in place of any that has this name. An array that is not row-major is copied, so that
    /// training goes the same way after it has been saved and loaded.
    #[track_caller]
    pub fn insert(&mut self, name: impl Into<String>, value: impl Into<NdArray<T, B>>) {
        let value = value.into();
        let is_row_major = value.ordering() == Some(Order::RowMajor);
        self.0.insert(name.into(), Var::new(if is_row_major { value } else { value.dup() }));
    }

    /// The variable with this name. `parameters[name]` is the form that panics.
    ///
    /// # Errors
    /// There is none.
    pub fn get(&self, name: &str) -> Result<&Var<T, B>> {
        self.0.get(name).ok_or_else(|| {
            Error::argument(
                "parameters",
                format!("none of {:?} is named {name:?}", Vec::from_iter(self.0.keys())),
            )
        })
    }

    /// Each name and its variable, in the order of the names.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Var<T, B>)> {
        self.0.iter().map(|(name, variable)| (name.as_str(), variable))
    }

    /// The same values as constants, on which a model runs without recording anything.
    #[must_use]
    #[doc(alias("no_grad", "eval"))]
    pub fn detach(&self) -> Self {
        Self(self.0.iter().map(|(name, variable)| (name.clone(), variable.detach())).collect())
    }
}

impl<T: Float, B: Backend> Default for Parameters<T, B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Float, B: Backend, N: Into<String>> FromIterator<(N, NdArray<T, B>)> for Parameters<T, B> {
    fn from_iter<I: IntoIterator<Item = (N, NdArray<T, B>)>>(arrays: I) -> Self {
        let mut all = Self::new();
        arrays.into_iter().for_each(|(name, array)| all.insert(name, array));
        all
    }
}

impl<T: Float, B: Backend> ops::Index<&str> for Parameters<T, B> {
    type Output = Var<T, B>;

    #[track_caller]
    fn index(&self, name: &str) -> &Var<T, B> {
        crate::rules::or_panic(self.get(name))
    }
}

/// Shows the shapes.
impl<T: Float, B: Backend> fmt::Debug for Parameters<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter().map(|(name, variable)| (name, variable.shape()))).finish()
    }
}
