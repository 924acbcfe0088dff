"""Prometheus metrics. Under `milieu worker` each process writes its own files, and one endpoint sums them."""

from prometheus_client import Counter, Histogram

ANSWERS = Counter("milieu_answers", "New, edited and withdrawn answers stored")
REJECTS = Counter("milieu_rejects", "Messages refused", ["stream"])
SCORED = Counter("milieu_scored_answers", "Answers scored at intake", ["segmentation"])
UNSCORABLE = Counter("milieu_unscorable_answers", "Of those, answers without a usable word", ["segmentation"])
WORDS = Counter("milieu_words", "Words in the answers scored at intake", ["segmentation"])
UNKNOWN_WORDS = Counter("milieu_unknown_words", "Of those, words without a vector", ["segmentation"])
LAG = Histogram(
    "milieu_lag_seconds",
    "From XADD to commit, for the oldest message of each batch",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2, 5, 15, 60, 300),
)
BATCH_TIME = Histogram("milieu_batch_seconds", "Time to score and store a batch")
WEBHOOKS = Counter("milieu_webhook_attempts", "Webhook calls", ["campaign", "outcome"])
