//! A contender's process.
//!
//! OpenBLAS and OpenMP keep their threads spinning for up to 200 ms after a call, on the cores that
//! the next contender needs. So on Unix a process is stopped except while it answers a request.

use std::io::BufReader;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, bail};

use crate::protocol::{self, Reply, Request};

pub(crate) struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    /// Starts `command`, and gives the worker with its description of itself.
    pub(crate) fn start(mut command: Command) -> Result<(Self, String)> {
        // If the harness is killed, the system hangs up on each stopped group that it leaves.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("starting {:?}", command.get_program()))?;
        let requests = child.stdin.take().expect("it was piped");
        let replies = BufReader::new(child.stdout.take().expect("it was piped"));
        let mut worker = Self { child, requests, replies };
        match worker.listen()? {
            Reply::Hello(description) => Ok((worker, description)),
            Reply::Unavailable(cause) => bail!(cause),
            reply => bail!("it opened with {reply:?}"),
        }
    }

    pub(crate) fn ask(&mut self, request: &Request) -> Result<Reply> {
        protocol::send(&mut self.requests, request).context("its process has ended")?;
        self.set_running(true)?;
        self.listen()
    }

    fn listen(&mut self) -> Result<Reply> {
        let Some(reply) = protocol::receive(&mut self.replies)? else {
            bail!("its process ended ({})", self.child.wait()?);
        };
        self.set_running(false)?;
        Ok(reply)
    }

    #[cfg(unix)]
    fn set_running(&self, running: bool) -> Result<()> {
        use rustix::process::{Pid, Signal, kill_process_group};
        let signal = if running { Signal::CONT } else { Signal::STOP };
        Ok(kill_process_group(Pid::from_child(&self.child), signal)?)
    }

    /// Without signals, wait until the threads have stopped spinning.
    #[cfg(not(unix))]
    fn set_running(&self, running: bool) -> Result<()> {
        if !running {
            std::thread::sleep(std::time::Duration::from_millis(250));
        }
        Ok(())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
