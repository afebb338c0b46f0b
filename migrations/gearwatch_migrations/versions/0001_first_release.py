"""The schema of the first release."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "api_keys",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("gearbox_ids", sa.Text(), nullable=True),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_keys")),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_api_keys_secret_hash")),
    )
    op.create_table(
        "bundles",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("archive", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_bundles")),
    )
    op.create_table(
        "gearboxes",
        sa.Column("key", SERIAL, nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("type", sa.Text(), nullable=True),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("urgency", sa.Double(), nullable=False),
        sa.Column("latest_at", sa.BigInteger(), nullable=True),
        sa.Column("heard_at", sa.BigInteger(), nullable=True),
        sa.Column("silent_after", sa.BigInteger(), nullable=True),
        sa.Column("bytes_per_day", sa.Double(), nullable=False),
        sa.Column("revision", sa.BigInteger(), nullable=False),
        sa.Column("folded_until", sa.BigInteger(), nullable=True),
        sa.Column("dirty_from", sa.BigInteger(), nullable=True),
        sa.Column("release", sa.Text(), nullable=False),
        sa.Column("bundle_ids", sa.Text(), nullable=False),
        sa.Column("plan_inputs", sa.Text(), nullable=True),
        sa.Column("plan_due", sa.Boolean(), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.Column("retry_at", sa.BigInteger(), nullable=True),
        sa.Column("packed_assessment", sa.LargeBinary(), nullable=True),
        sa.Column("packed_recommendation", sa.LargeBinary(), nullable=True),
        sa.Column("spec", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_gearboxes")),
        sa.UniqueConstraint("id", name=op.f("uq_gearboxes_id")),
    )
    op.create_index(
        "ix_gearboxes_dirty",
        "gearboxes",
        ["key"],
        unique=False,
        sqlite_where=sa.text("dirty_from IS NOT NULL"),
        postgresql_where=sa.text("dirty_from IS NOT NULL"),
    )
    op.create_index(
        "ix_gearboxes_plan_due",
        "gearboxes",
        ["key"],
        unique=False,
        sqlite_where=sa.text("plan_due = 1"),
        postgresql_where=sa.text("plan_due"),
    )
    op.create_index(op.f("ix_gearboxes_type"), "gearboxes", ["type"], unique=False)
    op.create_table(
        "leases",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_leases")),
    )
    op.create_table(
        "priors",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("effective_after", sa.BigInteger(), nullable=False),
        sa.Column("superseded", sa.Boolean(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_priors")),
    )
    op.create_index(
        op.f("ix_priors_type_superseded_effective_after"),
        "priors",
        ["type", "superseded", "effective_after"],
        unique=False,
    )
    op.create_table(
        "webhooks",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("removed_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_table(
        "advice",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("given_at", sa.BigInteger(), nullable=False),
        sa.Column("packed_assessment", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_advice_gearbox_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_advice")),
    )
    op.create_index(op.f("ix_advice_gearbox_key_id"), "advice", ["gearbox_key", "id"], unique=False)
    op.create_table(
        "alarms",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("gearbox_key", sa.BigInteger(), nullable=True),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("cleared_at", sa.BigInteger(), nullable=True),
        sa.Column("opened_at", sa.BigInteger(), nullable=False),
        sa.Column("acknowledged_at", sa.BigInteger(), nullable=True),
        sa.Column("acknowledged_by", sa.Text(), nullable=True),
        sa.Column("closed_at", sa.BigInteger(), nullable=True),
        sa.Column("closed_by", sa.Text(), nullable=True),
        sa.Column("finding", sa.Text(), nullable=True),
        sa.Column("label", sa.Text(), nullable=True),
        sa.Column("note", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_alarms_gearbox_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_alarms")),
    )
    op.create_index(op.f("ix_alarms_gearbox_key_cause"), "alarms", ["gearbox_key", "cause"], unique=False)
    op.create_index(
        "ix_alarms_standing",
        "alarms",
        ["cause"],
        unique=False,
        sqlite_where=sa.text("cleared_at IS NULL"),
        postgresql_where=sa.text("cleared_at IS NULL"),
    )
    op.create_table(
        "assessments",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("health_index", sa.Double(), nullable=True),
        sa.Column("in_baseline", sa.Boolean(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_assessments_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "captured_at", name=op.f("pk_assessments")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "checkpoints",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("folded_until", sa.BigInteger(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_checkpoints_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "folded_until", name=op.f("pk_checkpoints")),
    )
    op.create_table(
        "events",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("recorded_at", sa.BigInteger(), nullable=False),
        sa.Column("recorded_by", sa.Text(), nullable=False),
        sa.Column("withdrawn_at", sa.BigInteger(), nullable=True),
        sa.Column("withdrawn_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_events_gearbox_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
    )
    op.create_index(op.f("ix_events_gearbox_key_at"), "events", ["gearbox_key", "at"], unique=False)
    op.create_table(
        "folds",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_folds_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", name=op.f("pk_folds")),
    )
    op.create_table(
        "installations",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("bundle_id", sa.Text(), nullable=False),
        sa.Column("installed_at", sa.BigInteger(), nullable=False),
        sa.Column("rolled_back_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["bundle_id"], ["bundles.id"], name=op.f("fk_installations_bundle_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_installations")),
    )
    op.create_table(
        "lives",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("ended_at", sa.BigInteger(), nullable=False),
        sa.Column("packed", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_lives_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "ended_at", name=op.f("pk_lives")),
    )
    op.create_table(
        "peaks",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("span_s", sa.Integer(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("health_index", sa.Double(), nullable=True),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_peaks_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "span_s", "captured_at", name=op.f("pk_peaks")),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "plans",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("made_at", sa.BigInteger(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("inputs", sa.Text(), nullable=False),
        sa.Column("plan", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_plans_gearbox_key")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_plans")),
    )
    op.create_index(op.f("ix_plans_gearbox_key_id"), "plans", ["gearbox_key", "id"], unique=False)
    op.create_table(
        "sessions",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("key_id", sa.BigInteger(), nullable=False),
        sa.Column("is_link", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["key_id"], ["api_keys.id"], name=op.f("fk_sessions_key_id")),
        sa.PrimaryKeyConstraint("token_hash", name=op.f("pk_sessions")),
    )
    op.create_table(
        "snapshots",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("sample_rate_hz", sa.Double(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("speed_rpm", sa.Double(), nullable=True),
        sa.Column("load", sa.Double(), nullable=True),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("analysis", sa.Text(), nullable=False),
        sa.Column("packed_features", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_snapshots_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "captured_at", name=op.f("pk_snapshots")),
    )
    op.create_table(
        "waveforms",
        sa.Column("gearbox_key", sa.BigInteger(), nullable=False),
        sa.Column("captured_at", sa.BigInteger(), nullable=False),
        sa.Column("stored_bytes", sa.BigInteger(), nullable=False),
        sa.Column("object_key", sa.Text(), nullable=True),
        sa.Column("compressed", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["gearbox_key"], ["gearboxes.key"], name=op.f("fk_waveforms_gearbox_key")),
        sa.PrimaryKeyConstraint("gearbox_key", "captured_at", name=op.f("pk_waveforms")),
    )
    op.create_table(
        "deliveries",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("webhook_id", sa.BigInteger(), nullable=False),
        sa.Column("alarm_id", sa.BigInteger(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("last_error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["alarm_id"], ["alarms.id"], name=op.f("fk_deliveries_alarm_id")),
        sa.ForeignKeyConstraint(["webhook_id"], ["webhooks.id"], name=op.f("fk_deliveries_webhook_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_deliveries")),
        sa.UniqueConstraint("webhook_id", "alarm_id", name=op.f("uq_deliveries_webhook_id_alarm_id")),
    )
    op.create_index(
        op.f("ix_deliveries_status_webhook_id_due_at"), "deliveries", ["status", "webhook_id", "due_at"], unique=False
    )
    if op.get_bind().dialect.name == "postgresql":
        # These values are compressed already, or are floats that do not compress.
        for table, column in (("waveforms", "compressed"), ("folds", "packed"), ("snapshots", "packed_features")):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN {column} SET STORAGE EXTERNAL")
