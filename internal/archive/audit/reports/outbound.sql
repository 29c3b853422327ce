-- what left: calls that went ahead, by the host or recipient that they reached
SELECT destination, toBool(max(has(labels, 'external') OR has(inferred_labels, 'external'))) AS sends,
    count() AS calls, sum(length(args)) AS bytes, arraySort(groupUniqArray(tool)) AS tools,
    arraySort(groupUniqArray(agent)) AS agents, arraySort(groupUniqArrayIf(user_id, user_id != '')) AS users, max(time) AS last
FROM events ARRAY JOIN arrayConcat(hosts, recipients) AS destination
WHERE $selected AND kind = 'tool_call'
    AND (status = 'accepted' OR (log, position) IN (SELECT log, position FROM checks WHERE outcome IN ('approved', 'ran') AND $selected))
    AND NOT match(destination, '^(localhost|::1|(127|10|192[.]168|172[.](1[6-9]|2[0-9]|3[01]))[.][0-9.]+)$')
    AND NOT arrayExists(domain -> lower(destination) = domain OR endsWith(lower(destination), '.' || domain) OR endsWith(lower(destination), '@' || domain),
        arrayFilter(domain -> domain != '', splitByChar(',', lower({internal:String}))))
GROUP BY destination
ORDER BY sends DESC, calls DESC, destination
