# shellcheck shell=bash disable=SC2034,SC2154
# For a rig's `adb` or `ssh`: numbers its calls, and finds those that Rig.fail() has named.
shopt -s nullglob

# Sets `number`. Creating a file that must not exist keeps concurrent calls apart.
take_number() {
    local folder=$1 taken=("$1"/*)
    shift
    [[ -d $folder ]] || exit 1
    number=$((${#taken[@]} + 1))
    set -o noclobber
    until printf '%s\0' "$@" 2>/dev/null >"$folder/$number"; do
        ((number++))
    done
    set +o noclobber
}

# Sets `how` and `cut`.
choose_fault() {
    how=
    local rule kind first last bytes pattern
    for rule in "$lab"/faults/*/rule; do
        { read -r kind first last bytes && IFS= read -r pattern; } <"$rule" || continue
        [[ "$*" == *"$pattern"* ]] || continue
        take_number "${rule%/*}/seen"
        if ((first <= number && number <= last)); then
            how=$kind cut=$bytes
            : >"${rule%/*}/fired.$number"
        fi
    done
}

hang() {
    exec tail --pid="$lab_pid" --follow /dev/null
}
