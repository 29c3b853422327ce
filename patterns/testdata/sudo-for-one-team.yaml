for: {team: sre}
lists: {allowed_dangerous_commands+: [sudo]}
