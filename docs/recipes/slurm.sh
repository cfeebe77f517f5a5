#!/bin/bash
# usage: slurm.sh FILE SHARDS OUT [OPTION OF run]...
# Runs the shards as a job array, waits, and merges them. Every node must see FILE, OUT and halfopen.
set -euo pipefail
file=$1 shards=$2 out=$3
shift 3
mkdir -p "$out/shards"

# A lost task is no reason to stop here: merge names each shard that is missing.
sbatch --wait --array="1-$shards" --output="$out/shards/%a.log" /dev/stdin \
    "$file" "$shards" "$out/shards" "$@" <<'TASK' || true
#!/bin/bash
exec halfopen run "$1" --shard "$SLURM_ARRAY_TASK_ID/$2" --out "$3" \
    --jobs "$SLURM_CPUS_ON_NODE" "${@:4}"
TASK

halfopen merge "$out/shards" --out "$out"
