//! The value of the expression that is being typed, worked out on a thread of its own.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};

use egui::Context;

use crate::engine::{Checked, Control, Previewer, Setup};
use crate::map::Place;
use crate::value::Value;

pub struct Query {
    pub checked: Arc<Checked>,
    pub setup: Setup,
    pub place: Place,
    pub source: usize,
    pub row: usize,
}

type Answer = Result<Value, String>;
type Job = (Query, Arc<Control>, Sender<Answer>);

/// The query that is being worked on. Dropping it cancels the work, even inside an endless loop.
struct Pending {
    control: Arc<Control>,
    answer: Receiver<Answer>,
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.control.cancel();
    }
}

/// The thread ends when this is dropped.
#[derive(Default)]
pub struct LiveValue {
    queries: Option<Sender<Job>>,
    pending: Option<Pending>,
    last: Option<Answer>,
}

impl LiveValue {
    /// Takes the place of any earlier query.
    pub fn ask(&mut self, ctx: &Context, query: Query) {
        let (control, (reply, answer)) = (Arc::new(Control::default()), channel());
        self.pending = Some(Pending { control: Arc::clone(&control), answer });
        let queries = self.queries.get_or_insert_with(|| {
            let (ctx, (sender, queries)) = (ctx.clone(), channel::<Job>());
            std::thread::spawn(move || {
                let mut previewer = Previewer::default();
                for (query, control, reply) in queries.iter().filter(|(_, control, _)| !control.is_cancelled()) {
                    let value = previewer.value_at(
                        &query.checked,
                        &query.setup,
                        &query.place,
                        query.source,
                        query.row,
                        &control,
                    );
                    if reply.send(value).is_ok() {
                        ctx.request_repaint();
                    }
                }
            });
            sender
        });
        // If the thread has died, the reply's sender goes with the query, and `latest` says so.
        queries.send((query, control, reply)).ok();
    }

    pub fn cancel(&mut self) {
        self.pending = None;
    }

    /// The last answer, and whether a newer one is on its way.
    pub fn latest(&mut self) -> (Option<&Answer>, bool) {
        match self.pending.as_ref().map(|pending| pending.answer.try_recv()) {
            Some(Ok(answer)) => (self.last, self.pending) = (Some(answer), None),
            Some(Err(TryRecvError::Disconnected)) => {
                *self = Self { last: Some(Err("The value could not be worked out.".into())), ..Self::default() };
            }
            Some(Err(TryRecvError::Empty)) | None => {}
        }
        (self.last.as_ref(), self.pending.is_some())
    }
}
