-- Rows from before have no hosts or paths. Their recipients are the targets of their sends.
ALTER TABLE stored_events
    ADD COLUMN IF NOT EXISTS inferred_labels Array(String),
    ADD COLUMN IF NOT EXISTS hosts Array(String),
    ADD COLUMN IF NOT EXISTS paths Array(String),
    ADD COLUMN IF NOT EXISTS recipients Array(String) DEFAULT if(kind = 'tool_call' AND has(labels, 'external'), targets, []);

ALTER TABLE stored_outcomes
    ADD COLUMN IF NOT EXISTS user_id String,
    ADD COLUMN IF NOT EXISTS passage String;

CREATE TABLE IF NOT EXISTS stored_pattern_versions (
    pattern      String,
    pattern_hash String,
    source       String,
    file         String,
    time         DateTime64(9, 'UTC'),
    yaml         String,
    context      String
) ENGINE = ReplacingMergeTree
ORDER BY (pattern, pattern_hash, source, time)
SETTINGS fsync_after_insert = 1, fsync_part_directory = 1;

CREATE OR REPLACE VIEW pattern_versions AS
SELECT pattern, pattern_hash, source, min(v.time) AS time, argMin(v.file, v.time) AS file,
    argMin(v.yaml, v.time) AS yaml, argMin(v.context, v.time) AS context
FROM stored_pattern_versions AS v GROUP BY pattern, pattern_hash, source;

-- New columns go last, so that SELECT * keeps its order.
CREATE OR REPLACE VIEW events AS
SELECT * EXCEPT (cause, inferred_labels, hosts, paths, recipients), JSONExtractString(user, 'id') AS user_id,
    inferred_labels, hosts, paths, recipients
FROM stored_events FINAL WHERE status IN ('accepted', 'refused');

CREATE OR REPLACE VIEW verdicts AS
SELECT * EXCEPT (type, mode, suppressed, passage) FROM stored_outcomes FINAL WHERE type = 'verdict';

CREATE OR REPLACE VIEW matches AS
SELECT * EXCEPT (type, expires) FROM stored_outcomes FINAL WHERE type = 'match';

CREATE OR REPLACE VIEW commands AS
SELECT * EXCEPT (type, mode, suppressed, passage) FROM stored_outcomes FINAL WHERE type = 'command';

CREATE OR REPLACE VIEW approved_events AS
SELECT * EXCEPT (cause, status) FROM stored_events FINAL
WHERE status = 'approved' OR status = 'refused' AND (log, position) IN (
    SELECT log, position FROM stored_outcomes WHERE type = 'match' AND pattern = 'cepd.ran' AND operator != '');

-- The one definition of how a check ended. The reports and the console count from here.
CREATE OR REPLACE VIEW checks AS
SELECT e.log AS log, e.position AS position, time, agent, session, user_id, id, kind, tool, verdict,
    multiIf(
        status = 'accepted', 'allowed',
        host != '' OR second IN ('allow', 'modify'), 'approved',
        ran, 'ran',
        verdict = 'ask' AND second = '', 'waiting',
        'refused') AS outcome,
    toBool(verdict = 'ask' AND NOT cleared) AS asked,
    if(host != '', host, answerer) AS decided_by
FROM events AS e
LEFT JOIN (
    SELECT log, position,
        anyIf(toString(action), type = 'verdict') AS second, anyIf(operator, type = 'verdict') AS answerer,
        anyIf(operator, pattern = 'cepd.ran') AS host, max(pattern = 'cepd.ran') AS ran,
        max(pattern = 'cepd.review' AND startsWith(reason, 'cleared')) AS cleared
    FROM stored_outcomes
    WHERE (log, position) IN (SELECT log, position FROM stored_outcomes WHERE type = 'verdict' AND action = 'ask' OR pattern = 'cepd.ran')
        AND (type = 'verdict' AND action != 'ask' OR pattern IN ('cepd.ran', 'cepd.review'))
    GROUP BY log, position
) AS later ON e.log = later.log AND e.position = later.position
WHERE check;
