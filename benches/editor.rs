//! The editor without a display: the cost of a frame, the time from a key to the fresh preview, and the frames that
//! an idle window asks for.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use eframe::App;
use egui::{Context, Event, Key, Modifiers, Pos2, RawInput, Rect, pos2, vec2};
use fieldloom::editor::state::Selection;
use fieldloom::editor::{Editor, Options};
use fieldloom::map::{Field, Item, NodePath, Port, Record, Side};

/// The program's own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 60;
/// The fields on each side, and the bytes of the source.
const SHAPES: [(usize, u64); 4] = [(20, 10_000), (20, 2_000_000_000), (200, 10_000_000), (2_000, 50_000_000)];
const IDLE: Duration = Duration::from_secs(1);

struct Window {
    ctx: Context,
    editor: Editor,
}

/// Writes a source of about this size, unless an earlier run left it.
fn write_source(file: &Path, names: &[String], bytes: u64) {
    if file.metadata().is_ok_and(|about| about.len() >= bytes) {
        return;
    }
    let mut data = BufWriter::new(std::fs::File::create(file).unwrap());
    writeln!(data, "{}", names.join(",")).unwrap();
    let row = |row| (0..names.len()).map(|field| format!("{row:03}/{field:04}")).collect::<Vec<_>>().join(",") + "\n";
    let rows: Vec<String> = (0..1000).map(row).collect();
    let wanted = bytes.div_ceil(rows[0].len() as u64) as usize;
    rows.iter().cycle().take(wanted).for_each(|row| data.write_all(row.as_bytes()).unwrap());
    data.into_inner().unwrap().sync_all().unwrap();
}

impl Window {
    /// Opens a map that copies a file of this shape.
    fn open(home: &Path, fields: usize, bytes: u64) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("editor-{fields}-{bytes}"));
        std::fs::create_dir_all(&folder).unwrap();
        let names: Vec<String> = (0..fields).map(|field| format!("field_{field}")).collect();
        write_source(&folder.join("in.csv"), &names, bytes);
        let items = names.iter().map(|name| Item::Field(Field::new(name))).collect();
        let port =
            |name: &str, records| Port { name: name.into(), file: format!("{name}.csv"), records, ..Port::default() };
        let map = fieldloom::edit::new_map(
            port("in", vec![Item::Record(Record::new("Row", items))]),
            port("out", Vec::new()),
        );
        std::fs::write(folder.join("map.ron"), map.unwrap().to_ron().unwrap()).unwrap();

        let ctx = Context::default();
        let options = Options { open: Some(folder.join("map.ron")), home: Some(home.into()) };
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
        while self.editor.workspace().preview_serial == before || self.editor.workspace().waiting.is_some() {
            std::thread::sleep(Duration::from_micros(500));
            self.frame(Vec::new());
        }
    }

    fn scrolling_frame(&mut self) -> Duration {
        median(|round| {
            let pointer = Event::PointerMoved(pos2([300.0, 1200.0][round / 10 % 2], 200.0));
            let (unit, phase, source) =
                (egui::MouseWheelUnit::Point, egui::TouchPhase::Move, egui::MouseWheelSource::Trackpad);
            self.frame(vec![
                pointer,
                Event::MouseWheel { unit, delta: vec2(0.0, -48.0), phase, source, modifiers: Modifiers::NONE },
            ])
        })
    }

    /// How often the window asks to be drawn while it is left alone, with the cursor in an expression.
    fn idle_frames(&mut self) -> usize {
        (0..ROUNDS).for_each(|_| _ = self.frame(Vec::new()));
        let requests = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&requests);
        self.ctx.set_request_repaint_callback(move |_| _ = counter.fetch_add(1, Relaxed));
        self.frame(Vec::new());
        std::thread::sleep(IDLE);
        requests.load(Relaxed) + usize::from(self.ctx.has_requested_repaint())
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
    println!("fields    source       frame  key to preview  idle frames");
    for (fields, bytes) in SHAPES {
        let home = tempfile::tempdir().unwrap();
        let mut window = Window::open(home.path(), fields, bytes);
        let (frame, key, idle) = (window.scrolling_frame(), window.key_to_preview(), window.idle_frames());
        let size = indicatif::DecimalBytes(bytes).to_string();
        println!("{fields:>6} {size:>9} {frame:>11.2?} {key:>15.2?} {idle:>12}");
    }
}
