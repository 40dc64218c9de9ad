"""Every benchmark of speed, one after another. Each also runs alone."""

import subprocess
import sys
from pathlib import Path

COMMANDS = [
    "solver.py",
    "solver.py --shapes",
    "tensors.py",
    "images_speed.py",
    "readers.py",
    *(
        f"ingest.py {interface} --shape {shape}"
        for shape in ("200 111", "100 60", "100 6")
        for interface in ("workers", "command")
    ),
    "interfaces.py",
    "kernel.py",
    "workers.py",
    "sweep.py",
    "startup.py",
    "stack.py",
    "recipe.py speed",
]

if __name__ == "__main__":
    failed = []
    for command in COMMANDS:
        script, *arguments = command.split()
        print(f"\n## {command}\n", flush=True)
        if subprocess.call([sys.executable, Path(__file__).with_name(script), *arguments]):
            failed.append(command)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
