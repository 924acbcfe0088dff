import argparse
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.chaos.run import run_chaos
from tests.sabotage import acknowledge_first

parser = argparse.ArgumentParser(description="Publish answers while workers and servers are killed, then check them.")
parser.add_argument("--answers", type=int, default=200_000)
parser.add_argument("--faults", type=int, default=40)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--acknowledge-first", action="store_true", help="plant a bug, to see the check fail")
options = parser.parse_args()

with TemporaryDirectory(prefix="milieu-chaos-") as folder:
    sabotage = [acknowledge_first] if options.acknowledge_first else []
    say = partial(print, flush=True)
    problems = run_chaos(Path(folder), options.answers, options.faults, options.seed, None, 4, sabotage, say)
    if problems:
        print(*(Path(folder) / "workers.log").read_text("utf-8").splitlines()[-20:], sep="\n", file=sys.stderr)
print("\n".join(problems) or "Nothing was lost.")
sys.exit(1 if problems else 0)
