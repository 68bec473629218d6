# Installs what a fresh machine lacks. The other scripts read this file.

has() { command -v "$1" >/dev/null 2>&1; }

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages WHAT DEBIAN FEDORA ARCH HOMEBREW
install_packages() {
  echo "Installing $1 with the system's package manager."
  # The lists are split into words on purpose.
  # shellcheck disable=SC2086
  if has apt-get; then
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $2 >/dev/null
  elif has dnf; then
    as_root dnf install -y $3
  elif has pacman; then
    as_root pacman -S --needed --noconfirm $4
  elif has brew; then
    brew install $5
  else
    echo "No known package manager was found. Install $1 and run this again." >&2
    exit 1
  fi
}

need_rust() {
  PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
  has cc || install_packages "a C linker" gcc gcc gcc llvm
  has cargo && return
  has curl || install_packages curl curl curl curl curl
  echo "Installing Rust with rustup."
  curl --proto '=https' -fsS https://sh.rustup.rs | sh -s -- -y --no-modify-path
}

need_browser() {
  [ -z "${MARLIN_BROWSER:-}" ] || return 0
  for name in google-chrome-stable google-chrome microsoft-edge-stable microsoft-edge chromium chromium-browser brave-browser; do
    has "$name" && return
  done
  for name in "Google Chrome" "Microsoft Edge" Chromium "Brave Browser"; do
    [ -d "/Applications/$name.app" ] && return
  done
  install_packages Chromium chromium chromium chromium "--cask google-chrome"
}

# The tests and benchmarks read the Rust documentation as real pages, and drive Marlin from Node.
need_test_tools() {
  if ! cargo fmt --version >/dev/null 2>&1 || ! cargo clippy --version >/dev/null 2>&1 ||
    [ ! -d "$(rustc --print sysroot)/share/doc/rust/html/std" ]; then
    rustup component add rustfmt clippy rust-docs
  fi
  has npm || install_packages Node.js "nodejs npm" "nodejs npm" "nodejs npm" node
  if [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
    echo "The tests need Node.js 20 or later, and this is $(node --version)." >&2
    exit 1
  fi
  { has Xvfb && has xdotool && has xclip && has script; } ||
    install_packages "Xvfb, xdotool and xclip" "xvfb xdotool xclip bsdutils" "xorg-x11-server-Xvfb xdotool xclip util-linux-script" "xorg-server-xvfb xdotool xclip" ""
  { has gnome-keyring-daemon && has dbus-daemon && has django-admin; } ||
    install_packages "GNOME Keyring and Django" "--no-install-recommends gnome-keyring dbus python3-django" "gnome-keyring dbus-daemon python3-django" "gnome-keyring dbus python-django" ""
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts
}

need_actionlint() {
  PATH="$PATH:$PWD/target/tools/actionlint/bin"
  has actionlint && return
  if has micromamba; then
    micromamba create -q -y -p "$PWD/target/tools/actionlint" -c conda-forge actionlint
  else
    has go || install_packages Go golang-go golang go go
    GOBIN="$PWD/target/tools/actionlint/bin" go install github.com/rhysd/actionlint/cmd/actionlint@latest
  fi
}

need_minisign() {
  has minisign || install_packages minisign minisign minisign minisign minisign
}

need_dist() {
  PATH="$PATH:$PWD/target/tools/dist/bin"
  has dist && return
  version=$(sed -n 's/^cargo-dist-version = "\([0-9.]*\)".*/\1/p' dist-workspace.toml)
  cargo install --locked --root target/tools/dist "cargo-dist@$version"
}

need_app_installers() {
  python3 -c 'import ensurepip' 2>/dev/null || install_packages Python python3-venv python3 python python
  has micromamba && return
  echo "Some applications come from conda-forge. Install micromamba and run this again." >&2
  exit 1
}
