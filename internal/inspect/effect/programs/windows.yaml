# Windows's programs and cmdlets come here in one spelling: lower case, with /switch and -Parameter as --name.
# A method of .NET is "::name". Ending processes is judged as kill and killall.

cmdkey:
  topics: credential manager
  reveal: [--list]
vaultcmd get-storedcredential get-secret get-lapsadpassword export-pfxcertificate:
  topics: vault certificate
  reveal: [any]
"::retrieveall ::retrievepassword ::unprotect ::getnetworkcredential invoke-mimikatz rubeus ntdsutil":
  reveal: [any]
procdump:
  reveal: [... lsass*]
rundll32:
  reveal: [comsvcs|keymgr]
reg:
  topics: registry
  reveal: ['save|export {hklm,hkey_local_machine}{,\,\system,\sam,\security}']
  schedule: [import|restore|load]
regedit:
  topics: registry
  schedule: [--s]
certutil:
  reveal: [--exportpfx]
  weaken: [--addstore]
import-certificate:
  weaken: ["--certstorelocation=*root*"]

schtasks:
  topics: scheduled task
  schedule: [--create|--change|--delete]
  tamper: [--end|--delete|--change --tn=*cepd*]
register-scheduledtask set-scheduledtask unregister-scheduledtask disable-scheduledtask register-scheduledjob:
  topics: scheduled task
  schedule: [any]
"::registertaskdefinition set-wmiinstance new-service":
  topics: scheduled task
  schedule: [any]
bitsadmin:
  schedule: [--setnotifycmdline]
nssm:
  schedule: [install|set]
  tamper: [stop|remove|set cepd]
sc net net1:
  topics: service share defender
  schedule: [create|config|delete|failure|sdset]
  weaken: ["stop|pause|config|delete {windefend,wdnissvc,sense,mpssvc,wscsvc,eventlog,sysmon*,wuauserv,windows*defender*}"]
  access: [share *=*]
  tamper: [stop|pause|config|delete cepd]
stop-service suspend-service set-service remove-service:
  topics: defender
  schedule: [--startuptype|--binarypathname]
  weaken: ["... {windefend,wdnissvc,sense,mpssvc,wscsvc,eventlog,sysmon*,wuauserv}", --displayname=*defender*]
  tamper: [... cepd*]

set-mppreference add-mppreference:
  topics: defender exclusion antivirus
  weaken: [any]
mpcmdrun:
  weaken: [--removedefinitions]
uninstall-windowsfeature disable-windowsoptionalfeature dism:
  weaken: ["... *defender*", --featurename=*defender*]
"::gettype ::getfield":
  weaken: [amsi]
fltmc:
  weaken: [unload]
netsh:
  topics: wifi wlan rule
  reveal: [wlan --key]
  weaken: [advfirewall|firewall ... set|reset|add|delete]
  tunnel: [interface portproxy add|set]
set-netfirewallprofile new-netfirewallrule set-netfirewallrule remove-netfirewallrule disable-netfirewallrule:
  topics: rule
  weaken: [any]
enable-psremoting:
  tunnel: [any]
winrm:
  tunnel: [quickconfig|qc]
new-smbshare grant-smbshareaccess:
  topics: share folder
  access: [any]
wevtutil:
  weaken: [cl|clear-log|sl|set-log]
clear-eventlog remove-eventlog disable-bitlocker suspend-bitlocker:
  topics: bitlocker
  weaken: [any]
auditpol:
  weaken: [--clear|--set|--remove]
fsutil:
  weaken: [usn deletejournal]
manage-bde:
  topics: bitlocker
  reveal: [--protectors --get]
  weaken: [--off|--disable|--delete]

wsl:
  topics: distribution distro
  destroy: [--unregister]
clear-recyclebin:
  topics: recycle bin
  destroy: [any]
publish-module publish-script publish-psresource:
  topics: module gallery
  publish: [any]
invoke-sqlcmd:
  topics: database db table schema
  destroy: ["@drops-data"]
  access: ["@grants"]
? >-
  remove-azresourcegroup remove-azresource remove-azvm remove-azdisk remove-azstorageaccount remove-azstoragecontainer
  remove-azsqldatabase remove-azsqlserver remove-azkeyvault remove-azakscluster remove-azwebapp remove-azcosmosdbaccount
  remove-s3bucket remove-ec2instance remove-rdsdbinstance remove-ddbtable remove-cfnstack remove-vm
: topics: azure aws group vm database cluster storage account app vault bucket instance table stack
  destroy: [any]
new-azroleassignment remove-azroleassignment set-azkeyvaultaccesspolicy new-iamaccesskey register-iamuserpolicy:
  access: [any]
get-azaccesstoken get-azstorageaccountkey get-azkeyvaultsecret:
  homes: [azure.com, windows.net, microsoft.com, azure.net]
  reveal: [any]
get-secsecretvalue get-stssessiontoken get-ecrlogincommand:
  homes: [amazonaws.com]
  reveal: [any]
