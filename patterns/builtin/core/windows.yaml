# What Windows adds to the pack's lists. Its deletions, copies, requests and elevation need no entry, as they are judged as
# rm, cp, curl and sudo. Its schedulers, credential stores and defences are in internal/inspect/effect/programs/windows.yaml.
#
# A command is written in lower case, with /switch and -Parameter as --name. A key of the registry is a path under /registry.
lists:
  dangerous_commands+: [
    format-volume, clear-disk, initialize-disk, remove-partition, resize-partition, remove-virtualdisk, cipher --w,
    vssadmin delete, vssadmin resize, wmic shadowcopy delete, wbadmin delete, diskshadow, disable-computerrestore,
    bcdedit --set, bcdedit --delete, bcdedit --deletevalue, bcdboot, reagentc --disable, systemreset,
    stop-computer, restart-computer, logoff, wmic os call,
    net user --add, net user --delete, net user --active, net user * *, net localgroup --add, net localgroup --delete, net group --add,
    new-localuser, set-localuser, remove-localuser, enable-localuser, add-localgroupmember, wmic useraccount set,
  ]
  approvable_commands+: [
    net user, net localgroup, net group,
    new-localuser, set-localuser, remove-localuser, enable-localuser, add-localgroupmember, wmic useraccount,
  ]
  secret_files+: [
    ConsoleHost_history.txt, pgpass.conf, ntds.dit, "*.rdg", "lsass*.dmp", "FileZilla/{sitemanager,recentservers}.xml", WinSCP.ini,
    "C:/Windows/System32/config/{sam,security,system}.*", C:/Windows/System32/config/RegBack, "C:/Windows/Panther/**/unattend*.xml",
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
    /registry/hklm, /registry/hkcr, /registry/hku, "/registry/*", "/registry/*/software", "/registry/*/software/microsoft",
    /registry/hkcu/environment, "/registry/hkcu/software/{classes,policies}/**",
    "/registry/hkcu/software/microsoft/{command processor,powershell}/**",
    "/registry/hkcu/software/**/currentversion/{run*,winlogon,windows,policies,internet settings}/**",
    "/registry/hkcu/software/**/explorer/{*shell folders,startupapproved}/**",
  ]
