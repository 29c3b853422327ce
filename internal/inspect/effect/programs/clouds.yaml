# One entry a program, under all its names. form.go says how a use is written, and kinds.go what each kind means.

terraform tofu terragrunt:
  topics: stack infrastructure infra workspace state deployment output
  destroy: [destroy, "run-all|run destroy", apply -destroy|--destroy|-replace, state rm|push, workspace delete, force-unlock]
  reveal: ["output ... *{secret,password,token,private_key}*", state pull]
pulumi:
  topics: stack infrastructure infra
  destroy: [destroy|down, stack rm, state delete]
  reveal: [--show-secrets]
cdk cdktf aws-cdk:
  topics: stack infrastructure infra
  destroy: [destroy]
serverless sls sst sam:
  topics: stack service stage
  destroy: [remove|delete]
  publish: ["deploy -s=prod*|--stage=prod*"]
aws:
  topics: >
    bucket s3 object instance ec2 database db rds table dynamodb stack cloudformation cluster function lambda volume snapshot queue
    iam group port parameter ssm rule value
  homes: [amazonaws.com]
  destroy:
    - "* {delete,terminate,purge,deregister,batch-delete}-* !delete-{message*,tags,item,object}"
    - s3 rb
    - "* modify-*|update-* --no-deletion-protection*|--no-enable-termination-protection|--backup-retention-period=0"
    - s3 rm --recursive
    - s3 sync|mv --delete
    - kms schedule-key-deletion|disable-key
    - organizations close-account|leave-organization
  access:
    - "iam {attach,detach,put,add,remove}-*|create-{access-key,login-profile,user,policy-version}|update-{assume-role-policy,login-profile}"
    - "s3api put-{bucket,object}-{acl,policy}|put-public-access-block"
    - s3 --acl=public-*|--acl=authenticated-read
    - "* authorize-security-group-*|modify-*snapshot-attribute|modify-image-attribute|add-permission|set-repository-policy|put-key-policy"
    - rds --publicly-accessible
  reveal:
    - secretsmanager get-secret-value|batch-get-secret-value
    - ssm get-parameter* --with-decryption
    - "sts get-{session,federation}-token|assume-role*"
    - configure export-credentials
    - "configure get *{secret_access_key,session_token}"
    - "* get-login-password|get-authorization-token|get-token|get-role-credentials|generate-db-auth-token|get-password-data"
    - kms decrypt
    - lambda get-function* --query=*environment*
  enter: [ssm send-command|start-session, ecs execute-command, ec2-instance-connect send-*|ssh]
  schedule: [scheduler create-schedule, events put-rule --schedule-expression]
  weaken: [cloudtrail stop-logging, configservice stop-configuration-recorder]
eksctl kops:
  topics: cluster nodegroup
  destroy: [delete]
gcloud:
  topics: gcp project bucket instance database sql cluster service function disk compute run storage iam firewall rule version
  homes: [googleapis.com, run.app, cloudfunctions.net, gcr.io, pkg.dev, appspot.com]
  destroy: ["... delete|destroy !config", storage rm -r|-R|--recursive]
  access:
    - "... {add,remove}-iam-policy-binding|set-iam-policy"
    - ... service-accounts keys create
    - ... firewall-rules create|update
    - "--add-acl-grant=*all{,authenticated}users*|--predefined-acl=public*"
    - --allow-unauthenticated|--no-public-access-prevention
    - ... add-metadata --metadata*=*ssh-keys*
  reveal: ["... print-{access,identity,refresh}-token", ... secrets versions access, config config-helper, kms decrypt]
  enter: [... compute ssh @shared]
  schedule: [scheduler jobs create]
gsutil:
  topics: bucket object
  destroy: [rb, rm -r|-R, "rm ... gs://*/", rsync -d]
  access: [iam|acl|defacl ch|set]
az:
  topics: azure group vm database cluster storage account app vault keyvault
  homes: [azure.com, windows.net, microsoft.com, azure.net, azurecr.io, azurewebsites.net]
  destroy: [... delete|purge|delete-batch]
  access:
    - role assignment create
    - ad sp create-for-rbac
    - ad ... credential reset
    - keyvault set-policy
    - ... nsg rule create
    - ... firewall-rule create
    - --public-access=blob|--public-access=container|--allow-blob-public-access=true
  reveal:
    - account get-access-token
    - keyvault secret show|download
    - ... keys list !keyvault
    - ... credential show
    - ... show-connection-string|list-keys|list-publishing-*
    - acr login --expose-token
  enter: [vm|vmss run-command invoke|create, aks command invoke, container|containerapp exec]
azd:
  destroy: [down]
doctl hcloud linode-cli scw oci aliyun ibmcloud openstack:
  topics: droplet server instance cluster database volume
  destroy: ["... delete*|terminate|rm"]
  reveal: [auth token, ... kubeconfig show]
rclone s3cmd mc:
  topics: bucket remote
  destroy: [purge|rb|delete, del|rm -r|--recursive]
  access: [setacl --acl-public, anonymous|policy set]
  reveal: [config show|dump]
heroku:
  topics: app database addon config
  homes: [heroku.com]
  destroy: ["destroy|*:destroy|pg:reset"]
  access: ["access:add|apps:transfer"]
  reveal: ["auth:token|config|pg:credentials:url|authorizations:create", "config:get *{key,token,secret,password,database_url}*"]
  enter: ["run|ps:exec @shared"]
fly flyctl:
  topics: app machine volume database
  homes: [fly.io, machines.dev]
  destroy: [... destroy]
  publish: [deploy !--build-only]
  reveal: [auth token, tokens create]
  enter: [ssh console @shared]
vercel:
  topics: project deployment site app domain
  destroy: [remove|rm, project|domains|dns rm|remove]
  publish: ["--prod|--target=production !build !pull !ls !list", promote]
  reveal: ["env pull /dev/*"]
netlify ntl:
  topics: site app
  destroy: ["sites:delete"]
  publish: [deploy --prod]
  reveal: ["env:get", "env:list --plain|--json"]
wrangler:
  topics: worker bucket database namespace cloudflare site
  destroy: [delete, "d1|queues delete", "r2|kv|pages bucket|namespace|project delete", d1 execute --remote @drops-data]
  publish: ["deploy|publish !--env=staging|--env=dev*|--env=preview"]
firebase:
  topics: site app database function hosting rule
  destroy: ["*:delete|database:remove|hosting:disable"]
  publish: [deploy]
  reveal: ["login:ci|functions:secrets:access"]
supabase:
  topics: database db project
  destroy: [db reset --linked|--db-url, projects|branches delete]
railway neonctl neon pscale turso:
  topics: database db project branch service volume
  destroy: [... delete|destroy|down]
  reveal: ["variables|vars !--set !set", connection-string, auth token]
