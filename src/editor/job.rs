//! Work done off the window's thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use egui::{Context, Id};

/// One result, which wakes the window when it is ready. Dropping the job drops the result.
pub struct Job<T>(Receiver<Result<T, String>>);

/// Each running job holds a clone.
fn token(ctx: &Context) -> Arc<()> {
    ctx.data_mut(|data| data.get_temp_mut_or_default::<Arc<()>>(Id::unique("jobs")).clone())
}

pub fn any_running(ctx: &Context) -> bool {
    Arc::strong_count(&token(ctx)) > 2
}

/// Frees a large value, which can take longer than a frame.
pub fn discard(value: impl Send + 'static) {
    drop(std::thread::Builder::new().spawn(move || drop(value)));
}

/// A panic in `work` becomes its error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(format!("Fieldloom met an internal error: {}", cause.unwrap_or("no cause was given")))
    })
}

impl<T: Send + 'static> Job<T> {
    pub fn spawn(ctx: &Context, work: impl FnOnce() -> Result<T, String> + Send + 'static) -> Self {
        let (sender, receiver) = channel();
        let (ctx, token) = (ctx.clone(), token(ctx));
        // If no thread can be started, the sender is dropped, and `poll` reports that.
        let _ = std::thread::Builder::new().spawn(move || {
            let result = guarded(work);
            if sender.send(result).is_ok() {
                ctx.request_repaint();
            }
            drop(token);
        });
        Self(receiver)
    }

    /// Empties `slot` and returns its job's result, once that is ready.
    pub fn take(slot: &mut Option<Self>) -> Option<Result<T, String>> {
        let result = match slot.as_ref()?.0.try_recv() {
            Ok(result) => result,
            Err(TryRecvError::Empty) => return None,
            Err(TryRecvError::Disconnected) => Err("No thread could be started for the work.".into()),
        };
        *slot = None;
        Some(result)
    }

    pub fn wait(self) {
        let _ = self.0.recv();
    }
}

/// The answer to a question that changes, such as what lies at a path being typed.
pub struct Lookup<K, T> {
    key: Option<K>,
    job: Option<Job<T>>,
    answer: Option<Result<T, String>>,
}

impl<K, T> Default for Lookup<K, T> {
    fn default() -> Self {
        Self { key: None, job: None, answer: None }
    }
}

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Lookup<K, T> {
    /// Starts `work` if `key` is new. Returns whether its answer has just arrived.
    pub fn ask(&mut self, ctx: &Context, key: K, work: fn(K) -> Result<T, String>) -> bool {
        if self.key.as_ref() != Some(&key) {
            (self.key, self.answer) = (Some(key.clone()), None);
            self.job = Some(Job::spawn(ctx, move || work(key)));
        }
        Job::take(&mut self.job).map(|answer| self.answer = Some(answer)).is_some()
    }

    pub fn answer(&self) -> Option<Result<&T, &String>> {
        self.answer.as_ref().map(Result::as_ref)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        let job = Job::<()>::spawn(&Context::default(), || panic!("out of {}", "range"));
        assert_eq!(job.0.recv().unwrap(), Err("Fieldloom met an internal error: out of range".into()));
    }
}
