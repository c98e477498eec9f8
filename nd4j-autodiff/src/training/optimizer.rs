//! What the optimisers have in common.

use std::collections::BTreeMap;
#[cfg(feature = "safetensors")]
use std::path::Path;

use nd4j_cpu::Error;
use nd4j_cpu::prelude::*;

use crate::{Gradients, Parameters};

/// What an optimiser remembers of one parameter.
#[derive(Clone)]
#[allow(missing_debug_implementations)]
pub struct Memory<T, B> {
    pub(super) steps: u64,
    /// One for each of the method's [`moments`](Method::moments).
    pub(super) moments: Vec<NdArray<T, B>>,
}

/// By the parameters' names.
pub(super) type Memories<T, B> = BTreeMap<String, Memory<T, B>>;

/// Seals [`Optimizer`], and holds what sets one apart.
pub trait Method<T, B> {
    fn name(&self) -> &'static str;
    /// The names of the arrays that it keeps for each parameter.
    fn moments(&self) -> &'static [&'static str];
    fn memories(&self) -> &Memories<T, B>;
    fn memories_mut(&mut self) -> &mut Memories<T, B>;
    fn rate_mut(&mut self) -> &mut f64;
    /// Each setting's name and value, and the bound that it must stay below. None may be negative.
    fn settings(&self) -> Vec<(&'static str, f64, f64)>;
    /// Moves one parameter and its moments, in one pass. The memory already counts this step.
    fn advance(
        &self,
        value: &mut NdArray<T, B>,
        gradient: &NdArray<T, B>,
        memory: &mut Memory<T, B>,
    ) -> Result<()>;
}

/// [`Sgd`](crate::Sgd) or [`AdamW`](crate::AdamW). The trait is sealed.
///
/// ```
/// # use nd4j_autodiff::prelude::*;
/// let mut p = Parameters::from_iter([("x", array![0.0, 8.0])]);
/// let mut sgd = Sgd::new(0.25);
/// for _ in 0..2 {
///     let gradients = (&p["x"] - 4.0).square().sum().backward()?;
///     sgd.step(&mut p, &gradients)?;
/// }
/// assert_eq!(p["x"].value(), &array![3.0, 5.0]);
/// # Ok::<(), nd4j_autodiff::Error>(())
/// ```
pub trait Optimizer<T: Float, B: Backend>: Method<T, B> {
    /// Moves each parameter that has a gradient, in place and in one pass. A clone of one keeps the old value.
    ///
    /// # Errors
    /// A setting is out of range, no parameter has a gradient, or one has changed its shape. Or they are halves,
    /// which would round small steps away: keep them in `f32`, and [`cast`](crate::Var::cast) them in the model.
    fn step(&mut self, parameters: &mut Parameters<T, B>, gradients: &Gradients<B>) -> Result<()> {
        let refuse = |text: String| Err(Error::argument("step", text));
        if let Some((name, value, bound)) =
            self.settings().into_iter().find(|it| !(0.0..it.2).contains(&it.1))
        {
            return refuse(format!("the {name} is {value}, not from 0 to below {bound}"));
        } else if T::DTYPE.is_half() {
            return refuse(format!(
                "{} would round small steps away: keep the parameters in f32",
                T::DTYPE
            ));
        }
        let mut moves = Vec::new();
        for (name, variable) in &mut parameters.0 {
            let Some(gradient) = gradients.find(variable).map_err(|error| error.at(name))? else {
                continue;
            };
            let moment = self.memories().get(name).and_then(|memory| memory.moments.first());
            if let Some(old) = moment.filter(|old| old.shape() != variable.shape()) {
                return Err(Error::mismatch(
                    "step",
                    old.shape(),
                    variable.shape(),
                    "the shape has changed",
                )
                .at(name));
            }
            moves.push((name, &mut variable.value, gradient));
        }
        if moves.is_empty() {
            return refuse(
                "none of these parameters has a gradient: the loss was not computed from them"
                    .into(),
            );
        }
        for (name, value, gradient) in moves {
            let entry = self.memories_mut().remove_entry(name);
            let (name, mut memory) =
                entry.unwrap_or_else(|| (name.clone(), Memory { steps: 0, moments: Vec::new() }));
            while memory.moments.len() < self.moments().len() {
                memory.moments.push(value.backend().zeros(value.shape())?);
            }
            memory.steps = memory.steps.saturating_add(1);
            let outcome = self.advance(value, &gradient, &mut memory);
            self.memories_mut().insert(name, memory);
            outcome?;
        }
        Ok(())
    }

    /// Changes the learning rate, as a schedule does.
    fn set_rate(&mut self, rate: f64) {
        *self.rate_mut() = rate;
    }

    /// Writes the parameters and all that the optimiser remembers of them to one file, whole or not at all. The
    /// settings are not stored.
    ///
    /// # Errors
    /// The file cannot be written.
    #[cfg(feature = "safetensors")]
    #[doc(alias("save", "checkpoint"))]
    fn write_safetensors(&self, parameters: &Parameters<T, B>, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        super::checkpoint::write(self, parameters, path.as_ref())
    }

    /// Sets the parameters and the optimiser to what [`write_safetensors`](Self::write_safetensors) stored. With the
    /// same settings and data, training then gives the bits of an unbroken run.
    ///
    /// # Errors
    /// As for [`Parameters::load_safetensors`], or the file is not from this kind of optimiser.
    #[cfg(feature = "safetensors")]
    #[doc(alias("resume", "load_state_dict"))]
    fn load_safetensors(
        &mut self,
        parameters: &mut Parameters<T, B>,
        path: impl AsRef<Path>,
    ) -> Result<()>
    where
        Self: Sized,
    {
        super::checkpoint::load(self, parameters, path.as_ref())
    }
}
