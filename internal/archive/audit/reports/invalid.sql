-- input that was refused as invalid, by agent and cause
SELECT agent, cause, count() AS records, max(time) AS last, argMax(raw, time) AS detail
FROM refused_input WHERE $selected
GROUP BY agent, cause
ORDER BY records DESC, agent, cause
