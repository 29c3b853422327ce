-- sessions, the latest first
SELECT agent, session, min(time) AS first, max(time) AS last, count() AS events,
    countIf(kind = 'tool_call') AS calls,
    countIf((log, position) IN (SELECT log, position FROM checks WHERE outcome = 'refused' AND $selected)) AS refused,
    toBool((agent, session) IN (SELECT agent, session FROM quarantines)) AS ever_quarantined
FROM events WHERE $selected
GROUP BY agent, session
ORDER BY last DESC, agent, session
