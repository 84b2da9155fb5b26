//! Types, from the input to the output, and what makes two runs one job.

use std::fs::File;

use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use crate::command::{Folder, recant};

const SALES: &str =
    "at,shop,price\n2026-05-04T09:00:00Z,10,0.10\n2026-05-04T09:01:00Z,10,0.25\n2026-05-04T09:07:00Z,9,5\n";
const WINDOWS: &str = "window sales.csv --time at --size 5m --key shop --agg count,sum:price,mean:price";

#[test]
fn keys_that_are_numbers_sort_as_numbers() {
    let run = recant("group --key k --agg count", "k,v\n10,\nb,\n9,\n-2,\n1.5,\n,1\n-10,\n007,\n");
    assert_eq!(run.rows(), [",1", "-10,1", "-2,1", "1.5,1", "007,1", "9,1", "10,1", "b,1"]);
}

#[test]
fn parquet_has_the_types_of_the_columns_and_reads_back() {
    let folder = Folder::new().with("sales.csv", SALES);
    folder.run(&format!("{WINDOWS} -o out.parquet"), "").rows();
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(folder.path("out.parquet")).unwrap()).unwrap();
    let types: Vec<_> = reader.schema().fields().iter().map(|field| field.data_type().to_string()).collect();
    let instant = "Timestamp(µs, \"UTC\")";
    assert_eq!(types, ["Int64", instant, instant, "Int64", "Decimal128(38, 2)", "Float64"]);

    let again = folder.run("group out.parquet --key shop,window_end --agg sum:sum_price,max:mean_price", "");
    assert_eq!(again.rows(), ["9,2026-05-04T09:10:00Z,5,5.0", "10,2026-05-04T09:05:00Z,0.35,0.175"]);
}

#[test]
fn a_later_run_cannot_add_to_a_parquet_log() {
    let run =
        Folder::new().with("sales.csv", SALES).run(&format!("{WINDOWS} --emit changes --state s -o log.parquet"), "");
    run.fails(2, &["use csv or jsonl"]);
}

#[test]
fn a_column_has_one_type_whichever_aggregates_read_it() {
    assert_eq!(recant("group --agg top1:v,distinct:v,sum:v", "v\n1.5\n1.50\nNA\n").rows(), ["\"[[1.5,2]]\",1,3"]);
}

#[test]
fn a_job_is_its_plan_however_it_is_spelled() {
    let folder = Folder::new().with("sales.csv", SALES);
    let first = folder.run(&format!("{WINDOWS} --state s"), "");
    let respelled = WINDOWS.replace("5m", "300s --slide 5m --batch 2 --time-unit ms");
    let again = folder.run(&format!("{respelled} --state s"), "");
    assert_eq!((again.rows(), again.stderr.contains("job has changed")), (first.rows(), false));
    folder.run(&format!("{} --state s", WINDOWS.replace("5m", "6m")), "").says(&["job has changed"]);

    // The watermark moves between logical times, so here their size shapes the result.
    folder.run(&format!("{WINDOWS} --lateness 1m --state late"), "").rows();
    folder.run(&format!("{WINDOWS} --lateness 1m --batch 2 --state late"), "").fails(1, &["another job"]);
}
