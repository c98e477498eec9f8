//! Writing out a long expression, whose parts may be shared, as one program.

use std::collections::HashMap;
use std::ptr;

use super::recording::{FIRST_PART, Recording, Steps};
use crate::backend::StepKind;

/// The same value with no parts, and no step twice, in time that is linear in the distinct steps.
/// Each of the `marked` steps is given its new position.
#[cold]
pub(super) fn flatten(whole: &Steps, marked: &mut [usize]) -> Recording {
    let mut flat = Recording::new();
    flat.mixed.clone_from(&whole.mixed);
    let mut values = HashMap::<*const Steps, u32>::new();
    let (mut inputs, mut constants, mut steps) = (HashMap::new(), HashMap::new(), HashMap::new());
    let (mut waiting, mut moved) = (vec![whole], Vec::new());
    while let Some(&part) = waiting.last() {
        let mut needed = part.parts.iter().map(|inner| -> &Steps { inner });
        if let Some(inner) = needed.find(|&inner| !values.contains_key(&ptr::from_ref(inner))) {
            waiting.push(inner);
            continue;
        }
        moved.clear();
        for step in &part.program.steps {
            moved.push(match step.kind {
                StepKind::Input(i @ FIRST_PART..) => {
                    values[&ptr::from_ref::<Steps>(&part.parts[(i - FIRST_PART) as usize])]
                }
                StepKind::Input(i) => {
                    let input = &part.inputs[i as usize];
                    let owner = part.owners.iter().find(|(input, _)| *input == i as usize);
                    *inputs.entry(input.identity()).or_insert_with(|| {
                        let next = flat.inputs.len();
                        flat.owners.extend(owner.map(|it| (next, it.1.clone())));
                        // SAFETY: the result takes the place of `whole`, and has the same owners.
                        unsafe { flat.append_input(input) }
                    })
                }
                StepKind::Constant(i) => {
                    let (value, id) =
                        (part.program.constants[i as usize], part.constant_ids[i as usize]);
                    *constants
                        .entry(id)
                        .or_insert_with(|| flat.append_constant(value, step.dtype, id))
                }
                kind => {
                    let args = step.moved_args(&moved);
                    let add = || flat.append(kind, step.dtype, args);
                    *steps.entry((kind, step.dtype, args)).or_insert_with(add)
                }
            });
        }
        values.insert(part, moved[moved.len() - 1]);
        waiting.pop();
    }
    marked.iter_mut().for_each(|step| *step = moved[*step] as usize);
    flat
}
