//! Tests of the Rust API, with a module for each topic.

mod analysis;
mod cancelling;
mod documents;
mod gpu_frames;
mod history;
mod layouts;
mod listings;
mod materializing;
mod printing;
mod random_numbers;
mod reloading;
mod small_stacks;
mod sparse_fields;
mod support;
mod tensors;
