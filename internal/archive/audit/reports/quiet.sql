-- each agent and user by when it was last heard, the longest silent first
SELECT agent, user_id, max(time) AS last, dateDiff('hour', last, now()) AS quiet_hours, uniqExact(session) AS sessions
FROM events WHERE $selected
GROUP BY agent, user_id
ORDER BY last, agent, user_id
