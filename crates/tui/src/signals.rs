//! The signals that the interface answers.

use std::io;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind, signal};

pub struct Signals {
    interrupt: unix::Signal,
    terminate: unix::Signal,
    hangup: unix::Signal,
    quit: unix::Signal,
    suspend: unix::Signal,
    resize: unix::Signal,
}

impl Signals {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            quit: signal(SignalKind::quit())?,
            suspend: signal(SignalKind::from_raw(Signal::TSTP.as_raw()))?,
            resize: signal(SignalKind::window_change())?,
        })
    }

    /// Drops an interrupt that has come and has not been read.
    pub fn forget_interrupt(&mut self) -> io::Result<()> {
        self.interrupt = signal(SignalKind::interrupt())?;
        Ok(())
    }

    pub async fn next(&mut self) -> Signal {
        tokio::select! {
            _ = self.interrupt.recv() => Signal::INT,
            _ = self.terminate.recv() => Signal::TERM,
            _ = self.hangup.recv() => Signal::HUP,
            _ = self.quit.recv() => Signal::QUIT,
            _ = self.suspend.recv() => Signal::TSTP,
            _ = self.resize.recv() => Signal::WINCH,
        }
    }
}

/// The exit status of a process that the signal ends.
pub fn status_after(signal: Signal) -> u8 {
    128 + signal.as_raw() as u8
}
