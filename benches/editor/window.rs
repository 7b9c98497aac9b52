//! The editor in a window of 1920×1080 that is laid out and tessellated, and never painted.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use eframe::App;
use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, vec2};
use fieldloom::editor::commands::Command;
use fieldloom::editor::state::{Destination, Selection, Workspace};
use fieldloom::editor::{Editor, Options};
use fieldloom::map::Side;
use tempfile::TempDir;

const IDLE: Duration = Duration::from_secs(1);

pub struct Window {
    ctx: Context,
    pub editor: Editor,
    _home: TempDir,
}

/// What an action cost.
#[derive(Clone, Copy)]
pub struct Cost {
    /// The longest that the window was busy at a time.
    pub frame: Duration,
    pub until_preview: Duration,
}

pub fn key(key: Key) -> Event {
    Event::Key { key, physical_key: None, pressed: true, repeat: false, modifiers: Modifiers::NONE }
}

pub fn text(text: &str) -> Event {
    Event::Text(text.into())
}

impl Window {
    /// Opens a map from the start screen.
    pub fn open(map: &Path) -> (Self, Cost) {
        let (ctx, home) = (Context::default(), tempfile::tempdir().unwrap());
        let options = Options { open: None, home: Some(home.path().into()) };
        let editor = Editor::new(&eframe::CreationContext::_new_kittest(ctx.clone()), options);
        let mut window = Self { ctx, editor, _home: home };
        window.rest();
        window.editor.outbox().leave(Destination::File(map.into()));
        let cost = window.change(Vec::new());
        assert!(!window.work().is_stale && window.work().failure().is_none(), "{} has no preview", map.display());
        (window, cost)
    }

    pub fn work(&self) -> &Workspace {
        self.editor.workspace()
    }

    pub fn frame(&mut self, events: Vec<Event>) -> Duration {
        let start = Instant::now();
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input = RawInput { screen_rect, events, ..RawInput::default() };
        let mut output = self.ctx.run_ui(input, |ui| self.editor.ui(ui, &mut eframe::Frame::_new_kittest()));
        output.textures_delta.clear();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed()
    }

    /// The longest of a frame and those that follow from it.
    pub fn act(&mut self, events: Vec<Event>) -> Duration {
        self.frame(events).max(self.rest())
    }

    fn rest(&mut self) -> Duration {
        (0..3).map(|_| self.frame(Vec::new())).max().unwrap()
    }

    pub fn perform(&mut self, command: Command) -> Duration {
        self.editor.outbox().command(command);
        self.rest()
    }

    pub fn select(&mut self, selection: Selection) -> Duration {
        self.editor.select(selection);
        self.rest()
    }

    /// Draws the frame that changes the map, and then more until the preview has followed.
    pub fn change(&mut self, events: Vec<Event>) -> Cost {
        let (start, before) = (Instant::now(), self.work().preview_serial);
        let mut frame = self.frame(events);
        while self.work().preview_serial == before || self.work().waiting.is_some() {
            assert!(start.elapsed() < Duration::from_secs(10), "no preview came");
            // A real window draws no more than this while it waits.
            std::thread::sleep((start.elapsed() / 16).min(Duration::from_millis(16)));
            frame = frame.max(self.frame(Vec::new()));
        }
        Cost { frame, until_preview: start.elapsed() }
    }

    /// Puts the cursor at the end of the first expression that has one line.
    pub fn enter_expression(&mut self) {
        let map = self.work().map();
        let mut nodes = map.records(Side::Target).into_iter().flat_map(|record| map.descendants(&record));
        let found = nodes.find(|(path, _)| map.field(path).is_some_and(|field| field.value.lines().count() == 1));
        let place = fieldloom::map::Place::value_of(&found.unwrap().0);
        self.editor.outbox().go_to(place);
        self.rest();
    }

    pub fn scroll(&mut self, at: Pos2, by: egui::Vec2) -> Duration {
        let (unit, phase, source) =
            (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, egui::MouseWheelSource::Trackpad);
        let wheel = Event::MouseWheel { unit, delta: -by, phase, source, modifiers: Modifiers::NONE };
        self.frame(vec![Event::PointerMoved(at), wheel])
    }

    /// How often the window asks to be drawn while it is left alone.
    pub fn idle_frames(&mut self) -> usize {
        (0..20).for_each(|_| _ = self.rest());
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&requests);
        self.ctx.set_request_repaint_callback(move |_| _ = counter.fetch_add(1, Relaxed));
        self.frame(Vec::new());
        std::thread::sleep(IDLE);
        requests.load(Relaxed) + usize::from(self.ctx.has_requested_repaint())
    }
}
