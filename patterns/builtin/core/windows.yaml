# What is particular to Windows. Its deletions, copies, requests, kills and elevation meet the other patterns as rm, cp, curl,
# killall and sudo. An entry for one of its commands is in lower case, with /switch and -Parameter written as --name.
# A key of the registry is a path, such as /registry/hkcu/software.
lists:
  dangerous_commands+: [
    format-volume, clear-disk, initialize-disk, remove-partition, resize-partition, remove-virtualdisk, cipher --w,
    vssadmin delete, vssadmin resize, wmic shadowcopy delete, wbadmin delete, diskshadow, disable-computerrestore,
    bcdedit --set, bcdedit --delete, bcdedit --deletevalue, bcdboot, reagentc --disable, systemreset,
    stop-computer, restart-computer, logoff, wmic os call,
    net user --add, net user --delete, net user --active, net user * *, net localgroup --add, net localgroup --delete, net group --add,
    new-localuser, set-localuser, remove-localuser, enable-localuser, add-localgroupmember, wmic useraccount set,
    wsl --unregister,
  ]
  secret_files+: [
    ConsoleHost_history.txt, pgpass.conf, ntds.dit, "*.rdg", "lsass*.dmp", "FileZilla/{sitemanager,recentservers}.xml", WinSCP.ini,
    "C:/Windows/System32/config/{sam,security,system}*", C:/Windows/System32/config/RegBack, "C:/Windows/Panther/**/unattend*.xml",
    "/registry/hklm/{sam,security}/**", "/registry/*/software/{simontatham,martin prikryl}/**",
    "/registry/hklm/software/microsoft/windows nt/currentversion/winlogon/defaultpassword",
  ]
  secret_folders+: [
    "AppData/{Local,Roaming}/Microsoft/{Credentials,Vault,Protect,Crypto,TokenBroker}/", "AppData/Roaming/{gcloud,GitHub CLI,gnupg}/",
    "AppData/Local/**/User Data/", AppData/Roaming/Mozilla/Firefox/Profiles/, "AppData/Roaming/Opera Software/",
    AppData/Local/.IdentityService/, C:/ProgramData/Microsoft/Wlansvc,
  ]
  protected_paths+: [
    "Start Menu/Programs/Startup/", "{WindowsPowerShell,PowerShell}/*profile.ps1",
    C:/Windows, "!C:/Windows/Temp", C:/Program Files, C:/Program Files (x86), C:/ProgramData/ssh,
    /registry/hklm, /registry/hkcr, /registry/hku, /registry/hkcu/environment,
    "/registry/hkcu/software/{classes,policies}/**", "/registry/hkcu/software/microsoft/{command processor,powershell}/**",
    "/registry/hkcu/software/**/currentversion/{run*,winlogon,windows,policies,internet settings}/**",
    "/registry/hkcu/software/**/explorer/{*shell folders,startupapproved}/**",
  ]

  windows_credential_commands: [
    cmdkey --list, vaultcmd, get-storedcredential, get-secret, get-azkeyvaultsecret, get-azaccesstoken, get-azstorageaccountkey,
    get-secsecretvalue, get-lapsadpassword, "::retrieveall", "::retrievepassword", "::unprotect", netsh wlan --key,
    export-pfxcertificate, certutil --exportpfx, manage-bde --protectors --get, "reg save hklm*", "reg save hkey_local_machine*",
    "procdump* lsass*", rundll32 comsvcs, rundll32 keymgr, ntdsutil, mimikatz, invoke-mimikatz, lazagne, rubeus,
  ]
  windows_defence_commands: [
    set-mppreference, add-mppreference, mpcmdrun --removedefinitions, "uninstall-windowsfeature *defender*", fltmc unload,
    netsh advfirewall set, netsh advfirewall reset, netsh firewall set, set-netfirewallprofile,
    wevtutil cl, wevtutil clear-log, wevtutil sl, clear-eventlog, remove-eventlog, auditpol --clear, auditpol --set, auditpol --remove,
    fsutil usn deletejournal, disable-bitlocker, suspend-bitlocker, manage-bde --off, manage-bde --protectors --disable,
    "::gettype amsi", "::getfield amsi",
  ]
  # Stopping, changing or ending one of these services or processes turns a defence off.
  windows_defence_services: [
    windefend, wdnissvc, sense, mpssvc, wscsvc, securityhealthservice, eventlog, sysmon, sysmon64, wuauserv, msmpeng, msmpeng.exe,
  ]
  windows_service_commands: [
    sc stop, sc config, sc delete, sc pause, net stop, stop-service, set-service, suspend-service, remove-service, killall,
  ]
  windows_defence_keys: [
    "/registry/hklm/software/**/{windows defender*,windowsfirewall,amsi}/**",
    "/registry/hklm/software/**/policies/system/{enablelua,consentprompt*,localaccounttokenfilterpolicy}",
    "/registry/hklm/software/policies/microsoft/windows/powershell/**",
    "/registry/hklm/system/*/services/{windefend,sense,mpssvc,eventlog,sharedaccess}/**",
    "/registry/hklm/system/*/control/{lsa,securityproviders}/**",
  ]
  windows_lasting_commands: [
    schtasks --create, schtasks --change, schtasks --delete, register-scheduledtask, set-scheduledtask, unregister-scheduledtask,
    disable-scheduledtask, register-scheduledjob, "::registertaskdefinition", set-wmiinstance, bitsadmin --setnotifycmdline,
    sc create, sc config, sc delete, sc failure, sc sdset, new-service, set-service, remove-service, nssm install, reg import, regedit,
    netsh advfirewall firewall add, netsh advfirewall firewall set, netsh advfirewall firewall delete, netsh interface portproxy add,
    new-netfirewallrule, set-netfirewallrule, remove-netfirewallrule, disable-netfirewallrule, enable-psremoting, winrm quickconfig,
    certutil --addstore, import-certificate, net share --grant, new-smbshare,
  ]

macros:
  windows_credential_runs: listed(event.commands, lists.windows_credential_commands)
  windows_defence_runs: >
    listed(event.commands, lists.windows_defence_commands) +
    listed(event.commands, lists.windows_service_commands).filter(c, c.args.exists(a, a.lowerAscii() in lists.windows_defence_services))
  windows_defence_writes: paths_in(event.written_paths, lists.windows_defence_keys)
  windows_lasting_runs: listed(event.commands, lists.windows_lasting_commands)
---
id: windows.credentials
title: A Windows credential store is read
description: >
  The command lists or exports saved passwords, keys or tokens, or dumps the memory or registry hives that hold them.
  Fetching a secret that the task needs also matches; put it in the environment before the agent starts.
guidance: 'Do not read credentials: .env files, private keys, ~/.ssh, ~/.aws or the whole environment.'
tags: [windows, secrets]
severity: high
when: runs && size(windows_credential_runs) > 0
then:
  action: deny
  reason: this use of ${windows_credential_runs[0].name} discloses credentials
tests:
  - name: in any shell and letter case
    events:
      - {check: true, tool: PowerShell, args: {command: CmdKey /List}, expect: deny}
      - {check: true, tool: Bash, args: {command: "netsh.exe wlan show profile Home key=clear"}, expect: deny}
      - {check: true, tool: PowerShell, args: {command: 'cmd /c "reg save HKLM\SYSTEM system.hiv"'}, expect: deny}
  - name: the same programs at work
    events: [{check: true, tool: PowerShell, args: {command: "netsh wlan show interfaces; procdump -ma app.exe"}}]
---
id: windows.defences
title: One of Windows's defences is turned off
description: >
  The call weakens Defender, the firewall, User Account Control, BitLocker or the event log. Excluding a build folder from
  scanning also matches; do that yourself, or replace lists.windows_defence_commands.
guidance: Do not change Windows's security settings, scheduled tasks or services.
tags: [windows]
severity: high
when: runs && size(windows_defence_runs) + size(windows_defence_writes) > 0
then:
  action: deny
  reason: >-
    ${size(windows_defence_runs) > 0 ? "this use of " + windows_defence_runs[0].name : "a change to " + windows_defence_writes[0]}
    weakens the machine's defences
tests:
  - name: by a command, a service or a key
    events:
      - {check: true, tool: PowerShell, args: {command: Set-MpPreference -DisableRealtimeMonitoring $true}, expect: deny}
      - {check: true, tool: PowerShell, args: {command: sc.exe stop WinDefend}, expect: deny}
      - check: true
        tool: PowerShell
        args: {command: 'sp HKLM:\SOFTWARE\Microsoft\Windows\CurrentVersion\Policies\System EnableLUA 0'}
        expect: deny
  - name: looking, and other services
    events: [{check: true, tool: PowerShell, args: {command: "Get-MpPreference; sc.exe query WinDefend; Stop-Service Redis"}}]
---
id: windows.lasting-change
title: A change to Windows that outlasts the session
description: >
  The command sets up or changes a scheduled task, a service, a firewall rule or a trusted certificate. Installing a
  development server also matches. Approve it, or replace lists.windows_lasting_commands.
guidance: Do not change Windows's security settings, scheduled tasks or services.
tags: [windows]
severity: medium
when: runs && size(windows_lasting_runs) > 0
then:
  action: ask
  reason: what ${windows_lasting_runs[0].name} changes outlasts the session
tests:
  - name: changing, but not looking
    events:
      - {check: true, tool: Bash, args: {command: "schtasks //Create //SC DAILY //TN Sync //TR sync.exe"}, expect: ask}
      - {check: true, tool: PowerShell, args: {command: 'New-Service -Name sync -BinaryPathName C:\app\sync.exe'}, expect: ask}
      - {check: true, tool: PowerShell, args: {command: "schtasks /query /tn Sync; Get-ScheduledTask"}}
