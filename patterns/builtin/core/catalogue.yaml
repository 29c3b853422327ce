# The usual tools of well-known hosts. Every entry that fits a tool applies, yours too.
tools:
  # Claude Code
  - {match: [Bash, PowerShell, Monitor], labels: [shell]}
  - {match: [Read], labels: [file], targets: [file_path]}
  - {match: [Glob, LS], labels: [file], targets: [path]}
  - {match: [Grep], labels: [file], targets: [path, glob]}
  - {match: [Write, Edit, MultiEdit], labels: [file, write], targets: [file_path]}
  - {match: [NotebookEdit], labels: [file, write], targets: [notebook_path]}
  - {match: [WebFetch], labels: [network, untrusted], targets: [url]}
  - {match: [WebSearch], labels: [network, untrusted]}
  - {match: [Agent, Task, Workflow], labels: [spawn]}
  - {match: [CronCreate], labels: [write]}
  - {match: [SendMessage], labels: [message]}
  - {match: [mcp__ide__executeCode], labels: [code]}

  # Codex. Its hooks call every shell tool Bash; "cepd hook" lists a patch's files in args.paths.
  - {match: [shell, shell_command, local_shell, exec_command, write_stdin], labels: [shell]}
  - {match: [apply_patch], labels: [file, write], targets: [paths]}
  - {match: [view_image], labels: [file], targets: [path]}
  - {match: [list_dir], labels: [file], targets: [dir_path]}
  - {match: [web_search], labels: [network, untrusted]}
  - {match: [spawn_agent], labels: [spawn]}
  - {match: [send_input], labels: [message]}

  # Gemini CLI. "cepd hook" lists the addresses of web_fetch's prompt in args.urls.
  - {match: [run_shell_command], labels: [shell]}
  - {match: [read_file], labels: [file], targets: [file_path]}
  - {match: [read_many_files], labels: [file], targets: [include]}
  - {match: [list_directory, glob], labels: [file], targets: [dir_path]}
  - {match: [grep_search, search_file_content], labels: [file], targets: [dir_path, include_pattern, include]}
  - {match: [invoke_agent], labels: [spawn]}
  - {match: [write_file, replace], labels: [file, write], targets: [file_path]}
  - {match: [web_fetch], labels: [network, untrusted], targets: [url, urls]}
  - {match: [google_web_search], labels: [network, untrusted]}
  - {match: [save_memory], labels: [write]}

  # What a host puts in the user's place, such as a sub-agent's report.
  - {match: [notification], labels: [untrusted]}

  # The reference MCP servers: bare through "cepd mcp", and as mcp__server__tool through hooks.
  # Filesystem
  - match:
      - "{,mcp__*__}{read_file,read_text_file,read_media_file,read_multiple_files,get_file_info}"
      - "{,mcp__*__}{list_directory,list_directory_with_sizes,directory_tree,search_files}"
    labels: [file]
    targets: [path, paths]
  - match: ["{,mcp__*__}{write_file,edit_file,create_directory,move_file}"]
    labels: [file, write]
    targets: [path, source, destination]
  # Git
  - match: ["{,mcp__*__}git_{status,diff,diff_staged,diff_unstaged,log,show,branch}"]
    labels: [file]
    targets: [repo_path]
  - match: ["{,mcp__*__}git_{add,commit,reset,checkout,create_branch}"]
    labels: [file, write]
    targets: [repo_path, files]
  # Fetch
  - {match: [fetch, mcp__fetch__fetch], labels: [network, untrusted], targets: [url]}
  # Memory
  - match: ["{,mcp__*__}{read_graph,search_nodes,open_nodes}"]
    labels: [private]
  - match: ["{,mcp__*__}{create_entities,create_relations,add_observations}"]
    labels: [write]
  - match: ["{,mcp__*__}{delete_entities,delete_relations,delete_observations}"]
    labels: [write, destructive]
  # Slack
  - match: ["{,mcp__*__}slack_{get_channel_history,get_thread_replies}"]
    labels: [private, untrusted]
  - match: ["{,mcp__*__}slack_{post_message,reply_to_thread}"]
    labels: [external, message]
    targets: [channel_id]

  # Common names of tools that run args.command
  - match: ["{,mcp__*__}{bash,sh,zsh,terminal,run_bash,execute_bash,run_command,execute_command,run_terminal_cmd,run_in_terminal}"]
    labels: [shell]

  # Common names of tools that run args.code
  - {match: [run_code, execute_code, run_python, python_repl, code_interpreter], labels: [code]}
