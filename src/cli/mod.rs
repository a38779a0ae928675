//! Arguments, the terminal, and the exit code.

mod arguments;
mod explain;
mod lint;
mod summary;
mod terminal;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::check::{STACK_SIZE, quieten_panics};
use arguments::{Arguments, Command};

#[derive(Clone, Copy)]
enum Status {
    Clean = 0,
    Faulty = 1,
    /// Bad usage or settings, or a path that cannot be read or written.
    Trouble = 2,
}

/// Runs the `kerlint` command on the process's arguments.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    quieten_panics();
    let worker = std::thread::Builder::new().stack_size(STACK_SIZE).spawn(|| run(arguments));
    let result = match worker.map(|worker| worker.join()) {
        Ok(Ok(result)) => result,
        Ok(Err(_)) => Err("stopped by a bug of its own".to_owned()),
        Err(error) => Err(format!("cannot start a thread: {error}")),
    };
    let status = result.unwrap_or_else(|message| {
        terminal::complain(&message);
        Status::Trouble
    });
    ExitCode::from(status as u8)
}

fn run(arguments: Arguments) -> Result<Status, String> {
    match arguments.command {
        None => lint::run(arguments.lint),
        Some(Command::Explain { query }) => explain::run(&query.join(" ")),
        Some(Command::Summary(arguments)) => summary::run(arguments),
        Some(Command::Completions { shell }) => {
            // The generator panics if its writer fails, as on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "kerlint", &mut script);
            terminal::print(|out| out.write_all(&script)).map(|()| Status::Clean)
        }
    }
}
