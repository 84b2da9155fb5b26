//! TPC-H as files, which the race includes too. The rows and the text of the queries are tpchgen's.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufWriter, Result, Write};
use std::path::Path;

use tpchgen::csv::*;
use tpchgen::distribution::Distributions;
use tpchgen::generators::*;
use tpchgen::text::TextPool;

pub const REFRESHES: usize = 5;
/// A refresh inserts so many orders, and retracts as many.
const HALF: usize = 50;
/// Comments are cut from so much text. The standard's 300 MiB take long to make.
const TEXT_BYTES: i32 = 1 << 20;

/// The values with which the standard validates each query, and how many rows it shows.
const PARAMETERS: [(&str, Option<u8>); 22] = [
    ("90", None),
    ("15,BRASS,EUROPE", Some(100)),
    ("BUILDING,1995-03-15", Some(10)),
    ("1993-07-01", None),
    ("ASIA,1994-01-01", None),
    ("1994-01-01,0.06,24", None),
    ("FRANCE,GERMANY", None),
    ("BRAZIL,AMERICA,ECONOMY ANODIZED STEEL", None),
    ("green", None),
    ("1993-10-01", Some(20)),
    ("GERMANY,0.0001", None),
    ("MAIL,SHIP,1994-01-01", None),
    ("special,requests", None),
    ("1995-09-01", None),
    ("1996-01-01", None),
    ("Brand#45,MEDIUM POLISHED,49,14,23,45,19,3,36,9", None),
    ("Brand#23,MED BOX", None),
    ("300", Some(100)),
    ("Brand#12,Brand#23,Brand#34,1,10,20", None),
    ("forest,1994-01-01,CANADA", None),
    ("SAUDI ARABIA", Some(100)),
    ("13,31,23,29,30,18,17", None),
];

/// Writes `q1.sql` to `q22.sql`, and for each table its columns as `TABLE.columns` and its rows as `TABLE-0.csv`.
/// The refreshes of the orders and their items are `TABLE-1.csv` and so on. Every row ends in its `diff`.
pub fn write(folder: &Path, scale: f64) -> Result<()> {
    let distributions = Distributions::static_default();
    let text = TextPool::new(TEXT_BYTES, distributions);
    macro_rules! rows {
        ($generator:ident $(, $scale:expr)?) => {
            $generator::new_with_distributions_and_text_pool($($scale, 1, 1,)? distributions, &text).iter()
        };
    }
    let fixed = |name, header, rows: &mut dyn Iterator<Item = String>| {
        table(folder, name, header, 0, rows.map(|row| (row, Role::Stays)))
    };
    fixed("nation", NationCsv::header(), &mut rows!(NationGenerator).map(|it| NationCsv::new(it).to_string()))?;
    fixed("region", RegionCsv::header(), &mut rows!(RegionGenerator).map(|it| RegionCsv::new(it).to_string()))?;
    fixed("part", PartCsv::header(), &mut rows!(PartGenerator, scale).map(|it| PartCsv::new(it).to_string()))?;
    fixed(
        "supplier",
        SupplierCsv::header(),
        &mut rows!(SupplierGenerator, scale).map(|it| SupplierCsv::new(it).to_string()),
    )?;
    fixed(
        "customer",
        CustomerCsv::header(),
        &mut rows!(CustomerGenerator, scale).map(|it| CustomerCsv::new(it).to_string()),
    )?;
    let supplies = PartSuppGenerator::new_with_text_pool(scale, 1, 1, &text);
    fixed("partsupp", PartSuppCsv::header(), &mut supplies.iter().map(|it| PartSuppCsv::new(it).to_string()))?;

    let changed: Vec<_> = rows!(OrderGenerator, scale).take(2 * HALF * REFRESHES).map(|it| it.o_orderkey).collect();
    let role = |key| match changed.binary_search(&key) {
        Ok(place) if place % 2 == 0 => Role::Comes(1 + place / (2 * HALF)),
        Ok(place) => Role::Goes(1 + place / (2 * HALF)),
        Err(_) => Role::Stays,
    };
    let orders = rows!(OrderGenerator, scale).map(|it| (OrderCsv::new(it.clone()), role(it.o_orderkey)));
    table(folder, "orders", OrderCsv::header(), REFRESHES, orders)?;
    let items = rows!(LineItemGenerator, scale).map(|it| (LineItemCsv::new(it.clone()), role(it.l_orderkey)));
    table(folder, "lineitem", LineItemCsv::header(), REFRESHES, items)?;
    (1..=22).try_for_each(|number| fs::write(folder.join(format!("q{number}.sql")), query(number)))
}

/// In which refresh a row changes.
enum Role {
    Stays,
    Comes(usize),
    Goes(usize),
}

fn table(
    folder: &Path,
    name: &str,
    header: &str,
    refreshes: usize,
    rows: impl Iterator<Item = (impl Display, Role)>,
) -> Result<()> {
    let columns = Vec::from_iter(header.split(',').map(|column| format!("{column} {} NOT NULL", type_of(column))));
    fs::write(folder.join(format!("{name}.columns")), columns.join(", "))?;
    let create = |refresh| File::create(folder.join(format!("{name}-{refresh}.csv"))).map(BufWriter::new);
    let mut files = (0..=refreshes).map(create).collect::<Result<Vec<_>>>()?;
    files.iter_mut().try_for_each(|file| writeln!(file, "{header},diff"))?;
    for (row, role) in rows {
        writeln!(files[if let Role::Comes(refresh) = role { refresh } else { 0 }], "{row},1")?;
        if let Role::Goes(refresh) = role {
            writeln!(files[refresh], "{row},-1")?;
        }
    }
    files.iter_mut().try_for_each(Write::flush)
}

fn type_of(column: &str) -> &'static str {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| column.ends_with(ending));
    match column {
        _ if ends_in(&["key", "size", "qty", "number", "shippriority"]) => "BIGINT",
        _ if ends_in(&["price", "acctbal", "cost", "quantity", "discount", "tax"]) => "DECIMAL(15, 2)",
        _ if ends_in(&["date"]) => "DATE",
        _ => "TEXT",
    }
}

fn query(number: usize) -> String {
    let ((values, limit), text) =
        (PARAMETERS[number - 1], tpchgen::q_and_a::queries::query(number as i32).expect("there are 22"));
    let text = text.replace("day (3)", "day").replace("drop view revenue:s;", "").replace("revenue:s", "revenue");
    // From the last, so that `:1` is not found in `:10`.
    let values = Vec::from_iter(values.split(',')).into_iter().enumerate().rev();
    let text = values.fold(text, |text, (at, value)| text.replace(&format!(":{}", at + 1), value));
    format!(
        "{}{}\n",
        text.trim().trim_end_matches(';'),
        limit.map_or(String::new(), |limit| format!("\nlimit {limit}"))
    )
}
