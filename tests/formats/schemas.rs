//! XSD and JSON Schema, through the outline that ports are made from.

use fieldloom::formats::schemas::{self, Outline};
use fieldloom::map::{Format, Item, Port, Side};
use tempfile::TempDir;

fn xsd(attributes: &str, body: &str) -> String {
    format!(r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" {attributes}>{body}</xs:schema>"#)
}

/// A root `Doc` with this content, and further declarations.
fn doc(content: &str, more: &str) -> String {
    xsd("", &format!(r#"<xs:element name="Doc"><xs:complexType>{content}</xs:complexType></xs:element>{more}"#))
}

/// Opens the first of `files`.
fn try_open(files: &[(&str, &str)], side: Side, root: &str) -> Result<Outline, String> {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let file = folder.path().join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    schemas::open(&folder.path().join(files[0].0), side, root).map_err(|error| error.to_string())
}

fn target(text: &str) -> Outline {
    try_open(&[("schema", text)], Side::Target, "").unwrap()
}

fn route(outline: &Outline, path: &str) -> Vec<usize> {
    let steps: Vec<_> = path.split('/').map(String::from).collect();
    outline.follow(&[0], &steps).unwrap_or_else(|| panic!("no {path}"))
}

/// The first records, and then each of `paths`.
fn port(outline: &Outline, paths: &[&str]) -> Port {
    let mut port = outline.start(Port::default(), "schema".into());
    paths.iter().for_each(|path| outline.grow(&mut port, [route(outline, path)]));
    port
}

/// `!` is required and `*` repeats.
fn sketch(items: &[Item]) -> String {
    let mark = |is_set, mark| if is_set { mark } else { "" };
    let place = |name: &String, path: &String| if path.is_empty() { name.clone() } else { path.clone() };
    let one = |item: &Item| match item {
        Item::Field(field) => format!("{}{}", place(&field.name, &field.path), mark(field.required, "!")),
        Item::Record(own) => {
            let marks = [mark(own.repeats, "*"), mark(own.required, "!")].concat();
            format!("{}{marks}({})", place(&own.name, &own.path), sketch(&own.items))
        }
    };
    items.iter().map(one).collect::<Vec<_>>().join(" ")
}

fn grown(outline: &Outline, paths: &[&str]) -> String {
    sketch(&port(outline, paths).records)
}

fn fields(port: &Port) -> Vec<&fieldloom::map::Field> {
    port.records[0].as_record().unwrap().fields().collect()
}

const PARTY: &str = r#"<xs:complexType name="Party"><xs:sequence>
    <xs:element name="Name" type="Short"/><xs:element name="Town" type="xs:string" minOccurs="0"/>
    </xs:sequence></xs:complexType>
    <xs:simpleType name="Short"><xs:restriction base="xs:token"><xs:maxLength value="20"/></xs:restriction></xs:simpleType>"#;

#[test]
fn single_elements_are_paths_and_repeating_ones_are_records() {
    let outline = target(&doc(
        r#"<xs:sequence>
            <xs:element name="Buyer" type="Party"><xs:annotation><xs:documentation>Who
                pays.</xs:documentation></xs:annotation></xs:element>
            <xs:element name="Seller" type="Party" minOccurs="0"/>
            <xs:element name="Line" maxOccurs="unbounded"><xs:complexType><xs:sequence>
                <xs:element name="Qty" type="xs:positiveInteger"/>
                <xs:element name="Tag" type="xs:string" minOccurs="0" maxOccurs="3"/>
            </xs:sequence></xs:complexType></xs:element>
        </xs:sequence><xs:attribute name="on" type="xs:date" use="required"/>"#,
        PARTY,
    ));
    assert_eq!(grown(&outline, &[]), "Doc(@on! Buyer/Name! Line*!(Qty!))");
    assert_eq!(grown(&outline, &["Line/Tag", "Buyer/Town"]), "Doc(@on! Buyer/Name! Buyer/Town Line*!(Qty! Tag*(.!)))");
    let port = port(&outline, &["Seller/Name"]);
    let described: Vec<_> =
        fields(&port).iter().map(|own| format!("{} {:?} {:?}", own.name, own.kind, own.width)).collect();
    assert_eq!(described, ["on_ Some(Date) None", "Buyer_Name Some(Text) Some(20)", "Seller_Name Some(Text) Some(20)"]);
    assert_eq!(outline.member(&route(&outline, "Buyer")).unwrap().description(), "Who pays.");
}

#[test]
fn a_member_of_an_optional_group_is_needed_once_the_group_is_in_use() {
    let content = r#"<xs:sequence><xs:element name="Id"/><xs:element name="Seller" type="Party" minOccurs="0"/>
        <xs:sequence minOccurs="0"><xs:element name="From"/><xs:element name="To" minOccurs="0"/></xs:sequence></xs:sequence>"#;
    let outline = target(&doc(content, PARTY));
    assert_eq!(grown(&outline, &["Seller/Name", "From"]), "Doc(Id! Seller/Name From)");
    assert_eq!(grown(&outline, &["Seller/Town", "To"]), "Doc(Id! Seller/Name! Seller/Town From! To)");
    assert_eq!(grown(&outline, &["Seller/Name", "Seller/Town"]), "Doc(Id! Seller/Name! Seller/Town)");
}

#[test]
fn a_choice_falls_to_its_first_branch_until_another_is_taken() {
    let outline = target(&doc(
        r#"<xs:choice><xs:element name="Iban"/>
            <xs:sequence><xs:element name="Bank"/><xs:element name="Account"/></xs:sequence></xs:choice>"#,
        "",
    ));
    assert_eq!(grown(&outline, &[]), "Doc(Iban!)");
    assert_eq!(grown(&outline, &["Account"]), "Doc(Bank! Account!)");

    let mut port = port(&outline, &[]);
    let Item::Record(root) = &mut port.records[0] else { panic!() };
    let Item::Field(iban) = &mut root.items[0] else { panic!() };
    iban.value = "iban".into();
    outline.grow(&mut port, [route(&outline, "Bank")]);
    assert_eq!(sketch(&port.records), "Doc(Iban Bank Account)", "a mapped branch stays, and a record takes either");
}

#[test]
fn a_required_element_with_only_optional_content_is_written_empty() {
    let content = r#"<xs:sequence><xs:element name="Head"><xs:complexType><xs:all>
        <xs:element name="A" minOccurs="0"/><xs:element name="B" minOccurs="0"/>
        </xs:all></xs:complexType></xs:element></xs:sequence>"#;
    let outline = target(&doc(content, ""));
    assert_eq!(fields(&port(&outline, &[]))[0].value, "\"\"");
    assert_eq!(grown(&outline, &["Head/B"]), "Doc(Head/B!)");
    assert_eq!(grown(&outline, &["Head/B", "Head/A"]), "Doc(Head/A Head/B)");
}

#[test]
fn types_build_on_groups_and_on_each_other() {
    let outline = target(&doc(
        r#"<xs:sequence><xs:element name="Firm" type="Firm"/><xs:element name="Plain" type="Plain"/>
            <xs:element name="Sum" type="Euro"/><xs:element ref="Pet"/></xs:sequence>"#,
        &format!(
            r#"{PARTY}
            <xs:group name="Tax"><xs:sequence><xs:element name="Vat"/></xs:sequence></xs:group>
            <xs:attributeGroup name="Keyed"><xs:attribute name="key" use="required"/></xs:attributeGroup>
            <xs:complexType name="Firm"><xs:complexContent><xs:extension base="Party">
                <xs:group ref="Tax"/><xs:attributeGroup ref="Keyed"/></xs:extension></xs:complexContent></xs:complexType>
            <xs:complexType name="Plain"><xs:complexContent><xs:restriction base="Firm"><xs:sequence>
                <xs:element name="Name"/></xs:sequence></xs:restriction></xs:complexContent></xs:complexType>
            <xs:complexType name="Money"><xs:simpleContent><xs:extension base="xs:decimal">
                <xs:attribute name="unit"/></xs:extension></xs:simpleContent></xs:complexType>
            <xs:complexType name="Euro"><xs:simpleContent><xs:restriction base="Money">
                <xs:attribute name="unit" use="required" fixed="EUR"/></xs:restriction></xs:simpleContent></xs:complexType>
            <xs:element name="Pet" type="xs:boolean" abstract="true"/>
            <xs:element name="Cat" substitutionGroup="Pet"/><xs:element name="Lion" substitutionGroup="Cat"/>"#
        ),
    ));
    let port = port(&outline, &["Lion"]);
    assert_eq!(
        sketch(&port.records),
        "Doc(Firm/@key! Firm/Name! Firm/Vat! Plain/@key! Plain/Name! Sum! Sum/@unit! Lion!)"
    );
    let fields = fields(&port);
    assert_eq!(
        format!("{:?} {} {:?}", fields[5].kind, fields[6].value, fields[7].kind),
        r#"Some(Decimal) "EUR" Some(Boolean)"#
    );
    assert_eq!(outline.roots, ["Doc", "Cat", "Lion"]);
}

#[test]
fn files_are_included_and_imported_with_their_namespaces() {
    let main = |form: &str| {
        xsd(
            &format!(r#"targetNamespace="urn:m" xmlns="urn:m" xmlns:b="urn:b" elementFormDefault="{form}""#),
            r#"<xs:include schemaLocation="common%20parts/party.xsd"/>
            <xs:import namespace="urn:b" schemaLocation="https://schemas.invalid/v1/basic.xsd"/>
            <xs:import namespace="urn:unused" schemaLocation="absent.xsd"/>
            <xs:element name="Doc"><xs:complexType><xs:sequence><xs:element ref="b:Id"/><xs:element name="Who" type="Party"/>
            </xs:sequence><xs:attribute ref="xml:lang" use="required"/></xs:complexType></xs:element>"#,
        )
    };
    let basic = xsd(r#"targetNamespace="urn:b""#, r#"<xs:import schemaLocation="main.xsd"/><xs:element name="Id"/>"#);
    for (form, expected, own_prefix) in [
        ("qualified", "Doc(@xml:lang! b:Id! Who/Name!)", ""),
        ("unqualified", "ns1:Doc(@xml:lang! b:Id! Who/Name!)", "ns1"),
    ] {
        let party = xsd(&format!(r#"elementFormDefault="{form}""#), PARTY);
        let files = [("main.xsd", &*main(form)), ("common parts/party.xsd", &party), ("basic.xsd", &basic)];
        let port = port(&try_open(&files, Side::Target, "").unwrap(), &[]);
        assert_eq!(sketch(&port.records), expected);
        let Format::Xml(settings) = port.format else { panic!() };
        assert_eq!((&*settings.namespaces[own_prefix], &*settings.namespaces["b"]), ("urn:m", "urn:b"));
    }
}

#[test]
fn a_schema_of_endless_or_countless_fields_is_expanded_only_where_asked() {
    let level = |n: usize| {
        let parts = ["A", "B", "C"]
            .map(|name| format!(r#"<xs:element name="{name}" type="T{}" minOccurs="0"/>"#, (n + 1) % 40));
        format!(
            r#"<xs:complexType name="T{n}"><xs:sequence>{}<xs:element name="Id"/></xs:sequence></xs:complexType>"#,
            parts.concat()
        )
    };
    let outline =
        target(&xsd("", &format!(r#"<xs:element name="Doc" type="T0"/>{}"#, (0..40).map(level).collect::<String>())));
    assert_eq!(grown(&outline, &["B/C/Id"]), "Doc(B/C/Id B/Id! Id!)");
    assert_eq!(outline.nearest(&[], 500).len(), 500);
    assert!(outline.member(&route(&outline, &format!("{}Id", "A/".repeat(90)))).is_some());

    let endless = r#"<xs:element name="Doc" type="T"/><xs:complexType name="T"><xs:choice>
        <xs:element name="Not" type="T"/><xs:element name="Word"/></xs:choice></xs:complexType>"#;
    assert_eq!(grown(&target(&xsd("", endless)), &[]), "Doc(Word!)");

    let party = r#"<xs:element name="Doc" type="T"/><xs:complexType name="T"><xs:sequence><xs:element name="Id"/>
        <xs:element name="Proxy" minOccurs="0"><xs:complexType><xs:sequence><xs:element name="Until" minOccurs="0"/>
        <xs:element name="Agent" type="T"/></xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType>"#;
    assert_eq!(grown(&target(&xsd("", party)), &["Proxy/Until"]), "Doc(Id! Proxy/Until Proxy/Agent/Id!)");
}

#[test]
fn a_source_requires_nothing_and_reads_a_repeating_group_as_records() {
    let text = doc(
        r#"<xs:sequence maxOccurs="unbounded"><xs:element name="K" type="Short"/><xs:element name="V"/></xs:sequence>"#,
        PARTY,
    );
    assert_eq!(grown(&try_open(&[("a.xsd", &text)], Side::Source, "").unwrap(), &[]), "Doc(K*(.) V*(.))");
    assert_eq!(grown(&target(&text), &[]), "Doc(K! V!)");
}

#[test]
fn json_schemas_refer_within_and_between_files() {
    let order = r##"{"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "Order",
        "allOf": [{"$ref": "#/$defs/Base"}], "required": ["who", "lines", "note", "a/b"],
        "properties": {
            "who": {"$ref": "parts/who.json#/$defs/Who"},
            "note": {"anyOf": [{"type": "string", "maxLength": 9}, {"type": "null"}]},
            "a/b": {"type": "number"},
            "lines": {"type": "array", "minItems": 1, "items": {"$ref": "#line"}},
            "tags": {"type": "array", "items": {"enum": ["x", "y"]}},
            "grid": {"type": "array", "items": {"type": "array"}}},
        "$defs": {
            "Base": {"type": "object", "required": ["on"], "properties": {"on": {"type": "string", "format": "date"}}},
            "Line": {"$anchor": "line", "type": "object", "required": ["qty"], "properties": {
                "qty": {"type": "integer"}, "parts": {"type": "array", "items": {"$ref": "#/$defs/Line"}}}}}}"##;
    let who = r#"{"$defs": {"Who": {"oneOf": [
        {"properties": {"kind": {"const": "firm"}, "vat": {"type": "string"}}, "required": ["kind", "vat"]},
        {"properties": {"kind": {"const": "person"}, "born": {"type": ["integer", "null"]}}, "required": ["kind"]}]}}}"#;
    let files = [("order.json", order), ("parts/who.json", who)];
    let outline = try_open(&files, Side::Target, "").unwrap();
    assert_eq!(outline.roots, ["Order", "Base", "Line"]);
    assert_eq!(grown(&outline, &[]), "Order(on! who/kind! who/vat! note a~1b! lines*!(qty!))");
    let port = port(&outline, &["who/born", "lines/parts/parts", "tags", "grid"]);
    assert_eq!(
        sketch(&port.records),
        "Order(on! who/kind! who/born note a~1b! lines*!(qty! parts*(qty! parts*(qty!))) tags*(.!) grid)"
    );
    let described = |own: &&fieldloom::map::Field| format!("{:?} {:?} {} {}", own.kind, own.width, own.raw, own.value);
    let described: Vec<_> = fields(&port).iter().map(described).collect();
    assert_eq!(described[..2], ["Some(Date) None false ", "Some(Text) None false "]);
    assert_eq!(described[3..], ["Some(Text) Some(9) false ", "Some(Decimal) None false ", "None None true "]);
    assert_eq!(grown(&try_open(&files, Side::Target, "Line").unwrap(), &[]), "Line(qty!)");
}

#[test]
fn a_bad_schema_is_refused_with_its_cause() {
    let uses = |name: &str| format!(r#"<xs:element name="Doc" type="{name}"/>"#);
    let circle =
        r#"<xs:complexType name="T"><xs:complexContent><xs:extension base="T"/></xs:complexContent></xs:complexType>"#;
    let cases = [
        ("id,name".to_owned(), "neither an XSD nor a JSON Schema"),
        ("<a/>".into(), "not an XSD"),
        ("<a>".repeat(5000), "nest more than 100 deep"),
        (xsd("", "<xs:element>"), "1:"),
        (xsd("", ""), "declares nothing"),
        (xsd("", &format!("\n{}", uses("Gone"))), "line 2: the type Gone is not declared"),
        (
            xsd("", &format!(r#"<xs:include schemaLocation="http://schemas.invalid/more.xsd"/>{}"#, uses("T"))),
            "only local files",
        ),
        (xsd("", &format!("{}{circle}", uses("T"))), "built on itself"),
        (r#"{"type": "#.into(), "line 1"),
        (r##"{"$ref": "#/$defs/gone"}"##.into(), "leads nowhere"),
        (r#"{"$ref": "https://schemas.invalid/more.json"}"#.into(), "only local files"),
    ];
    for (text, cause) in cases {
        let error = try_open(&[("schema", &text)], Side::Target, "").unwrap_err();
        assert!(error.contains(cause) && error.contains("schema"), "{error}");
    }
    assert!(try_open(&[("a.xsd", &doc("", ""))], Side::Source, "Other").unwrap_err().contains("it has Doc"));
}
