//! Timing one task: check that the results agree, then take turns.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, bail};

use crate::Contender;
use crate::digest::Digest;
use crate::protocol::{Reply, Request, Task};
use crate::team::Team;

/// How long to time a task, and how closely its results must agree.
pub(crate) struct Method {
    pub(crate) rounds: u16,
    pub(crate) turn_seconds: f64,
    pub(crate) tolerance: f64,
}

/// The seconds that a call takes each contender.
pub(crate) type Times = BTreeMap<Contender, f64>;

pub(crate) enum Outcome {
    Timed {
        times: Times,
        /// Ours.
        peak_bytes: usize,
    },
    /// A contender gave an error or another result than ours, so nothing was timed.
    Wrong(String),
    /// We lack what the task needs, as the team's list of what is missing says.
    Missing,
}

struct Entrant {
    contender: Contender,
    digest: Digest,
    peak_bytes: usize,
}

/// Times `task` for us and for those of `others` that are in the team.
///
/// An error means that a process has broken down, and the run cannot go on.
pub(crate) fn measure(
    team: &mut Team,
    task: &Task,
    others: &[Contender],
    method: &Method,
) -> Result<Outcome> {
    let (mut entrants, mut fault) = (Vec::new(), None);
    for &contender in [Contender::Ours].iter().chain(others) {
        if !team.workers.contains_key(&contender) {
            continue;
        }
        match ask(team, contender, &Request::Prepare(task.clone()))? {
            Reply::Ready { digest, peak_bytes } => {
                entrants.push(Entrant { contender, digest, peak_bytes });
            }
            Reply::Unavailable(cause) => {
                team.missing.insert(format!("{contender}: {cause}"));
                if contender == Contender::Ours {
                    return Ok(Outcome::Missing);
                }
            }
            Reply::Failed(error) => fault = Some(anyhow!("{contender} failed: {error}")),
            reply => bail!("{contender} answered {reply:?}"),
        }
    }

    let contenders: Vec<_> = entrants.iter().map(|entrant| entrant.contender).collect();
    let outcome = match fault.or_else(|| check_agreement(&entrants, method.tolerance).err()) {
        Some(fault) => Outcome::Wrong(format!("{fault:#}")),
        None => {
            let times = take_turns(team, contenders.clone(), method)?;
            Outcome::Timed { times, peak_bytes: entrants[0].peak_bytes }
        }
    };
    for contender in contenders {
        ask(team, contender, &Request::Finish)?;
    }
    Ok(outcome)
}

/// Compares each peer with the first entrant, which is ours.
fn check_agreement(entrants: &[Entrant], tolerance: f64) -> Result<()> {
    for peer in entrants[1..].iter().filter(|entrant| entrant.contender != Contender::Copy) {
        let agreement = entrants[0].digest.check_against(&peer.digest, tolerance);
        agreement.with_context(|| format!("ours and {} disagree", peer.contender))?;
    }
    Ok(())
}

/// The median over the rounds of the median within each turn.
fn take_turns(team: &mut Team, mut order: Vec<Contender>, method: &Method) -> Result<Times> {
    let mut turns = BTreeMap::<_, Vec<f64>>::new();
    for _ in 0..method.rounds {
        for &contender in &order {
            let mut samples = match ask(team, contender, &Request::Turn(method.turn_seconds))? {
                Reply::Samples(samples) if !samples.is_empty() => samples,
                reply => bail!("{contender} answered {reply:?}"),
            };
            // The first batch refills the caches and wakes the threads. Where it is the only one,
            // it is too long for that to matter.
            let warm = usize::from(samples.len() > 1);
            turns.entry(contender).or_default().push(median(&mut samples[warm..]));
        }
        order.rotate_left(1);
    }
    Ok(turns.into_iter().map(|(contender, mut turns)| (contender, median(&mut turns))).collect())
}

fn ask(team: &mut Team, contender: Contender, request: &Request) -> Result<Reply> {
    let worker = team.workers.get_mut(&contender).expect("it is in the team");
    worker.ask(request).context(contender)
}

pub(crate) fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[cfg(all(test, unix))]
mod tests {
    use std::process::Command;

    use super::*;

    /// A contender that gives `prepared` for any task, and the same samples in every turn.
    fn scripted(prepared: &str) -> Command {
        let script = r#"echo '{"hello": "script"}'
            while read -r request; do case $request in
                *prepare*) echo "$1" ;;
                *turn*) echo '{"samples": [100, 1, 2, 9]}' ;;
                *) echo '"finished"' ;;
            esac; done"#;
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh", prepared]);
        command
    }

    fn ready(value: u8) -> String {
        let digest = Digest::new(&[], [value.into()]).unwrap();
        serde_json::to_string(&Reply::Ready { digest, peak_bytes: 8 }).unwrap()
    }

    fn against(peer: &str) -> (Outcome, Team) {
        let mut team = Team::default();
        team.add(Contender::Ours, scripted(&ready(1))).unwrap();
        team.add(Contender::Faer, scripted(peer)).unwrap();
        let method = Method { rounds: 3, turn_seconds: 0.0, tolerance: 1e-10 };
        let others = [Contender::Jax, Contender::Faer];
        (measure(&mut team, &Task::Row("add".into()), &others, &method).unwrap(), team)
    }

    #[test]
    fn a_time_is_the_median_after_the_warm_up() {
        let (Outcome::Timed { times, .. }, _) = against(&ready(1)) else { panic!("not timed") };
        assert_eq!(times, [(Contender::Ours, 2.0), (Contender::Faer, 2.0)].into());
    }

    #[test]
    fn a_disagreement_or_an_error_is_not_timed() {
        let (Outcome::Wrong(fault), _) = against(&ready(2)) else { panic!("timed") };
        assert!(fault.starts_with("ours and faer disagree"), "{fault}");
        let (Outcome::Wrong(fault), _) = against(r#"{"failed": "oh"}"#) else { panic!("timed") };
        assert_eq!(fault, "faer failed: oh");
    }

    #[test]
    fn a_peer_that_cannot_run_is_named() {
        let (_, team) = against(r#"{"unavailable": "no OpenBLAS"}"#);
        assert_eq!(team.missing_lines(), "- Missing: faer: no OpenBLAS\n");
    }
}
