//! The limits on what a file may hold, which `docs/limits.md` states. All lie well above real use. Each bounds the
//! memory, the time or the stack that a damaged or hostile file can take.

const MIB: usize = 1 << 20;

/// One JSON or XML value, tag or comment.
pub const MAX_VALUE_BYTES: usize = 64 * MIB;
/// A delimited row, a fixed-width line or the texts of a sheet's row.
pub const MAX_ROW_BYTES: usize = MAX_VALUE_BYTES;
pub const MAX_HEADER_COLUMNS: usize = 100_000;
/// Each takes memory of its own, however short the row is.
pub const MAX_ROW_CELLS: usize = 1_000_000;
pub const MAX_SEGMENT_BYTES: usize = 4 * MIB;
/// The records and values of a JSON record that cannot be handed over in parts.
pub const MAX_HELD_ITEMS: usize = 1 << 23;

pub const MAX_JSON_DEPTH: usize = 512;
/// Also for the parts of a workbook.
pub const MAX_XML_DEPTH: usize = 256;
pub const MAX_ATTRIBUTES: usize = 10_000;
pub const MAX_NAMESPACES: usize = 1000;

/// Entities may add this much text to a file, and [`ENTITY_GROWTH`] times what has been read of it.
pub const FREE_ENTITY_BYTES: u64 = 4 * MIB as u64;
pub const ENTITY_GROWTH: u64 = 10;
pub const MAX_ENTITY_DEPTH: usize = 16;
pub const MAX_ENTITIES: usize = 100_000;

pub const MAX_UNPACKED_BYTES: u64 = 4096 * MIB as u64;
/// Real workbooks unpack to some ten times their size. Those within [`FREE_UNPACKED_BYTES`] are let off.
pub const MAX_UNPACKED_RATIO: u64 = 200;
pub const FREE_UNPACKED_BYTES: u64 = 64 * MIB as u64;
/// One shared or merged text may stand in any number of cells. A sheet's cells may come to this much text, and
/// [`SHEET_TEXT_RATIO`] times the file.
pub const FREE_SHEET_TEXT_BYTES: u64 = 256 * MIB as u64;
pub const SHEET_TEXT_RATIO: u64 = 1000;
/// For xls and xlsb, whose sheets are loaded whole.
pub const MAX_LOADED_BYTES: u64 = 256 * MIB as u64;
/// The shared texts of an xlsx file, which are held in memory.
pub const MAX_SHARED_BYTES: usize = 1024 * MIB;
/// One cell's text, or one tag of a workbook.
pub const MAX_CELL_BYTES: usize = 16 * MIB;

pub const MAX_SCHEMA_BYTES: u64 = 64 * MIB as u64;
/// Of elements in a file, and of types, groups and references that build on each other.
pub const MAX_SCHEMA_DEPTH: usize = 100;
/// Groups within groups can stand for far more parts than a file spells out.
pub const MAX_SCHEMA_PARTS: usize = 2_000_000;
/// The same for an EDI definition, which is spelled out whole.
pub const MAX_DEFINITION_ELEMENTS: usize = 200_000;
pub const MAX_DEFINITION_DEPTH: usize = 30;

pub const MAX_MAP_BYTES: u64 = 64 * MIB as u64;
/// Records within records, in a map.
pub const MAX_RECORD_DEPTH: usize = 32;

pub const MAX_SCRIPT_BYTES: usize = MIB;
/// Different words in one script. Variables, functions and labels are found by a search.
pub const MAX_SCRIPT_NAMES: usize = 5000;
/// Of parentheses and statements.
pub const MAX_SCRIPT_NESTING: usize = 100;
/// Operators in a row.
pub const MAX_OPERATORS: usize = 2000;
/// The errors, and the warnings, that are reported of one script.
pub const MAX_SCRIPT_PROBLEMS: usize = 100;
/// Nested calls of the map's functions.
pub const MAX_CALLS: usize = 2000;
pub const MAX_ELEMENTS: usize = 10_000_000;
pub const MAX_DIMENSIONS: usize = 8;
/// In all variables and arrays together.
pub const MAX_VARIABLE_BYTES: usize = 1024 * MIB;
pub const MAX_PATTERN_BYTES: usize = 100_000;
pub const MAX_COMPILED_PATTERN_BYTES: usize = 10 * MIB;
pub const MAX_MASK_BYTES: usize = 1000;

/// All the files that one import reads.
pub const MAX_IMPORT_BYTES: u64 = 64 * MIB as u64;
/// Record types refer to one another, so a small DataConnect schema can describe a huge tree.
pub const MAX_IMPORT_ITEMS: usize = 50_000;
