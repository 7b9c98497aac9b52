//! The formats, through the functions that the engine and the editor call.

mod delimited;
mod edi;
mod excel;
mod fixed_width;
mod inference;
mod json;
mod limits;
mod schemas;
mod support;
mod writing;
mod xml;
