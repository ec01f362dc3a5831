//! The loop that joins the screen's state to the terminal, the workspace's events and the process's signals.

use std::future::ready;
use std::io;
use std::time::Duration;

use counsel_api::{Events, Notice};
use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::app::{App, Effect, Report};
use crate::attention::Attention;
use crate::clipboard::Clipboard;
use crate::external_editor::edit;
use crate::now;
use crate::signals::{Signals, status_after};
use crate::terminal::input::Input;
use crate::terminal::{self, Frame, Terminal};

/// Events are drawn at most this often. A key is drawn at once.
const FRAME: Duration = Duration::from_millis(16);
const SPINNER: Duration = Duration::from_millis(100);
/// A window that is being dragged is drawn again when it rests.
const RESIZE: Duration = Duration::from_millis(30);
/// A flood of events is drawn in frames of this many, so that no frame keeps a key waiting.
const EVENTS_AT_ONCE: usize = 250;

pub struct Driver {
    app: App,
    events: Events,
    reports: mpsc::UnboundedReceiver<Report>,
    signals: Signals,
    terminal: Terminal,
    attention: Attention,
    clipboard: Clipboard,
    /// When to draw next. While there is none, the process sleeps.
    due: Option<Instant>,
    drawn: Instant,
    /// The next frame replaces the last screenful.
    redraw: bool,
    exit: Option<u8>,
}

impl Driver {
    pub fn new(app: App, events: Events, reports: mpsc::UnboundedReceiver<Report>) -> io::Result<Self> {
        let signals = Signals::new()?;
        let terminal = Terminal::open()?;
        Ok(Self {
            app,
            events,
            reports,
            signals,
            terminal,
            attention: Attention::new(now()),
            clipboard: Clipboard::default(),
            due: None,
            drawn: Instant::now(),
            redraw: false,
            exit: None,
        })
    }

    pub async fn run(mut self) -> io::Result<u8> {
        let ended = self.serve().await;
        // A second signal ends the wait for a turn that will not close.
        tokio::select! {
            () = self.app.stop() => {}
            () = async { while self.signals.next().await == Signal::WINCH {} } => {}
        }
        self.take_events(usize::MAX);
        // After a hang-up there is nothing to draw on.
        _ = self.terminal.draw(self.app.farewell(self.terminal.size(), now()));
        ended
    }

    async fn serve(&mut self) -> io::Result<u8> {
        self.draw()?;
        self.app.start();
        self.draw()?;
        loop {
            for effect in std::mem::take(&mut self.app.effects) {
                self.carry_out(effect).await?;
            }
            if let Some(status) = self.exit {
                return Ok(status);
            }
            self.step().await?;
        }
    }

    async fn step(&mut self) -> io::Result<()> {
        let due = self.due;
        // Keys come before drawing, so that a burst of them makes one frame.
        tokio::select! {
            biased;
            signal = self.signals.next() => self.signalled(signal)?,
            input = self.terminal.input() => self.input(input),
            () = ready(()), if due.is_some_and(|due| due <= Instant::now()) => self.draw()?,
            Some(event) = self.events.recv() => {
                self.app.event(&event);
                self.take_events(EVENTS_AT_ONCE);
                self.draw_by(if self.events.is_empty() { self.drawn + FRAME } else { self.drawn });
            }
            Some(report) = self.reports.recv() => {
                // A report comes after the events of its job.
                self.take_events(self.events.len());
                self.app.report(report);
                self.draw_by(self.drawn + FRAME);
            }
            () = sleep_until(due.unwrap_or(self.drawn)), if due.is_some() => self.draw()?,
        }
        Ok(())
    }

    fn take_events(&mut self, most: usize) {
        for _ in 0..most {
            let Ok(event) = self.events.try_recv() else { break };
            self.app.event(&event);
        }
    }

    fn draw_by(&mut self, time: Instant) {
        self.due = Some(self.due.unwrap_or(time).min(time));
    }

    fn draw(&mut self) -> io::Result<()> {
        self.redraw |= self.terminal.remeasure()?;
        let redraw = if self.redraw { Some(self.terminal.rows_in_reach()) } else { None };
        let frame = self.app.frame(self.terminal.size(), now(), redraw);
        self.redraw &= matches!(frame, Frame::Page(_));
        self.terminal.draw(frame)?;
        self.terminal.set_title(&self.app.title())?;
        self.drawn = Instant::now();
        self.due = if self.app.is_animated() { Some(self.drawn + SPINNER) } else { None };
        Ok(())
    }

    fn input(&mut self, input: Option<Input>) {
        match input {
            None => self.exit = Some(status_after(Signal::HUP)),
            Some(Input::Tone(tone)) => {
                self.terminal.palette.tone = Some(tone);
                self.redraw = true;
            }
            Some(Input::Focus(focused)) => self.attention.focused = focused,
            Some(input) => {
                self.attention.last_key = now();
                self.app.input(&input, now());
            }
        }
        self.draw_by(Instant::now());
    }

    fn signalled(&mut self, signal: Signal) -> io::Result<()> {
        match signal {
            Signal::WINCH => self.due = Some(Instant::now() + RESIZE),
            Signal::TSTP => self.suspend()?,
            _ => self.exit = Some(status_after(signal)),
        }
        Ok(())
    }

    async fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        self.draw_by(Instant::now());
        match effect {
            Effect::Quit => self.exit = Some(0),
            Effect::Suspend => self.suspend()?,
            Effect::Edit(text) => {
                self.terminal.release();
                match edit(&text).await {
                    Ok(text) => self.app.edited(&text),
                    Err(error) => {
                        self.app.notify(Notice::error(format!("The editor failed: {error}. Check $EDITOR.")))
                    }
                }
                // A Ctrl+C in the editor has reached this process too, and was not meant for it.
                self.signals.forget_interrupt()?;
                self.terminal.take()?;
            }
            Effect::Copy(text) => self.terminal.copy(&text)?,
            Effect::PasteImage => match self.clipboard.image().await {
                Ok(file) => self.app.input(&Input::Paste(format!("\"{}\" ", file.display())), now()),
                Err(error) => self.app.notify(Notice::warning(error.to_string())),
            },
            Effect::Alert(message) => {
                if let Some(alert) = self.attention.alert(message, now()) {
                    terminal::send(&alert)?;
                }
            }
            Effect::Redraw => self.redraw = true,
            Effect::Detach => self.terminal.detach()?,
        }
        Ok(())
    }

    fn suspend(&mut self) -> io::Result<()> {
        self.draw_by(Instant::now());
        // In the session leader's own group there is no shell above that could bring counsel back.
        if getsid(None)? == getpgrp() {
            self.app.notify(Notice::info("There is no shell to suspend to."));
            return Ok(());
        }
        self.terminal.detach()?;
        self.terminal.release();
        kill_current_process_group(Signal::STOP)?;
        self.terminal.take()
    }
}
