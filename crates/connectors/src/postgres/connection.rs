//! A replication connection, which also takes SQL.

use std::fmt::Write;

use pg_walstream::{PgReplicationConnection, ReplicationError};
use recant_plan::Error;

use crate::settings::read_text;
use crate::stream::PostgresTable;

/// The text of values then depends on nothing that the server or the user has set.
const SETTINGS: &str = "SET TimeZone = 'UTC'; SET DateStyle = 'ISO'; SET extra_float_digits = 3; SET bytea_output = 'hex'; \
                        SET IntervalStyle = 'postgres'; SET row_security = off; SET statement_timeout = 0";

pub enum Failure {
    /// It may pass.
    Connection(ReplicationError),
    Lasting(Error),
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<ReplicationError> for Failure {
    fn from(error: ReplicationError) -> Self {
        if error.is_permanent() { Self::Lasting(Self::Connection(error).into()) } else { Self::Connection(error) }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Lasting(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Connection(error) => Self::Run(format!("PostgreSQL: {error}")),
            Failure::Lasting(error) => error,
        }
    }
}

pub fn refuse<T>(why: String) -> Result<T> {
    Err(Error::Run(format!("PostgreSQL: {why}")).into())
}

pub struct Connection(pub PgReplicationConnection);

impl Connection {
    pub fn open(database: &PostgresTable) -> Result<Self> {
        let Some(("postgres" | "postgresql", rest)) = database.url.split_once("://") else {
            return Err(Error::usage("postgres is a URL, as in 'postgres://user@host:5432/database'").into());
        };
        if rest.rsplit_once('@').is_some_and(|(user, _)| user.contains(':')) || rest.contains("password=") {
            let why = "a script is no place for a password; set PGPASSWORD, or name a password_file";
            return Err(Error::usage(why).into());
        }
        let (place, options) = database.url.split_once('?').unwrap_or((&database.url, ""));
        let mut url = format!("{place}?connect_timeout=10&{options}&replication=database");
        if let Some(file) = &database.password_file {
            url += "&password=";
            read_text(file)?.trim_end_matches(['\r', '\n']).bytes().for_each(|byte| _ = write!(url, "%{byte:02X}"));
        }
        let mut connection = Self(PgReplicationConnection::connect(&url)?);
        connection.query(SETTINGS).map(|_| connection)
    }

    /// Each row's values as text.
    pub fn query(&mut self, sql: &str) -> Result<Vec<Vec<Option<String>>>> {
        let result = self.0.exec(sql)?;
        Ok((0..result.ntuples())
            .map(|row| (0..result.nfields()).map(|at| result.get_value(row, at)).collect())
            .collect())
    }

    /// For a query whose rows have so many values. A null is empty.
    pub fn rows<const N: usize>(&mut self, sql: &str) -> Result<Vec<[String; N]>> {
        let row =
            |row: Vec<Option<String>>| std::array::from_fn(|at| row.get(at).cloned().flatten().unwrap_or_default());
        Ok(self.query(sql)?.into_iter().map(row).collect())
    }
}
