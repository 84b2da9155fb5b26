use super::{check, csv, jsonl};

#[test]
fn any_json_value_is_a_document() {
    check(
        jsonl("[1, 2]\n{ \"a\": 1.0 }\n\n7\n{oops\n", "--document"),
        &["<[1,2]>", "<{\"a\":1}>", "<7>", "bad 5:*{oops"],
    );
    check(jsonl("{\"a\": 1}\n7\n", "--document --number a"), &["<{\"a\":1}> 1", "bad 2:*not an object"]);
}

#[test]
fn a_csv_cell_is_a_number_only_if_it_plainly_is_one() {
    let cells = ["-1.50", "007", "NA", "", "?", "1e3", ".5", "+49", "12345678901234567890123", "1e999", "3 pigs", "0"];
    let expected = r#"-1.5 "007" "NA" null null 1000 0.5 "+49" "12345678901234567890123" "1e999" "3 pigs" 0"#;
    let text: String = cells.iter().map(|cell| format!("x,{cell}\n")).collect();
    let rows = csv(format!("k, v\n{text}"), "--document --null ?");
    let values: Vec<_> = rows.iter().map(|row| &row[r#"<{"k":"x","v":"#.len()..row.len() - 2]).collect();
    assert_eq!(values.join(" "), expected);
    check(csv("a;b\n1,5;1.500\n", "--document --decimal-comma"), &[r#"<{"a":1.5,"b":1500}>"#]);
}

#[test]
fn columns_of_one_name_are_all_kept() {
    check(csv("a,a,a_2\n1,\"\"\"\",3\n", "--document"), &[r#"<{"a":1,"a_2":3,"a_3":"\""}>"#]);
}

#[test]
fn an_empty_cell_under_no_name_is_no_member() {
    check(csv(",a,b,\n0,1,,\n,2,3,\n", "--document"), &[r#"<{"":0,"a":1,"b":null}>"#, r#"<{"a":2,"b":3}>"#]);
}
