# Sourced by the other scripts, from the repository's root.

BUILD_PACKAGES=(g++ cmake ninja-build ccache libboost-dev libeigen3-dev libfmt-dev nlohmann-json3-dev zlib1g-dev
  opencl-c-headers ocl-icd-libopencl1 pocl-opencl-icd libopenmpi-dev openmpi-bin python3-venv)
TEST_PACKAGES=(chromium libgtest-dev libgmock-dev mesa-opencl-icd python3-dev git pkg-config dpkg-dev file)

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; make sure that you have the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Makes .venv, with the Python packages of the tests and the linters.
install_python_packages() {
  cmp -s tests/requirements.txt .venv/requirements.txt && return
  python3 -m venv .venv
  .venv/bin/pip install --quiet --disable-pip-version-check -r tests/requirements.txt
  cp tests/requirements.txt .venv/
}

# configure FOLDER [CMAKE OPTION...]: keeps the generator of a folder that has one.
configure() {
  local folder=$1 generator=()
  shift
  [[ -f $folder/CMakeCache.txt ]] || generator=(-G Ninja)
  cmake -B "$folder" "${generator[@]}" --log-level=WARNING "$@"
}
