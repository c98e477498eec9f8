//! Gathers a program's steps in as few compiled stretches as the kernels among them allow.

use nd4j_api::backend::Step;

use crate::compile::has_meaning;

/// Steps are reordered only within windows of so many. That bounds a loop's code, and how many values
/// wait for one.
const WINDOW: usize = 128;

/// The steps of one call, in an order in which they can run. A kernel has one.
pub(super) struct Group {
    pub steps: Vec<usize>,
    pub is_compiled: bool,
}

/// The calls, in order. Unless it `compiles`, each step is a kernel.
///
/// A kernel runs as soon as its operands allow. Any other step waits until a kernel needs it, so that
/// its value has the least chance of being stored.
pub(super) fn groups(steps: &[Step], compiles: bool) -> Vec<Group> {
    let computed: Vec<_> = (0..steps.len()).filter(|&it| steps[it].args().len() > 0).collect();
    let is_known = |step: &Step| {
        let from = step.args().next().map(|first| steps[first].dtype());
        compiles && from.is_some_and(|from| has_meaning(step.kind(), from, step.dtype()))
    };
    let is_compiled: Vec<_> = steps.iter().map(is_known).collect();
    // Stretches take the even turns, and kernels the odd ones.
    let (mut turns, mut groups) = (vec![0; steps.len()], Vec::new());
    for window in computed.chunks(if compiles { WINDOW } else { 1 }) {
        let own_args = |step: usize| steps[step].args().filter(|&arg| arg >= window[0]);
        for &step in window {
            let ready = own_args(step).map(|arg| (turns[arg] + 1) & !1).max().unwrap_or(0);
            turns[step] = ready + usize::from(!is_compiled[step]);
        }
        let last = window.iter().map(|&step| (turns[step] + 1) & !1).max().unwrap_or(0);
        window.iter().filter(|&&step| is_compiled[step]).for_each(|&step| turns[step] = last);
        for &step in window.iter().rev() {
            for arg in own_args(step).filter(|&arg| is_compiled[arg]) {
                turns[arg] = turns[arg].min(turns[step] & !1);
            }
        }
        let mut order = window.to_vec();
        order.sort_by_key(|&step| turns[step]);
        let runs = order.chunk_by(|&a, &b| is_compiled[a] && turns[a] == turns[b]);
        groups.extend(runs.map(|it| Group { steps: it.to_vec(), is_compiled: is_compiled[it[0]] }));
    }
    groups
}

/// Whether loops would spare the steps any call, or the spreading of some source that `repeats`.
pub(super) fn would_gain(steps: &[Step], repeats: bool) -> bool {
    // Masks alone are quicker as bytes.
    let has_numbers = |group: &Group| {
        let mut touched = group.steps.iter().flat_map(|&step| steps[step].args().chain([step]));
        touched.any(|step| steps[step].dtype().size() > 1)
    };
    let mut stretches = groups(steps, true).into_iter().filter(|group| group.is_compiled);
    stretches.any(|group| has_numbers(&group) && (repeats || group.steps.len() > 1))
}
