//! The editor without a display: the cost of a frame, and the time from a key to the fresh preview.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use eframe::App;
use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, pos2, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::editor::{Editor, Options};
use fieldloom::map::{Field, Item, NodePath, Port, Record, Side};

const ROUNDS: usize = 60;

struct Window {
    ctx: Context,
    editor: Editor,
}

impl Window {
    /// Opens a map that copies a file of this shape.
    fn open(folder: &Path, fields: usize, rows: usize) -> Self {
        let names: Vec<String> = (0..fields).map(|field| format!("field_{field}")).collect();
        let mut data = BufWriter::new(std::fs::File::create(folder.join("in.csv")).unwrap());
        writeln!(data, "{}", names.join(",")).unwrap();
        let row = (0..fields).map(|field| format!("value {field}")).collect::<Vec<_>>().join(",");
        (0..rows).for_each(|_| writeln!(data, "{row}").unwrap());
        data.into_inner().unwrap().sync_all().unwrap();
        let items = names.iter().map(|name| Item::Field(Field::new(name))).collect();
        let port =
            |name: &str, records| Port { name: name.into(), file: format!("{name}.csv"), records, ..Port::default() };
        let map = fieldloom::edit::new_map(
            port("in", vec![Item::Record(Record::new("Row", items))]),
            port("out", Vec::new()),
        );
        std::fs::write(folder.join("map.ron"), map.unwrap().to_ron().unwrap()).unwrap();

        let ctx = Context::default();
        let options =
            Options { open: Some(folder.join("map.ron")), home: Some(tempfile::tempdir_in(folder).unwrap().keep()) };
        let mut window =
            Self { editor: Editor::new(&eframe::CreationContext::_new_kittest(ctx.clone()), options), ctx };
        window.await_preview();
        window
    }

    /// Lays out and tessellates one frame of a 1920×1080 window.
    fn frame(&mut self, events: Vec<Event>) -> Duration {
        let start = Instant::now();
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1920.0, 1080.0))),
            events,
            ..RawInput::default()
        };
        let mut output = self.ctx.run_ui(input, |ui| self.editor.ui(ui, &mut eframe::Frame::_new_kittest()));
        output.textures_delta.clear();
        std::hint::black_box(self.ctx.tessellate(output.shapes, output.pixels_per_point));
        start.elapsed()
    }

    fn await_preview(&mut self) {
        let before = self.editor.workspace().preview_serial;
        while self.editor.workspace().preview_serial == before {
            std::thread::sleep(Duration::from_micros(500));
            self.frame(Vec::new());
        }
    }

    fn scrolling_frame(&mut self) -> Duration {
        median(|round| {
            let pointer = Event::PointerMoved(pos2([300.0, 1200.0][round / 10 % 2], 200.0));
            let (unit, phase) = (egui::MouseWheelUnit::Point, egui::TouchPhase::Move);
            self.frame(vec![
                pointer,
                Event::MouseWheel { unit, delta: vec2(0.0, -48.0), phase, modifiers: Modifiers::NONE },
            ])
        })
    }

    fn key_to_preview(&mut self) -> Duration {
        self.editor.select(Selection::Node(NodePath::port(Side::Target, 0).child(0).child(0)));
        let enter = Event::Key {
            key: Key::Enter,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers: Modifiers::NONE,
        };
        for events in [Vec::new(), vec![enter], Vec::new(), Vec::new()] {
            self.frame(events);
        }
        median(|_| {
            let start = Instant::now();
            self.frame(vec![Event::Text(" & 1".into())]);
            self.await_preview();
            assert!(!self.editor.workspace().is_stale);
            start.elapsed()
        })
    }
}

fn median(measure: impl FnMut(usize) -> Duration) -> Duration {
    let mut times: Vec<Duration> = (0..ROUNDS).map(measure).collect();
    times.sort();
    times[ROUNDS / 2]
}

fn main() {
    println!("{:>6} {:>10} {:>22} {:>22}", "fields", "rows", "frame", "key to preview");
    let mut first = None;
    for (fields, rows) in [(20, 1_000), (20, 2_000_000), (2_000, 1_000)] {
        let folder = tempfile::tempdir().unwrap();
        let mut window = Window::open(folder.path(), fields, rows);
        let times = [window.scrolling_frame(), window.key_to_preview()].map(|time| time.as_secs_f64() * 1e3);
        let base = *first.get_or_insert(times);
        let [frame, key] = [0, 1].map(|which| format!("{:.2} ms ({:.1}×)", times[which], times[which] / base[which]));
        println!("{fields:>6} {rows:>10} {frame:>22} {key:>22}");
    }
}
