# shellcheck shell=bash
# Installs what is missing, saying what first. Sourced from the repository's root.
# Everything but the system's packages goes into .tools/.

source scripts/lib/packages.sh

tools=$PWD/.tools
rust_version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
node_version=22.22.3
oldest_node=22.19
mise_version=2026.9.15
crush_version=0.46.1
code_server_version=4.139.1
code_servers_node=24.11.1

say() { printf '\n==> %s\n' "$*" >&2; }

fail() {
  printf '%s: %s\n' "${0##*/}" "$*" >&2
  exit 1
}

has() { command -v "$1" >/dev/null; }

# at_least FOUND NEEDED
at_least() { [[ -n $1 ]] && printf '%s\n' "$2" "$1" | sort --check=quiet --version-sort; }

need_packages() {
  if ! has apt-get; then
    say "This is not Debian or Ubuntu. Make sure that you have the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID)); then
    has sudo || fail "there is no sudo here. As root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
  # One broken third-party source fails the update, but not the installation.
  "${as_root[@]}" apt-get update -q >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qy --no-remove --no-install-recommends "${missing[@]}" >&2 ||
    fail "apt failed, or would remove a package of yours. Run: apt-get install ${missing[*]}"
}

rust_is_new_enough() { at_least "$(cargo -V 2>/dev/null | cut -d' ' -f2)" "$rust_version"; }

need_rust() {
  PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  rust_is_new_enough && return
  export RUSTUP_HOME=$tools/rustup RUSTUP_TOOLCHAIN=$rust_version
  PATH=$tools/cargo/bin:$PATH
  [[ -x $tools/cargo/bin/cargo ]] && rust_is_new_enough && return
  say "Installing Rust $rust_version from rustup.rs into $tools"
  curl --proto '=https' -fsSL https://sh.rustup.rs |
    CARGO_HOME=$tools/cargo RUSTUP_INIT_SKIP_PATH_CHECK=yes sh -s -- -y --no-modify-path \
      --profile minimal --default-toolchain "$rust_version" --component clippy,rustfmt >&2
}

need_rust_linters() {
  cargo clippy -V &>/dev/null && cargo fmt --version &>/dev/null && return
  has rustup || fail "install clippy and rustfmt for your Rust toolchain"
  say "Installing clippy and rustfmt with rustup"
  rustup component add clippy rustfmt
}

# download_node VERSION FOLDER
download_node() {
  local node_version=$1 machine name
  machine=$(uname -m)
  machine=${machine/x86_64/x64}
  name=node-v$node_version-linux-${machine/aarch64/arm64}
  (
    cd "$tools" || exit
    curl --proto '=https' -fSLO "https://nodejs.org/dist/v$node_version/$name.tar.xz"
    curl --proto '=https' -fsSL "https://nodejs.org/dist/v$node_version/SHASUMS256.txt" |
      sha256sum --check --ignore-missing >&2
    tar -xf "$name.tar.xz"
    rm "$name.tar.xz"
    mv "$name" "$2"
  )
}

# install_node VERSION FOLDER
install_node() {
  local major=${1%%.*} prefix=$tools/$2
  mkdir -p "$tools"
  rm -rf "$prefix"
  if has micromamba; then
    say "Installing Node $major from conda-forge into $prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "nodejs=$major" >&2
  else
    say "Installing Node $1 from nodejs.org into $prefix"
    download_node "$@"
  fi
}

need_node() {
  PATH=$tools/node/bin:$PATH
  has npm && at_least "$(node -p process.versions.node 2>/dev/null)" "$oldest_node" && return
  install_node $node_version node
  hash -r
}

need_build_tools() {
  need_packages "${build_packages[@]}" "$@"
  need_rust
  need_node
}

# A copy of the pins, made last, marks an installation as whole and current.
need_python_tools() {
  local venv=$tools/venv
  cmp -s tests/requirements.txt "$venv/installed" && return
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "the tests need Python 3.11 or newer, as in Debian 12 and Ubuntu 24.04"
  say "Installing into $venv: $(xargs <tests/requirements.txt)"
  python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r tests/requirements.txt >&2
  cp tests/requirements.txt "$venv/installed"
}

# A build installs only those that it needs itself, and clears the mark when it does.
need_ui_packages() {
  local mark=ui/node_modules/.whole
  [[ $mark -nt ui/package-lock.json ]] && return
  say "Installing the UI's packages"
  npm ci --prefix ui --no-audit --no-fund
  touch $mark
}

need_agents() {
  local agents=$tools/agents scratch
  cmp -s tests/tools/package-lock.json "$agents/installed" && return
  say "Installing the agents pinned in tests/tools/package.json into $agents (about 2 GB)"
  mkdir -p "$agents"
  cp tests/tools/package{,-lock}.json "$agents"
  npm ci --prefix "$agents" --ignore-scripts --no-audit --no-fund >&2
  # These two put their native program in place with an install script. OpenCode's also starts
  # the program, which writes under HOME.
  scratch=$(mktemp -d)
  env -i PATH="$PATH" HOME="$scratch" TMPDIR="$scratch" \
    npm rebuild --prefix "$agents" --no-update-notifier @anthropic-ai/claude-code opencode-ai >&2
  rm -rf "$scratch"
  cp tests/tools/package-lock.json "$agents/installed"
}

need_other_agents() {
  local others=$tools/others scratch
  cmp -s tests/tools/others/package-lock.json "$others/installed" && return
  say "Installing the agents pinned in tests/tools/others/package.json into $others (about 1 GB)"
  mkdir -p "$others"
  cp tests/tools/others/package{,-lock}.json "$others"
  npm ci --prefix "$others" --ignore-scripts --no-audit --no-fund >&2
  # Its first run unpacks it.
  scratch=$(mktemp -d)
  env -i PATH="$PATH" HOME="$scratch" TMPDIR="$scratch" COPILOT_PKG_CACHE_HOME="$others/unpacked" \
    "$others/node_modules/.bin/copilot" --no-auto-update --version >&2
  rm -rf "$scratch"
  cp tests/tools/others/package-lock.json "$others/installed"
}

# need_npm_tools FOLDER SIZE
need_npm_tools() {
  local pins=tests/tools/$1 prefix=$tools/$1
  cmp -s "$pins/package-lock.json" "$prefix/installed" && return
  say "Installing the tools pinned in $pins/package.json into $prefix ($2)"
  mkdir -p "$prefix"
  cp "$pins"/package{,-lock}.json "$prefix"
  npm ci --prefix "$prefix" --ignore-scripts --no-audit --no-fund >&2
  cp "$pins/package-lock.json" "$prefix/installed"
}

need_recorders() { need_npm_tools recorders "300 MB"; }

# need_python_program NAME FOLDER
need_python_program() {
  local venv=$tools/$1 pins=tests/tools/$2/requirements.txt
  cmp -s "$pins" "$venv/installed" && return
  say "Installing $1, as pinned in $pins, into $venv"
  # Aider needs Python 3.12 or older. uv prefers the system's, and otherwise downloads one.
  PATH=/usr/bin:$PATH "$tools/venv/bin/uv" --system-certs venv --quiet --clear \
    --python-preference system --python '>=3.11,<3.13' "$venv"
  "$tools/venv/bin/uv" --system-certs pip install --quiet --no-cache --python "$venv" -r "$pins"
  cp "$pins" "$venv/installed"
}

need_aider() { need_python_program aider others; }

# Without micromamba, its test is skipped.
need_crush() {
  local prefix=$tools/crush
  has micromamba && [[ ! -e $prefix/installed-$crush_version ]] || return 0
  say "Installing Crush $crush_version from conda-forge into $prefix"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge crush=$crush_version >&2
  touch "$prefix/installed-$crush_version"
}

# The package pins what it needs, in three places. Its chat needs none of the native modules.
need_code_server() {
  local prefix=$tools/code-server part
  [[ -e $prefix/installed-$code_server_version ]] && return
  install_node $code_servers_node node24
  say "Installing code-server $code_server_version into $prefix"
  rm -rf "$prefix"
  mkdir -p "$prefix"
  npm pack --silent --pack-destination "$prefix" code-server@$code_server_version >&2
  tar -xf "$prefix"/*.tgz -C "$prefix" --strip-components=1
  rm "$prefix"/*.tgz
  for part in . lib/vscode lib/vscode/extensions; do
    (cd "$prefix/$part" && PATH=$tools/node24/bin:$PATH \
      npm install --omit=dev --ignore-scripts --legacy-peer-deps --no-audit --no-fund >&2)
  done
  touch "$prefix/installed-$code_server_version"
}

need_slow_tools() {
  need_other_agents
  need_npm_tools slow "300 MB"
  need_python_program llm slow
  need_crush
  need_code_server
}

# Without micromamba, its test is skipped.
need_local_model() {
  local version=0.24.0 model=HuggingFaceTB/SmolLM2-135M-Instruct prefix=$tools/ollama
  has micromamba && [[ ! -e $prefix/installed-$version ]] || return 0
  say "Installing Ollama $version from conda-forge into $prefix, and $model (270 MB)"
  "$tools/venv/bin/uv" --system-certs tool run --quiet --no-cache --from huggingface_hub==2.9.0 \
    hf download $model config.json model.safetensors tokenizer{,_config}.json \
    special_tokens_map.json --local-dir "$tools/small-model" >&2
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "ollama=$version=cpu*" >&2
  touch "$prefix/installed-$version"
}

# Debian has no package of it.
need_mise() {
  local machine
  [[ -x $tools/mise/bin/mise ]] && return
  if has micromamba; then
    say "Installing mise from conda-forge into $tools/mise"
    micromamba create --yes --quiet --prefix "$tools/mise" --channel conda-forge mise >&2
  else
    say "Installing mise from its makers' npm package into $tools/mise"
    machine=$(uname -m)
    machine=${machine/x86_64/x64}
    npm install --global --prefix "$tools/mise" --ignore-scripts --no-audit --no-fund \
      "@jdxcode/mise-linux-${machine/aarch64/arm64}@$mise_version" >&2
  fi
}

# Unpacked and not installed, since they are for the guest.
need_old_kernel() {
  local vm=$tools/vm kernel package
  [[ -e $vm/installed ]] && return
  has apt-cache && kernel=$(apt-cache pkgnames linux-image-6.1.0- |
    grep -E '[0-9]-amd64$' | sort --version-sort | tail -1) ||
    fail "--slow needs the package lists of Debian 12 on x86-64"
  say "Unpacking $kernel and busybox-static into $vm"
  rm -rf "$vm"
  mkdir -p "$vm"
  (cd "$vm" && apt-get download -q "$kernel" busybox-static >&2)
  for package in "$vm"/*.deb; do
    dpkg-deb --extract "$package" "$vm"
    rm "$package"
  done
  /usr/sbin/depmod --basedir "$vm" "${kernel#linux-image-}"
  touch "$vm/installed"
}

installers=()

# The downloads run in the background until `wait_for_test_tools`, so a build can go on meanwhile.
start_test_tools() {
  need_build_tools "${test_packages[@]}"
  need_agents &
  installers+=($!)
  need_other_agents &
  installers+=($!)
  need_recorders &
  installers+=($!)
  {
    need_python_tools
    need_aider
    need_mise
  } &
  installers+=($!)
}

wait_for_test_tools() {
  local installer
  for installer in "${installers[@]}"; do
    wait "$installer" || fail "a test tool could not be installed"
  done
}

need_test_tools() {
  start_test_tools
  wait_for_test_tools
}
