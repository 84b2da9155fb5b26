//! The `recant` command. Its modules belong to the binary, so none of them is part of the library's API.

mod failure;
mod row;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {}
