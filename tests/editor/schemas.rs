//! Schema files in the wizards and the trees, and reloading.

use egui::{Key, Modifiers};
use fieldloom::editor::state::Selection;

use crate::support::{ORDERS_CSV, ORDERS_MAP, Window};

const SHIPMENT: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
    <xs:element name="Other" type="xs:string"/>
    <xs:element name="Shipment"><xs:complexType><xs:sequence>
        <xs:element name="Line" maxOccurs="unbounded"><xs:complexType><xs:sequence>
            <xs:element name="Item" type="xs:string"/>
            <xs:element name="Cost" minOccurs="0"><xs:complexType><xs:sequence>
                <xs:element name="Each" type="xs:decimal" minOccurs="0"/><xs:element name="Currency" type="xs:string"/>
            </xs:sequence></xs:complexType></xs:element>
            <xs:element name="Remark" type="xs:string" minOccurs="0"/>
        </xs:sequence></xs:complexType></xs:element>
    </xs:sequence></xs:complexType></xs:element></xs:schema>"#;

const LINE: &str = "/out/Shipment/Line";

fn from_wizard() -> Window {
    let mut window = Window::launch(&[("orders.csv", ORDERS_CSV), ("shipment.xsd", SHIPMENT)], Some("orders.csv"));
    window.click_all(&["Next", "Schema file"]);
    window.fill("Schema file", "shipment.xsd");
    window.choose("Root", "Shipment");
    window.click_all(&["Next", "Finish"]);
    window
}

fn names(window: &Window, address: &str) -> Vec<String> {
    window.map().node(&window.path(address)).unwrap().items().iter().map(|item| item.name().into()).collect()
}

fn run_command(window: &mut Window, text: &str) {
    window.press_with(Modifiers::COMMAND, Key::K);
    window.type_text(text);
    window.press(Key::Enter);
}

#[test]
fn a_drop_on_an_offered_field_adds_it_with_its_required_neighbour_as_one_step() {
    let mut window = from_wizard();
    assert!(window.map().targets[0].file.ends_with(".xml"));
    assert!(window.output().contains("<Item>pen</Item>"), "{}", window.output());
    let before = window.map().clone();

    window.click(&format!("Cost in {LINE}"));
    window.press(Key::ArrowRight);
    window.drag("/orders/Row/price", &format!("Cost/Each in {LINE}"));
    assert_eq!(names(&window, LINE), ["Item", "Cost_Each", "Currency"]);
    assert!(window.work().checked.has_errors(), "Currency is required and unmapped");
    assert!(window.output().contains("<Each>1.50</Each>"), "{}", window.output());
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.map(), &before);
}

#[test]
fn typing_into_an_offered_field_adds_it_and_escape_takes_it_back() {
    let mut window = from_wizard();
    let before = window.map().clone();
    for end in [Key::Escape, Key::Enter] {
        window.select(Selection::Part(window.path(LINE), vec!["Remark".into()]));
        window.press(Key::Enter);
        window.type_text("\"fragile\"");
        window.press(end);
        assert_eq!(window.output().contains("<Remark>fragile</Remark>"), end == Key::Enter);
    }
    window.press_with(Modifiers::COMMAND, Key::Z);
    assert_eq!(window.map(), &before);
}

#[test]
fn the_filter_finds_folded_offers() {
    let mut window = from_wizard();
    assert!(!window.shows("Cost/Currency"));
    window.fill("Filter targets", "cost cur");
    assert!(window.shows("Cost/Currency") && !window.shows("Remark in"));
}

#[test]
fn a_source_with_a_schema_offers_what_its_file_lacks() {
    let data = "<Shipment><Line><Item>pen</Item></Line></Shipment>";
    let files = [("map.ron", ORDERS_MAP), ("orders.csv", ORDERS_CSV), ("in.xml", data), ("shipment.xsd", SHIPMENT)];
    let mut window = Window::launch(&files, Some("map.ron"));
    window.click("Add a source");
    window.fill("Source file", "in.xml");
    window.fill("Schema file", "shipment.xsd");
    window.choose("Root", "Shipment");
    window.click("Add");
    window.press_with(Modifiers::COMMAND, Key::Num1);
    assert_eq!(window.map().sources[1].schema.as_ref().unwrap().file, "shipment.xsd");
    window.drag("Remark in /in/Shipment/Line", "/out/Row/total");
    window.click("The current or only Line");
    assert_eq!(names(&window, "/in/Shipment/Line"), ["Item", "Remark"]);
    assert!(window.value("/out/Row/total").ends_with("Remark"));
}

#[test]
fn a_missing_schema_file_loses_nothing() {
    let map = ORDERS_MAP
        .replace(r#""out.csv", format: Delimited()"#, r#""out.json", format: Json(), schema: (file: "gone.json")"#);
    let mut window = Window::with_map(&map);
    window.click("/out");
    assert!(window.shows("The schema cannot be read") && window.output().contains("\"id\""));
    assert!(!window.work().has_unsaved_work());
}

#[test]
fn a_reload_shows_its_changes_and_each_way_of_repair_works() {
    let mut window = Window::orders();
    std::fs::write(window.file("orders.csv"), "number,item\n1,pen\n").unwrap();
    window.click("/orders");
    run_command(&mut window, "Reload from");
    assert!(
        window.shows("/orders/Line/order: the sample no longer has it") && window.shows("/orders/Line/number: is new")
    );
    window.click("Accept");

    window.click("Point at another item…");
    window.press(Key::Enter);
    assert_eq!((&*window.field("/orders/Line/order").path, window.value("/out/Row/id")), ("number", "order"));
    window.click_all(&["/orders/Line/qty", "Delete it", "/orders/Line/price", "Keep it"]);
    assert_eq!(names(&window, "/orders/Line"), ["order", "item", "price"]);
    assert!(!window.work().checked.has_errors());
}
