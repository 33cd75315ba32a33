//! A wrong engine, for the tests that show that comparing answers can fail.

use dungeon_bfs::{Answer, Context, Cpu, Engine, Error, Face, Query};

/// Takes the whole east face for an exit.
pub struct WrongEngine;

impl Engine for WrongEngine {
    fn search(&mut self, queries: &[Query], context: &mut Context) -> Result<Vec<Answer>, Error> {
        Cpu::new().search(&[queries[0].clone().with_exits([Face::East])?], context)
    }
}
