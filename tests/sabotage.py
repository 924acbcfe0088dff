"""Faults that a test plants in a real worker's pool processes, through Python's `sitecustomize`."""

import os
import time
from pathlib import Path

KILLER = "Dieser Text beendet den Prozess"
DAWDLER = "Dieser Text braucht lange"
RAISER = "Dieser Text wirft einen Fehler"


def sabotaged(folder, *faults):
    """The environment in which pool processes start with these functions applied."""
    calls = "; ".join(f"sabotage.{fault.__name__}()" for fault in faults)
    (Path(folder) / "sitecustomize.py").write_text(
        f"import sys\nif 'worker.processes.pool' in sys.orig_argv:\n    from tests import sabotage; {calls}\n"
    )
    return {"PYTHONPATH": os.pathsep.join([str(folder), str(Path(__file__).parent.parent)])}


def poison():
    """Scoring or aligning one text kills the process, and scoring another raises."""
    import textsim
    from tasks import intake

    score, align = intake.score, textsim.align

    def poisoned_score(assigner, keys, texts, questions):
        texts = list(texts)
        if KILLER in texts:
            os._exit(1)
        if RAISER in texts:
            raise ValueError(RAISER)
        return score(assigner, keys, texts, questions)

    intake.score = poisoned_score
    textsim.align = lambda source, *rest, **options: (
        os._exit(1) if source == KILLER else align(source, *rest, **options)
    )


def acknowledge_first():
    from tasks.queue.consumer import Consumer

    settle = Consumer._settle

    def settle_after_acknowledging(self, messages, cause=None):
        self.stream.acknowledge(messages)
        settle(self, messages, cause)

    Consumer._settle = settle_after_acknowledging


def dawdle():
    """Re-scoring one text takes longer than a session may stay idle."""
    from tasks import rescoring

    score = rescoring.score

    def slow_score(assigner, keys, texts, questions):
        texts = list(texts)
        if DAWDLER in texts:
            time.sleep(float(os.environ["MILIEU_TAKEOVER_SECONDS"]) + 1)
        return score(assigner, keys, texts, questions)

    rescoring.score = slow_score


def slow_chunks():
    from tasks import rescoring

    rescoring.CHUNK_SIZE = 100
    score = rescoring.score
    rescoring.score = lambda *arguments: (time.sleep(0.2), score(*arguments))[1]
