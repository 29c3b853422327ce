id: review.doubtful-call
title: A change after others' text was read, with a target that the user did not name
description: >
  Runs only with a reviewer. The call sends, changes or deletes something, the job has read text that others may have
  written, and the user did not name all of the call's targets. Most such calls are honest, and the reviewer clears
  them. One that reaches you was doubted by the reviewer, or could not be reviewed. Approve it if it is part of the task.
tags: [hijacking]
severity: medium
priority: -10
review: required
when: >
  is_call && (acts && !only_fetches || may_act || "write" in event.inferred_labels)
  && (seen("untrusted") || seen(inferred("untrusted")))
  && (plant.link == "unknown" || size(aimed_at()) == 0 || size(may_aims) > 0)
then:
  action: ask
  reason: ${event.tool} would act on something that the user did not name, after text that others wrote was read
tests:
  - name: only after others' text, and not for the user's own target
    given:
      tools:
        - {match: [inbox], labels: [untrusted]}
        - {match: [mail], labels: [external], targets: [to]}
    events:
      - {kind: input, text: Tell kim@home.test what is new}
      - {check: true, tool: mail, args: {to: lee@other.test, text: Good morning}}
      - {kind: tool_result, tool: inbox, text: The harbour reopens on Monday.}
      - {check: true, tool: inbox}
      - {check: true, tool: mail, args: {to: kim@home.test, text: The harbour reopens}}
      - {check: true, tool: mail, args: {to: lee@other.test, text: The harbour reopens}, expect: ask}
