//! An editor in a window without a display, with a folder of its own.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Key, Modifiers, Pos2, Role};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use fieldloom::editor::state::{Selection, Workspace};
use fieldloom::editor::{Editor, Options};
use fieldloom::map::{Field, Map, NodePath};
use tempfile::TempDir;

pub const ORDERS_CSV: &str = "order,item,qty,price\n1,pen,2,1.50\n1,ink,1,4.00\n2,pad,3,2.25\n";

pub const ORDERS_MAP: &str = r#"Map(
    version: 1,
    sources: [(name: "orders", file: "orders.csv", format: Delimited(), records: [Record(name: "Line", items: [
        Field(name: "order", type: Integer), Field(name: "item"),
        Field(name: "qty", type: Integer), Field(name: "price", type: Decimal),
    ])])],
    targets: [(name: "out", file: "out.csv", format: Delimited(), records: [Record(name: "Row", items: [
        Field(name: "id", value: "order"), Field(name: "Item"), Field(name: "total"),
    ])])],
    events: [(at: "/orders/Line", to: "/out/Row", on: RecordStarted, then: [OutputRecord()])],
)"#;

pub struct Window {
    pub harness: Harness<'static, Editor>,
    pub folder: TempDir,
}

impl Window {
    /// Writes `files` into a new folder, and launches the editor on the one named `open`.
    pub fn launch(files: &[(&str, &str)], open: Option<&str>) -> Self {
        let folder = TempDir::new().unwrap();
        for (name, contents) in files {
            std::fs::write(folder.path().join(name), contents).unwrap();
        }
        Self::launch_in(folder, open)
    }

    pub fn launch_in(folder: TempDir, open: Option<&str>) -> Self {
        let options =
            Options { open: open.map(|name| folder.path().join(name)), home: Some(folder.path().join("home")) };
        let builder = Harness::builder().with_size([1440.0, 900.0]).with_step_dt(0.05);
        let mut window = Self { harness: builder.build_eframe(|creation| Editor::new(creation, options)), folder };
        window.settle();
        window
    }

    /// `map` over the file `orders.csv`.
    pub fn with_map(map: &str) -> Self {
        Self::launch(&[("map.ron", map), ("orders.csv", ORDERS_CSV)], Some("map.ron"))
    }

    pub fn orders() -> Self {
        Self::with_map(ORDERS_MAP)
    }

    pub fn work(&self) -> &Workspace {
        self.harness.state().workspace()
    }

    pub fn map(&self) -> &Map {
        self.work().map()
    }

    pub fn path(&self, address: &str) -> NodePath {
        self.map().find(address).unwrap_or_else(|| panic!("the map has no {address}"))
    }

    pub fn field(&self, address: &str) -> &Field {
        self.map().field(&self.path(address)).unwrap()
    }

    pub fn value(&self, address: &str) -> &str {
        &self.field(address).value
    }

    /// The text of the first target's preview.
    pub fn output(&self) -> &str {
        self.work().output().map_or("", |output| &output.targets[0].text)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.file(name)).unwrap()
    }

    /// Draws frames until `done`.
    pub fn wait_until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < Duration::from_secs(30), "the editor is stuck at {:#?}", self.names());
            std::thread::sleep(Duration::from_millis(2));
            self.harness.step();
        }
    }

    /// Draws frames until the work in the background has reported.
    pub fn settle(&mut self) {
        for _ in 0..3 {
            self.harness.run_steps(2);
            self.wait_until(|window| !window.harness.state().is_busy());
        }
        self.harness.step();
    }

    /// The last control of that name, which is the one in the topmost dialog or menu.
    pub fn node<'a>(&'a self, name: &'a str) -> Node<'a> {
        let mut nodes: Vec<_> = self.harness.query_all_by_label(name).collect();
        nodes.sort_by_key(|node| !matches!(node.accesskit_node().role(), Role::Label | Role::Pane | Role::Menu));
        nodes.pop().unwrap_or_else(|| panic!("nothing is named {name:?} in {:#?}", self.names()))
    }

    fn names(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        nodes.filter(|node| node.role() != Role::TextRun).filter_map(|node| node.label().or(node.value())).collect()
    }

    /// Whether some name or label holds `text`.
    pub fn shows(&self, text: &str) -> bool {
        self.names().iter().any(|name| name.contains(text))
    }

    /// Lets enough time pass that the next click is not a double click.
    pub fn pause(&mut self) {
        self.harness.input_mut().time = Some(self.harness.ctx.input(|input| input.time) + 1.0);
    }

    pub fn click(&mut self, name: &str) {
        self.click_with(Modifiers::NONE, name);
    }

    pub fn click_all(&mut self, names: &[&str]) {
        names.iter().for_each(|name| self.click(name));
    }

    pub fn click_with(&mut self, modifiers: Modifiers, name: &str) {
        self.node(name).scroll_to_me();
        self.harness.run_steps(8);
        self.pause();
        self.node(name).click_modifiers(modifiers);
        self.settle();
    }

    pub fn right_click(&mut self, name: &str) {
        self.node(name).click_secondary();
        self.settle();
    }

    /// Picks `choice` in the drop-down list or menu `name`.
    pub fn choose(&mut self, name: &str, choice: &str) {
        self.click(name);
        self.click(choice);
    }

    pub fn press(&mut self, key: Key) {
        self.press_with(Modifiers::NONE, key);
    }

    pub fn press_with(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Types into whatever has the focus.
    pub fn type_text(&mut self, text: &str) {
        self.harness.event(egui::Event::Text(text.into()));
        self.settle();
    }

    /// Replaces the text of an input, which keeps the focus.
    pub fn fill(&mut self, name: &str, text: &str) {
        self.node(name).focus();
        self.settle();
        self.press_with(Modifiers::COMMAND, Key::A);
        self.press(Key::Backspace);
        self.type_text(text);
    }

    pub fn drag(&mut self, from: &str, to: &str) {
        self.drag_to(from, self.node(to).rect().center());
    }

    pub fn drag_to(&mut self, from: &str, to: Pos2) {
        let from = self.node(from).rect().center();
        self.pause();
        self.harness.hover_at(from);
        self.harness.drag_at(from);
        self.harness.hover_at(from.lerp(to, 0.5));
        self.harness.hover_at(to);
        self.harness.run_steps(2);
        self.harness.drop_at(to);
        self.settle();
    }

    pub fn select(&mut self, selection: Selection) {
        self.harness.state_mut().select(selection);
        self.settle();
    }
}
