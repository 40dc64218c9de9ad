#!/bin/bash
# Runs a dasksice command, and puts it back in the queue when its wall time is nearly up.
# The next turn continues from the last finished block.
#
#   sbatch deploy/slurm/requeue.sbatch dasksice run job.toml --out runs/a
#
# With local workers, ask for a large allocation: sbatch --cpus-per-task=32 --mem=120G ...
# With [cluster] kind = "slurm", this allocation holds only the driver.
#
#SBATCH --job-name=dasksice
#SBATCH --nodes=1
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --output=dasksice-%j.log
#SBATCH --open-mode=append
set -u
: "${1:?usage: sbatch requeue.sbatch COMMAND...}"

# Bash runs traps only between commands or while it waits, so the command goes in the background.
"$@" &
command=$!
out_of_time=false
trap 'out_of_time=true; kill -TERM $command' USR1
trap 'kill -TERM $command' TERM
# A signal ends the wait early, while the command is still cancelling its workers.
while kill -0 $command 2>/dev/null; do wait $command; done
wait $command
status=$?

if $out_of_time && ((status != 0 && ${SLURM_RESTART_COUNT:-0} < ${MAX_REQUEUES:-20})); then
    echo "out of time: requeueing job $SLURM_JOB_ID"
    scontrol requeue "$SLURM_JOB_ID"
fi
exit $status
