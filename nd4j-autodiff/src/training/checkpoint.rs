//! Parameters and optimisers in safetensors.
//!
//! A parameter has its own name. An optimiser adds `optimizer.NAME.steps` and `optimizer.NAME.MOMENT` for each that it
//! has moved, and its kind as the metadata `optimizer`.

use std::path::Path;

use nd4j_cpu::Error;
use nd4j_cpu::io::NamedArrays;
use nd4j_cpu::io::safetensors::SafeTensors;
use nd4j_cpu::prelude::*;

use super::optimizer::{Memories, Memory, Method};
use crate::Parameters;

const OP: &str = "load_safetensors";

fn key(parameter: &str, part: &str) -> String {
    format!("optimizer.{parameter}.{part}")
}

fn kind<T, B>(optimizer: &dyn Method<T, B>) -> String {
    format!("{}({})", optimizer.name(), optimizer.moments().join(", "))
}

/// The array `name`, which must have the type and the shape of `like`, on its device.
fn read<T: Float, B: Backend>(
    (file, path): (&SafeTensors, &Path),
    name: &str,
    like: &NdArray<T, B>,
) -> Result<NdArray<T, B>> {
    let shape = file.info(name)?.shape;
    if shape != like.shape() {
        return Err(Error::mismatch(
            OP,
            &shape,
            like.shape(),
            "the file's and the parameter's differ",
        )
        .at(name)
        .at(path.display()));
    }
    file.read::<Array<T>>(name)?.to_backend(like.backend())
}

impl<T: Float, B: Backend> Parameters<T, B> {
    /// Writes each parameter under its name, whole or not at all.
    ///
    /// # Errors
    /// The file cannot be written.
    pub fn write_safetensors(&self, path: impl AsRef<Path>) -> Result<()> {
        self.arrays().write_safetensors(path)
    }

    /// Gives each parameter the value that a file has under its name. The file may hold more, as an optimiser's does.
    ///
    /// # Errors
    /// The file cannot be read, lacks a parameter, or has it in another type or shape. Nothing has then changed.
    #[doc(alias = "load_state_dict")]
    pub fn load_safetensors(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.load(&SafeTensors::open(&path)?, path.as_ref())
    }

    fn arrays(&self) -> NamedArrays<'_> {
        self.iter().map(|(name, variable)| (name, variable.value())).collect()
    }

    fn load(&mut self, file: &SafeTensors, path: &Path) -> Result<()> {
        let values = self.iter().map(|(name, variable)| read((file, path), name, variable.value()));
        let values = values.collect::<Result<Vec<_>>>()?;
        self.0.values_mut().zip(values).for_each(|(variable, value)| variable.value = value);
        Ok(())
    }
}

pub(super) fn write<T: Float, B: Backend>(
    optimizer: &dyn Method<T, B>,
    parameters: &Parameters<T, B>,
    path: &Path,
) -> Result<()> {
    let mut all = parameters.arrays().with_metadata("optimizer", kind(optimizer));
    for (name, memory) in optimizer.memories() {
        all.extend([(key(name, "steps"), Array::scalar(memory.steps))]);
        all.extend(optimizer.moments().iter().map(|part| key(name, part)).zip(&memory.moments));
    }
    all.write_safetensors(path)
}

pub(super) fn load<T: Float, B: Backend>(
    optimizer: &mut dyn Method<T, B>,
    parameters: &mut Parameters<T, B>,
    path: &Path,
) -> Result<()> {
    let (file, wanted) = (SafeTensors::open(path)?, kind(optimizer));
    let Some(found) = file.metadata().get("optimizer") else {
        let text =
            format!("it holds no optimiser, not {wanted}; `Parameters` can load its values alone");
        return Err(Error::argument(OP, text).at(path.display()));
    };
    if *found != wanted {
        return Err(
            Error::argument(OP, format!("it holds {found}, not {wanted}")).at(path.display())
        );
    }
    let (stored, mut memories) = (Vec::from_iter(file.names()), Memories::new());
    for (name, variable) in
        parameters.iter().filter(|(name, _)| stored.contains(&&*key(name, "steps")))
    {
        let steps = file.read::<Array<u64>>(&key(name, "steps"))?.item()?;
        let moments = optimizer
            .moments()
            .iter()
            .map(|part| read((&file, path), &key(name, part), variable.value()));
        memories.insert(name.into(), Memory { steps, moments: moments.collect::<Result<_>>()? });
    }
    parameters.load(&file, path)?;
    *optimizer.memories_mut() = memories;
    Ok(())
}
