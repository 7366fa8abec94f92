//! A program that answers each line on its standard input with one line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

pub struct Piped {
    name: String,
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Piped {
    pub fn start(command: &mut Command) -> Result<Self> {
        let name = command.get_program().display().to_string();
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {name}"))?;
        let answers = BufReader::new(child.stdout.take().expect("it is piped"));
        Ok(Self { name, child, answers })
    }

    pub fn ask(&mut self, command: &str) -> Result<String> {
        let commands = self.child.stdin.as_mut().expect("it is piped");
        writeln!(commands, "{command}").with_context(|| format!("{} has stopped", self.name))?;
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "{} has stopped", self.name);
        Ok(answer.trim_end().into())
    }

    pub fn number(&mut self, command: &str) -> Result<f64> {
        Ok(self.ask(command)?.parse()?)
    }
}

impl Drop for Piped {
    fn drop(&mut self) {
        // Waiting closes the program's input, which ends it.
        let _ = self.child.wait();
    }
}
