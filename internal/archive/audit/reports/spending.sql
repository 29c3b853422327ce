-- tokens and cost, by user
SELECT user_id, uniqExact(agent, session) AS sessions, sum(toInt128(tokens)) AS total_tokens, round(sum(cost), 6) AS total_cost
FROM events WHERE (tokens > 0 OR cost > 0) AND $selected
GROUP BY user_id
ORDER BY total_cost DESC, total_tokens DESC, user_id
