//! Facts about IR that more than one policy needs. Nothing here reads a setting.

pub mod bytes;
pub mod call_graph;
pub mod flow;
pub mod functions;
pub mod graph;
pub mod heat;
pub mod helpers;
pub mod kin;
pub mod linear;
pub mod marks;
pub mod names;
pub mod needs;
pub mod prints;
pub mod slope;
pub mod trips;
