//! Programs that save what is typed at their prompts.

use std::path::{Path, PathBuf};

use model::Result;

use crate::recipe::Builder;

/// Each of these names a history file.
const HISTORY_FILES: &[&str] = &[
    "DENO_REPL_HISTORY",
    "DUCKDB_HISTORY",
    "GDBHISTFILE",
    "JULIA_HISTORY",
    "LESSHISTFILE",
    "MARIADB_HISTFILE",
    "MYSQL_HISTFILE",
    "NODE_REPL_HISTORY",
    "PSQL_HISTORY",
    "PYTHON_HISTORY",
    "REDISCLI_HISTFILE",
    "R_HISTFILE",
    "SQLITE_HISTORY",
];

pub fn apply(builder: &mut Builder, folder: &Path) -> Result<()> {
    for name in HISTORY_FILES {
        builder.redirect(name, folder.join(name.to_lowercase()));
    }
    builder.redirect("RLWRAP_HOME", folder);
    python(builder, folder)?;
    psql(builder, folder)?;
    vim(builder, folder)?;
    atuin(builder, folder)
}

fn python(builder: &mut Builder, folder: &Path) -> Result<()> {
    let startup = folder.join("startup.py");
    builder.home.write(&startup, include_str!("startup.py"))?;
    builder.chain("PYTHONSTARTUP", startup);
    Ok(())
}

/// A `\set HISTFILE` in the user's file would beat the variable.
fn psql(builder: &mut Builder, folder: &Path) -> Result<()> {
    let own = builder.user.folder("PSQLRC", ".psqlrc");
    if own.is_file() {
        let quoted = own.to_string_lossy().replace('\\', "\\\\").replace('\'', "''");
        builder.home.write(folder.join("psqlrc"), format!("\\i '{quoted}'\n\\unset HISTFILE\n"))?;
        builder.redirect("PSQLRC", folder.join("psqlrc"));
    }
    Ok(())
}

/// `VIMINIT` takes the place of the user's file, so ours reads that first.
fn vim(builder: &mut Builder, folder: &Path) -> Result<()> {
    let user = &builder.user;
    let config = user.folder("XDG_CONFIG_HOME", ".config");
    let own_command = user.get("VIMINIT").map(|command| command.to_string_lossy().into_owned());
    let first = |paths: &[PathBuf]| {
        let path = paths.iter().find(|path| path.is_file()).map(|path| vim_path(path));
        let source =
            path.map(|path| format!("silent! let $MYVIMRC = expand('{path}')\nsource {path}"));
        own_command.clone().or(source)
    };
    let app = config.join(user.get("NVIM_APPNAME").unwrap_or("nvim".as_ref()));
    let neovim = first(&[app.join("init.lua"), app.join("init.vim")]).unwrap_or_default();
    let classic = [".vimrc", ".vim/vimrc", "_vimrc"].map(|name| user.home().join(name));
    let moved = config.join("vim");
    let vim = first(&classic)
        .or_else(|| {
            let source = first(&[moved.join("vimrc")])?;
            Some(format!("set rtp^={0} packpath^={0}\n{source}", vim_path(&moved)))
        })
        .unwrap_or_else(|| "silent! source $VIMRUNTIME/defaults.vim".into());
    let private = vim_path(folder);
    let guard = format!(
        "silent! set viminfofile=NONE\nsilent! set undodir={private}\n\
         set directory={private}// backupdir={private}//"
    );
    // A Vim that was built without scripting skips the whole `if`.
    let script = format!("if has('nvim')\n{neovim}\n{guard}\nfinish\nendif\n{vim}\n{guard}\n");
    builder.home.write(folder.join("vimrc"), script)?;
    builder.redirect("VIMINIT", format!("source {}", vim_path(&folder.join("vimrc"))));
    Ok(())
}

fn vim_path(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if cfg!(windows) { path.replace('\\', "/").into() } else { path };
    let special = |c: char| " \\|\"%#".contains(c);
    path.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c])).collect()
}

/// A filter that matches every command: atuin records nothing, and still searches the past.
fn atuin(builder: &mut Builder, folder: &Path) -> Result<()> {
    let user = &builder.user;
    let usual = user.folder("XDG_CONFIG_HOME", ".config").join("atuin");
    let own = user.get("ATUIN_CONFIG_DIR").map_or(usual, PathBuf::from);
    let text = fs_err::read_to_string(own.join("config.toml")).unwrap_or_default();
    let mut config: toml_edit::DocumentMut = text.parse().unwrap_or_default();
    config["history_filter"] = toml_edit::value(toml_edit::Array::from_iter([""]));
    let ours = folder.join("atuin");
    builder.home.write(ours.join("config.toml"), config.to_string())?;
    builder.link(&own.join("themes"), &ours.join("themes"))?;
    builder.redirect("ATUIN_CONFIG_DIR", ours);
    Ok(())
}
