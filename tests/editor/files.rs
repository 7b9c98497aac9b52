//! Opening, saving, running, and keeping the user's work safe.

use egui::{Key, Modifiers};
use fieldloom::map::Map;
use fieldloom::samples;

use crate::support::{ORDERS_CSV, ORDERS_MAP, Window};

fn edited() -> Window {
    let mut window = Window::orders();
    window.drag("/orders/Line/item", "/out/Row/Item");
    window
}

fn saved_value(window: &Window, map: &str) -> String {
    let map = Map::from_ron(&window.read(map)).unwrap();
    map.field(&map.find("/out/Row/Item").unwrap()).unwrap().value.clone()
}

#[test]
fn the_title_marks_unsaved_work_until_it_is_saved() {
    let mut window = edited();
    assert_eq!(window.harness.state().title(), "map • – Fieldloom");
    window.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(window.harness.state().title(), "map – Fieldloom");
    assert_eq!(saved_value(&window, "map.ron"), "item");
}

#[test]
fn save_as_keeps_paths_right_through_undo() {
    let mut window = edited();
    std::fs::create_dir(window.file("maps")).unwrap();
    window.choose("File", "Save as…");
    window.fill("Map file", "maps/moved");
    window.click("Save");
    assert_eq!(Map::from_ron(&window.read("maps/moved.ron")).unwrap(), *window.map());
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.value("/out/Row/Item"), "");
    window.click("Run");
    assert_eq!(window.read("out.csv"), "id,Item,total\n1,,\n1,,\n2,,\n");
}

#[test]
fn save_as_replaces_another_file_only_when_told_to() {
    let mut window = edited();
    std::fs::write(window.file("other.ron"), "theirs").unwrap();
    window.choose("File", "Save as…");
    window.fill("Map file", "other.ron");
    window.press(Key::Enter);
    assert_eq!(window.read("other.ron"), "theirs");
    window.click("Replace");
    assert_eq!(saved_value(&window, "other.ron"), "item");
}

#[test]
fn closing_asks_and_a_failed_save_keeps_the_work() {
    let mut window = edited();
    window.choose("File", "Close map");
    window.click("Cancel");
    let mut permissions = std::fs::metadata(window.file("map.ron")).unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(window.file("map.ron"), permissions).unwrap();
    window.choose("File", "Close map");
    window.click("Save");
    assert!(window.shows("read-only"));
    assert_eq!((window.value("/out/Row/Item"), window.read("map.ron")), ("item", ORDERS_MAP.into()));
    window.click("Close");
    window.choose("File", "Close map");
    window.click("Don't save");
    // A recent map.ron goes by the name of its folder.
    let folder = window.folder.path().file_name().unwrap().to_string_lossy().into_owned();
    window.click(&folder);
    assert_eq!(window.value("/out/Row/Item"), "");
}

#[test]
fn unsaved_work_outlives_a_crash() {
    let Window { harness, folder } = edited();
    drop(harness);
    let mut window = Window::launch_in(folder, None);
    window.click("Recover");
    window.press_with(Modifiers::COMMAND, Key::S);
    assert_eq!(saved_value(&window, "map.ron"), "item");
    let Window { harness, folder } = window;
    drop(harness);
    assert!(!Window::launch_in(folder, None).shows("Recover"));
}

#[test]
fn unsaved_work_is_offered_at_a_start_with_a_map() {
    let Window { harness, folder } = edited();
    drop(harness);
    let mut window = Window::launch_in(folder, Some("map.ron"));
    window.click("Recover");
    assert_eq!(window.value("/out/Row/Item"), "item");
}

#[test]
fn files_that_change_on_disk_are_noticed() {
    let mut window = Window::orders();
    std::fs::write(window.file("orders.csv"), format!("{ORDERS_CSV}9,cap,1,1.00\n")).unwrap();
    window.wait_until(|window| window.output().ends_with("9,,\n"));
    std::fs::write(window.file("map.ron"), ORDERS_MAP.replace("\"total\"", "\"amount\"")).unwrap();
    window.wait_until(|window| window.map().find("/out/Row/amount").is_some());

    window.settle();
    window.drag("/orders/Line/item", "/out/Row/Item");
    std::fs::write(window.file("map.ron"), ORDERS_MAP).unwrap();
    window.wait_until(|window| window.shows("Keep mine"));
    window.settle();
    window.click("Keep mine");
    assert_eq!(window.value("/out/Row/Item"), "item");
}

#[test]
fn a_new_file_is_noticed_among_the_many_of_a_pattern() {
    let map = ORDERS_MAP.replace("orders.csv", "part*.csv");
    let names: Vec<String> = (1..=101).map(|part| format!("part{part:03}.csv")).collect();
    let files: Vec<_> = names.iter().map(|name| (name.as_str(), ORDERS_CSV)).chain([("map.ron", &*map)]).collect();
    let mut window = Window::launch(&files, Some("map.ron"));
    std::fs::write(window.file("part000.csv"), "order,item,qty,price\n9,cap,1,1.00\n").unwrap();
    window.wait_until(|window| window.output().contains("9,,\n"));
}

#[test]
fn a_broken_map_is_refused_with_its_place() {
    let window = Window::with_map("Map(\n  version: 1,\n  sauces: [],\n)");
    assert!(window.shows("line 3") && window.shows("New map"));
}

#[test]
fn a_failed_run_names_its_cause_and_leaves_the_target() {
    let files = [("map.ron", ORDERS_MAP), ("orders.csv", "order,item,qty,price\n1,pen,two,1\n"), ("out.csv", "old")];
    let mut window = Window::launch(&files, Some("map.ron"));
    window.click("Run");
    assert!(window.shows("Run failed") && window.shows("\"two\""));
    assert_eq!(window.read("out.csv"), "old");
}

#[test]
fn an_endless_loop_is_cancelled_in_a_run_and_by_an_edit() {
    let script = r#"version: 1, script: "Function Spin()\nDo While True\nLoop\nEnd Function","#;
    let mut window = Window::with_map(&ORDERS_MAP.replace("version: 1,", script));
    window.click("/out/Row/total");
    window.harness.event(egui::Event::Text("Spin()".into()));
    for key in [Key::Enter, Key::F5] {
        window.harness.run_steps(3);
        window.harness.key_press(key);
    }
    window.wait_until(|window| window.shows("Running"));
    window.harness.run_steps(3);
    window.node("Cancel").click();
    window.wait_until(|window| window.shows("Run cancelled"));
    assert!(!window.file("out.csv").exists());
    window.harness.key_press(Key::Escape);
    window.harness.run_steps(3);
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert!(window.shows("Preview is current"));
}

#[test]
fn every_sample_opens_with_one_click_and_runs() {
    for sample in samples::ALL {
        let mut window = Window::launch(&[], None);
        window.click(sample.title);
        assert!(window.shows("Preview is current"), "{}", sample.name);
        window.click("Run");
        assert!(window.shows("Run completed"), "{}", sample.name);
    }
}

#[test]
fn an_idle_window_asks_for_no_frame() {
    let mut window = edited();
    window.click("Filter sources");
    window.harness.run_steps(20);
    let delays = window.harness.output().viewport_output.values().map(|viewport| viewport.repaint_delay);
    assert_eq!(delays.min(), Some(std::time::Duration::MAX), "{:?}", window.harness.ctx.repaint_causes());
}
