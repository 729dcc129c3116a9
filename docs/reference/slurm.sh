#!/bin/bash
# Runs a suite as a Slurm array of shards, with a job that merges and gates them once all have passed.
#
#   slurm.sh SHARDS DIR SUITE [FLAGS OF THE RUN...]
#
# DIR must be on a file system that all nodes share. The merged run is DIR/merged, and the merge
# job's exit code is the gate's. Running the same line again resumes whatever is unfinished.
#
# EVALRUN names the binary, and MERGE_FLAGS holds flags for the merge, such as --strict. sbatch reads
# its own settings from SBATCH_PARTITION, SBATCH_TIMELIMIT and the like.
set -euo pipefail

if (($# < 3)); then
  echo "usage: $0 SHARDS DIR SUITE [FLAGS OF THE RUN...]" >&2
  exit 2
fi
shards=$1 folder=$2
shift 2
export EVALRUN=${EVALRUN:-evalrun} MERGE_FLAGS=${MERGE_FLAGS:-}

# A mistake shows here, not after hours in the queue.
"$EVALRUN" check "$@" >&2
mkdir -p "$folder"

array=$(
  sbatch --parsable --job-name evalrun --array "1-$shards" --requeue --open-mode append \
    --output "$folder/shard-%a.log" /dev/stdin "$shards" "$folder" "$@" <<'JOB'
#!/bin/bash
shards=$1 folder=$2 index=$SLURM_ARRAY_TASK_ID
shift 2
exec "$EVALRUN" run "$@" --shard "$index/$shards" --out "$folder/shard-$index" --resume
JOB
)
array=${array%%;*}

merge=$(
  sbatch --parsable --job-name evalrun-merge --dependency "afterok:$array" --kill-on-invalid-dep yes \
    --output "$folder/merge.log" /dev/stdin "$folder" <<'JOB'
#!/bin/bash
exec "$EVALRUN" merge "$1"/shard-*/ --out "$1/merged" $MERGE_FLAGS
JOB
)

echo "Array job $array plays the shards. Job ${merge%%;*} then merges them into $folder/merged."
