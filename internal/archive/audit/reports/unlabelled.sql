-- tools whose latest call had no labels, so that most patterns pass it by
SELECT tool, count() AS calls, uniqExact(agent) AS agents, max(time) AS last
FROM events WHERE kind = 'tool_call' AND tool != '' AND $selected
GROUP BY tool HAVING empty(argMax(labels, (time, position)))
ORDER BY calls DESC, tool
