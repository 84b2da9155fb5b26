//! Writes the tables and the queries of TPC-H, and some refreshes of its orders.
//!
//! ```text
//! cargo run --example tpch -- FOLDER SCALE
//! ```

mod workload;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, scale] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("expected FOLDER SCALE".into());
    };
    std::fs::create_dir_all(folder)?;
    Ok(workload::write(folder.as_ref(), scale.parse()?)?)
}
