-- the reviewer's answers, newest first
SELECT time, agent, session, event_id, extract(operator, '^reviewer \\((.*)\\)$') AS model,
    extract(reason, '^(\\w+): ') AS state, extract(reason, '^\\w+: (.*)') AS why, pattern_hash AS prompt_hash
FROM matches WHERE pattern = 'cepd.review' AND $selected
ORDER BY time DESC, position DESC
