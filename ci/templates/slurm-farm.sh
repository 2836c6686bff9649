#!/usr/bin/env bash
# Run a config as a Slurm array with one shard for each HOST, merge, and exit with the verdict.
# Usage: slurm-farm.sh CONFIG OUT HOST...
# Shard 1 runs on the first host, and so on; `any` lets Slurm choose. Every node needs perfgate,
# the config's checkout and OUT under the same paths. SBATCH_PARTITION and its like apply.
set -euo pipefail
if (($# < 3)); then
    echo "usage: $0 CONFIG OUT HOST..., where a HOST may be 'any'" >&2
    exit 2
fi
config=$1 out=$2
shift 2
hosts=("$@")

rm -rf "${out:?}/shards"
mkdir -p "$out/shards"
options=()
[[ -f $out/merged/result.json ]] && options=(--durations "$out/merged")

# Whole nodes keep other jobs out of the timings. The deadline gives up on a host that is down.
array=$(sbatch --parsable --hold --job-name=perfgate --array="1-${#hosts[@]}" --exclusive \
    --time=6:00:00 --deadline=now+8hours --output="$out/shards/%a.log" \
    /dev/stdin "$config" "$out" "${options[@]}" <<'JOB'
#!/usr/bin/env bash
exec perfgate run "$1" --shard auto --out "$2/shards/$SLURM_ARRAY_TASK_ID" "${@:3}"
JOB
)
array=${array%%;*}
trap 'scancel "$array"' EXIT
folders=()
for index in "${!hosts[@]}"; do
    folders+=("$out/shards/$((index + 1))")
    [[ ${hosts[index]} == any ]] ||
        scontrol update "JobId=${array}_$((index + 1))" "ReqNodeList=${hosts[index]}"
done
scontrol release "$array"

# However the shards end, the merge runs, and names any that did not finish.
status=0
sbatch --quiet --wait --job-name=perfgate-merge --dependency="afterany:$array" \
    --output="$out/merge.log" /dev/stdin "${folders[@]}" --out "$out/merged" <<'JOB' || status=$?
#!/usr/bin/env bash
exec perfgate merge "$@"
JOB
trap - EXIT
cat "$out/merge.log"
exit "$status"
