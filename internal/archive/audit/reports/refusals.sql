-- checks that were refused, by agent
SELECT agent, count() AS checks, countIf(status = 'refused') AS refused,
    countIf(verdict = 'ask') AS ask, countIf(verdict = 'deny') AS deny,
    countIf(verdict = 'redirect') AS redirect, countIf(verdict = 'terminate') AS terminate,
    uniqExactIf(session, status = 'refused') AS sessions
FROM events WHERE check AND $selected
GROUP BY agent HAVING refused > 0
ORDER BY refused DESC, agent
