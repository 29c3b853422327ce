-- the patterns that matched most
SELECT pattern, mode, action, count() AS matches, uniqExact(agent, session) AS sessions,
    countIf(suppressed) AS withheld, countIf(error != '') AS errors, max(time) AS last
FROM matches WHERE $selected
GROUP BY pattern, mode, action
ORDER BY matches DESC, pattern, mode, action
