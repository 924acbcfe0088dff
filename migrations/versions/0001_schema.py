"""The tables, the views and the reader role."""

import secrets
from pathlib import Path

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NAME = sa.Text(collation="C")
TIME = sa.DateTime(timezone=True)
NOW = sa.text("now()")


def upgrade() -> None:
    op.execute("CREATE SCHEMA store")
    op.execute("CREATE SEQUENCE store.changes")
    op.create_table(
        "answers",
        sa.Column("contest", NAME, nullable=False),
        sa.Column("answer_id", NAME, nullable=False),
        sa.Column("member", NAME, nullable=True),
        sa.Column("text", sa.Text(), nullable=True),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("submitted_at", TIME, nullable=True),
        sa.Column("received_at", TIME, server_default=NOW, nullable=False),
        sa.Column("message_at", TIME, nullable=False),
        sa.Column("position", sa.Numeric(), nullable=False),
        sa.PrimaryKeyConstraint("contest", "answer_id", name="answers_pkey"),
        schema="store",
    )
    op.create_index("answers_change_idx", "answers", ["change"], unique=False, schema="store")
    op.create_index("answers_member_idx", "answers", ["member"], unique=False, schema="store")
    op.create_table(
        "assignments",
        sa.Column("contest", NAME, nullable=False),
        sa.Column("answer_id", NAME, nullable=False),
        sa.Column("scoring_id", sa.BigInteger(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("best", sa.SmallInteger(), nullable=True),
        sa.Column("score", sa.REAL(), nullable=True),
        sa.Column("spectral_norm", sa.REAL(), nullable=True),
        sa.Column("margin", sa.REAL(), nullable=True),
        sa.Column("scores", sa.ARRAY(sa.REAL()), nullable=True),
        sa.Column("evidence", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("scored_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("contest", "answer_id", "scoring_id", name="assignments_pkey"),
        schema="store",
        postgresql_partition_by="LIST (scoring_id)",
    )
    op.create_table(
        "attempts",
        sa.Column("stream", NAME, nullable=False),
        sa.Column("message_id", NAME, nullable=False),
        sa.Column("count", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("stream", "message_id", name="attempts_pkey"),
        schema="store",
    )
    op.create_table(
        "campaigns",
        sa.Column("name", NAME, nullable=False),
        sa.Column("segmentation", NAME, nullable=False),
        sa.Column("milieus", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("contest_patterns", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("min_margin", sa.Double(), nullable=True),
        sa.Column("starts_at", TIME, nullable=True),
        sa.Column("ends_at", TIME, nullable=True),
        sa.Column("by_member", sa.Boolean(), nullable=False),
        sa.Column("backfill", sa.Boolean(), nullable=False),
        sa.Column("trigger_on_rescoring", sa.Boolean(), nullable=False),
        sa.Column("settling", sa.Interval(), nullable=False),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("webhook", sa.Text(), nullable=True),
        sa.Column("secret_variable", sa.Text(), nullable=False),
        sa.Column("applied_at", TIME, server_default=NOW, nullable=False),
        sa.Column("derived_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("name", name="campaigns_pkey"),
        schema="store",
    )
    op.create_table(
        "contests",
        sa.Column("name", NAME, nullable=False),
        sa.Column("question", sa.Text(), nullable=True),
        sa.Column("asked_at", TIME, nullable=False),
        sa.Column("question_changed_at", TIME, nullable=True),
        sa.PrimaryKeyConstraint("name", name="contests_pkey"),
        schema="store",
    )
    op.create_table(
        "erasures",
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("queued_until", TIME, nullable=False),
        sa.Column("erased_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="erasures_pkey"),
        schema="store",
    )
    op.create_index("erasures_queued_until_idx", "erasures", ["queued_until"], unique=False, schema="store")
    op.create_table(
        "rejects",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("stream", sa.Text(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("fields", sa.ARRAY(sa.LargeBinary()), nullable=False),
        sa.Column("contest", NAME, nullable=True),
        sa.Column("answer_id", NAME, nullable=True),
        sa.Column("member", NAME, nullable=True),
        sa.Column("job_id", NAME, nullable=True),
        sa.Column("rejected_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("id", name="rejects_pkey"),
        sa.UniqueConstraint("stream", "message_id", name="rejects_stream_message_id_key"),
        schema="store",
    )
    op.create_table(
        "reviews",
        sa.Column("contest", NAME, nullable=False),
        sa.Column("answer_id", NAME, nullable=False),
        sa.Column("segmentation", NAME, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("milieu", sa.Text(), nullable=False),
        sa.Column("reviewed_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("contest", "answer_id", "segmentation", name="reviews_pkey"),
        schema="store",
    )
    op.create_table("stale_contests", sa.Column("contest", NAME, nullable=False), schema="store")
    op.create_table(
        "state",
        sa.Column("epoch", sa.BigInteger(), nullable=False),
        sa.Column("erasure_key", sa.LargeBinary(), nullable=False),
        sa.Column("refreshed_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("epoch", name="state_pkey"),
        schema="store",
    )
    op.create_table(
        "translations",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("position", sa.Numeric(), nullable=False),
        sa.PrimaryKeyConstraint("job_id", name="translations_pkey"),
        schema="store",
    )
    op.create_table(
        "turns",
        sa.Column("chore", NAME, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("chore", name="turns_pkey"),
        schema="store",
    )
    op.create_table(
        "versions",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("segmentation", NAME, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("definition", sa.JSON(), nullable=False),
        sa.Column("milieus", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("fallback", sa.Text(), nullable=False),
        sa.Column("quantile", sa.Double(), nullable=False),
        sa.Column("contest_patterns", sa.ARRAY(sa.Text()), nullable=False),
        sa.Column("renamed", sa.JSON(), nullable=False),
        sa.Column("created_at", TIME, server_default=NOW, nullable=False),
        sa.PrimaryKeyConstraint("id", name="versions_pkey"),
        sa.UniqueConstraint("segmentation", "number", name="versions_segmentation_number_key"),
        schema="store",
    )
    op.create_table(
        "holds",
        sa.Column("member", NAME, nullable=False),
        sa.Column("campaign", NAME, nullable=False),
        sa.Column("held_at", TIME, server_default=NOW, nullable=False),
        sa.ForeignKeyConstraint(["campaign"], ["store.campaigns.name"], name="holds_campaign_fkey"),
        sa.PrimaryKeyConstraint("member", "campaign", name="holds_pkey"),
        schema="store",
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), server_default="queued", nullable=False),
        sa.Column("translation_id", NAME, nullable=True),
        sa.Column("parent_id", sa.BigInteger(), nullable=True),
        sa.Column("version_id", sa.BigInteger(), nullable=True),
        sa.Column("scoring_id", sa.BigInteger(), nullable=True),
        sa.Column("vectors_hash", sa.Text(), nullable=True),
        sa.Column("switches", sa.Boolean(), server_default="false", nullable=False),
        sa.Column("first_change", sa.BigInteger(), nullable=True),
        sa.Column("end_change", sa.BigInteger(), nullable=True),
        sa.Column("size", sa.Integer(), server_default="0", nullable=False),
        sa.Column("lease", sa.Uuid(), nullable=True),
        sa.Column("due_at", TIME, server_default=NOW, nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("created_at", TIME, server_default=NOW, nullable=False),
        sa.Column("started_at", TIME, nullable=True),
        sa.Column("finished_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(["parent_id"], ["store.jobs.id"], name="jobs_parent_id_fkey", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["translation_id"], ["store.translations.job_id"], name="jobs_translation_id_fkey", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["version_id"], ["store.versions.id"], name="jobs_version_id_fkey"),
        sa.PrimaryKeyConstraint("id", name="jobs_pkey"),
        sa.UniqueConstraint("translation_id", name="jobs_translation_id_key"),
        schema="store",
    )
    op.create_index(
        "jobs_id_idx",
        "jobs",
        ["id"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("state IN ('queued', 'running')"),
    )
    op.create_index("jobs_parent_id_idx", "jobs", ["parent_id"], unique=False, schema="store")
    op.create_table(
        "links",
        sa.Column("job_id", NAME, nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("source_numbers", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("target_numbers", sa.ARRAY(sa.BigInteger()), nullable=False),
        sa.Column("source_text", sa.Text(), nullable=False),
        sa.Column("target_text", sa.Text(), nullable=False),
        sa.Column("score", sa.REAL(), nullable=True),
        sa.ForeignKeyConstraint(
            ["job_id"], ["store.translations.job_id"], name="links_job_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "position", name="links_pkey"),
        schema="store",
    )
    op.create_table(
        "scorings",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("segmentation", NAME, nullable=False),
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("vectors_hash", sa.Text(), nullable=False),
        sa.Column("method", sa.Text(), nullable=False),
        sa.Column("release", sa.Text(), nullable=False),
        sa.Column("learns", sa.Boolean(), nullable=False),
        sa.Column("fitted", sa.LargeBinary(), nullable=True),
        sa.Column("fitted_answers", sa.BigInteger(), nullable=False),
        sa.Column("fitted_reviews", sa.Text(), nullable=False),
        sa.Column("fitted_at", TIME, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("scored_below", sa.BigInteger(), nullable=False),
        sa.Column("used_at", TIME, server_default=NOW, nullable=False),
        sa.ForeignKeyConstraint(["version_id"], ["store.versions.id"], name="scorings_version_id_fkey"),
        sa.PrimaryKeyConstraint("id", name="scorings_pkey"),
        schema="store",
    )
    op.create_index(
        "scorings_segmentation_idx",
        "scorings",
        ["segmentation"],
        unique=True,
        schema="store",
        postgresql_where=sa.text("state = 'active'"),
    )
    op.create_table(
        "shares",
        sa.Column("version_id", sa.BigInteger(), nullable=False),
        sa.Column("switched_at", TIME, nullable=False),
        sa.Column("contest", NAME, nullable=False),
        sa.Column("milieu", NAME, nullable=False),
        sa.Column("scoring_id", sa.BigInteger(), nullable=False),
        sa.Column("answers", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["version_id"], ["store.versions.id"], name="shares_version_id_fkey"),
        sa.PrimaryKeyConstraint("version_id", "switched_at", "contest", "milieu", name="shares_pkey"),
        schema="store",
    )
    op.create_table(
        "triggers",
        sa.Column("id", sa.BigInteger(), sa.Identity(), nullable=False),
        sa.Column("campaign", NAME, nullable=False),
        sa.Column("member", NAME, nullable=False),
        sa.Column("contest", NAME, nullable=True),
        sa.Column("answer_id", NAME, nullable=True),
        sa.Column("milieu", sa.Text(), nullable=False),
        sa.Column("score", sa.REAL(), nullable=True),
        sa.Column("scoring_id", sa.BigInteger(), nullable=False),
        sa.Column("triggered_at", TIME, server_default=NOW, nullable=False),
        sa.Column("webhook_id", sa.Uuid(), server_default=sa.text("gen_random_uuid()"), nullable=False),
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default="0", nullable=False),
        sa.Column("next_attempt_at", TIME, server_default=NOW, nullable=False),
        sa.Column("delivered_at", TIME, nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["campaign"], ["store.campaigns.name"], name="triggers_campaign_fkey"),
        sa.PrimaryKeyConstraint("id", name="triggers_pkey"),
        sa.UniqueConstraint("member", "campaign", name="triggers_member_campaign_key"),
        schema="store",
    )
    op.create_index(
        "triggers_campaign_next_attempt_at_idx",
        "triggers",
        ["campaign", "next_attempt_at"],
        unique=False,
        schema="store",
        postgresql_where=sa.text("delivery = 'pending'"),
    )
    op.create_table(
        "thresholds",
        sa.Column("scoring_id", sa.BigInteger(), nullable=False),
        sa.Column("contest", NAME, nullable=False),
        sa.Column("value", sa.REAL(), nullable=True),
        sa.ForeignKeyConstraint(
            ["scoring_id"], ["store.scorings.id"], name="thresholds_scoring_id_fkey", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("scoring_id", "contest", name="thresholds_pkey"),
        schema="store",
    )
    connection = op.get_bind()
    connection.execute(sa.text("INSERT INTO store.state VALUES (0, :key)"), {"key": secrets.token_bytes(32)})
    connection.exec_driver_sql(Path(__file__).with_name("0001_views.sql").read_text(encoding="utf-8"))
