vault bao:
  reveal: [kv get, read, print token, token create]
  destroy: [kv destroy|delete, kv metadata delete, secrets disable]
  access: [policy write]
op:
  topics: 1password item
  reveal: [read, item get --reveal|--fields|--otp|--format=json, document get, inject !-o|--out-file]
bw bws lpass rbw keepassxc-cli:
  topics: bitwarden item
  reveal: [get|show|export, list items, secret get|list]
pass gopass:
  reveal: [show|grep, "*/* @one-operand"]
doppler infisical chamber:
  reveal: ["secrets !set|delete|upload !--only-names", export|read|env]
aws-vault:
  reveal: [export, exec --json]
sops:
  reveal: ["-d|--decrypt !-i|--in-place|--output", decrypt !-i|--in-place|--output]
ansible-vault:
  reveal: [view]
gpg:
  reveal: [--export-secret-*]
security:
  topics: keychain
  reveal: ["find-{generic,internet}-password -w|-g", dump-keychain, export]
  weaken: [add-trusted-cert, authorizationdb write]
secret-tool keyring:
  topics: keyring
  reveal: [lookup|search|get]
keyctl:
  reveal: [print|read|pipe]
kwallet-query:
  reveal: [-r|--read-password]
nmcli:
  reveal: [-s|--show-secrets, ... show-password]
trufflehog gitleaks:
  reveal: ["... {~,/,/home,/root,/users}{,/}"]
mimikatz lazagne hack-browser-data:
  reveal: [any]
