-- Sorted by position, batches arrive in order and seldom overlap, which makes
-- both merging and FINAL cheap. Bloom filters find a session.
CREATE TABLE IF NOT EXISTS stored_events (
    log          LowCardinality(String),
    position     UInt64 CODEC(Delta, LZ4),
    time         DateTime64(9, 'UTC') CODEC(Delta, LZ4),
    agent        String,
    session      String,
    id           String,
    kind         LowCardinality(String),
    check        Bool,
    status       LowCardinality(String),
    verdict      LowCardinality(String),
    tool         String,
    call_id      String,
    args         String,
    calls        String,
    text         String,
    error        String,
    size         Int64,
    labels       Array(String),
    targets      Array(String),
    role         String,
    user         String,
    env          String,
    root         String,
    tokens       Int64,
    cost         Float64,
    attrs        String,
    claimed_time Nullable(DateTime64(9, 'UTC')),
    cause        String,
    raw          String,
    INDEX by_session session TYPE bloom_filter GRANULARITY 1
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(time)
ORDER BY (log, position)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE TABLE IF NOT EXISTS stored_outcomes (
    type               LowCardinality(String),
    log                LowCardinality(String),
    position           UInt64 CODEC(Delta, LZ4),
    id                 String,
    time               DateTime64(9, 'UTC') CODEC(Delta, LZ4),
    agent              String,
    session            String,
    event_id           String,
    action             LowCardinality(String),
    pattern            LowCardinality(String),
    pattern_hash       LowCardinality(String),
    severity           LowCardinality(String),
    reason             String,
    evidence           Array(String),
    evidence_positions Array(UInt64),
    call_id            String,
    tool               String,
    args               String,
    text               Nullable(String),
    to                 String,
    mode               LowCardinality(String),
    suppressed         Bool,
    error              String,
    expires            Nullable(DateTime64(9, 'UTC')),
    operator           String,
    INDEX by_session session TYPE bloom_filter GRANULARITY 1
) ENGINE = ReplacingMergeTree
PARTITION BY toDate(time)
ORDER BY (type, log, position, id)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE TABLE IF NOT EXISTS stored_quarantines (
    log      LowCardinality(String),
    position UInt64,
    time     DateTime64(9, 'UTC'),
    agent    String,
    session  String,
    released Bool
) ENGINE = ReplacingMergeTree
ORDER BY (log, position, agent, session, released)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE TABLE IF NOT EXISTS stored_ledger (
    log           LowCardinality(String),
    number        UInt64,
    time          DateTime64(9, 'UTC'),
    who           String,
    action        LowCardinality(String),
    subject       String,
    why           String,
    detail        String,
    previous_hash String,
    hash          String
) ENGINE = ReplacingMergeTree
ORDER BY (log, number, hash)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE VIEW IF NOT EXISTS events AS
SELECT * EXCEPT (cause), JSONExtractString(user, 'id') AS user_id
FROM stored_events FINAL WHERE status IN ('accepted', 'refused');

CREATE VIEW IF NOT EXISTS approved_events AS
SELECT * EXCEPT (cause, status) FROM stored_events FINAL WHERE status = 'approved';

CREATE VIEW IF NOT EXISTS retries AS
SELECT log, position, time, agent, session, id, kind, check, verdict, raw
FROM stored_events FINAL WHERE status = 'retry';

CREATE VIEW IF NOT EXISTS refused_input AS
SELECT log, position, time, agent, session, id, check, verdict, cause, raw
FROM stored_events FINAL WHERE status = 'invalid';

CREATE VIEW IF NOT EXISTS verdicts AS
SELECT * EXCEPT (type, mode, suppressed) FROM stored_outcomes FINAL WHERE type = 'verdict';

CREATE VIEW IF NOT EXISTS matches AS
SELECT * EXCEPT (type, expires) FROM stored_outcomes FINAL WHERE type = 'match';

CREATE VIEW IF NOT EXISTS commands AS
SELECT * EXCEPT (type, mode, suppressed) FROM stored_outcomes FINAL WHERE type = 'command';

CREATE VIEW IF NOT EXISTS quarantines AS SELECT * FROM stored_quarantines FINAL;

CREATE VIEW IF NOT EXISTS ledger AS SELECT * FROM stored_ledger FINAL;
