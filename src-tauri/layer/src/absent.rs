//! Systems that have no layer.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;

use model::{Error, Result};
use os::environment::Environment;
use os::processes::Mark;

use crate::{Exposed, Granted, Inside, Mount, Plan, Upper};

pub enum Layer {}

impl Layer {
    pub fn build(
        program: &Path,
        at: &Path,
        user: &Environment,
        _: Option<u16>,
    ) -> Result<Granted<Self>> {
        Ok(Err(probe(program, at, user).unwrap_err()))
    }

    pub fn mount(&self, _: Vec<(PathBuf, Mount)>) -> Result<Vec<Exposed>> {
        match *self {}
    }

    pub fn door(&self) -> std::io::Result<TcpListener> {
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

    pub fn check(&self) -> Result<()> {
        match *self {}
    }
}

pub fn probe(_: &Path, _: &Path, _: &Environment) -> Result<()> {
    Err(Error::failed("private folders need Linux"))
}

pub fn sealed_folders(_: &Environment) -> Vec<PathBuf> {
    Vec::new()
}

pub fn sockets(_: &Environment) -> Vec<PathBuf> {
    Vec::new()
}

pub fn enclosing() -> Option<Inside> {
    None
}

pub fn find(_: &Path, _: Mark) -> Option<Upper> {
    None
}

pub fn end_keeper(_: &Path) {}

pub fn keep() {}
