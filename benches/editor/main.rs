//! The editor without a display: how soon the preview follows an edit, and how long a frame takes on a large map.
//!
//! Each argument is a word that a row's title, or `samples`, `sources` or `large`, must hold. With none, all run.

mod maps;
#[allow(dead_code, reason = "the other benches use the rest")]
#[path = "../support/mod.rs"]
mod support;
mod window;

use std::path::Path;
use std::time::Duration;

use egui::{Key, pos2, vec2};
use fieldloom::edit::{Edit, Mapping};
use fieldloom::editor::commands::Command;
use fieldloom::editor::state::{Pane, Selection};
use fieldloom::map::{Field, NodePath, Side};

use self::support::is_wanted;
use self::window::{Cost, Window, key, text};

/// The program's own.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const ROUNDS: usize = 15;

fn middle(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn median(measure: impl FnMut(usize) -> Duration) -> Duration {
    middle((0..ROUNDS).map(measure).collect())
}

fn median_cost(rounds: usize, measure: impl FnMut(usize) -> Cost) -> Cost {
    let (frames, previews) = (0..rounds).map(measure).map(|cost| (cost.frame, cost.until_preview)).unzip();
    Cost { frame: middle(frames), until_preview: middle(previews) }
}

fn ms(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64() * 1e3)
}

/// A key that leaves the expression sound.
fn type_key(window: &mut Window) -> Cost {
    window.enter_expression();
    let cost = median_cost(ROUNDS, |_| window.change(vec![text(" ")]));
    assert!(!window.work().is_stale);
    cost
}

/// The fields of the side's last record.
fn last_fields(window: &Window, side: Side) -> Vec<NodePath> {
    let map = window.work().map();
    let record =
        map.records(side).into_iter().rfind(|record| record.port == 0 && map.field(&record.child(1)).is_some());
    map.descendants(&record.unwrap()).into_iter().skip(1).map(|(path, _)| path).collect()
}

/// An edit after which the source must be read again.
fn change_source(window: &mut Window) -> Cost {
    let path = last_fields(window, Side::Source).swap_remove(2);
    median_cost(3, |_| {
        let old = window.work().map().field(&path).unwrap().clone();
        let field = Field { required: !old.required, ..old };
        window.editor.outbox().edit(Edit::SetField { path: path.clone(), field });
        window.change(Vec::new())
    })
}

fn previews() {
    println!(
        "In ms until the preview is fresh.\n\n| Map | Opening | A key | A source field's edit |\n|---|--:|--:|--:|"
    );
    for sample in fieldloom::samples::ALL.iter().filter(|sample| is_wanted(&format!("samples {}", sample.title))) {
        let map = Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_maps").join(sample.name).join("map.ron");
        let (mut window, opening) = Window::open(&map);
        let typing = type_key(&mut window);
        println!("| {} | {} | {} | |", sample.title, ms(opening.until_preview), ms(typing.until_preview));
    }
    for (title, write) in maps::SOURCES.iter().filter(|(title, _)| is_wanted(&format!("sources {title}"))) {
        let (mut window, opening) = Window::open(&write());
        let costs = [opening, type_key(&mut window), change_source(&mut window)];
        println!("| {title} | {} |", costs.map(|cost| ms(cost.until_preview)).join(" | "));
    }
}

fn frames(window: &mut Window) {
    let row = |title: &str, frame: Duration| println!("| {title} | {} | |", ms(frame));
    let scroll = |window: &mut Window, x: f32, y: f32| median(|_| window.scroll(pos2(x, y), vec2(0.0, 48.0)));
    row("Scrolling the sources", scroll(window, 300.0, 200.0));
    row("Scrolling the targets", scroll(window, 1500.0, 200.0));
    row("Scrolling the events", scroll(window, 900.0, 620.0));
    row("Scrolling the preview", median(|_| window.scroll(pos2(600.0, 950.0), vec2(200.0, 20.0))));
    window.editor.outbox().focus(Pane::Grid);
    row("Selecting events", median(|_| window.act(vec![key(Key::ArrowDown)])));
    window.editor.outbox().focus(Pane::Trees);
    window.select(Selection::Node(last_fields(window, Side::Target).swap_remove(0)));
    row("Selecting fields", median(|_| window.act(vec![key(Key::ArrowDown)])));
    window.perform(Command::Filter);
    let letters = ["f", "i", "e", "l", "d", "_", "1"].map(text).into_iter().chain([Key::Backspace; 7].map(key));
    row("Typing a filter", middle(letters.map(|letter| window.act(vec![letter])).collect()));
    window.act(vec![key(Key::Escape)]);
    let views = [
        Command::ShowSourceData,
        Command::ShowPreviewText,
        Command::BlocksView,
        Command::SimpleView,
        Command::SwitchFieldsAndEvents,
    ];
    for command in views {
        window.perform(command);
        row(command.text(), scroll(window, 300.0, 300.0));
    }
    window.perform(Command::AdvancedView);
    window.perform(Command::ShowPreview);
}

/// The last one stays open.
fn dialogs(window: &mut Window) {
    for dialog in [Command::EditScript, Command::PickSource, Command::AddRecordEvents] {
        window.act(vec![key(Key::Escape)]);
        window.select(Selection::Node(last_fields(window, Side::Target).swap_remove(0)));
        window.editor.outbox().focus(Pane::Trees);
        println!("| {}: opening | {} | |", dialog.text(), ms(window.perform(dialog)));
        println!("| {}: a frame | {} | |", dialog.text(), ms(median(|_| window.frame(Vec::new()))));
    }
}

fn edits(window: &mut Window) {
    let row = |title: &str, cost: Cost| println!("| {title} | {} | {} |", ms(cost.frame), ms(cost.until_preview));
    row("A key in an expression", type_key(window));
    window.change(vec![text("& ")]);
    row("A letter of a name", median_cost(5, |at| window.change(vec![text(&"field"[at..=at])])));
    window.change(vec![text("_1")]);
    println!("| Frames asked for when idle: {} | | |", window.idle_frames());
    window.act(vec![key(Key::Escape)]);
    let [sources, targets] = Side::BOTH.map(|side| last_fields(window, side));
    let mut edit = |edit: &dyn Fn(usize) -> Edit| {
        median_cost(3, |round| {
            window.editor.outbox().edit(edit(round));
            window.change(Vec::new())
        })
    };
    row("Linking two fields", edit(&|round| Edit::map_field(&sources[round], &targets[11], Mapping::Replace)));
    row("Renaming a field", edit(&|round| Edit::rename(&sources[1], format!("renamed_{round}"))));
    let undo = |_| {
        window.editor.outbox().command(Command::Undo);
        window.change(Vec::new())
    };
    row("Undo", median_cost(3, undo));
}

fn main() {
    previews();
    for (title, write) in maps::LARGE.iter().filter(|(title, _)| is_wanted(&format!("large {title}"))) {
        println!("\n10,000 fields a side in {title}, with 2,000 lines and 500 events. In ms.\n");
        println!("| Action | Longest frame | Until the preview |\n|---|--:|--:|");
        let (mut window, opening) = Window::open(&write());
        println!("| Opening | {} | {} |", ms(opening.frame), ms(opening.until_preview));
        frames(&mut window);
        edits(&mut window);
        dialogs(&mut window);
    }
}
