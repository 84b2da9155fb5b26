//! Generates the service's messages and stubs from `proto/`, with no protobuf compiler installed.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A package has a copy in place of the link, and a checkout on Windows may have no links.
    let proto = if std::path::Path::new("proto").is_dir() { "proto" } else { "../../proto" };
    println!("cargo::rerun-if-changed={proto}");
    let mut compiler = protox::Compiler::new([proto])?;
    compiler.include_imports(true).include_source_info(true).open_file("recant/aggregator/v1/aggregator.proto")?;
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("aggregator.descriptors"), compiler.encode_file_descriptor_set())?;
    let generator = tonic_prost_build::configure().extern_path(".recant.v1", "::recant_formats::export::v1");
    Ok(generator.compile_fds(compiler.file_descriptor_set())?)
}
