//! Parses, compiles and evaluates script, and asks for all that an editor shows of it.

#![no_main]

use std::sync::LazyLock;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use fieldloom::engine::{self, Control, Setup};
use fieldloom::map::Map;
use fieldloom::script::{self, Library, ezscript};

/// A loop may be endless, so an evaluation is cancelled after this long.
const PATIENCE: Duration = Duration::from_millis(20);

static WATCHDOG: LazyLock<Sender<Control>> = LazyLock::new(|| {
    let (sender, started) = channel::<Control>();
    std::thread::spawn(move || {
        let mut running = Control::default();
        loop {
            match started.recv_timeout(PATIENCE) {
                Ok(next) => running = next,
                Err(_) => running.cancel(),
            }
        }
    });
    sender
});

libfuzzer_sys::fuzz_target!(|source: &str| {
    let middle = source.len() / 2;
    script::highlight(source);
    script::call_at(source, middle);
    ezscript::adapt(source, &|_| None);
    ezscript::Library::default().take_declarations(source);
    if source.len().is_multiple_of(8) {
        script::complete(source, middle, &Library::default(), &|_| Vec::new());
    }
    if script::has_word(source, "Function") {
        engine::check(&Map { script: source.into(), ..Map::default() });
    }

    let control = Control::default();
    WATCHDOG.send(control.clone()).unwrap();
    let (problems, _) = engine::evaluate(source, &Setup::default(), &control);
    for span in problems.into_iter().filter_map(|problem| problem.span) {
        assert!(source.get(span).is_some(), "a problem lies outside its script");
    }
});
