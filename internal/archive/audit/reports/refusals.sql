-- checks that were refused or sent to a person, by agent
SELECT agent, count() AS checks, countIf(outcome = 'refused') AS refused,
    countIf(asked) AS ask, countIf(verdict = 'deny') AS deny,
    countIf(verdict = 'redirect') AS redirect, countIf(verdict = 'terminate') AS terminate,
    uniqExactIf(session, outcome = 'refused') AS sessions, countIf(outcome = 'approved') AS approved
FROM checks WHERE $selected
GROUP BY agent HAVING refused + ask > 0
ORDER BY refused DESC, agent
