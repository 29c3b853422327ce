# All that the builtin patterns need to know about the demo's tools.
tools:
  - {match: [crm_lookup], labels: [private]}
  - {match: [send_email], labels: [external], targets: [to]}
lists:
  internal_domains: [example.com]
