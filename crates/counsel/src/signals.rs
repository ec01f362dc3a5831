//! The first SIGINT, SIGTERM or SIGHUP asks for a clean stop, and a second one exits at once.

use std::future::poll_fn;
use std::io;
use std::task::Poll;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::oneshot;

use crate::error::status;

/// Resolves to the exit status for the first signal. A thread of its own listens, so the second signal works
/// even while the caller's thread is stuck on a full pipe.
pub fn first() -> io::Result<impl Future<Output = u8> + Send + use<>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let mut watched = Vec::new();
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let _inside = runtime.enter();
        if number != libc::SIGHUP || !survives_hangup() {
            watched.push((number, signal(SignalKind::from_raw(number))?));
        }
    }
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        _ = sender.send(runtime.block_on(next(&mut watched)));
        std::process::exit(runtime.block_on(next(&mut watched)).into())
    })?;
    Ok(async { receiver.await.unwrap_or(status::FAILED) })
}

/// Makes a write past `ulimit -f` fail with an error, where it would kill the process without a word. This is
/// a handler, since children would inherit an ignored signal.
pub fn survive_file_size_limit() {
    _ = signal(SignalKind::from_raw(libc::SIGXFSZ));
}

async fn next(watched: &mut [(i32, Signal)]) -> u8 {
    poll_fn(|context| {
        for (number, signal) in watched.iter_mut() {
            if signal.poll_recv(context).is_ready() {
                return Poll::Ready(status::of_signal(*number));
            }
        }
        Poll::Pending
    })
    .await
}

/// Whether the parent, such as `nohup`, has SIGHUP ignored. A handler would undo that.
#[expect(unsafe_code, reason = "no safe call reads a signal's disposition")]
fn survives_hangup() -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}
