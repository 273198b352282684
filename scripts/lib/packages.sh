# shellcheck shell=bash disable=SC2034
# The Debian and Ubuntu packages that each script needs.

build_packages=(build-essential ca-certificates curl libwebkit2gtk-4.1-dev pkg-config xz-utils)

harness_packages=(faketime git openssl procps python3 python3-venv ripgrep strace zstd)

test_packages=(
  "${harness_packages[@]}"
  # A desktop
  dbus fonts-dejavu-core imagemagick openbox python3-dbus python3-gi webkit2gtk-driver wmctrl
  desktop-file-utils sway wtype x11-utils xclip xdotool xvfb
  # What people use inside a space
  acl bubblewrap direnv fish gnome-keyring gnupg iproute2 jq less libsecret-tools lsof
  openssh-client psmisc socat sqlite3 tmux vim zsh
)

vm_packages=(acl btrfs-progs dosfstools e2fsprogs keyutils kmod qemu-system-x86)

browser_packages=(chromium chromium-driver)
