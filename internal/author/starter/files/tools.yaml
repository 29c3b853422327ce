# yaml-language-server: $schema=patterns.schema.json
# Say what your agents' tools are. The builtin patterns work from these labels.
tools:
  - {match: ["crm_*"], labels: [private]}
  - {match: [read_inbox], labels: [private, untrusted]}
  - {match: [send_email], labels: [external], targets: [to, cc, bcc]}
  - {match: [refund], labels: [external], targets: [account]}
lists:
  internal_domains: [example.com]
  # The builtin patterns deny private addresses, from the shell too. To open this machine:
  # allowed_private_hosts: [localhost]
