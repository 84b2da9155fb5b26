//! Folders, patterns and the columns in their names.

use crate::command::Folder;

fn sales() -> Folder {
    Folder::new()
        .with("sales/year=2025/shop=north%20east/a.csv", "item,amount\npear,1\nplum,2\n")
        .with("sales/year=2026/shop=south/a.csv", "Sales\n\nAMOUNT;item;tip\n10;pear;3\n")
        .with("sales/year=2026/shop=__HIVE_DEFAULT_PARTITION__/b.jsonl", "{\"item\":\"fig\",\"amount\":100}\n")
        .with("sales/_SUCCESS", "no rows")
        .with("sales/.a.csv.crc", "no rows")
}

#[test]
fn a_folder_s_names_are_columns_and_what_a_file_lacks_is_null() {
    let run = sales().run("group sales --key year,shop --agg sum:amount,sum:tip", "");
    assert_eq!(run.rows(), ["2025,north east,3,", "2026,,100,", "2026,south,10,3"]);
    let folder =
        sales().with("job.sql", "SELECT year + 1, sum(amount), max(tip) FROM 'sales' GROUP BY year ORDER BY 1");
    assert_eq!(folder.run("sql -f job.sql", "").rows(), ["2026,3,", "2027,110,3"]);
    assert_eq!(folder.run("group sales/*/*/*.csv --key item --agg count", "").rows(), ["pear,2", "plum,1"]);
}

#[test]
fn parquet_files_have_their_folders_columns_too() {
    let folder = Folder::new().with("days/day=1/_", "").with("days/day=2/_", "");
    folder.run("group --key k --agg sum:v -o days/day=1/a.parquet", "k,v\na,1\n").rows();
    folder.run("group --key k --agg sum:v,count -o days/day=2/a.parquet", "k,v\na,2\n").rows();
    assert_eq!(folder.run("group days --key day --agg sum:sum_v,max:count", "").rows(), ["1,1,", "2,2,1"]);
    let folder = folder.with("job.sql", "SELECT sum(day * sum_v), count(count) FROM 'days'");
    assert_eq!(folder.run("sql -f job.sql", "").rows(), ["5,1"]);
}

#[test]
fn a_join_keeps_the_columns_of_every_file() {
    let run = sales().with("items.csv", "item,colour\npear,green\n").run("join sales items.csv --on item", "");
    assert_eq!(
        run.stdout,
        "item,amount,year,shop,tip,colour\npear,1,2025,north east,,green\npear,10,2026,south,3,green\n"
    );
}

#[test]
fn a_stored_job_reads_only_the_new_files() {
    let (folder, line) = (sales(), "group sales --agg sum:amount --state state");
    assert_eq!(folder.run(line, "").rows(), ["113"]);
    assert_eq!(folder.with("sales/year=2024/a.csv", "amount\n1000\n").run(line, "").rows(), ["1113"]);
}

#[test]
fn a_column_that_no_file_has_had_is_an_error_in_any_run() {
    let (folder, misspelt) = (sales(), "group sales --agg sum:amuont --batch 1 --emit changes");
    folder.start(&format!("{misspelt} --follow")).end().fails(1, &["no row has the column \"amuont\""]);
    for _ in 0..2 {
        folder.run(&format!("{misspelt} --state misspelt"), "").fails(1, &["no row has the column \"amuont\""]);
    }
    assert_eq!(folder.run("group sales --agg sum:tip --state tips", "").rows(), ["3"]);
    std::fs::remove_dir_all(folder.path("sales/year=2026")).unwrap();
    assert_eq!(folder.run("group sales --agg sum:tip --state tips", "").rows(), ["3"]);
}

#[test]
fn mistakes_are_named() {
    let folder = sales().with("empty/_SUCCESS", "");
    folder.run("group sales/*/*/*.csv --agg sum:amuont", "").fails(1, &["no row has the column \"amuont\"", "amount"]);
    folder.run("group sales --agg sum:amuont", "").fails(1, &["amuont"]);
    folder.run("group empty --agg count", "").fails(1, &["empty", "no file"]);
    folder.run("group *.tsv --agg count", "").fails(1, &["*.tsv", "no file"]);
    folder.run("group sales --agg count -o sales/all.csv", "").fails(2, &["-o would be read as part of sales"]);
    folder.run("group *.csv --agg count -o all.csv", "").fails(2, &["-o would be read"]);
}
