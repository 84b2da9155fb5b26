//! `WITH (name = value, ...)`.

use datafusion_common::Result;
use datafusion_sql::sqlparser::ast::{CreateTableOptions, Expr, SqlOption, Value};
use recant_plan::operators::WindowOptions;
use recant_plan::{Options, Rules, TimeUnit, list};

use crate::error::{refusal, refuse, unknown};

/// Those that say where a table's rows are, and how its files are read. They are left to the host.
const OF_FILES: [&str; 13] = [
    "path",
    "input",
    "delimiter",
    "quote",
    "footer",
    "encoding",
    "linger",
    "snapshot",
    "append",
    "postgres",
    "password_file",
    "publication",
    "kafka",
];
const OF_ROWS: [&str; 19] = [
    "diff",
    "trust_diffs",
    "no_diff",
    "upsert",
    "deleted",
    "version",
    "expire",
    "table",
    "epoch",
    "batch",
    "time_unit",
    "timezone",
    "time_format",
    "decimal_comma",
    "decimal_point",
    "null",
    "time",
    "lateness",
    "max_jump",
];

/// A list in parentheses is the option once for each of its values.
pub fn of(options: &CreateTableOptions) -> Result<Options> {
    let options = match options {
        CreateTableOptions::None => &[][..],
        CreateTableOptions::With(options) => options,
        other => return refuse("", format!("write {other} as WITH (name = value, ...)")),
    };
    let mut all = Options::new();
    for option in options {
        let SqlOption::KeyValue { key, value } = option else {
            return refuse("with", format!("write {option} as name = value"));
        };
        for value in if let Expr::Tuple(values) = value { &values[..] } else { std::slice::from_ref(value) } {
            let text = match value {
                Expr::Value(value) if let Value::SingleQuotedString(text) = &value.value => text.clone(),
                Expr::Identifier(name) => name.value.clone(),
                Expr::Value(_) | Expr::UnaryOp { .. } => value.to_string(),
                _ => return refuse(&key.value, format!("{key} takes a constant, such as '5m'")),
            };
            all.push((key.value.clone(), text));
        }
    }
    Ok(all)
}

/// Sets the `rules` and the `watermark`, and returns the other options.
pub fn apply(options: Options, rules: &mut Rules, watermark: &mut WindowOptions) -> Result<Options> {
    let mut others = Options::new();
    for (name, value) in options {
        let takes = |what: &str| refusal(&name, format!("{name} is {what}, and not {value:?}"));
        let flag = || value.parse::<bool>().map_err(|_| takes("true or false"));
        match name.as_str() {
            "diff" => rules.diff = Some(value),
            "trust_diffs" => rules.trust_diffs = flag()?,
            "no_diff" => rules.no_diff = flag()?,
            "upsert" => rules.upsert.extend(list::columns(&[value])),
            "deleted" => rules.deleted = Some(value),
            "version" => rules.version = Some(value),
            "expire" => rules.expire = Some(value),
            "table" => rules.table = Some(value),
            "epoch" => rules.epoch = Some(value),
            "batch" => rules.batch = Some(value.parse().map_err(|_| takes("a number of rows"))?),
            "time_unit" => {
                let unit = TimeUnit::ALL.into_iter().find(|(own, _)| *own == value);
                rules.time_unit = Some(unit.ok_or_else(|| takes("d, s, ms, us or ns"))?.1);
            }
            "timezone" => rules.timezone = Some(value),
            "time_format" => rules.time_format = Some(value),
            "decimal_comma" => rules.decimal_comma = flag()?,
            "decimal_point" => rules.decimal_point = flag()?,
            "null" => rules.null.push(value),
            "time" => watermark.time = value,
            "lateness" => watermark.lateness = Some(value),
            "max_jump" => watermark.max_jump = Some(value),
            other if OF_FILES.contains(&other) => {
                rules.has_events = if other == "input" { value == "debezium" } else { rules.has_events };
                others.push((name, value));
            }
            other => return Err(unknown("option", other, OF_FILES.into_iter().chain(OF_ROWS))),
        }
    }
    Ok(others)
}
