# What the scripts in this folder share. Each runs alone, on a bare Debian or Ubuntu machine with Python 3.11 or later.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A passing environment uses little of what it installs, so Python compiles just that, once, as it imports it.
unset PYTHONDONTWRITEBYTECODE
pip_install() { uv pip install --quiet --no-compile-bytecode "$@"; }

# Without its preloader, Wine now and then finds its addresses taken, and cannot start a process.
wine=(wine:wine /usr/lib/wine/wine64:wine64 /usr/lib/wine/wine64-preloader:wine64-preloader)
qemu=(qemu-aarch64-static:qemu-user-static)

# need PROGRAM:PACKAGE... installs the Debian package of each program that is missing.
need() {
    local pair missing=() as_root=()
    for pair; do
        command -v "${pair%:*}" >/dev/null || missing+=("${pair#*:}")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# from_conda_forge PLATFORM FOLDER PACKAGE...
from_conda_forge() {
    # One at a time, since they share a cache.
    flock .ci/conda.py uv run --quiet --no-project --with "py-rattler>=0.28,<0.29" python .ci/conda.py "$@"
}

# step COMMAND... runs it and notes its times. A failure stops nothing until `summary`.
step() {
    local times result=passed TIMEFORMAT="%0R %0U %0S" status wall user system
    times=$(mktemp -p "$scratch")
    echo "== $*"
    # In a condition, or before ||, bash would let the command go on past a failure of its own.
    set +e
    (time { (set -e && "$@" 2>&3 3>&-); status=$?; }; exit $status) 3>&2 2>"$times"
    status=$?
    set -e
    if ((status != 0)); then
        result=FAILED
        echo "It ended with status $status."
    fi
    read -r wall user system < <(tail -n 1 "$times")
    printf '%5d %5d  %s  %s\n' "$wall" $((user + system)) $result "$*" >>"$scratch/steps"
}

# beside COMMAND... is a step that runs beside the next ones. `gather` waits for them all and shows what each printed.
logs=()
beside() {
    logs+=("$scratch/${#logs[@]}.log")
    step "$@" >"${logs[-1]}" 2>&1 &
}

gather() {
    wait
    cat "${logs[@]}"
    logs=()
}

# Lists the steps, and fails if any did.
summary() {
    printf '\n wall   CPU  (seconds; %d in all)\n' "$SECONDS"
    cat "$scratch/steps"
    if grep -q "  FAILED  " "$scratch/steps"; then
        printf '\nFailed:\n'
        sed -n 's/.*  FAILED//p' "$scratch/steps"
        return 1
    fi
}

# with COMPILER COMMAND...
with() { RAWSIM_FRONTEND=$1 "${@:2}"; }

# with_both_compilers FUNCTION runs it with nvrtc and with clang, side by side, and fails if either does.
with_both_compilers() {
    beside with nvrtc "$1"
    beside with clang "$1"
    gather
    summary
}

# With the checkout off the path, what runs is what was installed.
installed_pytest=(-m pytest --quiet -p no:cacheprovider -o "pythonpath=. .ci")
quick_and_slow=(-m "slow or not slow")
# Those that would need a GPU are not among the tests that --every chooses from.
sampled=(-p sample "${quick_and_slow[@]}" -k "not [gpu")

if ! command -v uv >/dev/null; then
    python3 -m pip install --quiet --target "$scratch/tools" uv
    export PATH="$scratch/tools/bin:$PATH"
fi
