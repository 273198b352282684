//! Systems that have no layer.

use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Error, Result};
use os::processes::Mark;

use crate::{Granted, Inside, Plan, Upper};

pub enum Layer {}

impl Layer {
    pub fn build(program: &Path, at: &Path, plan: Plan) -> Result<Granted<Self>> {
        Ok(Err(probe(program, at, plan).unwrap_err()))
    }

    pub fn make_real(&self, _: &Path) -> Result<()> {
        match *self {}
    }

    pub fn plan(&self) -> Plan {
        match *self {}
    }

    pub fn is_private(&self, _: &Path) -> bool {
        match *self {}
    }

    pub fn enter(&self, _: &mut Command, _: &Path) -> std::io::Result<()> {
        match *self {}
    }

    pub fn inside(&self) -> Inside {
        match *self {}
    }

    pub fn upper(&self) -> &Upper {
        match *self {}
    }

    pub fn view(&self, _: &Path) -> PathBuf {
        match *self {}
    }

    pub fn check_room(&self) -> Result<()> {
        match *self {}
    }
}

pub fn probe(_: &Path, _: &Path, _: Plan) -> Result<()> {
    Err(Error::failed("only Linux has one"))
}

pub fn enclosing() -> Option<Inside> {
    None
}

pub fn find(_: &Path, _: Mark) -> Option<Upper> {
    None
}

pub fn end_keeper(_: &Path) {}

pub fn keep() {}
