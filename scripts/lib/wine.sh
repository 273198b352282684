# shellcheck shell=bash
# Builds for Windows on Linux, and runs what it built under Wine. Sourced after setup.sh.

windows=$tools/windows
windows_target=x86_64-pc-windows-gnu

# Debian 12's own Wine is too old for Node, so Debian 13's is unpacked as a system of its own.
need_wine() {
  local root=$windows/wine state=$windows/apt package folder
  [[ -e $root/installed ]] && return
  say "Unpacking Debian 13's Wine into $root (2 GB)"
  rm -rf "$root" "$state" "${windows:?}/home"
  mkdir -p "$state"/{lists,cache/archives}/partial "$state/parts" "$root"/{dev,proc,tmp,etc}
  touch "$state/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] http://deb.debian.org/debian trixie main" \
    >"$state/sources.list"
  local apt=(apt-get -qq -o "Dir::Etc::SourceList=$state/sources.list" -o "Dir::Etc::SourceParts=$state/parts"
    -o "Dir::State::Lists=$state/lists" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache"
    -o Debug::NoLocking=1 -o APT::Sandbox::User=)
  "${apt[@]}" update >&2
  "${apt[@]}" install --download-only --yes --no-install-recommends wine wine64 bash coreutils dash libc-bin >&2
  for folder in bin sbin lib lib64; do
    mkdir -p "$root/usr/$folder"
    ln -s "usr/$folder" "$root/$folder"
  done
  for package in "$state"/cache/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar x --keep-directory-symlink --no-same-owner -C "$root"
  done
  echo "tester:x:1000:1000::$windows/home:/bin/sh" >"$root/etc/passwd"
  echo "127.0.0.1 localhost" >"$root/etc/hosts"
  # It makes zlib1.dll, without which Wine hangs at its first start.
  dpkg-deb --control "$state"/cache/archives/libwine_*.deb "$root/libwine"
  in_wines_system sh /libwine/postinst configure >&2
  in_wines_system sh -c 'wine64 wineboot --init && wineserver64 --wait' >&2
  rm -rf "$state"
  touch "$root/installed"
}

# No network, no variable and no file of this machine's, but for the checkout and the build, to read.
# Whatever it starts ends with it.
in_wines_system() {
  local built
  built=$(realpath -m "${CARGO_TARGET_DIR:-target}")
  mkdir -p "$built" "$windows/home"
  bwrap --unshare-all --die-with-parent --uid 1000 --gid 1000 --bind "$windows/wine" / \
    --dev /dev --proc /proc --tmpfs /tmp --ro-bind "$PWD" "$PWD" --ro-bind "$built" "$built" \
    --bind "$windows" "$windows" --chdir "$PWD" --clearenv \
    env HOME="$windows/home" USER=tester LANG=C.UTF-8 XDG_RUNTIME_DIR=/tmp PATH=/usr/lib/wine:/usr/bin \
    WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;winedbg.exe=' WINEPATH="Z:$windows/programs" "$@"
}

# wines_python FOLDER ARGUMENTS
wines_python() {
  in_wines_system env -C "$1" PYTHONUTF8=1 PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="Z:$PWD/tests" \
    SENNIGHT_BIN="Z:$windows/built/sennight.exe" wine64 "$windows/programs/python.exe" "${@:2}" </dev/null 2>&1 | cat
}

# Where rustup has no standard library for Windows, one is built from conda-forge's copy of the source.
need_windows_std() {
  local version sysroot work
  [[ -d $(rustc --print target-libdir --target $windows_target) ]] && return
  version=$(rustc -V | cut -d' ' -f2)
  sysroot=$windows/rust-$version
  if [[ ! -e $sysroot/installed ]]; then
    rustup target add $windows_target 2>/dev/null && return
    say "Building Rust's standard library for Windows into $sysroot"
    work=$(mktemp -d)
    micromamba create --yes --quiet --prefix "$work/source" --channel conda-forge --no-deps "rust-src=$version" >&2
    (
      library=$work/source/lib/rustlib/src/rust/library
      into=$sysroot/lib/rustlib/$windows_target/lib
      export RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$library RUSTFLAGS=-Cembed-bitcode=yes
      mkdir -p "$into"
      cd "$work" || exit
      cargo new --quiet --lib --vcs none empty
      for start in rsbegin rsend; do
        rustc --target $windows_target --emit=obj -o "$into/$start.o" "$library/rtstartup/$start.rs"
      done
      cargo build --quiet --release --manifest-path empty/Cargo.toml --target-dir built \
        --target $windows_target -Zbuild-std=std,panic_unwind,test
      rm built/$windows_target/release/deps/libempty-*
      cp built/$windows_target/release/deps/*.{rlib,rmeta} "$into"
    )
    rm -rf "$work"
    touch "$sysroot/installed"
  fi
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot=$sysroot"
}

need_windows_node_and_python() {
  local prefix=$windows/programs
  cmp -s tests/requirements.txt "$prefix/installed" && return
  has micromamba || fail "this needs micromamba, for conda-forge's Windows builds of Node and Python"
  say "Installing Node and Python for Windows into $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge --platform win-64 \
    nodejs=22 python=3.11 >&2
  "$tools/venv/bin/uv" --system-certs pip install --quiet --no-cache --target "$prefix/Lib/site-packages" \
    --python-platform windows --python-version 3.11 -r tests/requirements.txt
  # Wine would take either for the other.
  [[ ! -d $prefix/lib ]] || mv "$prefix/lib" "$prefix/lib-of-linux"
  cp tests/requirements.txt "$prefix/installed"
}

# With npm's own batch files, as Windows would have them.
need_windows_agents() {
  local agents=$windows/agents
  cmp -s tests/tools/package-lock.json "$agents/installed" && return
  say "Installing the Windows builds of the pinned agents into $agents (about 2 GB)"
  mkdir -p "$agents"
  cp tests/tools/package{,-lock}.json "$agents"
  npm ci --prefix "$agents" --os=win32 --cpu=x64 --ignore-scripts --no-bin-links --no-audit --no-fund >&2
  (
    cd "$agents/node_modules" || exit
    cp @anthropic-ai/claude-code{-win32-x64,/bin}/claude.exe
    node - "$(npm root --global)" <<'SCRIPT'
const shim = require(`${process.argv[2]}/npm/node_modules/cmd-shim`);
for (const name of ["@agentclientprotocol/claude-agent-acp", "@google/gemini-cli"])
  for (const [command, file] of Object.entries(require(`./${name}/package.json`).bin))
    shim(`${name}/${file}`, `.bin/${command}`);
SCRIPT
  )
  cp tests/tools/package-lock.json "$agents/installed"
}
