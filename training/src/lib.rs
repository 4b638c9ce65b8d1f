//! What the `auspex` command computes: measurements by the real compiler, and the models that are
//! learnt from them.

#![forbid(unsafe_code)]

pub mod cpu_time;
pub mod curve;
pub mod device;
pub mod evaluate;
pub mod export;
pub mod fit;
pub mod folders;
pub mod fusion;
pub mod host;
pub mod ir;
pub mod learn;
pub mod llm;
pub mod make_model;
pub mod measure;
pub mod models;
pub mod numa;
pub mod openmp;
pub mod perceptron;
pub mod size;
pub mod statistics;
pub mod surveyed;
pub mod sweep;
pub mod table;
