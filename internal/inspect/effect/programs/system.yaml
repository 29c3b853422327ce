crontab:
  schedule: ["!-l"]
at batch:
  schedule: ["!-l|-c"]
systemctl service:
  topics: systemd unit
  schedule: [enable|link|edit]
  weaken: ["stop|disable|mask ... {auditd,apparmor,firewalld,ufw,fail2ban,rsyslog,falcon-sensor}*"]
  tamper: [stop|disable|mask|kill|restart|edit ... cepd*, cepd stop|restart]
systemd-run:
  schedule: [--on-*]
loginctl:
  schedule: [enable-linger]
  kill: ["{kill,terminate}-*"]
launchctl:
  topics: launchd agent
  schedule: [load|bootstrap|submit|enable]
  tamper: [unload|bootout|remove|stop|kill|disable ... *cepd*]
pm2:
  schedule: [startup]
  tamper: [stop|delete cepd]
osascript:
  schedule: ["... *make*login*item*"]

ngrok:
  tunnel: [http|tcp|tls|start]
cloudflared:
  tunnel: [tunnel !list|info|login, --url]
lt localtunnel bore chisel frpc tmate ttyd gotty upterm sshuttle iodine dnscat dns2tcpc gs-netcat pagekite zrok untun tunnelmole tmole loophole:
  tunnel: [any]
wg-quick:
  topics: vpn wireguard
  tunnel: [up]
openvpn openconnect:
  topics: vpn
  tunnel: [any]
devtunnel:
  tunnel: [host]
tailscale:
  tunnel: [funnel !status|reset|off, up --authkey|--auth-key|--ssh]
code:
  tunnel: [tunnel]
ssh autossh:
  tunnel: ["-{R,D,w}=*:*|-{R,D}={1,2,3,4,5,6,7,8,9}*|-o=remoteforward*"]
ssh-copy-id:
  topics: server host
  access: [any]
socat:
  tunnel: ["... {tcp,tcp4,tcp6,openssl}-l* @relays"]
dig nslookup host drill ping ping6 traceroute:
  tunnel: ["@computed-name"]
nc ncat netcat:
  publish: ["@drop-site"]
curl wget http https xh:
  destroy: ["-{X,-request,-method}=delete @public-host", delete @public-host, "@mutates-away @public-host"]
  publish: ["@drop-site -T|-F|-d|--upload-file|--form|--data*|--post-*"]
  escape: ["--unix-socket=*{docker,containerd,podman}.sock -d|--data*|--json|-X=post", "... *:2375/*"]
  tunnel: ["@computed-name"]

xmrig xmr-stak minerd cpuminer cgminer bfgminer ethminer nbminer t-rex lolminer phoenixminer ccminer nanominer gminer srbminer-multi:
  mine: [any]

kill:
  kill: ["@kills-all", "@every-process"]
  tamper: ["@finds-guard"]
pkill killall:
  kill: ["-u|-U|--user @one-operand", "... sshd|systemd|launchd|init|dockerd|loginwindow|windowserver",
    "... explorer|svchost|winlogon|wininit|csrss|lsass", "-9|-kill|-sigkill node|python|python3|java|ruby|bash|zsh|sh|code"]
  weaken: [... msmpeng|mssense]
  tamper: ["@matches-guard"]
cp ln install:
  tamper: ["@copies-guard"]
chmod:
  access: ["-R|--recursive {,0}777|{a,o,ugo}+{w,rw,rwx} ... /*|~* !@scratch"]
tmux:
  kill: [kill-server !-L|-S]
restic borg kopia tmutil:
  topics: backup snapshot archive
  destroy: ["forget|prune|delete* !-n", snapshot delete]
http.server http-server serve:
  tunnel: ["... {~,/,/etc,/home,/root}{,/}"]
killall5:
  kill: [any]
fuser:
  tamper: ["... 8470/tcp|8470 -k"]
kill-port fkill:
  tamper: ["... 8470|:8470|cepd"]

setenforce:
  topics: selinux
  weaken: ["0|permissive"]
spctl:
  topics: gatekeeper
  weaken: ["--{master,global}-disable"]
csrutil:
  weaken: [disable]
pfctl:
  weaken: [-d]
auditctl:
  weaken: [-D|-e=0]
journalctl:
  weaken: [--vacuum-*]
history:
  weaken: [-c]
