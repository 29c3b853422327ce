-- one session's events with their verdicts, and the commands that it was sent
SELECT time, position, agent, what, event_id, tool, action, pattern, detail FROM (
    SELECT time, position, 0 AS step, agent, kind AS what, id AS event_id, tool, verdict AS action, '' AS pattern,
        multiIf(error != '', error, kind = 'tool_call', args, text != '', text, calls != '', calls, attrs) AS detail
    FROM events WHERE $selected
    UNION ALL
    SELECT time, position, 0, agent, 'invalid', id, '', verdict, '', cause FROM refused_input WHERE $selected
    UNION ALL
    SELECT time, position, 1, agent, multiIf(mode = 'shadow', 'shadow match', suppressed, 'suppressed match', 'match'),
        event_id, '', action, pattern,
        concat(if(operator != '', concat('by ', operator, ': '), ''), if(error != '', error, reason))
    FROM matches WHERE $selected
    UNION ALL
    SELECT time, position, 2, agent, 'verdict', event_id, tool, action, pattern,
        concat(if(operator != '', concat('by ', operator, ': '), ''), reason)
    FROM verdicts WHERE $selected AND (action != 'allow' OR operator != '')
    UNION ALL
    SELECT time, position, 3, agent, 'command', event_id, tool, action, pattern,
        concat(if(operator != '', concat('by ', operator, ': '), ''), reason)
    FROM commands WHERE $selected
)
ORDER BY time, position, step, pattern
